// The operators with which exporters work out shapes, positions and masks. They are folded, but for those
// that only move what constants select.
#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/io/onnx/call.h"
#include "compiler/io/onnx/folding.h"
#include "compiler/io/onnx/formulas.h"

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
  const Value x = call.input(0);
  const Shape diagonal = call.optional_integers(1, "k").value_or(Shape{0});
  require(x.rank() >= 2 && diagonal.size() == 1, "it takes matrices and one k");
  const bool upper = call.flag("upper", true);
  Value mask = call.builder.zeros(DataType::Bool, extents(x.shape, x.rank() - 2, x.rank()));
  for (std::int64_t index = mask.count(); index-- > 0;) {
    const std::int64_t above = index % mask.shape[1] - index / mask.shape[1];
    mask.set_integer(index, (upper ? above >= diagonal[0] : above <= diagonal[0]) ? 1 : 0);
  }
  return where(call.builder, mask, x, call.builder.zeros(x.type, {}));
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

/// What the indices of GatherND and ScatterND select: rows of the data, when that is seen as a table.
struct Selection {
  Value table{};
  Shape rows{};
  Shape shape{};  ///< Of all that they select.
};

Selection select_rows(Call& call) {
  const Value x = call.input(0);
  const Shape indices = call.integers(1, "indices");
  Shape outer = call.input(1).shape;
  require(!outer.empty() && outer.back() >= 1 && outer.back() <= x.rank(), "its indices do not suit its data");
  const std::int64_t depth = outer.back();
  outer.pop_back();
  Shape rows(element_count(outer));
  for (std::int64_t at = 0; at < std::ssize(indices); ++at)
    rows[at / depth] = rows[at / depth] * x.shape[at % depth] + index_in(indices[at], x.shape[at % depth]);
  const Shape inner = extents(x.shape, depth, x.rank());
  return {reshape(x, {element_count(extents(x.shape, 0, depth)), element_count(inner)}), rows, joined(outer, inner)};
}

Value import_gather_nd(Call& call) {
  require(call.integer("batch_dims", 0, 12) == 0, "batch_dims is not supported");
  const Selection selected = select_rows(call);
  return reshape(take(call.builder, selected.table, 0, selected.rows), selected.shape);
}

Value import_scatter_nd(Call& call) {
  Builder& builder = call.builder;
  const auto [table, rows, shape] = select_rows(call);
  Value updates = call.input(2);
  require_same_type(table, updates);
  if (updates.shape != shape) refuse("its updates are {}, for {}", shape_text(updates.shape), shape_text(shape));
  updates = reshape(updates, {std::ssize(rows), table.shape[1]});
  const std::string reduction = call.attribute<std::string>("reduction", 16).value_or("none");
  const std::map<std::string_view, std::string_view> joins{
      {"add", "Add"}, {"mul", "Mul"}, {"max", "Max"}, {"min", "Min"}};
  require(reduction == "none" || joins.contains(reduction), "there is no reduction '{}'", printable(reduction));

  // The result's rows are taken from the table and the updates, one after the other.
  builder.spend(table.shape[0]);
  Shape sources = numbers_from(0, table.shape[0]);
  std::vector<Value> parts{table, updates};
  if (reduction != "none") {
    require(table.is_constant() && updates.is_constant(), "with a reduction, it is supported only on constants");
    parts.pop_back();
  }
  for (std::int64_t at = 0; at < std::ssize(rows); ++at) {
    const std::int64_t earlier = std::exchange(sources[rows[at]], table.shape[0] + at);
    if (reduction == "none") continue;
    const Value row =
        earlier < table.shape[0] ? slice_axis(builder, table, 0, earlier, 1) : parts[1 + earlier - table.shape[0]];
    parts.push_back(fold_binary(builder, joins.at(reduction), row, slice_axis(builder, updates, 0, at, 1)));
  }
  return reshape(take(builder, concat(builder, parts, 0), 0, sources), call.input(0).shape);
}

}  // namespace

Operators constant_operators() {
  return {
      {"Constant", {import_constant}},
      {"ConstantOfShape", {import_constant_of_shape}},
      {"CumSum", {import_cum_sum}},
      {"GatherElements", {import_gather_elements}},
      {"GatherND", {import_gather_nd}},
      {"Range", {import_range}},
      {"ScatterND", {import_scatter_nd}},
      {"Shape", {import_shape}},
      {"Size", {import_size}},
      {"Trilu", {import_trilu, 14}},
  };
}

}  // namespace tileproof::onnx
