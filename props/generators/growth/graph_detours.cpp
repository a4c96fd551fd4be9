// Operations that undo each other. Most rewrites of graphs look for such a group, and go wrong on one that is an edit
// away from it.
#include <algorithm>

#include "props/generators/draw.h"
#include "props/generators/graph_builder.h"
#include "props/generators/growth/graph_growth.h"
#include "props/generators/tensor_types.h"

namespace tileproof {
namespace {

Op slice_of(ValueId from, const TensorType& type) {
  const std::size_t rank = type.shape.size();
  return {.kind = OpKind::Slice, .type = type, .operands = {from}, .start = Shape(rank, 0), .step = Shape(rank, 1)};
}

/// The value, or a box of it, as consecutive pieces that are joined again.
ValueId cut_and_join(GraphBuilder& builder, ValueId from) {
  Op piece = slice_of(from, builder.type(from));
  Shape& shape = piece.type.shape;
  for (std::int64_t& extent : shape) extent = draw::percent(60) ? extent : draw::between(1, extent);
  Op join{.kind = OpKind::Concat, .axis = draw::between(0, std::ssize(shape) - 1)};
  const std::int64_t end = shape[join.axis];
  const std::int64_t each = ceil_div(end, draw::percent(70) ? 2 : draw::count(2, 12));
  for (std::int64_t& start = piece.start[join.axis]; start < end; start += each) {
    shape[join.axis] = std::min(each, end - start);
    join.operands.push_back(builder.append(piece, false));
  }
  return builder.append(std::move(join), false);
}

/// Nothing if the operation has no inverse, or is not of the kind that was asked for.
std::optional<Op> inverse_of(const Graph& graph, ValueId made, ValueId from) {
  const Op& op = graph[made];
  const TensorType& type = graph[from].type;
  if (std::ranges::count(op.operands, from) == 0) return std::nullopt;
  if (op.kind == OpKind::Reshape || op.kind == OpKind::Cast)
    return Op{.kind = op.kind, .type = type, .operands = {made}};
  if (op.kind == OpKind::Transpose)
    return Op{.kind = op.kind, .operands = {made}, .perm = inverse_permutation(op.perm)};
  Op back = slice_of(made, type);
  if (op.kind == OpKind::Pad) back.start = op.before;
  for (std::size_t at = 0; op.kind == OpKind::Concat && op.operands[at] != from; ++at)
    back.start[op.axis] += graph[op.operands[at]].type.shape[op.axis];
  return op.kind == OpKind::Pad || op.kind == OpKind::Concat ? std::optional(back) : std::nullopt;
}

}  // namespace

ValueId draw_detour(GraphBuilder& builder, ValueId from) {
  if (draw::percent(35)) return cut_and_join(builder, from);
  const ValueId made = builder.of_kind(
      draw::one_of({OpKind::Reshape, OpKind::Cast, OpKind::Transpose, OpKind::Pad, OpKind::Concat}), from);
  const std::optional<Op> back = inverse_of(builder.graph(), made, from);
  return back ? builder.append(*back, false) : made;
}

}  // namespace tileproof
