// How a whole tensor is spread over tiles.
#pragma once

#include "compiler/ir/machine.h"

namespace tileproof {

/// Each axis is cut into runs, and every combination of runs is a *part*, numbered in row-major order.
///
///     parts = {{2, 1}, {16, 4}}      +--------+--+
///     align = {1, 16}                |   0    |1 :..     part 1 holds [2,4] elements in [2,16] slots
///                                    +--------+--+
///                                    |   2    |3 :..
///                                    +--------+--+
struct Layout {
  ElementOrder order{};
  std::vector<Shape> parts{};  ///< For each axis, the logical extent of each run.
  Shape align{};               ///< A part's physical extents are its logical ones, rounded up to multiples of these.
  std::int64_t replicas = 1;   ///< How many tiles hold each part.
  std::vector<Tile> tiles{};   ///< Replica r of part p lies on tiles[p * replicas + r].
  bool operator==(const Layout&) const = default;
};

/// A rectangular region of a tensor.
struct Box {
  Shape origin{};
  Shape extents{};
  bool operator==(const Box&) const = default;
};

std::int64_t part_count(const Layout& layout);

/// The region of every part, in order.
std::vector<Box> part_boxes(const Layout& layout);

Storage part_storage(const Layout& layout, ElementType element, const Shape& extents);

/// Cuts `extent` into at most `ways` runs of whole granules, as evenly as they go, the longer ones first.
Shape deal(std::int64_t extent, std::int64_t ways, std::int64_t granule = 1);

/// Deals axis i `ways[i]` ways, at the order's granules, to consecutive tiles from 0.
Layout even_layout(const TensorType& type, ElementOrder order, const Shape& ways, Tile machine_tiles);

std::optional<std::string> layout_defect(const Layout& layout, const TensorType& type, const Machine& machine);

}  // namespace tileproof
