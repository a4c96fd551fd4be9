// The element orders of docs/machine.md, one element at a time.
#pragma once

#include "compiler/ir/tensor.h"

namespace tileproof::interp {

/// The formula of one storage's order. The names are those of the formulas.
class OrderFormula {
 public:
  explicit OrderFormula(const Storage& storage)
      : kind(storage.order.kind),
        e(element_bytes(storage.element)),
        m(panel_lanes(storage.element)),
        N(storage.physical.back()),
        K(storage.physical.size() < 2 ? 1 : storage.physical.end()[-2]),
        R(element_count(storage.physical) / N),
        Kb(storage.order.block_rows),
        Nb(storage.order.block_columns) {}

  /// Where the element of column `c` begins, in row `r` of all the leading axes folded into one.
  Bytes operator()(std::int64_t r, std::int64_t c) const {
    if (kind == OrderKind::Linear) return e * (r * N + c);
    if (kind == OrderKind::AmpLeft) return 32 * R * (c / m) + 32 * r + e * (c % m);
    const std::int64_t k = r % K;
    const std::int64_t n = c;
    const Bytes matrix = e * K * N * (r / K);
    if (kind == OrderKind::AmpRight) return matrix + 512 * ((n / 16) * (K / m) + k / m) + 32 * (n % 16) + e * (k % m);
    const std::int64_t P = ((k / Kb) * (N / Nb) + n / Nb) * (Kb / m) + (k % Kb) / m;
    return matrix + 32 * Nb * P + 32 * (n % Nb) + e * (k % m);
  }

 private:
  OrderKind kind;
  std::int64_t e, m, N, K, R, Kb, Nb;
};

/// The row-major index of the first `axes` coordinates.
std::int64_t flat_index(const Shape& coordinates, const Shape& extents, std::size_t axes);
Shape coordinates_of(std::int64_t index, const Shape& extents);

/// Where the element at these physical coordinates begins.
Bytes element_offset(const Storage& storage, const Shape& coordinates);

/// The physical coordinates of the element that holds `byte`. None in the slack, or outside the buffer.
std::optional<Shape> coordinates_at(const Storage& storage, Bytes byte);

/// False for padding.
bool is_logical(const Storage& storage, const Shape& coordinates);

}  // namespace tileproof::interp
