#include <algorithm>

#include "compiler/io/onnx/import.h"
#include "compiler/io/onnx/shapes.h"

namespace tileproof::onnx {
namespace {

/// A reshape keeps its bytes, as a concat of one operand does.
HostTensor joined(const Graph& graph, const Op& op, const Tensors& weights) {
  const std::int64_t rows = op.kind == OpKind::Concat ? element_count(extents(op.type.shape, 0, op.axis)) : 1;
  HostTensor result{op.type};
  result.bytes.reserve(logical_bytes(op.type));
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const ValueId operand : op.operands) {
      const std::vector<std::uint8_t>& bytes = weights.at(graph[operand].name).bytes;
      const Bytes width = std::ssize(bytes) / rows;
      result.bytes.insert(result.bytes.end(), bytes.begin() + row * width, bytes.begin() + (row + 1) * width);
    }
  }
  return result;
}

}  // namespace

void join_weights(Graph& graph, Tensors& weights) {
  std::vector<int> uses = count_uses(graph);
  std::vector<bool> doomed(graph.ops.size());
  const auto loops = enclosing_loops(graph);
  const auto is_parameter = [&](ValueId id) { return graph[id].kind == OpKind::Param; };
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    Op& op = graph.ops[index];
    if ((op.kind != OpKind::Reshape && op.kind != OpKind::Concat) || loops[index] ||
        !std::ranges::all_of(op.operands, is_parameter)) {
      continue;
    }
    if (op.kind == OpKind::Reshape && uses[index_of(op.operands[0])] == 1) {
      weights[op.name] = {op.type, std::move(weights.at(graph[op.operands[0]].name).bytes)};
    } else {
      weights[op.name] = joined(graph, op, weights);
    }
    for (const ValueId operand : op.operands) {
      doomed[index_of(operand)] = --uses[index_of(operand)] == 0;
      if (doomed[index_of(operand)]) weights.erase(graph[operand].name);
    }
    op = {OpKind::Param, op.name, op.type};
  }
  remove_ops(graph, doomed);
}

}  // namespace tileproof::onnx
