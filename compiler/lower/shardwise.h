#pragma once

#include "compiler/lower/emitter.h"

namespace tileproof {

/// One kernel call for each shard of the result, once the broadcast operands have been brought to it.
void lower_shardwise(Emitter& emitter, const Graph& graph, const Op& op, std::span<const Sharded* const> operands,
                     Sharded& result);

}  // namespace tileproof
