// Each constant and each computed term has its own element in a buffer of its format. Terms of one depth and operation
// lie side by side, so that a call takes a whole run of them wherever their operands do too.
#include "compiler/io/mlir/tile_pair.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "compiler/ir/declared_kernels.h"
#include "compiler/ir/pattern.h"

namespace tileproof::mlir {
namespace {

constexpr std::size_t kMostEmitted = std::size_t{1} << 20;
constexpr Bytes kFillWord = 8;

/// No term is the operation Number, so that names the kernel which makes -0 into +0.
const std::vector<std::pair<Scalar, FormulaKernel>>& kernels() {
  static const auto all = [] {
    std::vector<std::pair<Scalar, FormulaKernel>> list;
    Machine machine;
    const auto add = [&](Scalar op, const std::string& definition) {
      list.emplace_back(op, declare_kernel(machine, "k", definition));
    };
    add(Scalar::Parameter, "(a) = a");
    add(Scalar::Number, "(a) = a + 0");
    add(Scalar::Negate, "(a) = -a");
    add(Scalar::Add, "(a, b) = a + b");
    add(Scalar::Sub, "(a, b) = a - b");
    add(Scalar::Mul, "(a, b) = a * b");
    add(Scalar::Div, "(a, b) = a / b");
    add(Scalar::Max, "(a, b) = max(a, b)");
    add(Scalar::Min, "(a, b) = min(a, b)");
    add(Scalar::Abs, "(a) = abs(a)");
    add(Scalar::Sqrt, "(a) = sqrt(a)");
    add(Scalar::Exp, "(a) = exp(a)");
    add(Scalar::Tanh, "(a) = tanh(a)");
    add(Scalar::Less, "(a, b) = a < b");
    add(Scalar::LessEqual, "(a, b) = a <= b");
    add(Scalar::Equal, "(a, b) = a == b");
    add(Scalar::NotEqual, "(a, b) = a != b");
    add(Scalar::Select, "(a, b, c) = select(a, b, c)");
    return list;
  }();
  return all;
}

class Emitter {
 public:
  Emitter(const Terms& terms, TileProgram inputs, const std::map<std::uint32_t, BufferId>& sources)
      : terms_(terms), program_(std::move(inputs)), sources_(sources) {}

  TileProgram emit(std::vector<TermId> needed, std::span<const TermId> roots, Zeros zeros) && {
    schedule(needed);
    for (const TermId id : needed) compute(id);
    const BufferId output =
        add_buffer(program_, {std::string(kOutputName), 0, dense_storage(kF32, {std::ssize(roots)})});
    for (std::int64_t at = 0; at < std::ssize(roots); ++at)
      call(zeros == Zeros::Alike ? Scalar::Number : Scalar::Parameter, plain_span(output, 4 * at, 4),
           {places_.at(roots[at])});
    program_.outputs.push_back(whole_port(program_, Role::Output, output));
    return std::move(program_);
  }

 private:
  void schedule(std::vector<TermId>& needed) const {
    std::unordered_map<TermId, int> depths;
    for (const TermId id : needed) {
      const Term& term = terms_[id];
      int depth = 0;
      for (std::size_t at = 0; term.kind == Term::Kind::Computed && at < arity(term.op); ++at)
        depth = std::max(depth, depths[term.operands[at]] + 1);
      depths[id] = depth;
    }
    std::vector<std::tuple<int, Scalar, TermId>> order;
    order.reserve(needed.size());
    for (const TermId id : needed) order.emplace_back(depths[id], terms_[id].op, id);
    std::ranges::sort(order);
    std::ranges::transform(order, needed.begin(), [](const auto& entry) { return std::get<TermId>(entry); });
  }

  Span append(ElementType type, Bytes size) {
    std::optional<BufferId>& buffer = type == kF16 ? halves_ : singles_;
    if (!buffer) buffer = add_buffer(program_, {type == kF16 ? "halves" : "singles", 0, dense_storage(type, {0})});
    Storage& storage = program_[*buffer].storage;
    const Span span = plain_span(*buffer, physical_bytes(storage), size);
    storage.logical[0] = storage.physical[0] += size / element_bytes(type);
    return span;
  }

