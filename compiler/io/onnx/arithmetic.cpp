#include "compiler/io/onnx/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "compiler/io/onnx/folding.h"
#include "compiler/io/onnx/formulas.h"

namespace tileproof::onnx {
namespace {

/// The terms that one `sum` adds. It rounds after each, so a longer axis is added in levels.
constexpr std::int64_t kMostTerms = 16;

std::string_view onnx_word(OpKind kind) {
  if (kind == OpKind::Add || kind == OpKind::Sub) return kind == OpKind::Add ? "Add" : "Sub";
  return kind == OpKind::Mul ? "Mul" : "Div";
}

Value number(Builder& builder, double value) { return builder.filled(DataType::Double, {}, value); }

/// Whether F16 cannot hold the operand. A small term is lost beside any usual value, but an epsilon matters beside 0.
bool needs_f32(const Builder& builder, OpKind kind, const Value& operand) {
  const bool may_be_small = (kind == OpKind::Add || kind == OpKind::Sub) && operand.count() > 1;
  return overflows_f16(builder, operand) || (!may_be_small && underflows_f16(operand));
}

std::int64_t width_of(const Value& value, const Shape& axes) {
  std::int64_t width = 1;
  for (const std::int64_t axis : axes) width *= value.shape[axis];
  return width;
}

/// Runs an operation that works on the last axis over `axes`. Its first operand is put in here.
Value over_axes(Builder& builder, Op op, const Value& value, const Shape& axes) {
  const Shape perm = axes_last(value.rank(), axes);
  const Value rows = transpose(builder, value, perm);
  op.operands.insert(op.operands.begin(), stored_in_rows(builder, rows, width_of(value, axes)));
  Shape back(perm.size());
  for (std::int64_t axis = 0; axis < value.rank(); ++axis) back[perm[axis]] = axis;
  return transpose(builder, builder.emit(std::move(op), value.type, rows.shape), back);
}

/// The most terms that divide the extent, or else the most of all, for which it is padded.
std::int64_t terms_for(std::int64_t extent) {
  if (extent <= kMostTerms) return extent;
  for (std::int64_t terms = kMostTerms; terms > 2; --terms) {
    if (extent % terms == 0) return terms;
  }
  return kMostTerms;
}

Value below_largest(Builder& builder, const Value& constant, const Shape& axes) {
  return fold_binary(builder, "Sub", constant, fold_reduction(builder, "Max", constant, axes));
}

/// A softmax depends on the differences of its scores, which F16 loses among large ones: it holds 10000 and then 10008.
void require_fine_scores(const Value& scores, const Value& differences) {
  constexpr double kNegligible = -12;
  constexpr double kCoarsest = 0.125;
  for (std::int64_t index = scores.count(); index-- > 0;) {
    const double score = scores.real(index);
    const double rounded = half_value(half_bits(score));
    if (differences.real(index) > kNegligible && std::abs(score - rounded) > kCoarsest)
      refuse("its scores are too large for F16 to tell apart: --input gives {}, which becomes {}", score, rounded);
  }
}

}  // namespace

std::vector<Shape> operand_shapes(const Builder& builder, const std::vector<Value>& operands, const Shape& shape) {
  const std::int64_t count = element_count(shape);
  const auto full = std::ranges::find_if(
      operands, [&](const Value& value) { return !value.is_constant() && value.count() == count; });
  std::vector<Shape> shapes;
  if (full != operands.end()) {
    const Shape stored = builder.stored_shape(*full);
    for (const Value& value : operands) {
      const bool is_row = value.count() == stored.back() && value.rank() > 0 && value.shape.back() == stored.back();
      if (value.count() == count) {
        shapes.push_back(stored);
      } else if (is_row || value.count() == 1) {
        shapes.push_back({value.count()});
      }
    }
    if (shapes.size() == operands.size()) return shapes;
  }
  shapes.assign(operands.size(), {});
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    for (std::size_t at = 0; at < operands.size() && shape[axis] != 1; ++at)
      shapes[at].push_back(with_rank(operands[at].shape, shape.size())[axis]);
  }
  return shapes;
}

ValueId stored_in_rows(Builder& builder, const Value& value, std::int64_t width, ElementType element) {
  const Shape stored = builder.stored_shape(value);
  require(value.count() > 0, "it computes on an empty tensor");
  return builder.stored_as(value, stored.back() == width ? stored : Shape{value.count() / width, width}, element);
}

