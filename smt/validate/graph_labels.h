// The labels of a graph's outputs.
#pragma once

#include "compiler/ir/graph.h"
#include "smt/validate/store.h"

namespace tileproof::smt {

/// Each output's elements in row-major order, by its name.
using OutputLabels = std::map<std::string, Labels>;

enum class Sums {
  AsRecorded,
  /// Each sum takes the terms that its record gives it, as often as it gives them, but in ascending order and with
  /// no K blocks. Over the reals that is the same value.
  Sorted,
};

OutputLabels label_graph(Store& store, const Graph& graph, Sums sums);

}  // namespace tileproof::smt
