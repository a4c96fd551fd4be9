// The three number formats, converted in software so that every CPU gives the same bits.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>

#include "compiler/ir/tensor.h"

namespace tileproof::interp {

static_assert(std::endian::native == std::endian::little, "elements are loaded and stored in the host's byte order");

constexpr std::uint16_t kF16Sign = 0x8000;
constexpr std::uint16_t kF16Infinity = 0x7C00;
constexpr std::uint16_t kF16Nan = 0x7E00;
constexpr std::uint32_t kF32Nan = 0x7FC00000;

/// Halfway from the largest F16 to the next power of two: the least magnitude that rounds to infinity.
constexpr double kF16Overflow = 65520;

// F143: a sign, 4 exponent bits with bias 8, and 3 mantissa bits. The code of negative zero is the only NaN.
constexpr std::uint8_t kF8Sign = 0x80;
constexpr std::uint8_t kF8Nan = 0x80;
constexpr double kF8Largest = 240;
constexpr double kF8Overflow = 248;  ///< Halfway from the largest to the next power of two.

/// For the exponents of normal doubles.
constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
}

constexpr bool is_finite_f16(std::uint16_t code) { return (code & kF16Infinity) != kF16Infinity; }
constexpr bool is_zero_f16(std::uint16_t code) { return (code & ~kF16Sign) == 0; }

inline std::uint16_t load16(const std::uint8_t* bytes) {
  std::uint16_t code = 0;
  std::memcpy(&code, bytes, sizeof code);
  return code;
}

inline void store16(std::uint8_t* bytes, std::uint16_t code) { std::memcpy(bytes, &code, sizeof code); }

/// `condition ? yes : no`, with no branch. Test data is full of subnormals and NaNs, which no processor predicts, and a
/// loop with a branch does not vectorise.
constexpr std::int32_t chosen(bool condition, std::int32_t yes, std::int32_t no) {
  return no ^ ((yes ^ no) & -static_cast<std::int32_t>(condition));
}

/// Exact.
inline float f16_to_float(std::uint16_t code) {
  const std::int32_t magnitude = code & 0x7FFF;
  const std::int32_t normal = (magnitude << 13) + chosen(magnitude >= kF16Infinity, (255 - 31) << 23, (127 - 15) << 23);
  const auto subnormal = std::bit_cast<std::int32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  return std::bit_cast<float>(chosen(magnitude < 0x400, subnormal, normal) | (code & kF16Sign) << 16);
}

/// The exponent and mantissa fields nearest to a finite magnitude, ties to even, in a format with subnormals.
/// A mantissa that rounds up to the next binade carries into the exponent by itself.
inline int nearest_code(double magnitude, int mantissa_bits, int least_exponent) {
  const int binade = static_cast<int>(std::bit_cast<std::uint64_t>(magnitude) >> 52) - 1023;
  const int exponent = std::max(binade, least_exponent);
  const double units_in_one = power_of_two(mantissa_bits - exponent);
  const double units = (magnitude * units_in_one + 0x1p52) - 0x1p52;  // Doubles from 2^52 up have no fraction.
  return ((exponent - least_exponent) << mantissa_bits) + static_cast<int>(units);
}

/// To nearest, ties to even. Every NaN becomes kF16Nan.
inline std::uint16_t round_to_f16(double value) {
  if (std::isnan(value)) return kF16Nan;
  const int code = nearest_code(std::min(std::fabs(value), kF16Overflow), 10, -14);
  return static_cast<std::uint16_t>(code | chosen(std::signbit(value), kF16Sign, 0));
}

/// The same for a float, with no branch.
inline std::uint16_t float_to_f16(float value) {
  constexpr std::int32_t kExponent = 0x7F800000;
  constexpr std::int32_t kLeastBinade = (127 - 14) << 23;
  const auto bits = std::bit_cast<std::int32_t>(value);
  const std::int32_t magnitude = std::min(bits & 0x7FFFFFFF, std::bit_cast<std::int32_t>(65536.0F));
  const std::int32_t binade = std::max(magnitude & kExponent, kLeastBinade);
  // Floats 2^13 times as large are spaced as F16 values are here, so adding one of them does the rounding.
  const std::int32_t shifter = binade + (13 << 23);
  const float sum = std::bit_cast<float>(magnitude) + std::bit_cast<float>(shifter);
  const std::int32_t code = ((binade - kLeastBinade) >> 13) + (std::bit_cast<std::int32_t>(sum) - shifter);
  return static_cast<std::uint16_t>(chosen((bits & 0x7FFFFFFF) > kExponent, kF16Nan, code | (bits >> 16 & kF16Sign)));
}

