
#include "compiler/plan/shardwise.h"

#include <array>

#include "compiler/kernels/costs.h"
#include "compiler/lower/gather.h"
#include "compiler/lower/lowerings.h"

namespace tileproof {
namespace {

/// Brings a smaller operand to each shard of the result: just its own elements if the kernel can repeat them, else in
/// full.
std::vector<BufferId> broadcast(Emitter& emitter, const Op& op, const Op& small, const Sharded& source,
                                const Sharded& result, bool may_repeat) {
  const std::size_t skipped = op.type.shape.size() - small.type.shape.size();
  Sharded spread{.layout = {.replicas = result.layout.replicas}};
  emitter.await(source);
  for (std::size_t part = 0; part < result.boxes.size(); ++part) {
    Storage storage = emitter.program()[result.replicas(part)[0]].storage;
    Storage own = storage;
    Piece piece = broadcast_box(source, result.boxes[part]);
    Mapping& mapping = piece.mapping;
    for (std::size_t axis = 0; axis < op.type.shape.size(); ++axis) {
      if (axis < skipped || small.type.shape[axis - skipped] != op.type.shape[axis])
        own.logical[axis] = own.physical[axis] = 1;
    }
    if (has_row_parameters(op.kind)) {
      storage = dense_storage(kF16, own.logical);
    } else if (may_repeat && is_repeated_suffix(own, storage)) {
      storage = own;
    }
    mapping.extents = storage.logical;
    for (const BufferId replica : result.replicas(part)) {
      spread.buffers.push_back(emitter.buffer(small.name + "_spread", emitter.program()[replica].tile, storage));
    }
    if (!gather_by_doubling(emitter, spread.replicas(part), piece))
      gather(emitter, spread.replicas(part), storage, std::array{piece});
  }
  return spread.buffers;
}

Step call_on(const TileProgram& program, const Op& op, BufferId result, std::vector<BufferId> operands) {
  if (!has_formula(op.kind))
    return Call{.kernel = kernel_of(op.kind), .result = result, .operands = std::move(operands), .epsilon = op.epsilon};
  Opaque call{op.kernel, {whole_span(program, result)}};
  for (const BufferId operand : operands) call.from.push_back(whole_span(program, operand));
  return call;
}

}  // namespace

void lower_shardwise(Emitter& emitter, const Graph& graph, const Op& op, std::span<const Sharded* const> operands,
                     Sharded& result) {
  if (op.kind == OpKind::Cast && graph[op.operands[0]].type == op.type)
    return lower_copy(emitter, *operands[0], result);
  // Add and mul commute, and only their second operand may repeat.
  const bool swapped = (op.kind == OpKind::Add || op.kind == OpKind::Mul) && !is_full_operand(graph, op, 0) &&
                       is_full_operand(graph, op, 1);
  std::vector<std::vector<BufferId>> shards;
  for (std::size_t slot = 0; slot < operands.size(); ++slot) {
    const std::size_t position = swapped ? 1 - slot : slot;
    const Sharded& source = *operands[position];
    shards.push_back(
        op.kind == OpKind::Fold || is_full_operand(graph, op, position)
            ? source.buffers
            : broadcast(emitter, op, graph[op.operands[position]], source, result, slot > 0 && !has_formula(op.kind)));
  }
  for (std::size_t shard = 0; shard < result.buffers.size(); ++shard) {
    auto from = map_each(shards, [&](const std::vector<BufferId>& operand) { return operand[shard]; });
    emitter.step(call_on(emitter.program(), op, result.buffers[shard], std::move(from)));
  }
}

}  // namespace tileproof
