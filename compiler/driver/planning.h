#pragma once

#include "compiler/ir/graph.h"

namespace tileproof {

/// The `plan` pass. It takes each matmul's best few choices by estimate, and settles them, one matmul after another,
/// by compiling the whole graph at `-O1` and comparing timelines. A plan that does not fit is searched again with less
/// SRAM. The result depends on the graph alone, so that every `-O` level starts from the same plan.
Graph plan(const Graph& graph);

}  // namespace tileproof
