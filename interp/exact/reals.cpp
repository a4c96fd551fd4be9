#include "interp/exact/reals.h"

#include <bit>
#include <cmath>

#include "interp/numbers/arithmetic.h"

namespace tileproof::interp {
namespace {

using enum Real::Kind;

constexpr std::size_t kWideInputs = 8;
constexpr std::size_t kOtherInputs = 24;

Real of_kind(Real::Kind kind) { return {.kind = kind}; }
Real infinity(int sign) { return of_kind(sign > 0 ? PlusInfinity : MinusInfinity); }

/// What any operation makes of an operand that has no value, if one has none.
std::optional<Real> spoilt(Real a, Real b = {}) {
  for (const Real::Kind kind : {Undefined, Unknown}) {
    if (a.kind == kind || b.kind == kind) return of_kind(kind);
  }
  return std::nullopt;
}

void join_paths(Real& result, Real operand) {
  result.inputs |= operand.inputs;
  result.through_f16 |= operand.through_f16;
  result.through_f8 |= operand.through_f8;
}

}  // namespace

// The first number is zero, as that of `Real{}` must be.
Reals::Reals(std::unique_ptr<NumberSystem> numbers, const RealInputs& inputs)
    : numbers_(std::move(numbers)), inputs_(inputs) {
  numbers_->constant({0});
  one_ = constant(1);
}

Real Reals::made(Number number, Real a, Real b) {
  if (numbers_->is_surely_zero(number)) return {};
  Real result{number, Finite};
  join_paths(result, a);
  join_paths(result, b);
  return result;
}

Real Reals::constant(double value, double radius) {
  if (std::isfinite(value)) return made(numbers_->constant({value, radius}), {});
  return std::isnan(value) ? of_kind(Undefined) : infinity(value > 0 ? 1 : -1);
}

RealRow Reals::input(const std::string& name, const TensorType& type) {
  const std::size_t place =
      type.element == kF32 ? seen_.size() % kWideInputs : kWideInputs + seen_.size() % kOtherInputs;
  const auto [position, bit] = seen_.emplace(name, Input{seen_.size(), 1U << place}).first->second;
  const auto given = inputs_.values.find(name);
  RealRow row(element_count(type.shape));
  for (std::size_t at = 0; at < row.size(); ++at) {
    if (given == inputs_.values.end()) {
      row[at] = made(numbers_->arbitrary(scramble(position << 32, at)), {});
    } else {
      const double value = given->second[at];
      row[at] = constant(value, inputs_.are_rounded ? std::max(std::abs(value) * 0x1p-11, 0x1p-25) : 0);
    }
    if (row[at].kind == Finite) row[at].inputs = bit;
    if (type.element.format == Format::F8) row[at].f8_scale = static_cast<std::int8_t>(type.element.scale);
  }
  return row;
}

Real Reals::stored(Real value, ElementType type) {
  if (type == kF32) return value;
  value.through_f16 |= static_cast<std::uint8_t>(value.inputs);
  if (type == kF16 || value.f8_scale == type.scale) return value;
  // FP8 has no Inf.
  if (!value.is_finite()) return spoilt(value).value_or(of_kind(Unknown));
  value.through_f8 |= std::rotl(value.inputs, type.scale);
  value.f8_scale = static_cast<std::int8_t>(type.scale);
  return value;
}

std::optional<int> Reals::sign(Real a) const {
  return a.is_finite() ? numbers_->sign(a.number) : (a.kind == PlusInfinity ? 1 : -1);
}

Real Reals::add(Real a, Real b) {
  if (a.kind == Zero || b.kind == Zero) return a.kind == Zero ? b : a;
  if (a.is_finite() && b.is_finite()) return made(numbers_->add(a.number, b.number), a, b);
  if (const auto none = spoilt(a, b)) return *none;
  return a.is_finite() ? b : (b.is_finite() || a.kind == b.kind ? a : of_kind(Undefined));
}

Real Reals::negate(Real a) {
  if (a.is_finite()) return made(numbers_->negate(a.number), a);
  return spoilt(a).value_or(infinity(a.kind == PlusInfinity ? -1 : 1));
}

Real Reals::mul(Real a, Real b) {
  if (a.is_finite() && b.is_finite())
    return a.kind == Zero || b.kind == Zero ? Real{} : made(numbers_->dot({&a.number, 1}, {&b.number, 1}), a, b);
  if (const auto none = spoilt(a, b)) return *none;
  if (a.kind == Zero || b.kind == Zero) return of_kind(Undefined);
  const auto first = sign(a);
  const auto second = sign(b);
  return first && second ? infinity(*first * *second) : of_kind(Unknown);
}

Real Reals::inverse(Real a) {
  if (a.kind == Finite) return made(numbers_->inverse(a.number), a);
  return spoilt(a).value_or(of_kind(a.kind == Zero ? Undefined : Zero));
}

Real Reals::dot(std::span<const Real> a, std::span<const Real> b) {
  Real paths;
  Real others;
  for (auto& factors : factors_) factors.clear();
  for (std::size_t k = 0; k < a.size(); ++k) {
    if (a[k].kind == Finite && b[k].kind == Finite) {
      factors_[0].push_back(a[k].number);
      factors_[1].push_back(b[k].number);
      join_paths(paths, a[k]);
      join_paths(paths, b[k]);
    } else if (!a[k].is_finite() || !b[k].is_finite()) {
      others = add(others, mul(a[k], b[k]));
    }
  }
  return others.is_finite() ? made(numbers_->dot(factors_[0], factors_[1]), paths) : others;
}

Real Reals::total(std::span<const Real> row) { return dot(row, RealRow(row.size(), one_)); }

Real Reals::larger(Real a, Real b) {
  if (const auto none = spoilt(a, b)) return *none;
  if (a.kind == PlusInfinity || b.kind == MinusInfinity) return a;
  if (!a.is_finite() || !b.is_finite()) return b;
  return made(sub(a, b).kind == Zero ? a.number : numbers_->larger(a.number, b.number), a, b);
}

Real Reals::is_below(Real a, Real b) {
  if (!a.is_finite() && a.kind == b.kind && a.kind != Unknown) return {};
  const Real gap = sub(b, a);
  if (gap.kind == Unknown) return gap;
  if (gap.kind == Undefined) return {};
  const auto side = sign(gap);
  return side ? (*side > 0 ? made(one_.number, gap) : Real{}) : function(Function::IsPositive, gap);
}

/// Each is zero at zero.
Real Reals::function(Function function, Real x) {
  if (x.kind == Zero || spoilt(x)) return x;
  if (function == Function::Sqrt && sign(x) == -1) return of_kind(Undefined);
  if (x.is_finite()) return made(numbers_->apply(function, x.number), x);
  if (function == Function::Tanh) return constant(x.kind == PlusInfinity ? 1 : -1);
  return function == Function::Gelu ? of_kind(Unknown) : infinity(1);
}

Real Reals::gelu(Real x) { return function(Function::Gelu, x); }

Real Reals::exp_ratio(Real a, Real b) {
  if (a.is_finite() && b.is_finite()) return made(numbers_->exp_ratio(a.number, b.number), a, b);
  const Real power = sub(a, b);
  return power.kind == MinusInfinity ? Real{} : power;
}

Real Reals::scalar(Scalar op, std::span<const Real> operands) {
  const Real a = operands.front();
  const Real b = operands.size() > 1 ? operands[1] : Real{};
  const bool is_unordered = a.kind == Undefined || b.kind == Undefined;
  switch (op) {
    case Scalar::Negate: return negate(a);
    case Scalar::Add: return add(a, b);
    case Scalar::Sub: return sub(a, b);
    case Scalar::Mul: return mul(a, b);
    case Scalar::Div: return div(a, b);
    case Scalar::Max: return larger(a, b);
    case Scalar::Min: return negate(larger(negate(a), negate(b)));
    case Scalar::Abs: return function(Function::Abs, a);
    case Scalar::Sqrt: return function(Function::Sqrt, a);
    case Scalar::Exp: return exp_ratio(a, {});
    case Scalar::Tanh: return function(Function::Tanh, a);
    case Scalar::Less: return is_below(a, b);
    case Scalar::LessEqual: return is_unordered ? Real{} : sub(one_, is_below(b, a));
    case Scalar::NotEqual: return is_unordered ? one_ : add(is_below(a, b), is_below(b, a));
    case Scalar::Equal: return sub(one_, scalar(Scalar::NotEqual, operands));
    case Scalar::Select: {
      const Real holds = scalar(Scalar::NotEqual, std::array{a, Real{}});
      const Real fails = sub(one_, holds);
      if (holds.kind == Zero || fails.kind == Zero) return holds.kind == Zero ? operands[2] : b;
      return b.is_finite() && operands[2].is_finite() ? add(mul(holds, b), mul(fails, operands[2])) : of_kind(Unknown);
    }
    case Scalar::Parameter:
    case Scalar::Number: break;
  }
  throw InternalError("a leaf of a formula is no operation");
}

RealRow Reals::formula(const Formula& formula, const std::vector<RealRow>& operands, std::size_t results) {
  return over_elements(
      formula, operands, results, [&](float number) { return constant(number); },
      std::bind_front(&Reals::scalar, this));
}

// It is smooth, so that arguments which are equal by any law give results that no system tells apart.
Real Reals::unknown_function(std::uint64_t key, std::span<const Real> arguments) {
  const auto arbitrary = [&](std::uint64_t which) { return made(numbers_->arbitrary(scramble(key, which)), {}); };
  Real sum = arbitrary(0);
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Real argument = arguments[at];
    if (argument.kind == Unknown) return argument;
    const Real value = argument.is_finite() ? argument : arbitrary(~static_cast<std::uint64_t>(argument.kind));
    sum = add(sum, mul(value, arbitrary(at + 1)));
  }
  return div(sum, function(Function::Sqrt, add(function(Function::Abs, sum), one_)));
}

