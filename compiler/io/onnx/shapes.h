// Arithmetic on shapes that come from a file. Each function throws InputError where the file makes no sense.
#pragma once

#include "compiler/ir/attempt.h"
#include "compiler/ir/lists.h"
#include "compiler/ir/tensor.h"

namespace tileproof::onnx {

/// A name from a file, cut short and with no control characters, for a message.
std::string printable(std::string_view name);

std::string shape_text(const Shape& shape);

/// The number of elements. Once a shape has passed this, no product of its extents overflows.
std::int64_t checked_count(const Shape& shape);

/// A negative axis counts from the end.
std::int64_t axis_in(std::int64_t axis, std::int64_t rank);

/// So does a negative index.
std::int64_t index_in(std::int64_t index, std::int64_t extent);

/// Several axes, which must differ.
Shape axes_in(Shape axes, std::int64_t rank);

/// The extents of the axes `first` up to but without `last`.
Shape extents(const Shape& shape, std::int64_t first, std::int64_t last);

/// The order of `rank` axes that puts these, which ascend, last.
Shape axes_last(std::int64_t rank, const Shape& axes);

Shape joined(Shape front, const Shape& back);
Shape without_units(Shape shape);

/// With ones in front, up to this rank.
Shape with_rank(Shape shape, std::size_t rank);

/// With these axes cut to 1.
Shape collapsed(Shape shape, const Shape& axes);

Shape broadcast_shape(const Shape& a, const Shape& b);
void require_broadcast(const Shape& from, const Shape& to);

/// Elements from one index to the next, on each axis of a row-major tensor.
Shape strides_of(const Shape& shape);

}  // namespace tileproof::onnx
