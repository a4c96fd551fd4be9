#include "compiler/plan/matmul_layouts.h"

#include "compiler/plan/layouts.h"

namespace tileproof {

MatmulLayouts::MatmulLayouts(Grid grid, const TensorType& left, const TensorType& right)
    : split_(split_by_grid(grid, left, right)),
      batch_(left.shape.begin(), left.shape.end() - 2),
      rows_(deal(left.shape[batch_.size()], split_.grid.rows)),
      columns_(deal(right.shape[1], split_.grid.columns, kPanelColumns)),
      k_blocks_(deal(right.shape[0], split_.grid.k, split_.k_block)) {}

Tile MatmulLayouts::tile(std::int64_t row, std::int64_t column, std::int64_t k) const {
  return static_cast<Tile>((row * grid().columns + column) * grid().k + k);
}

Layout MatmulLayouts::left_ordered(Shape rows, Shape columns, std::int64_t column_align) const {
  Layout layout{.order = {OrderKind::AmpLeft}, .align = Shape(batch_.size() + 1, 1)};
  for (const std::int64_t extent : batch_) layout.parts.push_back({extent});
  layout.parts.push_back(std::move(rows));
  layout.parts.push_back(std::move(columns));
  layout.align.push_back(column_align);
  return layout;
}

Layout MatmulLayouts::left() const {
  Layout layout = left_ordered(rows_, k_blocks_, k_block());
  layout.replicas = grid().columns;
  Shape at(3, 0);
  do {
    layout.tiles.push_back(tile(at[0], at[2], at[1]));
  } while (advance(at, {grid().rows, grid().k, grid().columns}));
  return layout;
}

Layout MatmulLayouts::right() const {
  Layout layout{{OrderKind::AmpRight}, {k_blocks_, columns_}, {k_block(), kPanelColumns}, grid().rows};
  Shape at(3, 0);
  do {
    layout.tiles.push_back(tile(at[2], at[1], at[0]));
  } while (advance(at, {grid().k, grid().columns, grid().rows}));
  return layout;
}

Layout MatmulLayouts::partial(std::int64_t k) const {
  Layout layout = result(1, 1);
  for (Tile& first : layout.tiles) first += static_cast<Tile>(k);
  return layout;
}

Layout MatmulLayouts::result(std::int64_t row_slices, std::int64_t column_slices) const {
  const Subdivision rows = subdivide(rows_, row_slices, 1);
  const Subdivision columns = subdivide(columns_, column_slices, kPanelColumns);
  Layout layout = left_ordered(rows.runs, columns.runs, kPanelColumns);
  for (std::size_t row = 0; row < rows.runs.size(); ++row) {
    for (std::size_t column = 0; column < columns.runs.size(); ++column) {
      layout.tiles.push_back(
          tile(rows.parent[row], columns.parent[column], rows.place[row] * column_slices + columns.place[column]));
    }
  }
  return layout;
}

Shape MatmulLayouts::seeds(const Layout& result) const {
  Shape seeds;
  for (const Box& box : part_boxes(result)) {
    const Tile first = tile(run_holding(rows_, box.origin[batch_.size()]), run_holding(columns_, box.origin.back()), 0);
    const std::int64_t k = result.tiles[seeds.size() * result.replicas] - first;
    seeds.push_back(k >= 0 && k < grid().k ? k : 0);
  }
  return seeds;
}

}  // namespace tileproof
