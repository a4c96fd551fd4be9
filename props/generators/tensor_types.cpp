#include "props/generators/tensor_types.h"

#include <algorithm>

#include "compiler/ir/lists.h"
#include "props/generators/draw.h"

namespace tileproof {
namespace {

Shape draw_runs(std::int64_t extent, std::int64_t ways, std::int64_t granule) {
  if (draw::percent(50)) return deal(extent, ways, draw::percent(50) ? granule : 1);
  Shape runs;
  for (; ways > 1 && extent > 1; --ways) {
    runs.push_back(draw::between(1, extent - 1));
    extent -= runs.back();
  }
  runs.push_back(extent);
  return runs;
}

}  // namespace

std::int64_t draw_extent(std::int64_t most) {
  if (most > 48 && draw::percent(4)) return draw::count(48, most);
  const std::int64_t edge = draw::one_of<std::int64_t>({1, 2, 3, 4, 7, 8, 9, 12, 15, 16, 17, 20, 31, 32, 33, 48});
  return edge <= most && draw::percent(70) ? edge : draw::between(1, std::clamp<std::int64_t>(most, 1, 40));
}

ElementType draw_f8() {
  return {Format::F8, static_cast<int>(draw::percent(92) ? draw::between(-7, 1) : draw::between(-32, 31))};
}

Shape draw_shape(std::size_t rank, std::int64_t most) {
  if (rank > 1 && draw::percent(15)) {
    Shape equal(rank, draw::between(2, rank == 2 ? 8 : 4));
    return equal;
  }
  Shape shape(rank);
  for (std::size_t axis = rank; axis-- > 0;) {
    shape[axis] = draw_extent(axis + 2 < rank ? std::min<std::int64_t>(most, 3) : most);
    most /= shape[axis];
  }
  return shape;
}

Shape draw_permutation(std::size_t rank) {
  Shape perm = numbers_from(0, static_cast<std::int64_t>(rank));
  draw::shuffle(perm);
  return perm;
}

Shape inverse_permutation(const Shape& perm) {
  Shape inverse(perm.size());
  for (std::int64_t axis = 0; axis < std::ssize(perm); ++axis) inverse[perm[axis]] = axis;
  return inverse;
}

Layout draw_layout(const TensorType& type, const Machine& machine) {
  const std::size_t rank = type.shape.size();
  Layout layout;
  // The orders that pad every matrix to whole panels would make a tensor of many small matrices huge.
  const bool few_matrices = rank < 2 || element_count(type.shape) / type.shape[rank - 1] / type.shape[rank - 2] <= 4;
  if (rank >= 2 && draw::percent(65))
    layout.order.kind = static_cast<OrderKind>(draw::between(1, few_matrices ? 3 : 1));
  if (layout.order.kind == OrderKind::BlockMajor) {
    layout.order.block_rows = panel_lanes(type.element) * draw::between(1, 2);
    layout.order.block_columns = draw::one_of<std::int64_t>({1, 2, 3, 4, 8, 16});
  }
  layout.align = order_granules(layout.order, type.element, rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::int64_t ways =
        part_count(layout) < 3 && draw::percent(45) ? (draw::percent(5) ? draw::count(4, 17) : draw::between(2, 3)) : 1;
    layout.parts.push_back(draw_runs(type.shape[axis], ways, layout.align[axis]));
    if (draw::percent(20))
      layout.align[axis] *=
          layout.align[axis] > 1 || axis + 1 < rank ? 2 : draw::one_of<std::int64_t>({2, 3, 4, 8, 16});
  }
  layout.replicas = draw::percent(12) && machine.tiles > 1 ? 2 : 1;
  layout.tiles.resize(part_count(layout) * layout.replicas);
  const Tile tiles = draw::percent(15) ? machine.tiles : std::min(machine.tiles, 6);
  for (Tile& tile : layout.tiles) tile = static_cast<Tile>(draw::between(0, tiles - 1));
  return layout;
}

}  // namespace tileproof
