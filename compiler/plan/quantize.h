#pragma once

#include "compiler/ir/graph.h"

namespace tileproof {

/// The graph in which both operands of every F16 matmul are FP8 of this scale. An input or parameter that only
/// matmuls read, and that pins no layout, becomes FP8 itself, for the host to convert. Any other operand is cast.
Graph quantize(const Graph& graph, int scale);

}  // namespace tileproof
