#include "compiler/passes/graph/fuse_add_gelu.h"

#include <algorithm>

#include "compiler/kernels/costs.h"
#include "compiler/plan/shardwise.h"

namespace tileproof {
namespace {

/// On every part, so that no tile gets slower.
bool is_cheaper(const Op& add, const Op& gelu) {
  return std::ranges::all_of(part_boxes(*gelu.layout), [&](const Box& box) {
    const Storage sum = part_storage(*add.layout, kF16, box.extents);
    const Storage result = part_storage(*gelu.layout, gelu.type.element, box.extents);
    return producer_cycles(Kernel::BiasGelu, result) <
           add_cycles(folded_rows(sum), sum.physical.back()) + producer_cycles(Kernel::Gelu, result);
  });
}

}  // namespace

Graph fuse_add_gelu(Graph graph, const PassContext& context) {
  const std::vector<int> uses = count_uses(graph);
  const auto loops = enclosing_loops(graph);
  std::vector<bool> doomed(graph.ops.size());
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    Op& gelu = graph.ops[index];
    if (gelu.kind != OpKind::Gelu) continue;
    const std::size_t at = index_of(gelu.operands[0]);
    const Op& add = graph.ops[at];
    if ((add.kind != OpKind::Add && add.kind != OpKind::Mul) || uses[at] != 1 || loops[at] != loops[index]) continue;
    Op fused = gelu;
    fused.kind = OpKind::BiasGelu;
    fused.operands = add.operands;
    if (!is_full_operand(graph, add, 0)) std::swap(fused.operands[0], fused.operands[1]);
    const Op& input = graph[fused.operands[0]];
    const Shape& bias = graph[fused.operands[1]].type.shape;
    const std::int64_t columns = gelu.type.shape.back();
    if (input.type == add.type && context.holds("is-an-add", add.kind == OpKind::Add) &&
        context.holds("bias-is-one-row", element_count(bias) == columns) &&
        context.holds("bias-runs-along-the-row", bias.back() == columns) &&
        context.holds("kernel-takes-the-layouts",
                      !result_refusal(graph, fused, *fused.layout) && can_read(fused, *input.layout, *fused.layout)) &&
        is_cheaper(add, gelu)) {
      gelu = std::move(fused);
      doomed[at] = true;
    }
  }
  remove_ops(graph, doomed);
  return graph;
}

Pass fuse_add_gelu_pass() {
  return {.name = "fuse-add-gelu",
          .summary = "make BiasGeLU of an add and a GeLU",
          .stage = Stage::Graph,
          .level = 1,
          .may_round = true,
          .run = on_form(fuse_add_gelu),
          // BiasGeLU reads a copy of the bias, where the add of a single row reads the bias itself.
          .must_pay = true,
          .conditions = {"is-an-add", "bias-is-one-row", "bias-runs-along-the-row", "kernel-takes-the-layouts"}};
}

}  // namespace tileproof
