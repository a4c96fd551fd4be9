// The operators that only move elements. Each works alike on constants, of any type.
#include <algorithm>

#include "compiler/io/onnx/call.h"

namespace tileproof::onnx {
namespace {

Value import_identity(Call& call) { return call.input(0); }

Value import_dropout(Call& call) {
  if (call.opset < 12) {
    call.attribute<double>("ratio");
  } else {
    call.attribute<std::int64_t>("seed");
    call.optional_input(1);
    const auto training = call.optional_input(2);
    require(!training || training->is_all(0), "training mode is not supported");
  }
  return call.input(0);
}

Value import_reshape(Call& call) {
  const Value x = call.input(0);
  Shape shape = call.integers(1, "shape");
  const bool allow_zero = call.flag("allowzero", false, 14);
  for (std::size_t axis = 0; axis < shape.size() && !allow_zero; ++axis) {
    if (shape[axis] != 0) continue;
    require(axis < x.shape.size(), "its shape copies axis {} of a tensor of rank {}", axis, x.rank());
    shape[axis] = x.shape[axis];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    const std::int64_t known = checked_count(shape);
    require(known > 0, "its shape has both 0 and -1");
    *open = x.count() / known;
  }
  return reshape(x, shape);
}

Value import_flatten(Call& call) {
  const Value x = call.input(0);
  std::int64_t axis = call.integer("axis", 1);
  if (axis != x.rank()) axis = axis_in(axis, x.rank());
  return reshape(x, {element_count(extents(x.shape, 0, axis)), element_count(extents(x.shape, axis, x.rank()))});
}

Value import_squeeze(Call& call) {
  const Value x = call.input(0);
  const auto axes = call.list("axes", 13, 1);
  if (!axes) return reshape(x, without_units(x.shape));
  // ONNX Runtime then drops every axis of one element, and ONNX's shape inference drops none.
  require(!axes->empty() || without_units(x.shape) == x.shape, "an empty list of axes is ambiguous");
  Shape shape = x.shape;
  for (const std::int64_t axis : axes_in(*axes, x.rank())) {
    require(shape[axis] == 1, "axis {} has {} elements, and not one", axis, shape[axis]);
    shape[axis] = -1;
  }
  std::erase(shape, -1);
  return reshape(x, shape);
}

Value import_unsqueeze(Call& call) {
  const Value x = call.input(0);
  const auto given = call.list("axes", 13, 1);
  require(given.has_value(), "it lacks its axes");
  Shape axes = axes_in(*given, x.rank() + std::ssize(*given));
  std::ranges::sort(axes);
  Shape shape = x.shape;
  for (const std::int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return reshape(x, shape);
}

Value import_transpose(Call& call) {
  const Value x = call.input(0);
  const Shape all = numbers_from(0, x.rank());
  const Shape perm = call.attribute<Shape>("perm").value_or(Shape(all.rbegin(), all.rend()));
  if (!std::ranges::is_permutation(all, perm)) refuse("{} is no order of {} axes", shape_text(perm), x.rank());
  return transpose(call.builder, x, perm);
}

Value import_slice(Call& call) {
  const Value x = call.input(0);
  const Shape starts = call.list("starts", 10, 1).value_or(Shape{});
  const Shape ends = call.list("ends", 10, 2).value_or(Shape{});
  require(!starts.empty() || call.optional_input(1), "it lacks its starts");
  const Shape axes = axes_in(call.list("axes", 10, 3).value_or(numbers_from(0, std::ssize(starts))), x.rank());
  const auto given = call.opset >= 10 ? call.optional_integers(4, "steps") : std::nullopt;
  const Shape steps = given.value_or(Shape(starts.size(), 1));
  require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
          "its starts, ends, axes and steps differ in length");
  Shape start(x.shape.size(), 0);
  Shape step(x.shape.size(), 1);
  Shape shape = x.shape;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const std::int64_t axis = axes[index];
    const std::int64_t extent = x.shape[axis];
    require(steps[index] != 0, "0 is no step");
    if (extent == 0) continue;
    step[axis] = std::clamp(steps[index], -extent, extent);
    const std::int64_t back = step[axis] < 0 ? 1 : 0;
    const auto clamped = [&](std::int64_t at, std::int64_t least) {
      return std::clamp(at < 0 ? at + extent : at, least, extent - back);
    };
    start[axis] = clamped(starts[index], 0);
    const std::int64_t length = (clamped(ends[index], -back) - start[axis]) * (1 - 2 * back);
    shape[axis] = length > 0 ? ceil_div(length, std::abs(step[axis])) : 0;
  }
  return slice(call.builder, x, start, step, shape);
}

Value import_split(Call& call) {
  const Value x = call.input(0);
  const std::int64_t axis = axis_in(call.integer("axis", 0), x.rank());
  const std::int64_t extent = x.shape[axis];
  const std::int64_t parts = std::ssize(call.node.outputs);
  const auto counted = call.attribute<std::int64_t>("num_outputs", 18);
  Shape sizes = call.list("split", 13, 1).value_or(Shape{});
  require(!counted || (sizes.empty() && *counted == parts), "its num_outputs disagrees with its split or its outputs");
  if (sizes.empty()) {
    require(counted || extent % parts == 0, "{} elements do not make {} equal parts", extent, parts);
    sizes.assign(parts, ceil_div(extent, parts));
    sizes.back() = extent - (parts - 1) * sizes.back();
  }
  std::vector<Value> results;
  std::int64_t start = 0;
  for (const std::int64_t size : sizes) {
    if (size < 0 || size > extent - start || std::ssize(sizes) != parts) break;
    results.push_back(slice_axis(call.builder, x, axis, start, size));
    start += size;
  }
  if (start != extent || std::ssize(results) != parts)
    refuse("{} does not split {} elements into {} parts", shape_text(sizes), extent, parts);
  call.more_outputs.assign(results.begin() + 1, results.end());
  return results[0];
}

Value import_concat(Call& call) {
  const std::vector<Value> parts = call.all_inputs();
  return concat(call.builder, parts, axis_in(call.required_integer("axis"), parts[0].rank()));
}

/// Which of `extent` elements a mode shows at a position that may lie outside them.
std::int64_t shown_at(const std::string& mode, std::int64_t position, std::int64_t extent) {
  if (mode == "edge" || extent == 1) return std::clamp<std::int64_t>(position, 0, extent - 1);
  const std::int64_t period = mode == "wrap" ? extent : 2 * extent - 2;
  const std::int64_t phase = (position % period + period) % period;
  return phase < extent ? phase : period - phase;
}

Value import_pad(Call& call) {
  Value x = call.input(0);
  const Shape pads = call.list("pads", 11, 1).value_or(Shape{});
  const auto given = call.opset >= 11 ? call.optional_input(2)
                                      : call.builder.filled(x.type, {}, call.attribute<double>("value").value_or(0));
  const Value filler = given && given->count() > 0 ? *given : call.builder.zeros(x.type, {});
  const auto named = call.opset >= 18 ? call.optional_integers(3, "axes") : std::nullopt;
  const Shape axes = axes_in(named.value_or(numbers_from(0, x.rank())), x.rank());
  const std::string mode = call.attribute<std::string>("mode").value_or("constant");
  require(mode == "constant" || mode == "edge" || mode == "reflect" || (mode == "wrap" && call.opset >= 19),
          "there is no mode '{}' at opset {}", printable(mode), call.opset);
  require(pads.size() == 2 * axes.size(), "it has {} pads for {} axes", pads.size(), axes.size());
  require(filler.count() == 1, "its constant_value has {} elements", filler.count());
  require_same_type(x, filler);

  // Negative pads cut first, and the rest is padded from what is left.
  Shape before(x.shape.size(), 0);
  Shape after = before;
  Shape start = before;
  Shape left = x.shape;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const std::int64_t axis = axes[index];
    const std::int64_t front = pads[index];
    const std::int64_t back = pads[index + axes.size()];
    require(std::min(front, back) >= -kMaxElements && std::max(front, back) <= kMaxElements, "its pads are too large");
    before[axis] = std::max<std::int64_t>(front, 0);
    after[axis] = std::max<std::int64_t>(back, 0);
    start[axis] = before[axis] - front;
    left[axis] -= start[axis] + after[axis] - back;
    require(left[axis] >= 0, "its pads cut more than the {} elements of axis {}", x.shape[axis], axis);
  }
  x = slice(call.builder, x, start, Shape(start.size(), 1), left);
  if (mode == "constant") return pad(call.builder, x, before, after, filler);
  for (const std::int64_t axis : axes) {
    if (before[axis] + after[axis] == 0) continue;
    require(left[axis] > 0, "it pads an empty tensor from its own elements");
    call.builder.spend(size_of(DataType::Int64) * (before[axis] + left[axis] + after[axis]));
    Shape indices = numbers_from(-before[axis], left[axis] + after[axis]);
    for (std::int64_t& index : indices) index = shown_at(mode, index, left[axis]);
    x = take(call.builder, x, axis, indices);
  }
  return x;
}

