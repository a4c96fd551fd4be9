// Planning gives every value a layout and every sum an order, and inserts the copies that this takes.
#pragma once

#include "compiler/plan/search.h"

namespace tileproof {

using MatmulChoices = std::map<ValueId, MatmulChoice>;

/// Plans the graph with a choice for each of its matmuls. What the graph pins stays. An input or parameter takes the
/// layout that its first reader wants; a parameter that several tiles need is stored evenly across them.
Graph apply_plan(const Graph& graph, const MatmulChoices& choices);

/// Whether the last K block of a planned matmul ends in padding, which the GEMM reads.
bool has_k_tail(const Graph& graph, const Op& matmul);

/// Whether the value's padding can be relied on to be zero: it has none, or the host, a move or its kernel writes it.
/// Other arithmetic runs over padding too, and may leave anything there, NaN included.
bool has_zero_padding(const Graph& graph, ValueId value);

/// Why the graph cannot be lowered as it stands, if it cannot.
std::optional<std::string> find_plan_gap(const Graph& graph);

}  // namespace tileproof