void Reals::bias_gelu(std::span<Real> row, std::span<const Real> bias) {
  for (std::size_t at = 0; at < row.size(); ++at) row[at] = gelu(add(row[at], bias[at]));
}

void Reals::layernorm(std::span<Real> row, std::span<const Real> scale, std::span<const Real> shift, float epsilon) {
  const Real share = inverse(constant(static_cast<double>(row.size())));
  const Real mean = mul(total(row), share);
  for (Real& x : row) x = sub(x, mean);
  const Real factor = inverse(function(Function::Sqrt, add(mul(dot(row, row), share), constant(epsilon))));
  for (std::size_t at = 0; at < row.size(); ++at) row[at] = add(mul(mul(row[at], factor), scale[at]), shift[at]);
}

std::array<Real, 2> Reals::exponentials(std::span<Real> scores, float scale) {
  const Real factor = constant(scale);
  const auto scaled = [&](Real score) { return score.kind == MinusInfinity && scale > 0 ? score : mul(score, factor); };
  Real largest = of_kind(MinusInfinity);
  for (const Real score : scores) largest = larger(largest, score);
  const Real base = largest.kind == MinusInfinity ? Real{} : scaled(largest);
  for (Real& score : scores) score = exp_ratio(scaled(score), base);
  return {largest, total(scores)};
}

void Reals::softmax(std::span<Real> row, float scale) {
  const Real factor = inverse(exponentials(row, scale)[1]);
  for (Real& weight : row) weight = mul(weight, factor);
}

}  // namespace tileproof::interp
