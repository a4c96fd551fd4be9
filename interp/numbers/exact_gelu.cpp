// A running error analysis of GeLU. Each step of docs/machine.md is followed by a pair: the value that the real
// function has at that step, and a bound on how far the machine's can be from it. The machine's constants enter as the
// real ones with an error.
#include <boost/math/constants/constants.hpp>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "interp/numbers/arithmetic.h"
#include "interp/numbers/exact.h"
#include "interp/orders.h"

namespace tileproof::interp {
namespace {

using Real = boost::multiprecision::cpp_bin_float_quad;

/// The analysis rounds too: under 2^8 operations, on values below 2^17, whose errors grow at most 2^17 times.
constexpr int kOwnErrorExponent = 8 + 17 + 17 - std::numeric_limits<Real>::digits;

struct Bounded {
  Real value;
  Real error = 0;
};

Bounded operator+(const Bounded& a, const Bounded& b) { return {a.value + b.value, a.error + b.error}; }

Bounded operator*(const Bounded& a, const Bounded& b) {
  return {a.value * b.value, abs(a.value) * b.error + (abs(b.value) + b.error) * a.error};
}

Bounded constant(const Real& real, float on_machine) { return {real, abs(real - on_machine)}; }

/// Half the spacing of a format at the largest magnitude that the machine may hold.
Real half_spacing(const Bounded& a, int mantissa_bits, int least_exponent) {
  const Real largest = abs(a.value) + a.error;
  const int exponent = largest == 0 ? least_exponent : std::max<int>(ilogb(largest), least_exponent);
  return ldexp(Real(1), exponent - mantissa_bits - 1);
}

Bounded to_f32(const Bounded& a) { return {a.value, a.error + half_spacing(a, 23, -126)}; }

/// Rounding to nearest also moves a value no further than to any F16 value that one cares to name. Without that, the
/// error of a tanh that has long been 1 would be multiplied by the largest inputs.
Bounded h(const Bounded& a) {
  const Real named = f16_to_float(round_to_f16(a.value.convert_to<double>()));
  return {a.value, a.error + std::min(half_spacing(a, 10, -14), abs(a.value - named) + a.error)};
}

/// A clamp brings no two values further apart, and makes equal all that lie beyond it.
Bounded clamped(const Bounded& z) {
  const Real limit = kGeluClamp;
  return {std::clamp(z.value, -limit, limit), abs(z.value) - z.error >= limit ? Real(0) : z.error};
}

/// The argument of tanh. Both forms have the same real value, and the larger error covers either.
Bounded polynomial(const Bounded& c) {
  static const Real root = sqrt(2 / boost::math::constants::pi<Real>());
  static const Real cubic = Real(44715) / 1000000;
  static const Bounded alpha = constant(root, kGeluAlpha);
  static const Bounded beta = constant(cubic, kGeluBeta);
  static const Bounded gamma = constant(root * cubic, kGeluGamma);
  const Bounded u = h(h(c * c) * c);
  const Bounded plain = h(alpha * h(c + h(beta * u)));
  const Bounded mix = h(to_f32(gamma * u + alpha * c));
  return {plain.value, std::max(plain.error, mix.error)};
}

/// The slope of tanh is 1 - tanh^2, whose logarithm has a slope of at most 2. So within e of t, it is at most
/// exp(2e) <= 1 / (1 - 2e) times what it is at t. The clamp keeps e far below 1/2.
Bounded tanh_of(const Bounded& t) {
  const Real growth = exp(2 * t.value);
  const Real value = (growth - 1) / (growth + 1);
  return {value, t.error * (1 - value * value) / (1 - 2 * t.error)};
}

Bounded bounded_gelu(const Real& exact_z) {
  const Bounded z = h({exact_z});
  const Bounded tanh = tanh_of(polynomial(clamped(z)));
  Bounded y = h(z * h(Bounded{0.5} * h(Bounded{1} + h(tanh))));
  // The real function has no clamp: beyond it, its tanh lies between this one and 1.
  if (abs(exact_z) > kGeluClamp) y.error += abs(exact_z) * (1 - abs(tanh.value)) / 2;
  y.error += ldexp(Real(1), kOwnErrorExponent);
  return y;
}

}  // namespace

std::optional<std::string> check_gelu_error(const Op& op, std::span<const HostTensor* const> operands,
                                            const HostTensor& result, std::int64_t element) {
  if ((op.kind != OpKind::Gelu && op.kind != OpKind::BiasGelu) || result.type.element != kF16) return std::nullopt;
  double z = element_at(*operands[0], element);  // A double holds the sum of two F16 values exactly.
  if (op.kind == OpKind::BiasGelu) z += element_at(*operands[1], element % result.type.shape.back());
  // Nothing later can overflow: the polynomial is clamped, and z is multiplied by at most 1.
  if (!std::isfinite(z) || std::fabs(z) >= kF16Overflow) return std::nullopt;
  const Bounded y = bounded_gelu(z);
  const float found = element_at(result, element);
  if (std::isfinite(found) && abs(y.value - found) <= y.error) return std::nullopt;
  const Shape coordinates = coordinates_of(element, result.type.shape);
  return fmt::format("{}[{}] is {}, but the real GeLU of {} is {:.9g}, and rounding accounts for at most {:.6g}",
                     op.name, fmt::join(coordinates, ","), found, z, real_gelu(z), y.error.convert_to<double>());
}

}  // namespace tileproof::interp
