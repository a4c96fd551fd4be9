// The identities, each true bit for bit of every F16 value:
//
//     a + b = b + a        a * b = b * a        0 + 0 = 0 * 0 = gelu(0) = cast(0) = 0
//     (a + 0) + b = (a + b) + 0                 a + 0 = a, if a is quiet and never -0
//     narrow(widen(a)) = quiet(a)               quiet(a) = a, if arithmetic made a or reads it
//
// A sum is -0 only if both its operands are, and a GEMM never writes -0.
#include "smt/validate/terms.h"

#include <fmt/format.h>

#include <array>

#include "compiler/ir/errors.h"

namespace tileproof::smt {
namespace {

constexpr std::uint32_t word(auto value) { return static_cast<std::uint32_t>(value); }

Label label_at(Term term, std::int32_t index) { return {term, is_constant(term) ? 0 : index}; }

/// Moving the indices of all operands by one distance moves the result's by the same, so a run needs one evaluation.
Run run_from(Label first, std::int32_t stride, std::uint32_t count) {
  return {first.term, first.index, is_constant(first.term) ? 0 : stride, count};
}

}  // namespace

Terms::Terms(Budget& budget) : budget_(budget), nodes_(budget), tensor_keys_(budget) {
  intern(Operator::Constant, Term::Zero, Term::Zero, 0, word(Term::Zero), {.quiet = true, .no_negative_zero = true});
  intern(Operator::Constant, Term::Zero, Term::Zero, 0, word(Term::Junk), {.junk = true});
}

Term Terms::intern(Operator op, Term first, Term second, std::int32_t distance, std::uint32_t detail, Traits traits) {
  const std::uint32_t number = nodes_.intern(std::array{word(op), word(first), word(second), word(distance), detail});
  if (number == traits_.size()) traits_.push_back(traits);
  return Term{number};
}

Label Terms::make(Operator op, Traits traits, Label first, Label second) {
  const std::int32_t index = is_constant(first.term) ? second.index : first.index;
  const std::int32_t distance = is_constant(second.term) ? 0 : second.index - index;
  return {intern(op, first.term, second.term, distance, 0, traits), index};
}

Expression Terms::expression(Label label) const {
  const auto node = nodes_.key(word(label.term));
  const auto op = static_cast<Operator>(node[0]);
  const std::int32_t moved = label.index + static_cast<std::int32_t>(node[3]);
  if (op == Operator::Dot) return {op, label_at(Term{node[1]}, moved), kZero, node[4]};
  return {op, label_at(Term{node[1]}, label.index), label_at(Term{node[2]}, moved), node[4]};
}

Label Terms::without(Operator op, Label label) const {
  const auto node = nodes_.key(word(label.term));
  return node[0] == word(op) ? Label{Term{node[1]}, label.index} : label;
}

Run Terms::input(const std::string& name, const TensorType& type) {
  Key key{word(type.element.format), word(type.element.scale), word(type.shape.size())};
  for (const std::int64_t extent : type.shape) append_wide(key, extent);
  key.insert(key.end(), name.begin(), name.end());
  const std::uint32_t tensor = tensor_keys_.intern(key);
  if (tensor == tensors_.size()) tensors_.push_back({name, type.shape});
  return {intern(Operator::Input, Term::Zero, Term::Zero, 0, tensor, {}), 0, 1, word(element_count(type.shape))};
}

Label Terms::dot(std::uint32_t row, std::int32_t column, Label seed) {
  const std::int32_t distance = seed == kZero ? 0 : seed.index - column;
  return {intern(Operator::Dot, seed.term, Term::Zero, distance, row, {.quiet = true, .no_negative_zero = true}),
          column};
}

Label Terms::plus_zero(Label value) {
  if (traits(value).junk) return kJunk;
  if (traits(value).quiet && traits(value).no_negative_zero) return value;
  return make(Operator::PlusZero, {.quiet = true, .no_negative_zero = true}, without(Operator::Quiet, value));
}

Term Terms::as_gemm_operand(Term term) const {
  return has_junk(term) ? Term::Junk : without(Operator::PlusZero, without(Operator::Quiet, {term})).term;
}

Label Terms::unary(Operator op, Label value) {
  if (traits(value).junk) return kJunk;
  if (value == kZero) return kZero;
  if (const Label narrow = without(Operator::Widen, value); op == Operator::Narrow && narrow != value) {
    return traits(narrow).quiet ? narrow : make(Operator::Quiet, {.quiet = true}, narrow);
  }
  return make(op, {.quiet = true}, without(Operator::Quiet, value));
}

Label Terms::binary(Operator op, Label first, Label second) {
  if (traits(first).junk || traits(second).junk) return kJunk;
  first = without(Operator::Quiet, first);
  second = without(Operator::Quiet, second);
  if (second < first) std::swap(first, second);
  if (second == kZero) return kZero;
  if (op == Operator::Mul) return make(op, {.quiet = true}, first, second);
  if (first == kZero) return plus_zero(second);
  const Label bare_first = without(Operator::PlusZero, first);
  const Label bare_second = without(Operator::PlusZero, second);
  if (bare_first != first || bare_second != second) return plus_zero(binary(op, bare_first, bare_second));
  const bool no_negative_zero = traits(first).no_negative_zero || traits(second).no_negative_zero;
  return make(op, {.quiet = true, .no_negative_zero = no_negative_zero}, first, second);
}

Labels Terms::map(Operator op, const Labels& operand) {
  budget_.tick(operand.runs().size());
  Labels result;
  for (const Run& run : operand.runs()) result.append(run_from(unary(op, run.at(0)), run.stride, run.count));
  return result;
}

Labels Terms::combine(Operator op, const Labels& first, const Labels& second) {
  Labels result;
  zip(first, second, [&](Run a, Run b, std::int64_t /*position*/) {
    budget_.tick();
    if (a.stride == b.stride || is_constant(a.term) || is_constant(b.term)) {
      result.append(run_from(binary(op, a.at(0), b.at(0)), is_constant(a.term) ? b.stride : a.stride, a.count));
      return;
    }
    for (std::int64_t at = 0; at < a.count; ++at) result.append(repeated(binary(op, a.at(at), b.at(at))));
  });
  return result;
}

Label Terms::half(Operator op, Label value) {
  if (is_constant(value.term)) return value;
  const Expression whole = expression(value);
  if (whole.op == Operator::Join) return op == Operator::Low ? whole.first : whole.second;
  return make(op, {}, value);
}

Label Terms::join(Label low, Label high) {
  if (is_constant(low.term) && low == high) return low;
  const Label whole = without(Operator::Low, low);
  if (whole != low && whole != high && whole == without(Operator::High, high)) return whole;
  return make(Operator::Join, {.junk = traits(low).junk || traits(high).junk}, low, high);
}

Label Terms::byte_of(Label value, Bytes size, Bytes byte) {
  for (size /= 2; size > 0; size /= 2) value = half((byte & size) == 0 ? Operator::Low : Operator::High, value);
  return value;
}

Label Terms::from_bytes(std::span<const Label> bytes) {
  if (bytes.size() == 1) return bytes.front();
  const Label low = from_bytes(bytes.first(bytes.size() / 2));
  return join(low, from_bytes(bytes.last(bytes.size() / 2)));
}

bool Terms::byte_is(Term constant, Term term, Bytes size, Bytes byte) const {
  for (size /= 2; size > 0; size /= 2) {
    const auto node = nodes_.key(word(term));
    if (node[0] != word(Operator::Join)) break;
    term = Term{node[(byte & size) == 0 ? 1 : 2]};
  }
  return term == constant;
}

std::string Terms::describe(Label label, int depth) const {
  if (is_constant(label.term)) return label == kZero ? "0" : "junk";
  const Expression parts = expression(label);
  if (parts.op == Operator::Input) {
    const Tensor& tensor = tensors_[parts.detail];
    Shape coordinates(tensor.shape.size());
    std::int64_t rest = label.index;
    for (std::size_t axis = coordinates.size(); axis-- > 0; rest /= tensor.shape[axis]) {
      coordinates[axis] = rest % tensor.shape[axis];
    }
    return fmt::format("{}[{}]", tensor.name, fmt::join(coordinates, ","));
  }
  if (parts.op == Operator::Dot) return "gemm(...)";
  if (depth == 0) return "...";
  std::string first = describe(parts.first, depth - 1);
  std::string second = describe(parts.second, depth - 1);
  switch (parts.op) {
    case Operator::Add:
    case Operator::Mul:
      // The order of the operands follows the order in which terms were met, and a message must not.
      if (second < first) std::swap(first, second);
      return fmt::format("{}({}, {})", parts.op == Operator::Add ? "add" : "mul", first, second);
    case Operator::Gelu: return fmt::format("gelu({})", first);
    case Operator::Widen: return fmt::format("f32({})", first);
    case Operator::Narrow: return fmt::format("f16({})", first);
    case Operator::Quiet: return fmt::format("f16(f32({}))", first);
    case Operator::PlusZero: return fmt::format("add(0, {})", first);
    case Operator::Low: return fmt::format("low({})", first);
    case Operator::High: return fmt::format("high({})", first);
    case Operator::Join: return fmt::format("join({}, {})", first, second);
    default: throw InternalError("a term has no description");
  }
}

}  // namespace tileproof::smt
