#include "compiler/ir/graph.h"

#include <algorithm>
#include <cmath>

namespace tileproof {

FreshNames::FreshNames(const Graph& graph) {
  for (const Op& op : graph.ops) taken_.insert(op.name);
}

std::string FreshNames::like(const std::string& hint) {
  if (taken_.insert(hint).second) return hint;
  // Numbers are given out in order, so the end of the taken ones is found by doubling and halving.
  const auto numbered = [&](std::size_t number) { return hint + std::to_string(number); };
  std::size_t used = 1;
  std::size_t unused = 2;
  for (; taken_.contains(numbered(unused)); unused *= 2) used = unused;
  while (unused - used > 1) {
    const std::size_t middle = (used + unused) / 2;
    (taken_.contains(numbered(middle)) ? used : unused) = middle;
  }
  return *taken_.insert(numbered(unused)).first;
}

ValueId add_op(Graph& graph, Op op) {
  op.type = infer_type(graph, op);
  graph.ops.push_back(std::move(op));
  return value_id(graph.ops.size() - 1);
}

GridSplit split_by_grid(Grid grid, const TensorType& left, const TensorType& right) {
  const std::int64_t lanes = panel_lanes(left.element);
  const std::int64_t k = left.shape.back();
  const std::int64_t k_block = ceil_div(ceil_div(k, lanes), grid.k) * lanes;
  return {{std::min(grid.rows, left.shape[left.shape.size() - 2]),
           std::min(grid.columns, ceil_div(right.shape.back(), kPanelColumns)), ceil_div(k, k_block)},
          k_block};
}

std::int64_t key_block(const Graph& graph, const Op& attention) {
  const Shape& keys = graph[attention.operands[1]].type.shape;
  return kPanelColumns * ceil_div(ceil_div(keys[keys.size() - 2], kPanelColumns), attention.grid.value_or(Grid{}).k);
}

float score_scale(const Graph& graph, const Op& attention) {
  const std::int64_t depth = graph[attention.operands[0]].type.shape.back() / attention.heads;
  return static_cast<float>(1 / std::sqrt(static_cast<double>(depth)));
}

std::int64_t contributor_count(const Graph& graph, const Op& op) {
  const Shape& shape = graph[op.operands[0]].type.shape;
  if (op.kind == OpKind::Sum) return shape[op.axis];
  return op.sum_order ? ceil_div(shape.back(), op.sum_order->k_block) : 1;
}

std::vector<int> count_uses(const Graph& graph) {
  std::vector<int> uses(graph.ops.size());
  for (const Op& op : graph.ops) {
    for (const ValueId operand : op.operands) ++uses[index_of(operand)];
  }
  return uses;
}

std::vector<std::optional<std::size_t>> enclosing_loops(const Graph& graph) {
  std::vector<std::optional<std::size_t>> loops(graph.ops.size());
  std::optional<std::size_t> current;
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    loops[index] = current;
    if (graph.ops[index].kind == OpKind::Repeat) current = index;
    if (graph.ops[index].kind == OpKind::End && current) current = loops[*current];
  }
  return loops;
}

void remove_ops(Graph& graph, const std::vector<bool>& doomed) {
  std::vector<ValueId> renamed(graph.ops.size());
  std::vector<Op> kept;
  kept.reserve(graph.ops.size());
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    if (doomed[index]) continue;
    renamed[index] = value_id(kept.size());
    kept.push_back(std::move(graph.ops[index]));
    for (ValueId& operand : kept.back().operands) operand = renamed[index_of(operand)];
  }
  graph.ops = std::move(kept);
}

void spare_operands(const Graph& graph, std::vector<bool>& doomed) {
  for (std::size_t index = graph.ops.size(); index-- > 0;) {
    if (doomed[index]) continue;
    for (const ValueId operand : graph.ops[index].operands) doomed[index_of(operand)] = false;
  }
}

std::size_t count_steps(const Graph& graph) {
  return std::ranges::count_if(graph.ops, [](const Op& op) { return does_work(op.kind) || op.kind == OpKind::Repeat; });
}

}  // namespace tileproof
