#include "interp/numbers/numbers.h"

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <gtest/gtest.h>

#include "interp/numbers/arithmetic.h"
#include "interp/numbers/row_arithmetic.h"

namespace tileproof::interp {
namespace {

/// 113 bits hold every value and midpoint of these formats exactly.
using Exact = boost::multiprecision::cpp_bin_float_quad;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The magnitude of a code, by the definition of the format. The code of F16's infinity gives 65536.
Exact magnitude(int code, int mantissa_bits, int bias) {
  const int exponent = code >> mantissa_bits;
  const int mantissa = code & ((1 << mantissa_bits) - 1);
  if (exponent == 0) return ldexp(Exact(mantissa), 1 - bias - mantissa_bits);
  return ldexp(Exact((1 << mantissa_bits) + mantissa), exponent - bias - mantissa_bits);
}

Exact f16_value(int code) { return magnitude(code, 10, 15); }
Exact f16_midpoint_above(int code) { return (f16_value(code) + f16_value(code + 1)) / 2; }

int tanh_of(int code) { return tanh_f16(f16_to_float(code)); }

/// Looks the code up in one long call, so that every position in a block is covered.
std::uint16_t gelu_of(int code, GeluForm form = GeluForm::Plain) {
  const auto tabulate = [](GeluForm of) {
    std::vector<std::uint8_t> bytes(0x20000);
    for (std::size_t x = 0; x < 0x10000; ++x) store16(&bytes[2 * x], x);
    gelu_f16(bytes.data(), bytes.data(), 0x10000, of);
    return bytes;
  };
  static const std::vector<std::uint8_t> plain = tabulate(GeluForm::Plain);
  static const std::vector<std::uint8_t> mix = tabulate(GeluForm::Mix);
  return load16(&(form == GeluForm::Mix ? mix : plain)[std::size_t{2} * code]);
}

int to_f8(double value, int scale = 0) {
  std::uint8_t code = 0;
  encode({Format::F8, scale}, value, &code);
  return code;
}

TEST(F16, EveryCodeDecodesExactlyAndRoundsToItself) {
  for (int code = 0; code < 0x10000; ++code) {
    const float value = f16_to_float(code);
    const int field = code & 0x7FFF;
    ASSERT_EQ(std::isnan(value), field > kF16Infinity) << code;
    ASSERT_EQ(std::isinf(value), field == kF16Infinity) << code;
    ASSERT_EQ(std::signbit(value), code >= 0x8000) << code;
    ASSERT_TRUE(field >= kF16Infinity || Exact(std::fabs(value)) == f16_value(field)) << code;
    ASSERT_EQ(round_to_f16(value), field > kF16Infinity ? 0x7E00 : code) << code;
  }
}

TEST(F16, EveryMidpointRoundsToEvenAndItsNeighboursToNearest) {
  for (int code = 0; code < kF16Infinity; ++code) {
    const auto midpoint = f16_midpoint_above(code).convert_to<double>();
    for (const int sign : {0, 0x8000}) {
      const double tie = sign == 0 ? midpoint : -midpoint;
      ASSERT_EQ(round_to_f16(std::nextafter(tie, 0.0)), sign | code);
      ASSERT_EQ(round_to_f16(tie), sign | (code + code % 2));
      ASSERT_EQ(round_to_f16(std::nextafter(tie, 2 * tie)), sign | (code + 1));
    }
  }
  EXPECT_EQ(round_to_f16(1e300), 0x7C00);
  EXPECT_EQ(round_to_f16(-5e-324), 0x8000);
}

TEST(F16, TheBranchFreeRoundingsAgreeAtEveryMidpointAndInEveryBinade) {
  const auto agrees = [](float value) {
    const float rounded = nearest_f16(value);
    if (float_to_f16(value) != round_to_f16(value)) return false;
    if (std::isnan(value)) return std::isnan(rounded);
    return std::bit_cast<std::uint32_t>(rounded) == std::bit_cast<std::uint32_t>(f16_to_float(round_to_f16(value)));
  };
  for (int code = 0; code < kF16Infinity; ++code) {
    const auto tie = f16_midpoint_above(code).convert_to<float>();
    for (const float value : {f16_to_float(code), std::nextafter(tie, 0.0F), tie, std::nextafter(tie, 2 * tie)}) {
      ASSERT_TRUE(agrees(value) && agrees(-value)) << value;
    }
  }
  for (std::uint32_t binade = 0; binade < 512; ++binade) {
    for (const std::uint32_t mantissa : {0U, 1U, 0x400000U, 0x7FFFFFU}) {
      ASSERT_TRUE(agrees(std::bit_cast<float>(binade << 23 | mantissa))) << binade;
    }
  }
}

template <std::uint16_t (*kOperation)(std::uint16_t, std::uint16_t)>
void expect_as_in_doubles(const auto& operation) {
  // Seven does not divide the number of codes, so the last copy is cut short.
  constexpr std::array<std::uint16_t, 7> kSeconds{0x8000, 0x0001, 0x03FF, 0x3C01, 0xC555, 0x7BFF, 0xFC00};
  std::vector<std::uint8_t> seconds(sizeof kSeconds);
  std::memcpy(seconds.data(), kSeconds.data(), seconds.size());
  std::vector<std::uint8_t> bytes(0x20000);
  for (std::size_t code = 0; code < 0x10000; ++code) store16(&bytes[2 * code], code);
  combine<kOperation>(bytes.data(), bytes.data(), seconds, std::ssize(bytes));
  for (std::size_t code = 0; code < 0x10000; ++code) {
    const double exact = operation(double{f16_to_float(code)}, double{f16_to_float(kSeconds[code % kSeconds.size()])});
    ASSERT_EQ(load16(&bytes[2 * code]), round_to_f16(exact)) << code;
  }
}

TEST(F16, ArithmeticInFloatsAndInPlaceRoundsAsDoublesDo) {
  expect_as_in_doubles<add_f16>(std::plus{});
  expect_as_in_doubles<sub_f16>(std::minus{});
  expect_as_in_doubles<mul_f16>(std::multiplies{});
  expect_as_in_doubles<div_f16>(std::divides{});
}

TEST(F8, EveryCodeAndMidpointIsExactAtEveryScale) {
  for (int scale = -32; scale <= 31; ++scale) {
    for (int code = 0; code < 0x100; ++code) {
      const auto byte = static_cast<std::uint8_t>(code);
      const double value = decode({Format::F8, scale}, &byte);
      ASSERT_EQ(to_f8(value, scale), code);
      ASSERT_EQ(std::isnan(value), code == 0x80);
      if (code == 0x80) continue;
      const Exact exact = ldexp(magnitude(code & 0x7F, 3, 8), scale);
      ASSERT_TRUE(Exact(value) == (code > 0x80 ? -exact : exact)) << code;
      if (code >= 0x7F) continue;
      const auto tie = ((exact + ldexp(magnitude(code + 1, 3, 8), scale)) / 2).convert_to<double>();
      ASSERT_EQ(to_f8(std::nextafter(tie, 0.0), scale), code);
      ASSERT_EQ(to_f8(tie, scale), code + code % 2);
      ASSERT_EQ(to_f8(-std::nextafter(tie, kInfinity), scale), 0x80 | (code + 1));
    }
  }
}

TEST(F8, SaturatesAndHasNoNegativeZero) {
  EXPECT_EQ(to_f8(-0x1p-11), 0x00);
  EXPECT_EQ(to_f8(-0.0), 0x00);
  EXPECT_EQ(to_f8(-3 * 0x1p-11), 0x82);
  EXPECT_EQ(to_f8(1000), 0x7F);
  EXPECT_EQ(to_f8(-1000), 0xFF);
  EXPECT_EQ(to_f8(kInfinity, 31), 0x7F);
  EXPECT_EQ(to_f8(60, -2), 0x7F);
}

TEST(F32, RoundsToEvenAndWritesOneNan) {
  const std::vector<double> values{1 + 0x1p-24, -std::nan("5"), 1e300};
  const HostTensor tensor = from_doubles({kF32, {3}}, values);
  EXPECT_EQ(tensor.bytes, (std::vector<std::uint8_t>{0, 0, 0x80, 0x3F, 0, 0, 0xC0, 0x7F, 0, 0, 0x80, 0x7F}));
}

TEST(Tanh, IsCorrectlyRoundedForEveryCode) {
  constexpr int kOne = 0x3C00;
  constexpr int kEight = 0x4800;
  // tanh x = (E - 1) / (E + 1) with E = exp 2x. Codes are evenly spaced in a binade, so each E is one product.
  Exact growth;
  Exact e = 1;
  for (int code = 1; code <= kEight; ++code) {
    if ((code - 1) % 1024 == 0) growth = exp(2 * (f16_value(code) - f16_value(code - 1)));
    e *= growth;
    const Exact exact = (e - 1) / (e + 1);
    const int rounded = tanh_of(code);
    ASSERT_TRUE(f16_midpoint_above(rounded - 1) < exact && exact < f16_midpoint_above(rounded)) << code;
  }
  // tanh rises towards 1, which it already rounds to at 8.
  for (int code = kEight; code <= kF16Infinity; ++code) ASSERT_EQ(tanh_of(code), kOne);
  for (int code = 0; code <= kF16Infinity; ++code) ASSERT_EQ(tanh_of(code | 0x8000), tanh_of(code) | 0x8000);
  EXPECT_EQ(tanh_of(0), 0);
  EXPECT_EQ(tanh_of(0xFFFF), kF16Nan);
}

TEST(Exp, IsCorrectlyRoundedForEveryCode) {
  constexpr int kThirtyTwo = 0x5000;
  const auto rounds_to = [](const Exact& exact, int code) {
    return (code == 0 || f16_midpoint_above(code - 1) < exact) &&
           (code == kF16Infinity || exact < f16_midpoint_above(code));
  };
  Exact growth;
  Exact exact = 1;
  for (int code = 1; code <= kThirtyTwo; ++code) {
    if ((code - 1) % 1024 == 0) growth = exp(f16_value(code) - f16_value(code - 1));
    exact *= growth;
    ASSERT_TRUE(rounds_to(exact, exp_f16(f16_to_float(code)))) << code;
    ASSERT_TRUE(rounds_to(1 / exact, exp_f16(-f16_to_float(code)))) << code;
  }
  for (int code = kThirtyTwo; code <= kF16Infinity; ++code) {
    ASSERT_EQ(exp_f16(f16_to_float(code)), kF16Infinity);
    ASSERT_EQ(exp_f16(-f16_to_float(code)), 0);
  }
  EXPECT_EQ(exp_f16(0), round_to_f16(1));
}

// Four times x gives exactly half the result, so the floats from 1 to 4 stand for all.
TEST(InverseSqrt, IsCorrectlyRoundedForEveryMantissa) {
  using Wide = __uint128_t;
  constexpr Wide kOne = Wide{1} << (23 + 2 * 25);
  for (std::int64_t x = 1 << 23; x < 1 << 25; x += x < 1 << 24 ? 1 : 2) {  // In units of 2^-23.
    const auto r = static_cast<std::int64_t>(inverse_sqrt(static_cast<float>(x) * 0x1p-23F) * 0x1p25F);
    const std::int64_t below = (r - 1) * (r - 1);  // The squares of the midpoints beside r.
    const std::int64_t above = (r + 1) * (r + 1);
    if (Wide(below) * x >= kOne || Wide(above) * x <= kOne) FAIL() << x;
  }
}

TEST(Gelu, RoundsEachStepOnceForEveryCode) {
  const std::uint16_t alpha = 0x3A62;
  const std::uint16_t beta = 0x29B9;
  const std::uint16_t gamma = 0x2891;
  for (int x = 0; x < 0x10000; ++x) {
    const std::uint16_t c = round_to_f16(std::clamp(f16_to_float(x), -8.0F, 8.0F));
    const std::uint16_t t = mul_f16(alpha, add_f16(c, mul_f16(beta, mul_f16(mul_f16(c, c), c))));
    ASSERT_EQ(gelu_of(x), mul_f16(x, mul_f16(round_to_f16(0.5), add_f16(round_to_f16(1), tanh_of(t))))) << x;
    const double u = f16_to_float(mul_f16(mul_f16(c, c), c));
    const double sum = f16_to_float(gamma) * u + static_cast<double>(f16_to_float(alpha)) * f16_to_float(c);
    const std::uint16_t mixed = round_to_f16(static_cast<float>(sum));
    ASSERT_EQ(gelu_of(x, GeluForm::Mix),
              mul_f16(x, mul_f16(round_to_f16(0.5), add_f16(round_to_f16(1), tanh_of(mixed)))))
        << x;
  }
}

TEST(Gelu, HasThePublishedWorstErrorInBothForms) {
  for (const GeluForm form : {GeluForm::Plain, GeluForm::Mix}) {
    double worst = 0;
    for (int code = 0; code < 0x10000; ++code) {
      if (!is_finite_f16(code)) continue;
      worst = std::max(worst, std::fabs(f16_to_float(gelu_of(code, form)) - real_gelu(f16_to_float(code))));
    }
    EXPECT_NEAR(worst, 0.00201314, 5e-9);
    EXPECT_EQ(gelu_of(0x7C00, form), 0x7C00);
    EXPECT_EQ(gelu_of(0xFC00, form), kF16Nan);
    EXPECT_EQ(gelu_of(0xFFFF, form), kF16Nan);
  }
}

TEST(Gelu, FormsDifferOn616Inputs) {
  int differing = 0;
  for (int code = 0; code < 0x10000; ++code) differing += gelu_of(code) != gelu_of(code, GeluForm::Mix) ? 1 : 0;
  EXPECT_EQ(differing, 616);
}

}  // namespace
}  // namespace tileproof::interp
