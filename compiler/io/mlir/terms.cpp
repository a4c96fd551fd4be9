#include "compiler/io/mlir/terms.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>

#include "compiler/io/half.h"

namespace tileproof::mlir {
namespace {

constexpr std::size_t kMostTerms = std::size_t{1} << 23;

bool commutes(Scalar op) {
  return op == Scalar::Add || op == Scalar::Mul || op == Scalar::Max || op == Scalar::Min || op == Scalar::Equal ||
         op == Scalar::NotEqual;
}

bool rounds(Scalar op, Format format) {
  return op == Scalar::Add || op == Scalar::Sub || op == Scalar::Mul || op == Scalar::Div || op == Scalar::Sqrt ||
         (op == Scalar::Parameter && format == Format::F16);
}

bool ignores_zero_sign(Scalar op) {
  return op == Scalar::Exp || op == Scalar::Abs || op == Scalar::Less || op == Scalar::LessEqual || op == Scalar::Equal;
}

}  // namespace

std::string_view word_of(Scalar op, Format format) {
  switch (op) {
    case Scalar::Parameter: return format == Format::F16 ? "truncf" : "extf";
    case Scalar::Negate: return "negf";
    case Scalar::Add: return "addf";
    case Scalar::Sub: return "subf";
    case Scalar::Mul: return "mulf";
    case Scalar::Div: return "divf";
    case Scalar::Max: return "maximumf";
    case Scalar::Min: return "minimumf";
    case Scalar::Abs: return "absf";
    case Scalar::Sqrt: return "sqrt";
    case Scalar::Exp: return "exp";
    case Scalar::Tanh: return "tanh";
    case Scalar::Less: return "olt";
    case Scalar::LessEqual: return "ole";
    case Scalar::Equal: return "oeq";
    case Scalar::NotEqual: return "xori";
    case Scalar::Select: return "select";
    case Scalar::Number: break;
  }
  throw InternalError("a number is no operation");
}

std::size_t arity(Scalar op) {
  const bool is_unary = op == Scalar::Parameter || op == Scalar::Negate || op == Scalar::Abs || op == Scalar::Sqrt ||
                        op == Scalar::Exp || op == Scalar::Tanh;
  return is_unary ? 1 : (op == Scalar::Select ? 3 : 2);
}

std::string element_text(std::string_view name, const Shape& shape, std::int64_t position) {
  Shape index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) index[axis] = position % shape[axis];
  return shape.empty() ? std::string(name) : fmt::format("{}[{}]", name, fmt::join(index, ", "));
}

TermId& Terms::place_of(const Term& term) {
  std::uint64_t hash = static_cast<std::uint64_t>(term.op) << 8 | static_cast<std::uint64_t>(term.kind);
  for (const std::uint32_t operand : term.operands) hash = (std::rotl(hash, 23) ^ operand) * 0x9E3779B97F4A7C15;
  for (std::size_t at = hash >> 32;; ++at) {
    TermId& id = table_[at & (table_.size() - 1)];
    const Term& other = terms_[id];
    if (id == 0 || (other.operands == term.operands && other.kind == term.kind && other.format == term.format &&
                    other.op == term.op && other.flags == term.flags))
      return id;
  }
}

TermId Terms::intern(const Term& term) {
  if (2 * terms_.size() > table_.size()) {
    if (terms_.size() > kMostTerms) throw Unsupported(fmt::format("computes past the limit of {} values", kMostTerms));
    table_.assign(2 * table_.size(), 0);
    for (TermId id = 1; id < terms_.size(); ++id) place_of(terms_[id]) = id;
  }
  TermId& id = place_of(term);
  if (id == 0) {
    id = static_cast<TermId>(terms_.size());
    terms_.push_back(term);
  }
  terms_[id].latitude |= term.latitude;
  terms_[id].is_reduction = terms_[id].is_reduction || term.is_reduction;
  terms_[id].is_ordered = terms_[id].is_ordered || term.is_ordered;
  return id;
}

std::uint32_t Terms::number_of(Source source) {
  const auto [entry, is_new] = source_numbers_.try_emplace(std::move(source), sources_.size());
  if (is_new) sources_.push_back(&entry->first);
  return entry->second;
}

TermId Terms::input(std::uint32_t source, std::int64_t position) {
  return intern({.kind = Term::Kind::Input,
                 .format = sources_[source]->format,
                 .operands = {source, static_cast<std::uint32_t>(position)}});
}

TermId Terms::constant_bits(Format format, std::uint32_t bits) {
  return intern({.kind = Term::Kind::Constant, .format = format, .operands = {bits}, .is_ground = true});
}

TermId Terms::constant(Format format, double value) {
  return constant_bits(
      format, format == Format::F16 ? half_bits(value) : std::bit_cast<std::uint32_t>(static_cast<float>(value)));
}

double Terms::value_of(const Term& constant) const {
  const std::uint32_t bits = constant.operands[0];
  return constant.format == Format::F16 ? half_value(static_cast<std::uint16_t>(bits)) : std::bit_cast<float>(bits);
}

