#include "compiler/ir/tensor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tileproof {
namespace {

std::int64_t axis_granule(ElementOrder order, ElementType element, std::size_t rank, std::size_t axis) {
  if (order.kind == OrderKind::Linear || rank < 2 || axis + 2 < rank) return 1;
  const bool of_columns = axis + 1 == rank;
  if (order.kind == OrderKind::AmpLeft) return of_columns ? panel_lanes(element) : 1;
  if (order.kind == OrderKind::AmpRight) return of_columns ? kPanelColumns : panel_lanes(element);
  return of_columns ? order.block_columns : order.block_rows;
}

std::optional<std::string> shape_defect(const Shape& shape) {
  if (shape.empty() || shape.size() > kMaxRank) {
    return fmt::format("the rank is {}, and must be 1 to {}", shape.size(), kMaxRank);
  }
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 1) return fmt::format("an extent is {}, and must be at least 1", extent);
    if (extent > kMaxElements || extent * count > kMaxElements) {
      return fmt::format("[{}] has more than the limit of {} elements", fmt::join(shape, ","), kMaxElements);
    }
    count *= extent;
  }
  return std::nullopt;
}

std::optional<std::string> element_defect(ElementType element) {
  if (element.format != Format::F8 && element.scale != 0) return "only f8 has a scale";
  if (element.scale < -32 || element.scale > 31) return "the scale must be -32 to 31";
  return std::nullopt;
}

}  // namespace

bool advance(Shape& index, const Shape& extents) {
  for (std::size_t axis = index.size(); axis-- > 0;) {
    if (++index[axis] < extents[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

Shape order_granules(ElementOrder order, ElementType element, std::size_t rank) {
  Shape granules(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) granules[axis] = axis_granule(order, element, rank, axis);
  return granules;
}

Storage dense_storage(ElementType element, const Shape& shape) { return {element, shape, shape, {}}; }

std::optional<std::string> type_defect(const TensorType& type) {
  if (auto defect = element_defect(type.element)) return defect;
  return shape_defect(type.shape);
}

std::optional<std::string> order_defect(ElementOrder order, ElementType element, std::size_t rank) {
  if (order.kind != OrderKind::Linear && rank < 2) return "only the linear order suits a tensor of rank 1";
  if (order.kind != OrderKind::BlockMajor) {
    if (order.block_rows != 0 || order.block_columns != 0) return "block= goes only with order=block_major";
  } else if (shape_defect({order.block_rows, order.block_columns}) || order.block_rows % panel_lanes(element) != 0) {
    return fmt::format("order=block_major needs block=[ROWS,COLUMNS], with ROWS a multiple of {}",
                       panel_lanes(element));
  }
  return std::nullopt;
}

std::optional<std::string> storage_defect(const Storage& storage) {
  const std::size_t rank = storage.logical.size();
  if (auto defect = element_defect(storage.element)) return defect;
  if (auto defect = shape_defect(storage.logical)) return defect;
  if (storage.physical.size() != rank) {
    return fmt::format("pad= has {} extents, but the rank is {}", storage.physical.size(), rank);
  }
  if (auto defect = shape_defect(storage.physical)) return defect;
  if (auto defect = order_defect(storage.order, storage.element, rank)) return defect;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::int64_t physical = storage.physical[axis];
    if (physical < storage.logical[axis]) {
      return fmt::format("pad= gives axis {} the extent {}, less than its logical {}", axis, physical,
                         storage.logical[axis]);
    }
    if (const std::int64_t granule = axis_granule(storage.order, storage.element, rank, axis);
        physical % granule != 0) {
      return fmt::format(
          "this order needs the physical extent of axis {} to be a multiple of {}; pad= it from {} to {}", axis,
          granule, physical, round_up(physical, granule));
    }
  }
  return std::nullopt;
}

}  // namespace tileproof
