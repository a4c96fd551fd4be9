#include "compiler/io/onnx/moves.h"

#include <algorithm>
#include <cstring>

namespace tileproof::onnx {
namespace {

/// Room for elements of `source`, under its name.
Value room_like(Builder& builder, const Value& source, const Shape& shape) {
  Value result = builder.zeros(source.type, shape);
  result.name = source.name;
  return result;
}

void copy_elements(const Value& to, std::int64_t at, const Value& from, std::int64_t start, std::int64_t count) {
  const Bytes size = size_of(from.type);
  std::memcpy(&(*to.data)[at * size], &(*from.data)[start * size], count * size);
}

/// The element at each index is the constant's at `offset` plus the index times the strides.
Value strided(Builder& builder, const Value& constant, std::int64_t offset, const Shape& strides, const Shape& shape) {
  Value result = room_like(builder, constant, shape);
  const std::int64_t count = result.count();
  const Shape rows = collapsed(shape, {result.rank() - 1});
  Shape index(shape.size());
  for (std::int64_t at = 0; at < count; at += shape.back(), advance(index, rows)) {
    std::int64_t from = offset;
    for (std::size_t axis = 0; axis < index.size(); ++axis) from += index[axis] * strides[axis];
    const std::int64_t run = strides.back() == 1 ? shape.back() : 1;
    for (std::int64_t column = 0; column < shape.back(); column += run)
      copy_elements(result, at + column, constant, from + column * strides.back(), run);
  }
  return result;
}

/// The axes with more than one element, in the order of `axes`.
Shape long_axes(const Shape& shape, Shape axes) {
  std::erase_if(axes, [&](std::int64_t axis) { return shape[axis] == 1; });
  return axes;
}

Shape long_axes(const Shape& shape) { return long_axes(shape, numbers_from(0, std::ssize(shape))); }

/// The value stored with an axis for each of its long ones, and where each of those went.
struct Spread {
  ValueId id{};
  Shape shape{};
  std::map<std::int64_t, std::int64_t> places{};
};

Spread spread(Builder& builder, const Value& value) {
  Shape shape = builder.stored_shape(value);
  if (without_units(shape) != without_units(value.shape)) shape = without_units(value.shape);
  Spread result{builder.moved_as(value, shape), shape};
  const Shape ours = long_axes(value.shape);
  const Shape theirs = long_axes(shape);
  for (std::size_t index = 0; index < ours.size(); ++index) result.places[ours[index]] = theirs[index];
  return result;
}

/// The entries of `shape` at `axes`, in that order.
Shape at_axes(const Shape& shape, const Shape& axes) {
  return map_each(axes, [&](std::int64_t axis) { return shape[axis]; });
}

/// `shape` without the axes on which `result` has one element.
Shape compact(const Shape& shape, const Shape& result) { return at_axes(shape, long_axes(result)); }

Value concat_constants(Builder& builder, const std::vector<Value>& parts, std::int64_t axis, const Shape& shape) {
  Value result = room_like(builder, parts[0], shape);
  const std::int64_t outer = element_count(extents(shape, 0, axis));
  std::int64_t at = 0;
  for (std::int64_t row = 0; row < outer; ++row) {
    for (const Value& part : parts) {
      const std::int64_t run = part.count() / outer;
      copy_elements(result, at, part, row * run, run);
      at += run;
    }
  }
  return result;
}

}  // namespace

Value reshape(Value value, const Shape& shape) {
  if (checked_count(shape) != value.count())
    refuse("cannot reshape {} into {}", shape_text(value.shape), shape_text(shape));
  value.shape = shape;
  return value;
}

Value transpose(Builder& builder, const Value& value, const Shape& perm) {
  const Shape shape = at_axes(value.shape, perm);
  const Shape moved = long_axes(value.shape, perm);
  if (std::ranges::is_sorted(moved)) return reshape(value, shape);
  if (value.is_constant()) return strided(builder, value, 0, at_axes(strides_of(value.shape), perm), shape);

  const Spread source = spread(builder, value);
  Op op{.kind = OpKind::Transpose, .operands = {source.id}, .perm = numbers_from(0, std::ssize(source.shape))};
  auto next = moved.begin();
  for (const auto& [axis, place] : source.places) op.perm[place] = source.places.at(*next++);
  if (const Op& inner = builder.op(source.id); inner.kind == OpKind::Transpose) {
    op.operands = inner.operands;
    for (std::int64_t& axis : op.perm) axis = inner.perm[axis];
    if (std::ranges::is_sorted(long_axes(builder.op(op.operands[0]).type.shape, op.perm)))
      return {.type = value.type, .shape = shape, .id = op.operands[0]};
  }
  return builder.emit(std::move(op), value.type, shape);
}

Value slice(Builder& builder, const Value& value, const Shape& start, const Shape& step, const Shape& shape) {
  if (element_count(shape) == 0) return builder.zeros(value.type, shape);
  const Shape stepped = long_axes(shape);
  if (shape == value.shape && std::ranges::all_of(stepped, [&](std::int64_t axis) { return step[axis] == 1; }))
    return value;
  // A step that is never taken may be of any size.
  Shape steps(shape.size(), 1);
  for (const std::int64_t axis : stepped) steps[axis] = step[axis];
  if (value.is_constant()) {
    Shape strides = strides_of(value.shape);
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      offset += start[axis] * strides[axis];
      strides[axis] *= steps[axis];
    }
    return strided(builder, value, offset, strides, shape);
  }
  const Spread source = spread(builder, value);
  Op op{.kind = OpKind::Slice,
        .type = {kF16, source.shape},
        .operands = {source.id},
        .start = Shape(source.shape.size(), 0),
        .step = Shape(source.shape.size(), 1)};
  for (const auto& [axis, place] : source.places) {
    op.type.shape[place] = shape[axis];
    op.start[place] = start[axis];
    op.step[place] = steps[axis];
  }
  return builder.emit(std::move(op), value.type, shape);
}