/// These hold for every value, since all NaNs are one. They are MLIR's commonest folds, and Z3 takes seconds over each
/// in F32.
std::optional<TermId> Terms::identity(Scalar op, Format format, TermId a, TermId b) const {
  const auto is = [&](TermId id, double number) {
    const Term& term = terms_[id];
    return term.kind == Term::Kind::Constant && value_of(term) == number &&
           std::signbit(value_of(term)) == std::signbit(number);
  };
  for (const auto& [which, neutral] : {std::pair{Scalar::Add, -0.0},
                                       {Scalar::Sub, 0.0},
                                       {Scalar::Mul, 1.0},
                                       {Scalar::Div, 1.0},
                                       {Scalar::Max, -HUGE_VAL},
                                       {Scalar::Min, HUGE_VAL}}) {
    if (op == which && is(b, neutral)) return a;
    if (op == which && commutes(op) && is(a, neutral)) return b;
  }
  if ((op == Scalar::Max || op == Scalar::Min) && a == b) return a;
  const bool may_undo = op == Scalar::Negate || (op == Scalar::Parameter && format == Format::F16);
  if (may_undo && is_plain(a, op) && terms_[terms_[a].operands[0]].format == format) return terms_[a].operands[0];
  return std::nullopt;
}

bool Terms::is_plain(TermId id, Scalar op) const {
  return terms_[id].kind == Term::Kind::Computed && terms_[id].op == op && terms_[id].flags == 0;
}

TermId Terms::compute(Scalar op, Format format, std::array<TermId, 3> operands, Latitude latitude,
                      std::string_view fast_math) {
  if (const auto same = fast_math.empty() ? identity(op, format, operands[0], operands[1]) : std::nullopt) return *same;
  if ((op == Scalar::Mul || op == Scalar::Div) && is_plain(operands[0], Scalar::Negate) &&
      is_plain(operands[1], Scalar::Negate))
    operands = {terms_[operands[0]].operands[0], terms_[operands[1]].operands[0]};
  if (commutes(op) && operands[1] < operands[0]) std::swap(operands[0], operands[1]);
  // The largest or least of some values is the same in any order.
  if (op == Scalar::Max || op == Scalar::Min) latitude &= static_cast<Latitude>(~(kAnyOrder | kParallel));
  Term term{Term::Kind::Computed, format, op, {}, (latitude & kZeroSign) != 0 ? 1U : 0U};
  term.is_reduction = (latitude & kAnyOrder) != 0;
  term.is_ordered = (latitude & kFixedOrder) != 0;
  latitude &= static_cast<Latitude>(~kFixedOrder);
  term.is_ground = true;
  if (!fast_math.empty()) {
    term.flags += 2 * flag_numbers_.try_emplace(std::string(fast_math), flag_numbers_.size() + 1).first->second;
    term.latitude |= kFastMath;
    const bool may_approximate = fast_math.find("afn") != std::string_view::npos || fast_math.ends_with("<fast>");
    if (may_approximate && (op == Scalar::Exp || op == Scalar::Tanh || op == Scalar::Sqrt))
      term.latitude |= kApproximate;
  }
  for (std::size_t at = 0; at < arity(op); ++at) {
    term.operands[at] = operands[at];
    term.latitude |= terms_[operands[at]].latitude;
    term.is_ground = term.is_ground && terms_[operands[at]].is_ground;
  }
  // A step whose order the first function left open is not opened by the second.
  if ((latitude & kParallel) != 0) {
    if (const Term& known = terms_[place_of(term)]; known.is_reduction && !known.is_ordered) latitude ^= kParallel;
  }
  term.latitude |= latitude;
  if (term.is_ground && rounds(op, format)) term.latitude |= kFoldable;
  if (term.is_ground && (op == Scalar::Exp || op == Scalar::Tanh)) term.latitude |= kApproximate;
  if (op == Scalar::Div && (terms_[operands[1]].latitude & kZeroSign) != 0) term.latitude |= kApproximate;
  if (ignores_zero_sign(op)) term.latitude &= static_cast<Latitude>(~kZeroSign);
  return intern(term);
}

void Terms::open_order(TermId id) {
  Term& term = terms_[id];
  if (term.kind != Term::Kind::Computed || term.op == Scalar::Max || term.op == Scalar::Min) return;
  term.is_reduction = true;
  term.latitude |= kAnyOrder;
}

std::string Terms::text(TermId id, int depth) const {
  const Term& term = terms_[id];
  if (term.kind == Term::Kind::Constant) return fmt::to_string(static_cast<float>(value_of(term)));
  if (term.kind == Term::Kind::Input)
    return element_text(source(term.operands[0]).name, source(term.operands[0]).shape, term.operands[1]);
  if (depth == 0) return "...";
  std::vector<std::string> operands(arity(term.op));
  for (std::size_t at = 0; at < operands.size(); ++at) operands[at] = text(term.operands[at], depth - 1);
  return fmt::format("{}({})", word_of(term.op, term.format), fmt::join(operands, ", "));
}

}  // namespace tileproof::mlir
