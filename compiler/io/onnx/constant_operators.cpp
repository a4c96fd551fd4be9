// The operators with which exporters work out shapes, positions and masks. They are folded, but for the few uses on
// other values that belong to an idiom or a mask.
#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/io/onnx/call.h"
#include "compiler/io/onnx/folding.h"

namespace tileproof::onnx {
namespace {

Value folded_input(Call& call, std::size_t position) {
  Value value = call.input(position);
  require(value.is_constant(), "it is supported only on constants");
  return value;
}

Value import_constant(Call& call) {
  Builder& builder = call.builder;
  if (auto tensor = call.attribute<Value>("value")) {
    tensor->name = call.node.outputs[0];
    return *tensor;
  }
  if (const auto number = call.attribute<double>("value_float", 12))
    return builder.filled(DataType::Float, {}, *number);
  if (const auto number = call.attribute<std::int64_t>("value_int", 12)) return reshape(builder.list({*number}), {});
  if (const auto numbers = call.attribute<Shape>("value_ints", 12)) return builder.list(*numbers);
  const auto numbers = call.attribute<std::vector<double>>("value_floats", 12);
  require(numbers.has_value(), "it holds no dense tensor of numbers");
  Value result = builder.zeros(DataType::Float, {std::ssize(*numbers)});
  for (std::int64_t index = 0; index < std::ssize(*numbers); ++index) result.set_real(index, (*numbers)[index]);
  return result;
}

Value import_constant_of_shape(Call& call) {
  Value element = call.attribute<Value>("value").value_or(call.builder.zeros(DataType::Float, {}));
  require(element.count() == 1 && size_of(element.type) > 0, "its value is not one number");
  element.name = call.node.outputs[0];
  return broadcast(call.builder, reshape(element, {}), call.integers(0, "shape"));
}

Value import_shape(Call& call) {
  const Value x = call.input(0);
  const auto bound = [&](std::string_view name, std::int64_t otherwise) {
    const std::int64_t axis = call.integer(name, otherwise, 15);
    return std::clamp<std::int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  };
  const std::int64_t start = bound("start", 0);
  return call.builder.list(extents(x.shape, start, std::max(start, bound("end", x.rank()))));
}

Value import_size(Call& call) { return reshape(call.builder.list({call.input(0).count()}), {}); }

Value import_range(Call& call) {
  const Value start = call.constant(0, "start");
  const Value limit = call.constant(1, "limit");
  const Value delta = call.constant(2, "delta");
  require(start.count() == 1 && limit.count() == 1 && delta.count() == 1, "its inputs must be scalars");
  require_same_type(start, limit);
  require_same_type(start, delta);
  constexpr double kExact = 0x1p52;
  require(is_float(start.type) || std::max(std::abs(start.real(0)), std::abs(limit.real(0))) < kExact,
          "its ends are too large");
  const double count = std::ceil((limit.real(0) - start.real(0)) / delta.real(0));
  require(std::isfinite(count) && count <= kMaxElements, "it would have {} elements", count);
  Value result = call.builder.zeros(start.type, {static_cast<std::int64_t>(std::max(count, 0.0))});
  for (std::int64_t index = result.count(); index-- > 0;)
    result.set_real(index, start.real(0) + static_cast<double>(index) * delta.real(0));
  return result;
}

/// Of three constants.
Value choose(Builder& builder, const Value& condition, const Value& chosen, const Value& other) {
  const Shape shape = broadcast_shape(condition.shape, broadcast_shape(chosen.shape, other.shape));
  const std::int64_t count = element_count(shape);
  const auto flat = [&](const Value& value) { return reshape(broadcast(builder, value, shape), {count}); };
  const Value mask = flat(condition);
  const Value both = concat(builder, {flat(chosen), flat(other)}, 0);
  Shape indices = axes_from(0, count);
  for (std::int64_t& index : indices) index += mask.integer(index) != 0 ? 0 : count;
  return pick(builder, both, indices, shape);
}

Value import_where(Call& call) {
  Builder& builder = call.builder;
  const Value chosen = call.input(1);
  const Value other = call.input(2);
  require_same_type(chosen, other);
  if (const auto unguarded = call.idioms.unguarded(call.input(0), chosen, other)) return *unguarded;
  const Value condition = call.constant(0, "condition");
  require(condition.type == DataType::Bool, "its condition must be bool");
  const Shape shape = broadcast_shape(condition.shape, broadcast_shape(chosen.shape, other.shape));
  builder.spend(condition.count());
  if (condition.is_all(1) || condition.is_all(0))
    return broadcast(builder, condition.is_all(1) ? chosen : other, shape);
  if (chosen.is_constant() && other.is_constant()) return choose(builder, condition, chosen, other);

  const Value zero = builder.zeros(chosen.type, {});
  const auto masked = [&](const Value& side, const Value& mask) {
    if (side.is_constant()) return choose(builder, mask, side, zero);
    Value product = elementwise(builder, OpKind::Mul, side, fold_cast(builder, mask, side.type));
    builder.note(product, "Where is run as a product with its mask, so an Inf or NaN that it should hide gives NaN");
    return product;
  };
  const Value first = masked(chosen, condition);
  return elementwise(builder, OpKind::Add, first, masked(other, fold_unary(builder, "Not", condition)));
}

Value import_clip(Call& call) {
  Value x = folded_input(call, 0);
  if (call.optional_input(1)) x = fold_binary(call.builder, "Max", x, folded_input(call, 1));
  return call.optional_input(2) ? fold_binary(call.builder, "Min", x, folded_input(call, 2)) : x;
}

Value import_cum_sum(Call& call) {
  const Value x = folded_input(call, 0);
  const Shape named = call.integers(1, "axis");
  require(named.size() == 1, "it takes one axis");
  const std::int64_t axis = axis_in(named[0], x.rank());
  const bool exclusive = call.flag("exclusive", false);
  const bool reverse = call.flag("reverse", false);
  const std::int64_t extent = x.shape[axis];
  const auto in_order = [&](const Value& value) {
    return reverse ? slice_axis(call.builder, value, axis, extent - 1, extent, -1) : value;
  };
  const auto delayed = [&](const Value& value, std::int64_t distance) {
    Shape front = x.shape;
    front[axis] = distance;
    return concat(call.builder,
                  {call.builder.zeros(x.type, front), slice_axis(call.builder, value, axis, 0, extent - distance)},
                  axis);
  };
  Value sums = exclusive && extent > 0 ? delayed(in_order(x), 1) : in_order(x);
  for (std::int64_t distance = 1; distance < extent; distance *= 2)
    sums = fold_binary(call.builder, "Add", sums, delayed(sums, distance));
  return in_order(sums);
}

Value import_trilu(Call& call) {
  const Value x = folded_input(call, 0);
  const Shape diagonal = call.optional_integers(1, "k").value_or(Shape{0});
  require(x.rank() >= 2 && diagonal.size() == 1, "it takes matrices and one k");
  const bool upper = call.flag("upper", true);
  Value mask = call.builder.zeros(DataType::Bool, extents(x.shape, x.rank() - 2, x.rank()));
  for (std::int64_t index = mask.count(); index-- > 0;) {
    const std::int64_t above = index % mask.shape[1] - index / mask.shape[1];
    mask.set_integer(index, (upper ? above >= diagonal[0] : above <= diagonal[0]) ? 1 : 0);
  }
  return choose(call.builder, mask, x, call.builder.zeros(x.type, {}));
}

Value import_gather_elements(Call& call) {
  const Value x = folded_input(call, 0);
  const std::int64_t axis = axis_in(call.integer("axis", 0), x.rank());
  Shape flat = call.integers(1, "indices");
  const Shape shape = call.input(1).shape;
  require(shape.size() == x.shape.size(), "its data and indices differ in rank");
  const Shape strides = strides_of(x.shape);
  Shape position(shape.size());
  for (std::int64_t& entry : flat) {
    const std::int64_t index = std::exchange(entry, 0);
    for (std::int64_t each = 0; each < x.rank(); ++each)
      entry += index_in(each == axis ? index : position[each], x.shape[each]) * strides[each];
    advance(position, shape);
  }
  return pick(call.builder, x, flat, shape);
}

Value import_gather_nd(Call& call) {
  const Value x = folded_input(call, 0);
  require(call.integer("batch_dims", 0, 12) == 0, "batch_dims is not supported");
  const Shape indices = call.integers(1, "indices");
  Shape outer = call.input(1).shape;
  require(!outer.empty() && outer.back() >= 1 && outer.back() <= x.rank(), "its indices do not suit its data");
  const std::int64_t depth = outer.back();
  outer.pop_back();
  Shape rows(element_count(outer));
  for (std::int64_t at = 0; at < std::ssize(indices); ++at)
    rows[at / depth] = rows[at / depth] * x.shape[at % depth] + index_in(indices[at], x.shape[at % depth]);
  const Shape inner = extents(x.shape, depth, x.rank());
  const Value table = reshape(x, {element_count(extents(x.shape, 0, depth)), element_count(inner)});
  return reshape(take(call.builder, table, 0, rows), joined(outer, inner));
}

/// An operator with no kernel, on a value that is no constant.
Value import_unfolded(Call& call, const Value& x) {
  const std::string& op = call.node.op;
  if (op == "Neg") return scaled(call.builder, x, -1);
  if (op == "Erf" || op == "Tanh") return call.idioms.curve(x, op == "Erf");
  if (op == "IsNaN") return call.idioms.is_nan(x);
  if (op == "Sqrt" || op == "Reciprocal") return call.idioms.power(x, op == "Sqrt" ? 0.5 : -1);
  const auto exponent = op == "Pow" ? call.input(1).scalar() : std::nullopt;
  require(exponent.has_value(), "it is supported only on constants");
  return reshape(call.idioms.power(x, *exponent), broadcast_shape(x.shape, call.input(1).shape));
}

}  // namespace

Value import_folded(Call& call) {
  std::string_view op = call.node.op;
  Value result = call.input(0);
  if (!result.is_constant()) return import_unfolded(call, result);
  if (is_unary(op)) return fold_unary(call.builder, op, result);
  if (op == "Mod" && call.flag("fmod", false)) op = "Fmod";
  const std::size_t operands = op == "Min" || op == "Max" ? call.node.inputs.size() : 2;
  for (std::size_t position = 1; position < operands; ++position) {
    const Value other = folded_input(call, position);
    if (op != "Pow") require_same_type(result, other);
    result = fold_binary(call.builder, op, result, other);
  }
  return result;
}

const Operators& constant_operators() {
  static const Operators table{
      {"Clip", {import_clip}},
      {"Constant", {import_constant}},
      {"ConstantOfShape", {import_constant_of_shape}},
      {"CumSum", {import_cum_sum}},
      {"GatherElements", {import_gather_elements}},
      {"GatherND", {import_gather_nd}},
      {"Range", {import_range}},
      {"Shape", {import_shape}},
      {"Size", {import_size}},
      {"Trilu", {import_trilu, 14}},
      {"Where", {import_where}},
  };
  return table;
}

}  // namespace tileproof::onnx
