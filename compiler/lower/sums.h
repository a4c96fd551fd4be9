// Matmuls and sums. Both end in the same staged reduction.
#pragma once

#include "compiler/lower/emitter.h"

namespace tileproof {

void lower_matmul(Emitter& emitter, const Graph& graph, const Op& op, const Sharded& left, const Sharded& right,
                  Sharded& result);

void lower_sum(Emitter& emitter, const Graph& graph, const Op& op, const Sharded& operand, Sharded& result);

}  // namespace tileproof