Value import_expand(Call& call) {
  const Value x = call.input(0);
  return broadcast(call.builder, x, broadcast_shape(x.shape, call.integers(1, "shape")));
}

Value import_tile(Call& call) {
  const Value x = call.input(0);
  const Shape repeats = call.integers(1, "repeats");
  require(repeats.size() == x.shape.size(), "it has {} repeats for {} axes", repeats.size(), x.rank());
  Value result = x;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    Shape shape = result.shape;
    const std::int64_t outer = element_count(extents(shape, 0, axis));
    const std::int64_t inner = element_count(extents(shape, axis, x.rank()));
    result = broadcast(call.builder, reshape(result, {outer, 1, inner}), {outer, repeats[axis], inner});
    shape[axis] *= repeats[axis];
    result = reshape(result, shape);
  }
  return result;
}

Value import_gather(Call& call) {
  const Value x = call.input(0);
  const std::int64_t axis = axis_in(call.integer("axis", 0), x.rank());
  Shape indices = call.integers(1, "indices");
  for (std::int64_t& index : indices) index = index_in(index, x.shape[axis]);
  return reshape(take(call.builder, x, axis, indices),
                 joined(joined(extents(x.shape, 0, axis), call.input(1).shape), extents(x.shape, axis + 1, x.rank())));
}

}  // namespace

Operators move_operators() {
  return {
      {"Concat", {import_concat}},
      {"Dropout", {import_dropout, 7}},
      {"Expand", {import_expand}},
      {"Flatten", {import_flatten}},
      {"Gather", {import_gather}},
      {"Identity", {import_identity}},
      {"Pad", {import_pad}},
      {"Reshape", {import_reshape}},
      {"Slice", {import_slice}},
      {"Split", {import_split}},
      {"Squeeze", {import_squeeze}},
      {"Tile", {import_tile, 6}},
      {"Transpose", {import_transpose}},
      {"Unsqueeze", {import_unsqueeze}},
  };
}

}  // namespace tileproof::onnx
