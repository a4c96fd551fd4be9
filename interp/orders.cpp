#include "interp/orders.h"

namespace tileproof::interp {

std::int64_t flat_index(const Shape& coordinates, const Shape& extents, std::size_t axes) {
  std::int64_t index = 0;
  for (std::size_t axis = 0; axis < axes; ++axis) index = index * extents[axis] + coordinates[axis];
  return index;
}

Shape coordinates_of(std::int64_t index, const Shape& extents) {
  Shape coordinates(extents.size());
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    coordinates[axis] = index % extents[axis];
    index /= extents[axis];
  }
  return coordinates;
}

Bytes element_offset(const Storage& storage, const Shape& coordinates) {
  return OrderFormula(storage)(flat_index(coordinates, storage.physical, coordinates.size() - 1), coordinates.back());
}

// Each order is a row-major array of digits of the coordinates: read the digits off, and put them back together.
std::optional<Shape> coordinates_at(const Storage& storage, Bytes byte) {
  if (byte < 0 || byte >= physical_bytes(storage)) return std::nullopt;
  const Shape& extents = storage.physical;
  const std::int64_t slot = byte / element_bytes(storage.element);
  if (storage.order.kind == OrderKind::Linear) return coordinates_of(slot, extents);

  const std::int64_t m = panel_lanes(storage.element);
  const std::int64_t N = extents.back();
  const std::int64_t rows = element_count(extents) / N;
  if (storage.order.kind == OrderKind::AmpLeft) {
    const Shape digits = coordinates_of(slot, {N / m, rows, m});
    return coordinates_of(digits[1] * N + digits[0] * m + digits[2], extents);
  }

  const std::int64_t K = extents[extents.size() - 2];
  const bool blocked = storage.order.kind == OrderKind::BlockMajor;
  const std::int64_t Kb = blocked ? storage.order.block_rows : K;
  const std::int64_t Nb = blocked ? storage.order.block_columns : kPanelColumns;
  const Shape digits = coordinates_of(slot, {rows / K, K / Kb, N / Nb, Kb / m, Nb, m});
  const std::int64_t k = digits[1] * Kb + digits[3] * m + digits[5];
  const std::int64_t n = digits[2] * Nb + digits[4];
  return coordinates_of((digits[0] * K + k) * N + n, extents);
}

bool is_logical(const Storage& storage, const Shape& coordinates) {
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
    if (coordinates[axis] >= storage.logical[axis]) return false;
  }
  return true;
}

}  // namespace tileproof::interp
