#pragma once

#include "compiler/ir/graph.h"

namespace tileproof {

/// How many rows of a grid run at once, for each of the right operand's `matrices`: all, if the machine has the tiles.
std::int64_t rows_at_once(const Grid& grid, std::int64_t matrices, Tile tiles);

/// Where a grid puts a matmul. Tile (row, column, k) multiplies block (row, k) of the left operand by block
/// (k, column) of the right one, into its partial of block (row, column) of the result. If the right operand has a
/// matrix for each entry of a batch, each entry has the next such grid of tiles, and starts again at 0 past the last.
///
/// A grid with more blocks than there are tiles runs in *rounds*, each of which has the next rows of the grid on the
/// same tiles. The right operand stays there, and each round fetches its own blocks of the left one.
class MatmulLayouts {
 public:
  MatmulLayouts(Grid grid, const TensorType& left, const TensorType& right, const Machine& machine);
  MatmulLayouts(const Graph& graph, const Op& matmul)
      : MatmulLayouts(*matmul.grid, graph[matmul.operands[0]].type, graph[matmul.operands[1]].type, graph.machine) {}

  /// With empty parts dropped.
  const Grid& grid() const { return split_.grid; }
  std::int64_t k_block() const { return split_.k_block; }
  /// Of the right operand.
  std::int64_t matrices() const { return matrices_; }

  std::int64_t rows_at_once() const { return rows_at_once_; }
  std::int64_t rounds() const { return ceil_div(grid().rows, rows_at_once_); }

  /// The round that computes the last row of a box of the result.
  std::int64_t round_completing(const Box& box) const;

  Layout left() const;
  Layout right() const;

  /// For rounds: the left operand stored once, each block as runs of whole panels on the tiles that will read it.
  Layout staged_left() const;

  /// The partials of one K block.
  Layout partial(std::int64_t k) const;

  /// Each block of the result cut into `row_slices` by `column_slices` parts, one on each of the block's first tiles.
  Layout result(std::int64_t row_slices, std::int64_t column_slices) const;

  /// For each part of a result, the K block that is computed on its tile, or else the first.
  Shape seeds(const Layout& result) const;

 private:
  Tile tile(std::int64_t matrix, std::int64_t row, std::int64_t column, std::int64_t k) const;
  Layout left_ordered(Shape rows, Shape columns, std::int64_t column_align) const;

  GridSplit split_;
  Tile tiles_;
  std::int64_t lanes_;
  std::int64_t matrices_;
  std::int64_t rows_at_once_;
  bool batched_;
  std::vector<Shape> batch_;  ///< The runs of the leading axes.
  Shape rows_;
  Shape columns_;
  Shape k_blocks_;
};

}  // namespace tileproof
