// The lowering of each class of operation. A move is lowered as the pieces that each part of its result is made of.
#pragma once

#include "compiler/lower/gather.h"

namespace tileproof {

/// The piece that copies `box` of `source` into a buffer that holds just that box.
Piece same_box(const Sharded& source, const Box& box);

/// The same for a box of a larger tensor, to which `source` broadcasts.
Piece broadcast_box(const Sharded& source, const Box& box);

/// Fills `to` from a tensor of the same shape, in any layout.
void lower_copy(Emitter& emitter, const Sharded& from, Sharded& to);

/// A copy, transpose, reshape, slice, concat, broadcast or pad.
void lower_move(Emitter& emitter, const Op& op, std::span<const Sharded* const> operands, Sharded& result);

/// One kernel call for each shard of the result, once the broadcast operands have been brought to it.
void lower_shardwise(Emitter& emitter, const Graph& graph, const Op& op, std::span<const Sharded* const> operands,
                     Sharded& result);

/// This and a sum end in the same staged reduction.
void lower_matmul(Emitter& emitter, const Graph& graph, const Op& op, const Sharded& left, const Sharded& right,
                  Sharded& result);

void lower_sum(Emitter& emitter, const Graph& graph, const Op& op, const Sharded& operand, Sharded& result);

/// Two GEMMs and a block_softmax on each tile of the grid, then a merge on each shard of the result. The operands may
/// lie in any layout.
void lower_attention(Emitter& emitter, const Graph& graph, const Op& op, std::span<const Sharded* const> operands,
                     Sharded& result);

}  // namespace tileproof
