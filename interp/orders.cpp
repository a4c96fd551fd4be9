#include "interp/orders.h"

namespace tileproof::interp {
namespace {

/// The row-major index of the first `axes` coordinates.
std::int64_t fold(const Shape& coordinates, const Shape& extents, std::size_t axes) {
  std::int64_t index = 0;
  for (std::size_t axis = 0; axis < axes; ++axis) index = index * extents[axis] + coordinates[axis];
  return index;
}

Shape unfold(std::int64_t index, const Shape& extents) {
  Shape coordinates(extents.size());
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    coordinates[axis] = index % extents[axis];
    index /= extents[axis];
  }
  return coordinates;
}

}  // namespace

// The names are those of the formulas.
Bytes element_offset(const Storage& storage, const Shape& coordinates) {
  const Shape& extents = storage.physical;
  const std::size_t rank = extents.size();
  const Bytes e = element_bytes(storage.element);
  if (storage.order.kind == OrderKind::Linear) return e * fold(coordinates, extents, rank);

  const std::int64_t m = panel_lanes(storage.element);
  if (storage.order.kind == OrderKind::AmpLeft) {
    std::int64_t R = 1;
    for (std::size_t axis = 0; axis + 1 < rank; ++axis) R *= extents[axis];
    const std::int64_t r = fold(coordinates, extents, rank - 1);
    const std::int64_t c = coordinates.back();
    return 32 * R * (c / m) + 32 * r + e * (c % m);
  }

  const std::int64_t K = extents[rank - 2];
  const std::int64_t N = extents[rank - 1];
  const std::int64_t k = coordinates[rank - 2];
  const std::int64_t n = coordinates[rank - 1];
  const Bytes matrix = e * K * N * fold(coordinates, extents, rank - 2);
  if (storage.order.kind == OrderKind::AmpRight) {
    return matrix + 512 * ((n / 16) * (K / m) + k / m) + 32 * (n % 16) + e * (k % m);
  }
  const std::int64_t Kb = storage.order.block_rows;
  const std::int64_t Nb = storage.order.block_columns;
  const std::int64_t P = ((k / Kb) * (N / Nb) + n / Nb) * (Kb / m) + (k % Kb) / m;
  return matrix + 32 * Nb * P + 32 * (n % Nb) + e * (k % m);
}

// Each order is a row-major array of digits of the coordinates: read the digits off, and put them back together.
std::optional<Shape> coordinates_at(const Storage& storage, Bytes byte) {
  if (byte < 0 || byte >= physical_bytes(storage)) return std::nullopt;
  const Shape& extents = storage.physical;
  const std::int64_t slot = byte / element_bytes(storage.element);
  if (storage.order.kind == OrderKind::Linear) return unfold(slot, extents);

  const std::int64_t m = panel_lanes(storage.element);
  const std::int64_t N = extents.back();
  const std::int64_t rows = element_count(extents) / N;
  if (storage.order.kind == OrderKind::AmpLeft) {
    const Shape digits = unfold(slot, {N / m, rows, m});
    return unfold(digits[1] * N + digits[0] * m + digits[2], extents);
  }

  const std::int64_t K = extents[extents.size() - 2];
  const bool blocked = storage.order.kind == OrderKind::BlockMajor;
  const std::int64_t Kb = blocked ? storage.order.block_rows : K;
  const std::int64_t Nb = blocked ? storage.order.block_columns : kPanelColumns;
  const Shape digits = unfold(slot, {rows / K, K / Kb, N / Nb, Kb / m, Nb, m});
  const std::int64_t k = digits[1] * Kb + digits[3] * m + digits[5];
  const std::int64_t n = digits[2] * Nb + digits[4];
  return unfold((digits[0] * K + k) * N + n, extents);
}

bool is_logical(const Storage& storage, const Shape& coordinates) {
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
    if (coordinates[axis] >= storage.logical[axis]) return false;
  }
  return true;
}

}  // namespace tileproof::interp
