// Ways to make one layout from another.
#pragma once

#include "compiler/ir/graph.h"
#include "compiler/ir/layout.h"

namespace tileproof {

/// Runs that were each dealt again.
struct Subdivision {
  Shape runs{};
  Shape parent{};  ///< The run that each came from.
  Shape place{};   ///< Its place among that run's pieces.
};
Subdivision subdivide(const Shape& runs, std::int64_t ways, std::int64_t granule);

std::int64_t run_holding(const Shape& runs, std::int64_t index);
std::int64_t part_holding(const Layout& layout, const Shape& element);

/// How many matrices the leading axes stack.
std::int64_t matrix_count(const Shape& shape);

/// The runs of the axes before the last two: each axis whole, or else each index `apart`.
std::vector<Shape> leading_runs(const Shape& shape, bool apart);

/// A layout of matrices that still lacks its tiles. `align` is for the last two axes.
Layout matrix_layout(OrderKind order, std::vector<Shape> leading, Shape rows, Shape columns, const Shape& align);

/// Gives it those: `tile_of(matrix, row, column, replica)` is where each shard lies.
Layout with_tiles(Layout layout, std::int64_t replicas, const auto& tile_of) {
  const std::int64_t rows = std::ssize(layout.parts.end()[-2]);
  const std::int64_t columns = std::ssize(layout.parts.back());
  const Shape counts{part_count(layout) / rows / columns, rows, columns, replicas};
  layout.replicas = replicas;
  Shape at(4, 0);
  do {
    layout.tiles.push_back(tile_of(at[0], at[1], at[2], at[3]));
  } while (advance(at, counts));
  return layout;
}

/// The numbers of ways, up to `most`, to split `extent` that make its largest share smaller than one way fewer does.
Shape useful_ways(std::int64_t extent, std::int64_t most);

/// Linear, with the leading axes split first, over as many tiles as make a share of `work` bytes worth a kernel call.
Layout default_layout(const TensorType& type, const Machine& machine, Bytes work);

/// Linear, with the last axis whole, and the rows dealt to as many tiles as there are.
Layout whole_rows_layout(const TensorType& type, const Machine& machine);

/// Each element once: every part is shared out evenly among the tiles that held its replicas.
Layout stored_once(const Layout& layout, ElementType element);

/// The same parts on the same tiles, linear and unpadded.
Layout as_linear(Layout layout);

/// The layout, with its last axis padded as far as it takes to make each part a multiple of `granule` elements.
Layout with_size_granule(Layout layout, std::int64_t granule);

/// The layout of `count` such tensors, one after another on axis 0.
Layout stacked(Layout entry, std::int64_t count);

/// The layout of one entry on axis 0, if each shard holds whole entries that a view can step through.
std::optional<Layout> entry_layout(const Layout& all, ElementType element, const Machine& machine);

// Where a move puts its result, if the usual layout would be slow.
//
// If both sides of a transpose are cut into rows, every tile has an element for every other. A block of the result
// needs only the few rows that cross it, and a block of an operand can stay on its tile.
//
//     +---+---+                 +---+---+
//     | 0 | 2 |    transpose    | 0 | 1 |        the numbers are tiles
//     +---+---+       ->        +---+---+
//     | 1 | 3 |                 | 2 | 3 |
//     +---+---+                 +---+---+

/// Blocks that are about as long on each axis that moves. Nothing if the `usual` layout will do, for an operand that
/// lies in `operand`.
std::optional<Layout> transposed_blocks(const Op& transpose, const Layout& operand, const Layout& usual,
                                        const Machine& machine);

/// The layout of the operand in which each of the result's `blocks` is on its tile already.
Layout untransposed(const Op& transpose, const Layout& blocks);

/// A fold leaves a few elements on each of many tiles, and to collect those is slow. So if a reshape only gives back
/// the axis that was folded, they stay.
std::optional<Layout> as_column(const Op& folded, const Shape& shape);

}  // namespace tileproof
