// Shapes, element types and layouts, for graphs and tile programs alike.
#pragma once

#include "compiler/ir/graph.h"

namespace tileproof {

/// An extent of at most `most`, often at the edge of a panel.
std::int64_t draw_extent(std::int64_t most);

/// Any order, uneven parts that need not respect panels, extra padding, replicas, and tiles in no order.
Layout draw_layout(const TensorType& type, const Machine& machine);

/// FP8, mostly of a scale that suits the drawn values.
ElementType draw_f8();

/// Of at most `most` elements, sometimes with equal extents.
Shape draw_shape(std::size_t rank, std::int64_t most);

Shape draw_permutation(std::size_t rank);
Shape inverse_permutation(const Shape& perm);

}  // namespace tileproof
