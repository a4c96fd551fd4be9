// A function of one F16 value has only 65,536 cases, so each is worked out once and then looked up.
#include "sim/kernels/tables.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>

#include "compiler/io/half.h"

namespace tileproof::sim {
namespace {

/// The nearest F16 value. Adding a power of two 42 binades up leaves just its bits, rounded by the addition itself.
double h(double value) {
  const double magnitude = std::fabs(value);
  if (magnitude >= kF16Overflow) return std::copysign(HUGE_VAL, value);
  const auto binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(magnitude) & 0x7FF0'0000'0000'0000);
  const double lift = std::max(binade, kLeastNormalF16) * 0x1p42;
  return std::copysign(magnitude + lift - lift, value);
}

constexpr double kAlpha = 0.7978515625;
constexpr double kBeta = 0.044708251953125;
constexpr double kGamma = 0.035675048828125;

// Sums and products of two F16 values are exact in a double. Its tanh and exp are 42 bits finer than F16, and no
// argument comes that close to a tie, so rounding them gives the correctly rounded result.

double plain_polynomial(double c, double u) { return h(kAlpha * h(c + h(kBeta * u))); }
double mix_polynomial(double c, double u) { return h(static_cast<float>(kGamma * u) + static_cast<float>(kAlpha * c)); }

template <double (*kPolynomial)(double, double)>
std::uint16_t gelu_of(std::uint16_t code) {
  const double x = half_value(code);
  const double c = std::clamp(x, -8.0, 8.0);
  const double t = kPolynomial(c, h(h(c * c) * c));
  return half_bits(x * h(0.5 * h(1 + h(std::tanh(t)))));
}

std::uint16_t exponential_of(std::uint16_t code) { return half_bits(std::exp(half_value(code))); }

/// Entries are filled on first use, so a short-lived process pays only for the values that it meets. Threads that race
/// for an entry store the same value. Entries are kept inverted: zero then stands for a NaN that no arithmetic writes.
template <std::uint16_t (*kFunction)(std::uint16_t)>
void look_up(std::uint8_t* y, const std::uint8_t* x, std::int64_t count) {
  static constinit std::atomic<std::uint16_t> table[1 << 16]{};
  for (std::int64_t at = 0; at < 2 * count; at += 2) {
    std::uint16_t code = 0;
    std::memcpy(&code, x + at, 2);
    std::uint16_t entry = table[code].load(std::memory_order_relaxed);
    if (entry == 0) [[unlikely]] {
      entry = static_cast<std::uint16_t>(~kFunction(code));
      table[code].store(entry, std::memory_order_relaxed);
    }
    code = static_cast<std::uint16_t>(~entry);
    std::memcpy(y + at, &code, 2);
  }
}

}  // namespace

void gelu(std::uint8_t* y, const std::uint8_t* x, std::int64_t count) {
  look_up<gelu_of<plain_polynomial>>(y, x, count);
}

void mix_gelu(std::uint8_t* y, const std::uint8_t* x, std::int64_t count) {
  look_up<gelu_of<mix_polynomial>>(y, x, count);
}

void exponential(std::uint8_t* y, const std::uint8_t* x, std::int64_t count) { look_up<exponential_of>(y, x, count); }

}  // namespace tileproof::sim
