// Element orders as strides: where the elements of a region lie, in as few strided spans as their orders allow.
#pragma once

#include "compiler/kernels/byte_set.h"

namespace tileproof {

/// Every element order is a sum of one term for each axis. This is that term.
Bytes axis_offset(const Storage& storage, std::size_t axis, std::int64_t index);

/// The axis along which neighbouring elements lie side by side.
std::size_t inner_axis(ElementOrder order, std::size_t rank);

/// Which source element each element of a box of the destination receives. A step along destination axis `d` is
/// `from_step[d]` steps along source axis `from_axis[d]`. A step of 0 broadcasts; no two other axes name the same one.
struct Mapping {
  Shape to_origin{};
  Shape extents{};
  Shape from_origin{};  ///< The source of the element at `to_origin`.
  Shape from_axis{};
  Shape from_step{};
};

/// The box at `to_origin` receives the box of the same extents at `from_origin`.
Mapping straight_mapping(const Shape& to_origin, const Shape& extents, const Shape& from_origin);

/// Copies that carry out the mapping, writing each of its bytes once. Their spans name no buffer yet.
std::vector<Copy> strided_copies(const Storage& to, const Storage& from, const Mapping& mapping);

/// Disjoint spans that hold exactly the box of `extents` at the origin. They name no buffer yet.
std::vector<Span> box_spans(const Storage& storage, const Shape& extents);

ByteSet box_bytes(const Storage& storage, const Shape& extents);
ByteSet padding_bytes(const Storage& storage);

}  // namespace tileproof