  void compute(TermId id) {
    const Term& term = terms_[id];
    const ElementType type{term.format};
    const Bytes size = element_bytes(type);
    if (term.kind == Term::Kind::Input) {
      places_[id] = plain_span(sources_.at(term.operands[0]), size * term.operands[1], size);
    } else if (term.kind == Term::Kind::Constant) {
      const Span word = append(type, kFillWord);
      program_.steps.emplace_back(Fill{word, pattern_of(term.operands[0], type)});
      places_[id] = plain_span(word.buffer, word.offset, size);
    } else {
      std::vector<Span> from(arity(term.op));
      for (std::size_t at = 0; at < from.size(); ++at) from[at] = places_.at(term.operands[at]);
      places_[id] = append(type, size);
      call(term.op, places_[id], std::move(from));
    }
  }

  /// Lengthens the last call if this one goes on from it, and reads nothing that it writes.
  void call(Scalar op, const Span& to, std::vector<Span> from) {
    const FormulaKernel& kernel = std::ranges::find(kernels(), op, &std::pair<Scalar, FormulaKernel>::first)->second;
    if (find_kernel(program_.machine, kernel.name) == nullptr) program_.machine.kernels.push_back(kernel);
    auto* last = program_.steps.empty() ? nullptr : std::get_if<Opaque>(&program_.steps.back());
    const auto follows = [](const Span& a, const Span& b) { return a.buffer == b.buffer && end_of(a) == b.offset; };
    const auto is_its_result = [&](const Span& span) {
      return span.buffer == to.buffer && span.offset >= last->to[0].offset;
    };
    if (last == nullptr || last->name != kernel.name || !follows(last->to[0], to) ||
        !std::ranges::equal(last->from, from, follows) || std::ranges::any_of(from, is_its_result)) {
      program_.steps.emplace_back(Opaque{kernel.name, {to}, std::move(from)});
      return;
    }
    last->to[0].pitch = last->to[0].width += to.width;
    for (std::size_t at = 0; at < from.size(); ++at) last->from[at].pitch = last->from[at].width += from[at].width;
  }

  const Terms& terms_;
  TileProgram program_;
  const std::map<std::uint32_t, BufferId>& sources_;
  std::optional<BufferId> halves_;
  std::optional<BufferId> singles_;
  std::unordered_map<TermId, Span> places_;
};

}  // namespace

std::vector<TermId> needed_for(const Terms& terms, std::span<const TermId> roots) {
  std::unordered_set<TermId> seen;
  std::vector<TermId> needed;
  for (std::vector<TermId> left(roots.begin(), roots.end()); !left.empty();) {
    const TermId id = left.back();
    left.pop_back();
    if (!seen.insert(id).second) continue;
    if (seen.size() > kMostEmitted)
      throw Unsupported(
          fmt::format("the elements that differ in form take more than {} values to compute", kMostEmitted));
    needed.push_back(id);
    const Term& term = terms[id];
    if (term.kind == Term::Kind::Computed)
      left.insert(left.end(), term.operands.begin(), term.operands.begin() + arity(term.op));
  }
  std::ranges::sort(needed);
  return needed;
}

std::pair<TileProgram, TileProgram> tile_pair(const Terms& terms, std::span<const TermId> before,
                                              std::span<const TermId> after, Zeros zeros) {
  const std::array needed{needed_for(terms, before), needed_for(terms, after)};
  TileProgram inputs{.name = "function", .machine = {.tiles = 1, .banks = std::nullopt}};
  std::map<std::uint32_t, BufferId> sources;
  for (const std::vector<TermId>& side : needed) {
    for (const TermId id : side) {
      const std::uint32_t number = terms[id].operands[0];
      if (terms[id].kind != Term::Kind::Input || sources.contains(number)) continue;
      const Source& source = terms.source(number);
      const Storage storage = dense_storage({source.format}, {element_count(source.shape)});
      sources[number] = add_buffer(inputs, {fmt::format("{}{}", kInputPrefix, number), 0, storage});
      inputs.inputs.push_back(whole_port(inputs, Role::Input, sources[number]));
    }
  }
  return {Emitter(terms, inputs, sources).emit(needed[0], before, zeros),
          Emitter(terms, inputs, sources).emit(needed[1], after, zeros)};
}

}  // namespace tileproof::mlir
