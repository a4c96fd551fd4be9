#include "compiler/io/onnx/shapes.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace tileproof::onnx {
namespace {

/// More than a graph's, since axes of one element need not reach the graph.
constexpr std::size_t kMostAxes = 16;

}  // namespace

std::string printable(std::string_view name) {
  constexpr std::size_t kLongest = 120;
  std::string text(name.substr(0, kLongest));
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return name.size() > kLongest ? text + "..." : text;
}

std::string shape_text(const Shape& shape) {
  const std::size_t shown = std::min(shape.size(), kMostAxes);
  return fmt::format("[{}{}]", fmt::join(shape.data(), shape.data() + shown, ","), shown < shape.size() ? ",..." : "");
}

std::int64_t checked_count(const Shape& shape) {
  require(shape.size() <= kMostAxes, "a tensor has {} axes, and the limit is {}", shape.size(), kMostAxes);
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) refuse("the shape {} has a negative extent", shape_text(shape));
    if (extent > kMaxElements / count)
      refuse("{} has more than the limit of {} elements", shape_text(shape), kMaxElements);
    count *= std::max<std::int64_t>(extent, 1);
  }
  return element_count(shape);
}

std::int64_t axis_in(std::int64_t axis, std::int64_t rank) {
  require(axis >= -rank && axis < rank, "there is no axis {} in a tensor of rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

std::int64_t index_in(std::int64_t index, std::int64_t extent) {
  require(index >= -extent && index < extent, "the index {} is outside an axis of {} elements", index, extent);
  return index < 0 ? index + extent : index;
}

Shape axes_in(Shape axes, std::int64_t rank) {
  std::vector<bool> seen(rank);
  for (std::int64_t& axis : axes) {
    axis = axis_in(axis, rank);
    require(!seen[axis], "axis {} is named twice", axis);
    seen[axis] = true;
  }
  return axes;
}

Shape extents(const Shape& shape, std::int64_t first, std::int64_t last) {
  return {shape.begin() + first, shape.begin() + last};
}

Shape axes_last(std::int64_t rank, const Shape& axes) {
  Shape perm = numbers_from(0, rank);
  std::erase_if(perm, [&](std::int64_t axis) { return std::ranges::binary_search(axes, axis); });
  return joined(perm, axes);
}

Shape joined(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Shape without_units(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

Shape with_rank(Shape shape, std::size_t rank) {
  if (shape.size() < rank) shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

Shape collapsed(Shape shape, const Shape& axes) {
  for (const std::int64_t axis : axes) shape[axis] = 1;
  return shape;
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
  Shape shape = with_rank(a, b.size());
  const Shape other = with_rank(b, a.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) shape[axis] = other[axis];
    if (other[axis] != 1 && other[axis] != shape[axis])
      refuse("{} and {} do not broadcast", shape_text(a), shape_text(b));
  }
  checked_count(shape);
  return shape;
}

void require_broadcast(const Shape& from, const Shape& to) {
  if (broadcast_shape(from, to) != to) refuse("{} does not broadcast to {}", shape_text(from), shape_text(to));
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

}  // namespace tileproof::onnx
