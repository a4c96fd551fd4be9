#include <algorithm>

#include "compiler/passes/source/restructuring.h"
#include "compiler/passes/source/rewriter.h"

namespace tileproof {
namespace {

/// Queries, keys and values. All results are live at once, so more could take too much SRAM.
constexpr std::size_t kMostJoined = 3;

struct Projection {
  ValueId product{};
  std::optional<ValueId> sum{};  ///< Of the product and its bias, if nothing else reads the product.
  ValueId bias{};
};

using Group = std::vector<Projection>;

class Joiner {
 public:
  Joiner(const Graph& graph, const PassContext& context)
      : graph_(graph),
        context_(context),
        uses_(count_uses(graph)),
        loops_(enclosing_loops(graph)),
        last_reader_(graph.ops.size()),
        rewriter_(graph) {
    for (std::size_t index = 0; index < graph.ops.size(); ++index) {
      for (const ValueId operand : graph.ops[index].operands) last_reader_[index_of(operand)] = value_id(index);
    }
  }

  Graph run() && {
    find_groups();
    for (std::size_t index = 0; index < graph_.ops.size(); ++index) {
      const ValueId id = value_id(index);
      for (const auto& [first, group] : groups_) {
        if (weights_place(first) == index) join_weights(group);
      }
      if (groups_.contains(id)) join(groups_.at(id));
      if (!replaced_.contains(id)) rewriter_.keep(id);
    }
    return std::move(rewriter_).finish();
  }

 private:
  auto loop_of(ValueId id) const { return loops_[index_of(id)]; }
  ValueId weights_of(ValueId product) const { return graph_[product].operands[1]; }
  bool steps(ValueId weights) const { return graph_[weights].kind == OpKind::Each; }
  ValueId stack_of(ValueId weights) const { return whole_tensor(graph_, weights); }

  /// Whether the host can join it to another, and then need not keep it apart as well.
  bool is_own_weight(ValueId id, ValueId reader) const {
    const auto is_free = [&](ValueId value) { return uses_[index_of(value)] == 1 && !is_pinned(graph_[value]); };
    if (!steps(id)) return graph_[id].kind == OpKind::Param && is_free(id);
    return loop_of(id) == loop_of(reader) && is_free(id) && is_free(stack_of(id)) && is_stacked(stack_of(id));
  }

  bool is_stacked(ValueId id) const {
    const Op& op = graph_[id];
    if (op.kind != OpKind::Concat && op.kind != OpKind::Reshape) return op.kind == OpKind::Param;
    return std::ranges::all_of(op.operands, [&](ValueId operand) { return is_stacked(operand); });
  }

  Projection with_bias(ValueId product) const {
    if (uses_[index_of(product)] != 1) return {product};
    const ValueId reader = last_reader_[index_of(product)];
    const Op& op = graph_[reader];
    if (!is_binary(op.kind) || is_pinned(op) || loop_of(reader) != loop_of(product)) return {product};
    const ValueId bias = op.operands[op.operands[0] == product ? 1 : 0];
    const bool is_bias =
        is_own_weight(bias, reader) && steps(bias) == steps(weights_of(product)) &&
        context_.holds("is-an-add", op.kind == OpKind::Add) &&
        context_.holds("bias-is-one-row", graph_[bias].type.shape == Shape{graph_[product].type.shape.back()});
    return is_bias ? Projection{product, reader, bias} : Projection{product};
  }

  bool can_join(const Group& group, ValueId product) const {
    const ValueId first = group.front().product;
    const TensorType& left = graph_[graph_[product].operands[0]].type;
    const Op& weights = graph_[weights_of(product)];
    const auto is_small = [&](ValueId id) { return element_count(graph_[id].type.shape) <= kMaxElements / 4; };
    return group.size() < kMostJoined && loop_of(first) == loop_of(product) &&
           steps(weights_of(first)) == steps(weights_of(product)) &&
           graph_[weights_of(first)].type.element == weights.type.element &&
           graph_[graph_[first].operands[0]].type == left &&
           std::ranges::all_of(std::array{first, product, stack_of(weights_of(first)), stack_of(weights_of(product))},
                               is_small) &&
           context_.holds("same-left-operand", graph_[first].operands[0] == graph_[product].operands[0]);
  }