Value elementwise(Builder& builder, OpKind kind, const Value& a, const Value& b) {
  if (a.is_constant() && b.is_constant()) return fold_binary(builder, onnx_word(kind), a, b);
  if (a.is_constant() && (kind == OpKind::Add || kind == OpKind::Mul)) {
    Value result = elementwise(builder, kind, b, a);
    result.type = a.type;
    return result;
  }
  const Shape shape = broadcast_shape(a.shape, b.shape);
  if (element_count(shape) == 0) return builder.zeros(a.type, shape);
  if (b.is_constant()) builder.spend(b.count());
  if (b.is_all(kind == OpKind::Add || kind == OpKind::Sub ? 0 : 1)) return broadcast(builder, a, shape);
  if (needs_f32(builder, kind, a) || needs_f32(builder, kind, b)) {
    // A tensor times a statistic of its rows is a norm, and in the range of F16 again.
    const auto is_normalised_by = [&](const Value& x, const Value& statistic) {
      return !statistic.is_constant() && x.count() > statistic.count() && !overflows_f16(builder, x);
    };
    const bool is_norm = kind == OpKind::Mul ? is_normalised_by(a, b) || is_normalised_by(b, a)
                                             : kind == OpKind::Div && is_normalised_by(a, b);
    const Value result = apply(builder, recipe_of(kind), {a, b});
    return is_norm ? builder.narrowed(result) : result;
  }
  const std::vector<Shape> shapes = operand_shapes(builder, {a, b}, shape);
  return builder.emit({.kind = kind, .operands = {builder.stored_as(a, shapes[0]), builder.stored_as(b, shapes[1])}},
                      a.type, shape);
}

Value scaled(Builder& builder, const Value& value, double factor) {
  return factor == 1 ? value : elementwise(builder, OpKind::Mul, value, number(builder, factor));
}

Value matmul(Builder& builder, const Value& a, const Value& b) {
  require(a.rank() > 0 && b.rank() > 0, "it multiplies a scalar");
  const Shape left = with_rank(a.shape, 2);
  const Shape right = b.rank() == 1 ? Shape{b.shape[0], 1} : b.shape;
  const std::int64_t m = left.end()[-2];
  const std::int64_t k = left.back();
  const std::int64_t n = right.back();
  if (right.end()[-2] != k) refuse("{} and {} disagree on K", shape_text(a.shape), shape_text(b.shape));
  require(a.count() > 0 && b.count() > 0, "it computes on an empty tensor");
  const Shape batch = broadcast_shape(extents(left, 0, std::ssize(left) - 2), extents(right, 0, std::ssize(right) - 2));
  Shape shape = batch;
  if (a.rank() > 1) shape.push_back(m);
  if (b.rank() > 1) shape.push_back(n);

  // Rotary embeddings take the sine of such a product, so it has to stay a constant.
  if (k == 1 && a.is_constant() && b.is_constant())
    return reshape(fold_binary(builder, "Mul", reshape(a, left), reshape(b, right)), shape);

  Op op{OpKind::Matmul};
  if (b.count() == k * n) {
    // A grid deals only the last axis but one, so all rows go there.
    const Shape rows{a.count() / k, k};
    const Shape stored = builder.stored_shape(a);
    const bool stays = stored.size() > 1 && stored == with_rank(rows, stored.size());
    op.operands = {builder.stored_as(a, stays ? stored : rows), builder.stored_as(b, {k, n})};
  } else {
    const auto in_batches = [&](const Value& matrices, const Shape& matrix) {
      return builder.stored_as(broadcast(builder, matrices, joined(batch, matrix)),
                               joined(without_units(batch), matrix));
    };
    op.operands = {in_batches(a, {m, k}), in_batches(b, {k, n})};
  }
  return builder.emit(std::move(op), a.type, shape);
}

Value gelu(Builder& builder, const Value& value, bool exact) {
  Value result = builder.emit({.kind = OpKind::Gelu, .operands = {builder.stored(value)}}, value.type, value.shape);
  if (exact) builder.note(result, "erf-GeLU is run by the tanh kernel; the two forms differ by less than 0.0005");
  return result;
}

