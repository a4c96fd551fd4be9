// Reductions, global pooling, and the norms other than LayerNorm.
#include <algorithm>

#include "compiler/io/onnx/call.h"
#include "compiler/io/onnx/folding.h"
#include "compiler/io/onnx/formulas.h"

namespace tileproof::onnx {
namespace {

/// `op` is what follows `Reduce` in an operator's name. The axes stay, with one element each.
Value reduced(Call& call, std::string_view op, const Value& x, const Shape& axes) {
  Builder& builder = call.builder;
  if (op == "L2") {
    const Value squares = reduced(call, "SumSquare", x, axes);
    return squares.is_constant() ? fold_unary(builder, "Sqrt", squares) : call.idioms.power(squares, 0.5);
  }
  if (x.is_constant()) {
    if (op == "L1") return fold_reduction(builder, "Sum", fold_unary(builder, "Abs", x), axes);
    if (op == "SumSquare") return fold_reduction(builder, "Sum", fold_binary(builder, "Mul", x, x), axes);
    return fold_reduction(builder, op, x, axes);
  }
  if (op == "Sum" || op == "Mean") return call.idioms.reduction(x, axes, op == "Mean");
  if (op == "L1" || op == "SumSquare") return fold_axes(builder, x, axes, Scalar::Add, op == "L1" ? "abs(x)" : "x * x");
  return fold_axes(builder, x, axes, op == "Prod" ? Scalar::Mul : (op == "Max" ? Scalar::Max : Scalar::Min));
}

Value without_axes(const Value& value, const Shape& axes) {
  Shape shape = value.shape;
  for (std::size_t index = axes.size(); index-- > 0;) shape.erase(shape.begin() + axes[index]);
  return reshape(value, shape);
}

Value import_reduction(Call& call) {
  const Value x = call.input(0);
  const std::string_view op = std::string_view(call.node.op).substr(std::size("Reduce") - 1);
  const std::int64_t axes_as_input = op == "Sum" ? 13 : 18;
  Shape axes = axes_in(call.list("axes", axes_as_input, 1).value_or(Shape{}), x.rank());
  const bool keeps_axes = call.flag("keepdims", true);
  if (!call.flag("noop_with_empty_axes", false, axes_as_input) && axes.empty()) axes = numbers_from(0, x.rank());
  std::ranges::sort(axes);
  const Value result = reduced(call, op, x, axes);
  return keeps_axes ? result : without_axes(result, axes);
}

Value import_global_pool(Call& call) {
  const Value x = call.input(0);
  require(x.rank() >= 2, "its input has rank {}, and no channels", x.rank());
  return reduced(call, call.node.op == "GlobalMaxPool" ? "Max" : "Mean", x, numbers_from(2, x.rank()));
}

Value import_arg_extreme(Call& call) {
  const Value x = call.input(0);
  require(x.is_constant(), "it is supported only on constants");
  require(x.count() > 0, "it reduces an empty tensor");
  const Shape axes{axis_in(call.integer("axis", 0), x.rank())};
  const bool takes_last = call.flag("select_last_index", false, 12);
  const bool wants_largest = call.node.op == "ArgMax";
  const Value rows = transpose(call.builder, x, axes_last(x.rank(), axes));
  const auto beats = [&](std::int64_t a, std::int64_t b) {
    if (!wants_largest) std::swap(a, b);
    return is_float(x.type) ? rows.real(a) > rows.real(b) : rows.integer(a) > rows.integer(b);
  };
  const std::int64_t width = x.shape[axes[0]];
  Value result = call.builder.zeros(DataType::Int64, collapsed(x.shape, axes));
  for (std::int64_t row = result.count(); row-- > 0;) {
    std::int64_t best = row * width;
    for (std::int64_t at = best + 1; at < (row + 1) * width; ++at) {
      if (takes_last ? !beats(best, at) : beats(at, best)) best = at;
    }
    result.set_integer(row, best % width);
  }
  return call.flag("keepdims", true) ? result : without_axes(result, axes);
}

Value import_lp_norm(Call& call) {
  const Value x = call.input(0);
  const std::int64_t p = call.integer("p", 2);
  require(p == 1 || p == 2, "its p is {}, and must be 1 or 2", p);
  const Value norm = reduced(call, p == 1 ? "L1" : "L2", x, {axis_in(call.integer("axis", -1), x.rank())});
  return apply(call.builder, {"normalise", "select($1 == 0, 0, $0 / $1)", Range::Bounded}, {x, norm});
}

Value import_rms_norm(Call& call) {
  Builder& builder = call.builder;
  const Value x = call.input(0);
  const Value scale = call.input(1);
  require(call.integer("stash_type", 1) == 1, "its stash_type must be float, as the kernel's is");
  require_broadcast(scale.shape, x.shape);
  const Shape axes = numbers_from(axis_in(call.integer("axis", -1), x.rank()), x.rank());
  const Value factor =
      inverse_root(builder, mean_square(builder, x, axes), call.attribute<double>("epsilon").value_or(1e-5F));
  Value y = elementwise(builder, OpKind::Mul, elementwise(builder, OpKind::Mul, x, factor), scale);
  y.type = scale.type;
  return y;
}

}  // namespace

Operators reduction_operators() {
  return {
      {"ArgMax", {import_arg_extreme}},
      {"ArgMin", {import_arg_extreme}},
      {"GlobalAveragePool", {import_global_pool}},
      {"GlobalMaxPool", {import_global_pool}},
      {"LpNormalization", {import_lp_norm}},
      {"RMSNormalization", {import_rms_norm, 23}},
      {"ReduceL1", {import_reduction}},
      {"ReduceL2", {import_reduction}},
      {"ReduceMax", {import_reduction}},
      {"ReduceMean", {import_reduction}},
      {"ReduceMin", {import_reduction}},
      {"ReduceProd", {import_reduction}},
      {"ReduceSum", {import_reduction}},
      {"ReduceSumSquare", {import_reduction}},
      // ONNX Runtime's name for it, which it writes in ONNX's own domain.
      {"SimplifiedLayerNormalization", {import_rms_norm}},
  };
}

}  // namespace tileproof::onnx
