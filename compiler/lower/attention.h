#pragma once

#include "compiler/lower/emitter.h"

namespace tileproof {

/// Two GEMMs and a block_softmax on each tile of the grid, then a merge on each shard of the result. The operands may
/// lie in any layout.
void lower_attention(Emitter& emitter, const Graph& graph, const Op& op, std::span<const Sharded* const> operands,
                     Sharded& result);

}  // namespace tileproof