/// `f16_to_float(float_to_f16(value))`, up to which NaN, in half as many steps.
inline float nearest_f16(float value) {
  constexpr std::int32_t kExponent = 0x7F800000;
  const auto bits = std::bit_cast<std::int32_t>(value);
  const std::int32_t magnitude = bits & 0x7FFFFFFF;
  const std::int32_t binade = std::min(std::max(bits & kExponent, (127 - 14) << 23), (127 + 15) << 23);
  const auto shifter = std::bit_cast<float>(binade + (13 << 23));
  const auto rounded = std::bit_cast<std::int32_t>((std::bit_cast<float>(magnitude) + shifter) - shifter);
  const std::int32_t least = rounded > std::bit_cast<std::int32_t>(65504.0F) ? kExponent : 0;
  return std::bit_cast<float>(std::max(rounded, least) | (bits ^ magnitude));
}

/// The value of an FP8 code other than NaN, as a number of 2^(scale - 10).
constexpr int f8_units(std::uint8_t code) {
  const int exponent = (code >> 3) & 15;
  const int mantissa = code & 7;
  const int magnitude = exponent == 0 ? mantissa : (8 + mantissa) << (exponent - 1);
  return magnitude * (1 - 2 * (code >> 7));
}

/// Exact.
inline float f8_to_float(std::uint8_t code, int scale) {
  if (code == kF8Nan) return std::numeric_limits<float>::quiet_NaN();
  return static_cast<float>(f8_units(code) * power_of_two(scale - 10));
}

/// To nearest, ties to even, but no further than the largest value.
inline std::uint8_t round_to_f8(double value, int scale) {
  if (std::isnan(value)) return kF8Nan;
  const int code = nearest_code(std::min(std::fabs(value) * power_of_two(-scale), kF8Largest), 3, -7);
  return static_cast<std::uint8_t>(code | chosen(code != 0, chosen(value < 0, kF8Sign, 0), 0));
}

/// Whether converting `value` to `type` clips it, where rounding alone would have passed the largest value. Only FP8
/// does. An infinity saturates, and NaN does not.
inline bool saturates(ElementType type, double value) {
  return type.format == Format::F8 && std::fabs(value) >= kF8Overflow * power_of_two(type.scale);
}

/// The value of the element at `bytes`, exactly: a float holds every value of every type.
inline float decode_float(ElementType type, const std::uint8_t* bytes) {
  if (type.format == Format::F16) return f16_to_float(load16(bytes));
  if (type.format == Format::F8) return f8_to_float(*bytes, type.scale);
  float value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

inline double decode(ElementType type, const std::uint8_t* bytes) { return decode_float(type, bytes); }

/// Rounds once, to nearest even, and writes the format's one NaN. FP8 saturates, and has no negative zero.
inline void encode(ElementType type, double value, std::uint8_t* bytes) {
  if (type.format == Format::F16) {
    store16(bytes, round_to_f16(value));
  } else if (type.format == Format::F8) {
    *bytes = round_to_f8(value, type.scale);
  } else {
    const std::uint32_t code = std::isnan(value) ? kF32Nan : std::bit_cast<std::uint32_t>(static_cast<float>(value));
    std::memcpy(bytes, &code, sizeof code);
  }
}

/// By flat index.
inline float element_at(const HostTensor& tensor, std::int64_t element) {
  return decode_float(tensor.type.element, &tensor.bytes[element * element_bytes(tensor.type.element)]);
}

inline void set_element(HostTensor& tensor, std::int64_t element, double value) {
  encode(tensor.type.element, value, &tensor.bytes[element * element_bytes(tensor.type.element)]);
}

std::vector<double> to_doubles(const HostTensor& tensor);

/// `values` holds every element, in row-major order.
HostTensor from_doubles(const TensorType& type, std::span<const double> values);

/// Copies of `period`, end to end, that make `size` bytes.
std::vector<std::uint8_t> repeated(std::span<const std::uint8_t> period, Bytes size);

}  // namespace tileproof::interp
