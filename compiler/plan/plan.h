// Planning gives every value a layout and every sum an order, and inserts the copies that this takes.
#pragma once

#include "compiler/plan/search.h"

namespace tileproof {

using MatmulChoices = std::map<ValueId, MatmulChoice>;

/// Plans the graph with a choice for each of its matmuls. What the graph pins stays. An input or parameter takes the
/// layout that its first reader wants; a parameter that several tiles need is stored evenly across them.
Graph apply_plan(const Graph& graph, const MatmulChoices& choices);

/// Why the graph cannot be lowered as it stands, if it cannot.
std::optional<std::string> find_plan_gap(const Graph& graph);

}  // namespace tileproof