Value reduce(Builder& builder, Value value, const Shape& axes, bool mean) {
  const Shape result = collapsed(value.shape, axes);
  require(value.count() > 0, "it reduces an empty tensor");
  double factor = mean ? 1 / static_cast<double>(width_of(value, axes)) : 1;
  if (builder.element_of(value) == kF32) return scaled(builder, fold_axes(builder, value, axes, Scalar::Add), factor);
  Shape shape = value.shape;
  for (std::size_t first = 0, last = 0; first < axes.size(); first = ++last) {
    while (last + 1 < axes.size() && axes[last + 1] == axes[last] + 1) ++last;
    const std::int64_t outer = element_count(extents(shape, 0, axes[first]));
    const std::int64_t inner = strides_of(shape)[axes[last]];
    for (std::int64_t extent = value.count() / outer / inner; extent > 1;) {
      const std::int64_t terms = terms_for(extent);
      if (mean) {
        // A mean never overflows if no sum does. Powers of two are exact.
        const auto share = static_cast<double>(std::bit_ceil(static_cast<std::uint64_t>(terms)));
        value = scaled(builder, value, 1 / share);
        factor *= share;
      }
      const std::int64_t groups = ceil_div(extent, terms);
      value = pad(builder, reshape(value, {outer, extent, inner}), {0, 0, 0}, {0, groups * terms - extent, 0},
                  builder.zeros(value.type, {}));
      const Shape stack{outer, terms, groups * inner};
      value = builder.emit({.kind = OpKind::Sum,
                            .operands = {builder.stored_as(value, without_units(stack))},
                            .axis = outer > 1 ? 1 : 0},
                           value.type, {outer, groups, inner});
      extent = groups;
    }
    shape = collapsed(shape, numbers_from(axes[first], axes[last] + 1));
  }
  return reshape(scaled(builder, value, factor), result);
}

Value softmax(Builder& builder, const Value& value, const Shape& axes) {
  if (const auto scores = builder.fed(value)) require_fine_scores(*scores, below_largest(builder, *scores, axes));
  return over_axes(builder, {OpKind::Softmax}, value.is_constant() ? below_largest(builder, value, axes) : value, axes);
}

Value layer_norm(Builder& builder, const Normalisation& norm) {
  const Value& x = norm.operand;
  require(std::isfinite(static_cast<float>(norm.epsilon)) && norm.epsilon >= 0, "its epsilon is {}", norm.epsilon);
  Shape row(x.shape.size(), 1);
  for (const std::int64_t axis : norm.axes) row[axis] = x.shape[axis];
  const auto is_row = [&](const std::optional<Value>& given) {
    if (given) require_broadcast(given->shape, x.shape);
    return !given || broadcast_shape(given->shape, row) == row;
  };
  const auto operand = [&](const std::optional<Value>& given, double neutral) {
    return builder.stored_as(given ? broadcast(builder, *given, row) : builder.filled(DataType::Float, row, neutral),
                             {element_count(row)});
  };
  // The kernel takes a scale and a shift that all rows share. Any others follow it.
  const bool takes_scale = is_row(norm.scale);
  const bool takes_shift = is_row(norm.shift) && takes_scale;
  Op op{.kind = OpKind::LayerNorm,
        .operands = {operand(takes_scale ? norm.scale : std::nullopt, 1),
                     operand(takes_shift ? norm.shift : std::nullopt, 0)}};
  // The kernel takes no 0, and the least float differs from that only where the variance is 0 too.
  op.epsilon = std::max(static_cast<float>(norm.epsilon), std::numeric_limits<float>::min());
  Value result = over_axes(builder, std::move(op), x, norm.axes);
  if (!takes_scale) result = elementwise(builder, OpKind::Mul, result, *norm.scale);
  return norm.shift && !takes_shift ? elementwise(builder, OpKind::Add, result, *norm.shift) : result;
}

Value inverse_root(Builder& builder, const Value& value, double epsilon) {
  require(std::isfinite(static_cast<float>(epsilon)) && epsilon >= 0, "its epsilon is {}", epsilon);
  return apply(builder, {"inverse_root", "1 / sqrt($0 + $1)", Range::Unbounded}, {value, number(builder, epsilon)});
}

Value inverse_deviation(Builder& builder, const Normalisation& norm) {
  const Value centred = elementwise(builder, OpKind::Sub, norm.operand, reduce(builder, norm.operand, norm.axes, true));
  return inverse_root(builder, mean_square(builder, centred, norm.axes), norm.epsilon);
}

}  // namespace tileproof::onnx
