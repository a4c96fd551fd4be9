#pragma once

#include "compiler/ir/graph.h"

namespace tileproof {

/// Where a grid puts a matmul. Tile (row, column, k) multiplies block (row, k) of the left operand by block
/// (k, column) of the right one, into its partial of block (row, column) of the result. If the right operand has a
/// matrix for each entry of a batch, each entry has the next such grid of tiles, and starts again at 0 past the last.
class MatmulLayouts {
 public:
  MatmulLayouts(Grid grid, const TensorType& left, const TensorType& right, const Machine& machine);

  /// With empty parts dropped.
  const Grid& grid() const { return split_.grid; }
  std::int64_t k_block() const { return split_.k_block; }
  /// Of the right operand.
  std::int64_t matrices() const { return matrices_; }

  Layout left() const;
  Layout right() const;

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
  std::int64_t matrices_;
  bool batched_;
  std::vector<Shape> batch_;  ///< The runs of the leading axes.
  Shape rows_;
  Shape columns_;
  Shape k_blocks_;
};

}  // namespace tileproof
