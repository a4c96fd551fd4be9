// Which tile keeps each part of a parameter.
#pragma once

#include "compiler/ir/graph.h"

namespace tileproof {

/// A parameter, or an entry of one, that only one operation reads, and that in any layout.
struct LooseParameter {
  ValueId value{};
  /// The layout in which it is used, if each part is to stay on one of the tiles that use it.
  std::optional<Layout> used_in{};
};

/// Moves the parts of the loose parameters, the largest first, each to the tile that holds the fewest bytes of
/// parameters so far.
void even_out_parameters(Graph& planned, const std::vector<LooseParameter>& loose);

/// What a tile has left once it holds its share of the parameters.
Bytes working_bytes(const Graph& graph);

}  // namespace tileproof
