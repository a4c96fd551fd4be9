#include "compiler/io/onnx/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "compiler/io/onnx/folding.h"

namespace tileproof::onnx {
namespace {

/// The terms that one `sum` adds. It rounds after each, so a longer axis is added in levels.
constexpr std::int64_t kMostTerms = 16;

std::string_view onnx_word(OpKind kind) {
  if (kind == OpKind::Add || kind == OpKind::Sub) return kind == OpKind::Add ? "Add" : "Sub";
  return kind == OpKind::Mul ? "Mul" : "Div";
}

Value number(Builder& builder, double value) { return builder.filled(DataType::Double, {}, value); }

/// The shapes in which to read two operands. If it can, the larger one stays as it is stored.
std::pair<Shape, Shape> operand_shapes(const Builder& builder, const Value& a, const Value& b, const Shape& shape) {
  const std::int64_t count = element_count(shape);
  const Value& full = !a.is_constant() && a.count() == count ? a : b;
  if (!full.is_constant() && full.count() == count) {
    const Shape stored = builder.stored_shape(full);
    const auto beside = [&](const Value& value) -> std::optional<Shape> {
      if (value.count() == count) return stored;
      const bool is_row = value.count() == stored.back() && value.rank() > 0 && value.shape.back() == stored.back();
      return is_row || value.count() == 1 ? std::optional(Shape{value.count()}) : std::nullopt;
    };
    if (beside(a) && beside(b)) return {*beside(a), *beside(b)};
  }
  std::pair<Shape, Shape> shapes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    shapes.first.push_back(with_rank(a.shape, shape.size())[axis]);
    shapes.second.push_back(with_rank(b.shape, shape.size())[axis]);
  }
  return shapes;
}

/// Whether a factor is better applied in two steps, each of which F16 holds. A hugely negative one makes a mask, and
/// is better clamped than overflowed.
bool needs_two_steps(OpKind kind, double factor) {
  constexpr double kMask = -1e8;
  if (!std::isnormal(factor) || (kind != OpKind::Div && (kind != OpKind::Mul || factor <= kMask))) return false;
  return std::abs(factor) > 65504 || std::abs(factor) < 0x1p-14;
}

/// The value as rows of this width, as it is stored if that will do.
ValueId stored_in_rows(Builder& builder, const Value& value, std::int64_t width) {
  const Shape stored = builder.stored_shape(value);
  require(value.count() > 0, "it computes on an empty tensor");
  return builder.stored_as(value, stored.back() == width ? stored : Shape{value.count() / width, width});
}

std::int64_t width_of(const Value& value, const Shape& axes) {
  std::int64_t width = 1;
  for (const std::int64_t axis : axes) width *= value.shape[axis];
  return width;
}

Shape axes_last(std::int64_t rank, const Shape& axes) {
  Shape perm = axes_from(0, rank);
  std::erase_if(perm, [&](std::int64_t axis) { return std::ranges::binary_search(axes, axis); });
  return joined(perm, axes);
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
  if (const auto factor = b.scalar(); factor && needs_two_steps(kind, *factor)) {
    const double first = std::ldexp(1.0, std::ilogb(*factor) / 2);
    const Value half = elementwise(builder, kind, a, number(builder, first));
    return reshape(elementwise(builder, kind, half, number(builder, *factor / first)), shape);
  }
  const auto [left, right] = operand_shapes(builder, a, b, shape);
  return builder.emit({.kind = kind, .operands = {builder.stored_as(a, left), builder.stored_as(b, right)}}, a.type,
                      shape);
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
    shape = collapsed(shape, axes_from(axes[first], axes[last] + 1));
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
    if (given && broadcast_shape(given->shape, x.shape) != x.shape)
      refuse("{} does not broadcast to {}", shape_text(given->shape), shape_text(x.shape));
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

/// Only the layernorm kernel takes a square root. With d the W centred values, the row [d, -d, t, -t] has a mean of 0
/// and a variance of W/(W+1) * (variance + t*t/W). So if t*t/W is taken out of epsilon, the kernel turns t into a known
/// multiple of the answer.
Value inverse_deviation(Builder& builder, const Normalisation& norm) {
  constexpr double kLeastProbe = 0x1p-11;
  const Value& x = norm.operand;
  const Value mean = reduce(builder, x, norm.axes, true);
  const std::int64_t width = width_of(x, norm.axes);
  const auto w = static_cast<double>(width);
  const double room = std::sqrt(w * norm.epsilon / 2);
  if (room < kLeastProbe) return builder.impossible(mean, "its epsilon is too small for InvStdDev to be computed");
  const double probe = std::ldexp(1.0, std::min(std::ilogb(room), 0));

  const Value centred = transpose(builder, elementwise(builder, OpKind::Sub, x, mean), axes_last(x.rank(), norm.axes));
  const Value half =
      concat(builder, {reshape(centred, {mean.count(), width}), builder.filled(x.type, {mean.count(), 1}, probe)}, 1);
  const Value normalised = layer_norm(builder, {concat(builder, {half, scaled(builder, half, -1)}, 1),
                                                {1},
                                                (w * norm.epsilon - probe * probe) / (w + 1),
                                                number(builder, std::sqrt(w / (w + 1)) / probe)});
  return reshape(slice_axis(builder, normalised, 1, width, 1), mean.shape);
}

}  // namespace tileproof::onnx
