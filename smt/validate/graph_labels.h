// The labels of a graph's outputs.
#pragma once

#include "compiler/ir/graph.h"
#include "smt/validate/walk.h"

namespace tileproof::smt {

enum class Sums {
  AsRecorded,
  /// Each sum takes the terms that its record gives it, as often as it gives them, but in ascending order and with
  /// no K blocks. Over the reals that is the same value.
  Sorted,
};

Walk walk_graph(const Graph& graph, Sums sums, Unrolling unrolling, Store& store);

}  // namespace tileproof::smt
