#include "compiler/io/onnx/scores.h"

#include <algorithm>
#include <cmath>

#include "compiler/io/onnx/folding.h"
#include "compiler/io/onnx/formulas.h"
#include "compiler/io/onnx/idioms.h"
#include "compiler/ir/declared_kernels.h"

namespace tileproof::onnx {
namespace {

/// How far back from a Softmax its scores are examined.
constexpr int kDeepest = 12;

/// Beside a term up to the first, F16 still tells scores 1/64 apart. Beside the second, F32 tells them 1/1024 apart.
constexpr double kLargestBias = 16;
constexpr double kLargestShift = 0x1p14;

/// It gives a weight of 0, and no overflow when a score is added to it.
constexpr double kLowestMask = -0x1p15;

bool is_large(double term) { return std::abs(term) > kLargestBias; }

/// Each element comes from one element of each operand.
bool keeps_elements_apart(const Op& op) {
  return is_binary(op.kind) || op.kind == OpKind::Call || op.kind == OpKind::Cast ||
         (is_move(op.kind) && op.operands.size() == 1);
}

struct Survey {
  bool has_mask = false;
  bool is_finite = true;
};

Survey survey(const Builder& builder, ValueId id, int depth = 0) {
  const Op& op = builder.op(id);
  if (const Value* constant = builder.constant_of(id))
    return {.is_finite = !constant->has_any([](double term) { return !std::isfinite(term); })};
  if (op.type.element == kF32) return {.has_mask = true, .is_finite = false};
  if (!keeps_elements_apart(op) || depth == kDeepest) return {.is_finite = op.kind == OpKind::Matmul};
  Survey found;
  const bool is_sum = op.kind == OpKind::Add || op.kind == OpKind::Sub;
  int computed_terms = 0;
  for (const ValueId operand : op.operands) {
    const Survey inner = survey(builder, operand, depth + 1);
    const Value* constant = builder.constant_of(operand);
    const bool masks = is_sum && (constant != nullptr ? constant->has_any(is_large) : ++computed_terms > 1);
    found = {found.has_mask || inner.has_mask || masks, found.is_finite && inner.is_finite};
  }
  return found;
}

/// Takes the scalar factors off a matmul, and off its operands. `terms` becomes its K.
ValueId unscaled(Builder& builder, ValueId id, double& factor, std::int64_t& terms, int depth = 0) {
  Op op = builder.op(id);
  if (depth == kDeepest) return id;
  if (op.kind == OpKind::Mul || op.kind == OpKind::Div) {
    const Value* constant = builder.constant_of(op.operands[1]);
    if (constant == nullptr || constant->count() != 1 || builder.op(op.operands[0]).type != op.type) return id;
    factor *= op.kind == OpKind::Mul ? constant->real(0) : 1 / constant->real(0);
    return unscaled(builder, op.operands[0], factor, terms, depth + 1);
  }
  if (op.kind == OpKind::Matmul && terms == 0) {
    terms = builder.op(op.operands[0]).type.shape.back();
  } else if (!is_move(op.kind) || op.operands.size() > 1) {
    return id;
  }
  for (ValueId& operand : op.operands) operand = unscaled(builder, operand, factor, terms, depth + 1);
  return op.operands == builder.op(id).operands ? id : builder.append(std::move(op));
}

/// Exporters spread the 1/sqrt(K) of an attention over the queries, the keys and the scores, and round each share. Here
/// it becomes one formula, with the number that the `attention` operation has. A pass can see that, as it can no
/// weight.
Value with_one_scale(Builder& builder, const Value& scores) {
  constexpr double kTolerance = 1e-3;
  double factor = 1;
  std::int64_t terms = 0;
  const ValueId product = unscaled(builder, scores.id, factor, terms);
  if (terms < 2) return scores;
  const double usual = 1 / std::sqrt(static_cast<double>(terms));
  if (!(std::abs(factor / usual - 1) <= kTolerance)) return scores;
  return builder.emit({.kind = OpKind::Call,
                       .operands = {product},
                       .kernel = builder.kernel("scale", scaling_definition(static_cast<float>(usual)))},
                      scores.type, scores.shape);
}

}  // namespace

std::optional<Scores::Prepared> Scores::with_constant_mask(const Value& scores, const Shape& axes) {
  const Origin* sum = origins_.of(scores, OpKind::Add);
  if (sum == nullptr || axes != Shape{scores.rank() - 1}) return std::nullopt;
  const bool is_first = sum->operands[0].is_constant();
  const Value& mask = sum->operands[is_first ? 0 : 1];
  const Value& plain = sum->operands[is_first ? 1 : 0];
  if (!mask.is_constant() || mask.rank() == 0 || mask.shape.back() != scores.shape.back()) return std::nullopt;
  const Survey rest = survey(builder_, plain.id);
  if (rest.has_mask) return std::nullopt;

  const Value largest = fold_reduction(builder_, "Max", mask, {mask.rank() - 1});
  if (largest.has_any([](double top) { return top != -HUGE_VAL && !(std::abs(top) <= kLargestShift); }))
    return std::nullopt;
  Value shifted = builder_.zeros(DataType::Float, mask.shape);
  shifted.name = mask.name;
  for (std::int64_t index = mask.count(); index-- > 0;) {
    const double term = mask.real(index);
    const double top = largest.real(index / mask.shape.back());
    shifted.set_real(index, term == -HUGE_VAL ? term : std::max(term - top, kLowestMask));
  }
  auto known = std::ranges::find_if(
      masks_, [&](const Value& other) { return other.shape == shifted.shape && *other.data == *shifted.data; });
  if (known == masks_.end()) known = masks_.insert(known, shifted);
  return Prepared{reshape(elementwise(builder_, OpKind::Add, plain, *known), scores.shape),
                  rest.is_finite && !largest.has_any([](double top) { return top == -HUGE_VAL; })};
}

/// The value computed again, with nothing rounded to F16 since the last matmul.
ValueId Scores::in_f32(ValueId id, int depth) {
  if (const auto known = in_f32_.find(id); known != in_f32_.end()) return known->second;
  Op op = builder_.op(id);
  if (const Value* constant = builder_.constant_of(id)) return builder_.stored_as(*constant, op.type.shape, kF32);
  if (!keeps_elements_apart(op) || depth == kDeepest) return builder_.unrounded(id);
  if (op.kind == OpKind::Cast) return in_f32(op.operands[0], depth + 1);
  for (ValueId& operand : op.operands) operand = in_f32(operand, depth + 1);
  if (op.operands == builder_.op(id).operands) return id;
  if (is_binary(op.kind)) {
    const auto as_value = [&](ValueId operand) {
      return Value{.type = DataType::Float, .shape = builder_.op(operand).type.shape, .id = operand};
    };
    const Value result = apply(builder_, recipe_of(op.kind), {as_value(op.operands[0]), as_value(op.operands[1])});
    return in_f32_[id] = builder_.stored_as(result, op.type.shape, kF32);
  }
  return in_f32_[id] = builder_.append(std::move(op));
}

Scores::Prepared Scores::prepared(const Value& scores, const Shape& axes) {
  if (scores.is_constant()) return {scores};
  const Survey found = survey(builder_, scores.id);
  if (!found.has_mask) return {with_one_scale(builder_, scores), found.is_finite};
  if (auto masked = with_constant_mask(scores, axes)) return *masked;
  Value wide = scores;
  wide.id = in_f32(scores.id);
  return {elementwise(builder_, OpKind::Sub, wide, fold_axes(builder_, wide, axes, Scalar::Max))};
}

}  // namespace tileproof::onnx
