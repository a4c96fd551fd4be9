#include "compiler/io/half.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tileproof {

std::uint16_t half_bits(double number) {
  if (std::isnan(number)) return 0x7E00;
  const int sign = std::signbit(number) ? 0x8000 : 0;
  const double magnitude = std::abs(number);
  if (magnitude >= kF16Overflow) return static_cast<std::uint16_t>(sign | 0x7C00);
  if (magnitude < kLeastNormalF16) return static_cast<std::uint16_t>(sign | std::lrint(magnitude * 0x1p24));
  // A double has 42 more bits of mantissa, and a bias that is 1008 more. A carry out of the mantissa is right too.
  const auto bits = std::bit_cast<std::uint64_t>(magnitude);
  const std::uint64_t rounded = (bits + (std::uint64_t{1} << 41) - 1 + ((bits >> 42) & 1)) >> 42;
  return static_cast<std::uint16_t>(sign | static_cast<int>(rounded - (1008 << 10)));
}

double half_value(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int mantissa = bits & 1023;
  double magnitude = mantissa == 0 ? HUGE_VAL : std::nan("");
  if (exponent < 31) magnitude = (exponent == 0 ? mantissa : 1024 + mantissa) * 0x1p-25 * (1 << std::max(exponent, 1));
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

}  // namespace tileproof
