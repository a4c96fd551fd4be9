#include "compiler/ir/layout.h"

#include <fmt/format.h>

#include <algorithm>

namespace tileproof {

std::int64_t part_count(const Layout& layout) {
  std::int64_t count = 1;
  for (const Shape& runs : layout.parts) count *= std::ssize(runs);
  return count;
}

std::vector<Box> part_boxes(const Layout& layout) {
  const std::size_t rank = layout.parts.size();
  Shape counts(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) counts[axis] = std::ssize(layout.parts[axis]);
  std::vector<Box> boxes;
  boxes.reserve(element_count(counts));
  Shape index(rank, 0);
  Shape previous = index;
  Box box{index, index};
  do {
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (index[axis] != previous[axis]) box.origin[axis] = index[axis] == 0 ? 0 : box.origin[axis] + box.extents[axis];
      box.extents[axis] = layout.parts[axis][index[axis]];
    }
    boxes.push_back(box);
    previous = index;
  } while (advance(index, counts));
  return boxes;
}

Storage part_storage(const Layout& layout, ElementType element, const Shape& extents) {
  Storage storage{element, extents, extents, layout.order};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    storage.physical[axis] = round_up(extents[axis], layout.align[axis]);
  }
  return storage;
}

Shape deal(std::int64_t extent, std::int64_t ways, std::int64_t granule) {
  const std::int64_t granules = ceil_div(extent, granule);
  const std::int64_t count = std::min(ways, granules);
  Shape runs(count);
  for (std::int64_t run = 0; run < count; ++run)
    runs[run] = (granules / count + (run < granules % count ? 1 : 0)) * granule;
  runs.back() -= granules * granule - extent;
  return runs;
}

Layout even_layout(const TensorType& type, ElementOrder order, const Shape& ways, Tile machine_tiles) {
  Layout layout{.order = order, .align = order_granules(order, type.element, type.shape.size())};
  for (std::size_t axis = 0; axis < ways.size(); ++axis) {
    layout.parts.push_back(deal(type.shape[axis], ways[axis], layout.align[axis]));
  }
  layout.tiles.resize(part_count(layout));
  for (std::size_t part = 0; part < layout.tiles.size(); ++part) {
    layout.tiles[part] = static_cast<Tile>(part % machine_tiles);
  }
  return layout;
}

std::optional<std::string> layout_defect(const Layout& layout, const TensorType& type, const Machine& machine) {
  const std::size_t rank = type.shape.size();
  if (layout.parts.size() != rank || layout.align.size() != rank) {
    return fmt::format("parts= and align= need one entry for each of the {} axes", rank);
  }
  if (auto defect = order_defect(layout.order, type.element, rank)) return defect;
  const Shape granules = order_granules(layout.order, type.element, rank);
  Shape largest(rank, 0);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    std::int64_t total = 0;
    for (const std::int64_t run : layout.parts[axis]) {
      if (run < 1 || run > type.shape[axis]) return fmt::format("a part of axis {} has the extent {}", axis, run);
      total += run;
      largest[axis] = std::max(largest[axis], run);
    }
    if (total != type.shape[axis]) {
      return fmt::format("the parts of axis {} add up to {}, not to its extent {}", axis, total, type.shape[axis]);
    }
    const std::int64_t align = layout.align[axis];
    if (align < 1 || align > kMaxElements || align % granules[axis] != 0) {
      return fmt::format("align= of axis {} must be a positive multiple of {} in this order", axis, granules[axis]);
    }
  }
  if (auto defect = storage_defect(part_storage(layout, type.element, largest))) return defect;
  if (layout.replicas < 1 || layout.replicas > machine.tiles) {
    return fmt::format("replicas= must be 1 to the machine's {} tiles", machine.tiles);
  }
  if (std::ssize(layout.tiles) != part_count(layout) * layout.replicas) {
    return fmt::format("tiles= lists {} tiles for {} parts with {} replicas each", layout.tiles.size(),
                       part_count(layout), layout.replicas);
  }
  for (const Tile tile : layout.tiles) {
    if (tile < 0 || tile >= machine.tiles) {
      return fmt::format("there is no tile {}: the machine has tiles 0 to {}", tile, machine.tiles - 1);
    }
  }
  return std::nullopt;
}

}  // namespace tileproof
