#include "compiler/plan/host_budget.h"

#include "compiler/plan/matmul_layouts.h"

namespace tileproof {

Bytes host_bytes(const Layout& layout, ElementType element) {
  Bytes bytes = layout.replicas * element_bytes(element);
  for (std::size_t axis = 0; axis < layout.parts.size(); ++axis) {
    std::int64_t extent = 0;
    for (const std::int64_t run : layout.parts[axis]) extent += round_up(run, layout.align[axis]);
    bytes *= extent;
  }
  return bytes;
}

Bytes host_bytes(const Graph& planned) {
  Bytes total = 0;
  for (const Op& op : planned.ops) total += op.kind == OpKind::Input ? host_bytes(*op.layout, op.type.element) : 0;
  return total;
}

Bytes host_allowance(const Graph& graph, ValueId input, Bytes budget) {
  // An input takes the layout that its first reader wants.
  std::map<ValueId, const Op*> first_readers;
  for (const Op& op : graph.ops) {
    for (const ValueId operand : op.operands) {
      if (graph[operand].kind == OpKind::Input) first_readers.try_emplace(operand, &op);
    }
  }
  Bytes sharing = 0;
  for (const auto& [id, reader] : first_readers) {
    const Op& op = graph[id];
    if (op.layout) {
      budget -= host_bytes(*op.layout, op.type.element);
    } else if (reader->kind != OpKind::Matmul) {
      budget -= logical_bytes(op.type);
    } else if (reader->grid) {
      const MatmulLayouts layouts(graph, *reader);
      budget -= host_bytes(reader->operands[0] == id ? layouts.left() : layouts.right(), op.type.element);
    } else {
      sharing += logical_bytes(op.type);
    }
  }
  const Bytes own = logical_bytes(graph[input].type);
  if (sharing <= own) return budget;
  return static_cast<Bytes>(static_cast<double>(budget) * (static_cast<double>(own) / static_cast<double>(sharing)));
}

}  // namespace tileproof
