#include "compiler/passes/graph/widen_sums.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/ir/declared_kernels.h"
#include "compiler/plan/residence.h"

namespace tileproof {
namespace {

/// So many terms of size 1, added one by one in F16, are off by about 0.005.
constexpr std::int64_t kLongestInF16 = 32;

/// A reduction gathers the terms of a row one element at a time, so short rows are folded too if they have more in all.
constexpr std::int64_t kMostGathered = 1024;

/// As many as a formula has parameters.
constexpr std::int64_t kMostSlices = 8;

/// How many times its F16 operand's bytes a first level holds at once: the operand, its slices, and their sum. In F32
/// there is the cast too.
constexpr Bytes kCopiesInF16 = 3;
constexpr Bytes kCopiesInF32 = 6;

class Widener {
 public:
  Widener(const Graph& source, const PassContext& context)
      : source_(source),
        context_(context),
        result_{source.name, source.machine},
        names_(source),
        room_(working_bytes(source) * source.machine.tiles) {}

  Graph run() && {
    std::vector<ValueId> renamed;
    renamed.reserve(source_.ops.size());
    for (Op op : source_.ops) {
      for (ValueId& operand : op.operands) operand = renamed[index_of(operand)];
      if (op.kind == OpKind::Sum && applies_to(op)) {
        widen(op);
      } else {
        result_.ops.push_back(std::move(op));
      }
      renamed.push_back(value_id(result_.ops.size() - 1));
    }
    return std::move(result_);
  }

 private:
  std::int64_t terms_in(ValueId value, const Op& sum) const { return result_[value].type.shape[sum.axis]; }

  bool is_of_rows(const Op& sum) const { return sum.axis + 1 == std::ssize(result_[sum.operands[0]].type.shape); }

  bool has_room(const Op& sum, Bytes copies) const {
    return copies * element_count(result_[sum.operands[0]].type.shape) * element_bytes(kF16) <= room_;
  }

  /// The row may take an eighth of its tile. A longer one is shortened first, by many tiles.
  bool can_fold(std::int64_t terms) const {
    const Bytes share = (source_.machine.sram_end - source_.machine.sram_begin) / 8;
    return terms <= std::max(share / element_bytes(kF32), kLongestInF16);
  }

  bool applies_to(const Op& sum) const {
    const std::int64_t terms = terms_in(sum.operands[0], sum);
    const bool has_many_rows = is_of_rows(sum) && terms > 1 && terms * element_count(sum.type.shape) > kMostGathered;
    if ((terms <= kLongestInF16 && !has_many_rows) ||
        !context_.holds("order-is-open", !sum.sum_order && sum.stage == 0))
      return false;
    if ((is_of_rows(sum) && can_fold(terms)) || has_room(sum, kCopiesInF16)) return true;
    context_.explain(fmt::format("{} is added one term at a time in F16: there is no room for levels", sum.name));
    return false;
  }

  /// The last operation that it appends stands for the sum.
  void widen(const Op& sum) {
    const bool folds = context_.holds("axis-is-last", is_of_rows(sum));
    const auto needs_level = [&](ValueId value) {
      return folds ? !can_fold(terms_in(value, sum)) : terms_in(value, sum) > 1;
    };
    ValueId value = sum.operands[0];
    if (needs_level(value) && !has_room(sum, kCopiesInF32)) value = level(value, sum);
    if (needs_level(value)) value = append(sum, {.kind = OpKind::Cast, .type = {kF32}, .operands = {value}});
    while (needs_level(value)) value = level(value, sum);
    if (folds) {
      const std::string kernel = declare_kernel(result_.machine, "add_row", "(x) = fold(add, x)").name;
      value = append(sum, {.kind = OpKind::Fold, .operands = {value}, .kernel = kernel});
    } else {
      value = append(sum, {.kind = OpKind::Reshape, .type = sum.type, .operands = {value}});
    }
    if (result_[value].type.element != kF16)
      value = append(sum, {.kind = OpKind::Cast, .type = {kF16}, .operands = {value}});
    result_[value].name = sum.name;
    result_[value].layout = sum.layout;
  }

  ValueId level(ValueId value, const Op& sum) {
    const std::int64_t terms = terms_in(value, sum);
    const std::int64_t slices = std::min(terms, kMostSlices);
    const std::int64_t length = terms / slices;
    Op add{OpKind::Call};
    std::vector<char> parameters;
    for (std::int64_t index = 0; index < slices; ++index) {
      add.operands.push_back(slice(value, sum, index * length, length));
      parameters.push_back(static_cast<char>('a' + index));
    }
    const std::int64_t left_over = terms - slices * length;
    std::optional<ValueId> rest;
    if (!context_.holds("none-left-over", left_over == 0)) rest = slice(value, sum, terms - left_over, left_over);
    add.kernel = declare_kernel(result_.machine, fmt::format("add_{}", slices),
                                fmt::format("({}) = {}", fmt::join(parameters, ", "), fmt::join(parameters, " + ")))
                     .name;
    const ValueId added = append(sum, std::move(add));
    return rest ? append(sum, {.kind = OpKind::Concat, .operands = {added, *rest}, .axis = sum.axis}) : added;
  }

  ValueId slice(ValueId value, const Op& sum, std::int64_t first, std::int64_t count) {
    Op op{.kind = OpKind::Slice, .type = result_[value].type, .operands = {value}};
    op.start.assign(op.type.shape.size(), 0);
    op.step.assign(op.type.shape.size(), 1);
    op.start[sum.axis] = first;
    op.type.shape[sum.axis] = count;
    return append(sum, std::move(op));
  }

  ValueId append(const Op& sum, Op op) {
    op.name = names_.like(sum.name + "_terms");
    return add_op(result_, std::move(op));
  }

  const Graph& source_;
  const PassContext& context_;
  Graph result_;
  FreshNames names_;
  Bytes room_;  ///< On all tiles, beside the parameters.
};

}  // namespace

Graph widen_sums(const Graph& graph, const PassContext& context) {
  return std::ranges::count(graph.ops, OpKind::Sum, &Op::kind) > 0 ? Widener(graph, context).run() : graph;
}

Pass widen_sums_pass() {
  return {.name = "widen-sums",
          .summary = "add long sums in F32, in levels",
          .stage = Stage::Source,
          .level = 0,
          .may_round = true,
          .run = on_form(widen_sums),
          .conditions = {"order-is-open", "axis-is-last", "none-left-over"}};
}

}  // namespace tileproof
