#include "compiler/plan/matmul_layouts.h"

#include <algorithm>

#include "compiler/plan/layouts.h"

namespace tileproof {

std::int64_t rows_at_once(const Grid& grid, std::int64_t matrices, Tile tiles) {
  const std::int64_t row = grid.columns * grid.k;
  return grid.rows * row <= tiles ? grid.rows : std::max<std::int64_t>(1, tiles / matrices / row);
}

MatmulLayouts::MatmulLayouts(Grid grid, const TensorType& left, const TensorType& right, const Machine& machine)
    : split_(split_by_grid(grid, left, right)),
      tiles_(machine.tiles),
      lanes_(panel_lanes(left.element)),
      matrices_(matrix_count(right.shape)),
      rows_at_once_(tileproof::rows_at_once(split_.grid, matrices_, tiles_)),
      batched_(right.shape.size() > 2),
      batch_(leading_runs(left.shape, batched_)),
      rows_(deal(left.shape[batch_.size()], split_.grid.rows)),
      columns_(deal(right.shape.back(), split_.grid.columns, kPanelColumns)),
      k_blocks_(deal(left.shape.back(), split_.grid.k, split_.k_block)) {}

Tile MatmulLayouts::tile(std::int64_t matrix, std::int64_t row, std::int64_t column, std::int64_t k) const {
  const std::int64_t row_of_tiles = matrix * rows_at_once_ + row % rows_at_once_;
  return static_cast<Tile>(((row_of_tiles * grid().columns + column) * grid().k + k) % tiles_);
}

std::int64_t MatmulLayouts::round_completing(const Box& box) const {
  return run_holding(rows_, box.origin[batch_.size()] + box.extents[batch_.size()] - 1) / rows_at_once_;
}

Layout MatmulLayouts::left_ordered(Shape rows, Shape columns, std::int64_t column_align) const {
  return matrix_layout(OrderKind::AmpLeft, batch_, std::move(rows), std::move(columns), {1, column_align});
}

Layout MatmulLayouts::left() const {
  return with_tiles(left_ordered(rows_, k_blocks_, k_block()), grid().columns,
                    [&](auto matrix, auto row, auto k, auto column) { return tile(matrix, row, column, k); });
}

Layout MatmulLayouts::right() const {
  return with_tiles(matrix_layout(OrderKind::AmpRight, batched_ ? batch_ : std::vector<Shape>{}, k_blocks_, columns_,
                                  {k_block(), kPanelColumns}),
                    rows_at_once_,
                    [&](auto matrix, auto k, auto column, auto row) { return tile(matrix, row, column, k); });
}

Layout MatmulLayouts::staged_left() const {
  const Subdivision runs = subdivide(k_blocks_, grid().columns, lanes_);
  return with_tiles(left_ordered(rows_, runs.runs, lanes_), 1, [&](auto matrix, auto row, auto run, auto) {
    // Each round deals its panels from where the one before stopped, so that all tiles keep about as many.
    const std::int64_t column = (row / rows_at_once_ * (k_block() / lanes_) + runs.place[run]) % grid().columns;
    return tile(matrix, row, column, runs.parent[run]);
  });
}

Layout MatmulLayouts::partial(std::int64_t k) const {
  Layout layout = result(1, 1);
  for (Tile& first : layout.tiles) first = static_cast<Tile>((first + k) % tiles_);
  return layout;
}

Layout MatmulLayouts::result(std::int64_t row_slices, std::int64_t column_slices) const {
  const Subdivision rows = subdivide(rows_, row_slices, 1);
  const Subdivision columns = subdivide(columns_, column_slices, kPanelColumns);
  const auto reducer = [&](auto matrix, auto row, auto column, auto) {
    return tile(matrix, rows.parent[row], columns.parent[column],
                rows.place[row] * column_slices + columns.place[column]);
  };
  return with_tiles(left_ordered(rows.runs, columns.runs, kPanelColumns), 1, reducer);
}

Shape MatmulLayouts::seeds(const Layout& result) const {
  Shape seeds;
  for (const Box& box : part_boxes(result)) {
    std::int64_t matrix = 0;
    for (std::size_t axis = 0; batched_ && axis < batch_.size(); ++axis)
      matrix = matrix * std::ssize(batch_[axis]) + box.origin[axis];
    const Tile first =
        tile(matrix, run_holding(rows_, box.origin[batch_.size()]), run_holding(columns_, box.origin.back()), 0);
    const std::int64_t k = (result.tiles[seeds.size() * result.replicas] - first + tiles_) % tiles_;
    seeds.push_back(k < grid().k ? k : 0);
  }
  return seeds;
}

}  // namespace tileproof
