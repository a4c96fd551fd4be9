// Moves of values. Those of constants happen now, and those that change no element's place cost nothing.
#pragma once

#include "compiler/io/onnx/builder.h"

namespace tileproof::onnx {

Value reshape(Value value, const Shape& shape);

/// Axis i of the result is axis `perm[i]` of the value.
Value transpose(Builder& builder, const Value& value, const Shape& perm);

/// Index i of the result is index `start + i * step` of the value, which must exist.
Value slice(Builder& builder, const Value& value, const Shape& start, const Shape& step, const Shape& shape);

/// `count` indices of one axis.
Value slice_axis(Builder& builder, const Value& value, std::int64_t axis, std::int64_t start, std::int64_t count,
                 std::int64_t step = 1);

Value broadcast(Builder& builder, const Value& value, const Shape& shape);

Value concat(Builder& builder, std::vector<Value> parts, std::int64_t axis);

/// These indices of one axis, which must exist.
Value take(Builder& builder, const Value& value, std::int64_t axis, const Shape& indices);

/// Surrounded by the one element of `filler`. No amount is negative.
Value pad(Builder& builder, Value value, const Shape& before, const Shape& after, const Value& filler);

/// The elements of a constant at these flat indices.
Value pick(Builder& builder, const Value& constant, const Shape& flat, const Shape& shape);

}  // namespace tileproof::onnx