  void find_groups() {
    for (std::size_t index = 0; index < graph_.ops.size(); ++index) {
      const ValueId id = value_id(index);
      const Op& op = graph_[id];
      if (op.kind != OpKind::Matmul || is_pinned(op) || graph_[weights_of(id)].type.shape.size() != 2 ||
          !is_own_weight(weights_of(id), id)) {
        continue;
      }
      const auto found = std::ranges::find_if(groups_, [&](const auto& entry) { return can_join(entry.second, id); });
      (found != groups_.end() ? found->second : groups_[id]).push_back(with_bias(id));
    }
    std::erase_if(groups_, [](const auto& entry) { return entry.second.size() == 1; });
  }

  /// A stack is whole just before its loop. Parameters are there from the start.
  std::size_t weights_place(ValueId product) const { return steps(weights_of(product)) ? *loop_of(product) : 0; }

  static bool has_biases(const Group& group) {
    return std::ranges::all_of(group, [](const Projection& member) { return member.sum.has_value(); });
  }

  /// What is made of each member's weights, or of its bias, is known by the first member's.
  void join_weights(const Group& group) {
    std::vector<std::vector<ValueId>> lists(has_biases(group) ? 2 : 1);
    for (const Projection& member : group) {
      lists.front().push_back(weights_of(member.product));
      if (has_biases(group)) lists.back().push_back(member.bias);
    }
    for (const std::vector<ValueId>& list : lists) {
      const Op& first = graph_[stack_of(list.front())];
      Op concat{.kind = OpKind::Concat, .axis = std::ssize(first.type.shape) - 1};
      for (const ValueId weights : list) concat.operands.push_back(rewriter_.now(stack_of(weights)));
      joined_[list.front()] = rewriter_.add(std::move(concat), first.name + "_joined");
    }
  }

  void join(const Group& group) {
    const Projection& first = group.front();
    const auto apply = [&](OpKind kind, ValueId value, ValueId weights, ValueId named) {
      ValueId all = joined_.at(weights);
      if (steps(weights))
        all = rewriter_.add({.kind = OpKind::Each, .operands = {all}}, graph_[weights].name + "_joined");
      return rewriter_.add({.kind = kind, .operands = {value, all}}, graph_[named].name + "_joined");
    };
    ValueId all = apply(OpKind::Matmul, rewriter_.now(graph_[first.product].operands[0]), weights_of(first.product),
                        first.product);
    if (has_biases(group)) all = apply(OpKind::Add, all, first.bias, *first.sum);
    Shape start(rewriter_.shape(all).size(), 0);
    for (const Projection& member : group) {
      const Shape& shape = graph_[member.product].type.shape;
      const ValueId result = has_biases(group) ? *member.sum : member.product;
      rewriter_.replace(result, rewriter_.sliced(all, start, shape));
      replaced_.insert({member.product, result});
      start.back() += shape.back();
    }
  }

  const Graph& graph_;
  const PassContext& context_;
  std::vector<int> uses_;
  std::vector<std::optional<std::size_t>> loops_;
  std::vector<ValueId> last_reader_;
  Rewriter rewriter_;
  std::map<ValueId, Group> groups_;  ///< By their first products.
  std::map<ValueId, ValueId> joined_;
  std::set<ValueId> replaced_;
};

}  // namespace

Graph join_projections(const Graph& graph, const PassContext& context) { return Joiner(graph, context).run(); }

Pass join_projections_pass() {
  return {.name = "join-projections",
          .summary = "make one matmul of those that share their left operand",
          .stage = Stage::Source,
          .level = kImportLevel,
          .run = on_form(join_projections),
          .conditions = {"is-an-add", "bias-is-one-row", "same-left-operand"}};
}

}  // namespace tileproof
