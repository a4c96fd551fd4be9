// The offsets of a whole box of elements, at the cost of one formula for each index of each axis.
#pragma once

#include "compiler/ir/tensor.h"

namespace tileproof::interp {

/// In every element order, and in every strided walk, an offset is a sum of one term for each axis. So element
/// (r, c) of a box whose leading axes are folded into r lies at `rows[r] + columns[c]`.
struct OffsetTable {
  std::vector<Bytes> rows{};
  std::vector<Bytes> columns{};
};

/// Whether the buffer holds its logical elements in row-major order, and nothing else. It then needs no table.
inline bool is_dense(const Storage& storage) {
  return storage.order.kind == OrderKind::Linear && storage.logical == storage.physical;
}

/// The elements of `storage` whose coordinates are below `extents`.
OffsetTable storage_offsets(const Storage& storage, const Shape& extents);

/// The box that begins at `first`, and moves `strides[axis]` with each index of an axis.
OffsetTable strided_offsets(const Shape& extents, Bytes first, const Shape& strides);

/// The bytes from one index to the next, on each axis of a host tensor.
Shape host_strides(const TensorType& type);

/// The box of a host tensor that begins at `origin`.
OffsetTable host_offsets(const TensorType& type, const Shape& origin, const Shape& extents);

/// Calls `visit(offset)` for each element, in row-major order.
template <typename Visit>
void for_each_offset(const OffsetTable& table, Visit visit) {
  for (const Bytes row : table.rows) {
    for (const Bytes column : table.columns) visit(row + column);
  }
}

/// Copies each element of one box to the same coordinates of another with the same extents.
void copy_elements(ElementType element, std::uint8_t* to, const OffsetTable& to_offsets, const std::uint8_t* from,
                   const OffsetTable& from_offsets);

}  // namespace tileproof::interp