Value slice_axis(Builder& builder, const Value& value, std::int64_t axis, std::int64_t start, std::int64_t count,
                 std::int64_t step) {
  Shape starts(value.shape.size(), 0);
  Shape steps(value.shape.size(), 1);
  Shape shape = value.shape;
  starts[axis] = start;
  steps[axis] = step;
  shape[axis] = count;
  return slice(builder, value, starts, steps, shape);
}

Value broadcast(Builder& builder, const Value& value, const Shape& shape) {
  require_broadcast(value.shape, shape);
  if (element_count(shape) == value.count()) return reshape(value, shape);
  if (element_count(shape) == 0) return builder.zeros(value.type, shape);
  const Shape from = with_rank(value.shape, shape.size());
  if (value.is_constant()) {
    Shape strides = strides_of(from);
    for (std::size_t axis = 0; axis < from.size(); ++axis) strides[axis] *= from[axis] == 1 ? 0 : 1;
    return strided(builder, value, 0, strides, shape);
  }
  return builder.emit({.kind = OpKind::Broadcast,
                       .type = {kF16, without_units(shape)},
                       .operands = {builder.moved_as(value, compact(from, shape))}},
                      value.type, shape);
}

Value concat(Builder& builder, std::vector<Value> parts, std::int64_t axis) {
  const Value first = parts[0];
  Shape shape = first.shape;
  shape[axis] = 0;
  for (const Value& part : parts) {
    if (part.rank() != first.rank() || collapsed(part.shape, {axis}) != collapsed(first.shape, {axis}))
      refuse("cannot join {} and {} on axis {}", shape_text(first.shape), shape_text(part.shape), axis);
    if (part.type != first.type) refuse("cannot join {} and {}", type_name(first.type), type_name(part.type));
    shape[axis] += part.shape[axis];
  }
  if (checked_count(shape) == 0) return builder.zeros(first.type, shape);
  std::erase_if(parts, [](const Value& part) { return part.count() == 0; });
  if (parts.size() == 1) return parts[0];
  if (std::ranges::all_of(parts, &Value::is_constant)) return concat_constants(builder, parts, axis, shape);
  Op op{.kind = OpKind::Concat, .axis = std::ssize(without_units(extents(shape, 0, axis)))};
  const bool is_wide = std::ranges::any_of(parts, [&](const Value& part) { return builder.element_of(part) == kF32; });
  for (const Value& part : parts)
    op.operands.push_back(builder.stored_as(part, compact(part.shape, shape), is_wide ? kF32 : kF16));
  return builder.emit(std::move(op), first.type, shape);
}

Value take(Builder& builder, const Value& value, std::int64_t axis, const Shape& indices) {
  Shape shape = value.shape;
  shape[axis] = std::ssize(indices);
  if (checked_count(shape) == 0) return builder.zeros(value.type, shape);
  if (value.is_constant()) {
    Value result = room_like(builder, value, shape);
    const std::int64_t run = strides_of(shape)[axis];
    for (std::int64_t row = 0, rows = result.count() / run; row < rows; ++row) {
      const std::int64_t from = row / shape[axis] * value.shape[axis] + indices[row % shape[axis]];
      copy_elements(result, row * run, value, from * run, run);
    }
    return result;
  }
  // One slice for each run of evenly spaced indices.
  constexpr std::size_t kMostRuns = 1 << 14;
  std::vector<Value> parts;
  for (std::int64_t first = 0, last = 0; first < std::ssize(indices); first = ++last) {
    const std::int64_t step = first + 1 < std::ssize(indices) ? indices[first + 1] - indices[first] : 1;
    while (last + 1 < std::ssize(indices) && indices[last + 1] - indices[last] == step) ++last;
    require(parts.size() < kMostRuns, "its indices pass the limit of {} evenly spaced runs", kMostRuns);
    shape[axis] = last - first + 1;
    const Value part = slice_axis(builder, value, axis, indices[first], step == 0 ? 1 : shape[axis], step);
    parts.push_back(broadcast(builder, part, shape));
  }
  return concat(builder, std::move(parts), axis);
}

Value pad(Builder& builder, Value value, const Shape& before, const Shape& after, const Value& filler) {
  Shape shape = value.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] += before[axis] + after[axis];
  checked_count(shape);
  if (shape == value.shape) return value;
  if (!value.is_constant() && filler.is_all(0)) {
    return builder.emit({.kind = OpKind::Pad,
                         .type = {kF16, without_units(shape)},
                         .operands = {builder.moved_as(value, compact(value.shape, shape))},
                         .before = compact(before, shape)},
                        value.type, shape);
  }
  for (std::int64_t axis = 0; axis < value.rank(); ++axis) {
    const auto border = [&](std::int64_t extent) {
      Shape strip = value.shape;
      strip[axis] = extent;
      return broadcast(builder, reshape(filler, {}), strip);
    };
    value = concat(builder, {border(before[axis]), value, border(after[axis])}, axis);
  }
  return value;
}

Value pick(Builder& builder, const Value& constant, const Shape& flat, const Shape& shape) {
  return reshape(take(builder, reshape(constant, {constant.count()}), 0, flat), shape);
}

}  // namespace tileproof::onnx
