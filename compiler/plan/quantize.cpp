#include "compiler/plan/quantize.h"

namespace tileproof {
namespace {

/// The F16 sources, and entries of sources, that nothing but matmuls reads.
std::vector<bool> find_retyped(const Graph& graph) {
  const std::vector<int> uses = count_uses(graph);
  std::vector<bool> retyped(graph.ops.size(), true);
  for (std::size_t index = graph.ops.size(); index-- > 0;) {
    const Op& op = graph.ops[index];
    retyped[index] = retyped[index] && uses[index] > 0 && !op.layout && op.type.element == kF16 &&
                     (is_source(op.kind) || op.kind == OpKind::Each);
    for (const ValueId operand : op.operands) {
      if (op.kind != OpKind::Matmul && !retyped[index]) retyped[index_of(operand)] = false;
    }
  }
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    const Op& op = graph.ops[index];
    if (op.kind == OpKind::Each) retyped[index] = retyped[index_of(op.operands[0])];
  }
  return retyped;
}

}  // namespace

Graph quantize(const Graph& graph, int scale) {
  const ElementType f8{Format::F8, scale};
  const std::vector<bool> retyped = find_retyped(graph);
  Graph result{graph.name, graph.machine};
  FreshNames names(graph);
  std::vector<ValueId> renamed(graph.ops.size());
  std::map<ValueId, ValueId> casts;
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    Op op = graph.ops[index];
    // A cast may not be visible, or up to date, on the other side of a loop's edge.
    if (op.kind == OpKind::Repeat || op.kind == OpKind::End) casts.clear();
    if (retyped[index]) op.type.element = f8;
    if (op.kind == OpKind::Matmul && graph[op.operands[0]].type.element == kF16) op.sum_order.reset();
    for (ValueId& operand : op.operands) {
      operand = renamed[index_of(operand)];
      if (op.kind != OpKind::Matmul || result[operand].type.element != kF16) continue;
      const auto [cast, fresh] = casts.try_emplace(operand);
      if (fresh)
        cast->second = add_op(result, {OpKind::Cast, names.like(result[operand].name + "_f8"), {f8}, {operand}});
      operand = cast->second;
    }
    renamed[index] = add_op(result, std::move(op));
  }
  return result;
}

}  // namespace tileproof
