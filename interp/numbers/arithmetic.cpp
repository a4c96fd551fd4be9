#include "interp/numbers/arithmetic.h"

#include <numbers>

namespace tileproof::interp {
namespace {

/// One step of one row. Columns are independent, so vectors across them change no bit.
template <bool kRoundToF16>
void accumulate_step(const float* __restrict left, const float* __restrict right, float* __restrict sums,
                     std::int64_t columns) {
  for (std::int64_t column = 0; column < columns; ++column) {
    float sum = sums[column];
#pragma GCC unroll 16
    for (std::int64_t k = 0; k < kStepDepth; ++k) sum += left[k] * right[k * columns + column];
    sums[column] = kRoundToF16 ? nearest_f16(sum) : sum;
  }
}

/// Rounds after every `panel_depth` values of K, or never.
void accumulate(const MatrixProduct& product, std::optional<std::int64_t> panel_depth) {
  const auto [left, right, sums, rows, depth, columns, left_pitch] = product;
  for (std::int64_t k = 0; k < depth; k += kStepDepth) {
    const bool ends_panel = panel_depth && (k + kStepDepth) % *panel_depth == 0;
    const auto step = ends_panel ? accumulate_step<true> : accumulate_step<false>;
    for (std::int64_t row = 0; row < rows; ++row) {
      step(left + row * left_pitch + k, right + k * columns, sums + row * columns, columns);
    }
  }
}

/// A float holds a product of two F16 values exactly, and enough of a sum that rounding it again changes nothing.
template <GeluForm kForm>
std::uint16_t gelu_of(std::uint16_t code) {
  constexpr auto h = nearest_f16;
  const float x = f16_to_float(code);
  const float c = std::clamp(x, -kGeluClamp, kGeluClamp);
  const float u = h(h(c * c) * c);
  const float t = kForm == GeluForm::Mix ? h(kGeluGamma * u + kGeluAlpha * c) : h(kGeluAlpha * h(c + h(kGeluBeta * u)));
  return round_to_f16(x * h(0.5F * h(1.0F + f16_to_float(tanh_f16(t)))));
}

}  // namespace

// No tanh of an F16 value is near enough to a midpoint for the error of a double to matter. A test checks them all.
std::uint16_t tanh_f16(float x) { return round_to_f16(std::tanh(static_cast<double>(x))); }

void gelu_f16(const std::uint8_t* from, std::uint8_t* to, std::int64_t count, GeluForm form) {
  using enum GeluForm;
  for (Bytes at = 0; at < 2 * count; at += 2) {
    const std::uint16_t x = load16(from + at);
    store16(to + at, form == Mix ? remembered<gelu_of<Mix>>(x) : remembered<gelu_of<Plain>>(x));
  }
}

double real_gelu(double x) {
  constexpr double kRootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return 0.5 * x * (1 + std::tanh(kRootOfTwoOverPi * (x + 0.044715 * x * x * x)));
}

void accumulate_gemm(const MatrixProduct& product, ElementType operands) { accumulate(product, panel_lanes(operands)); }

void accumulate_f32(const MatrixProduct& product) { accumulate(product, std::nullopt); }

}  // namespace tileproof::interp
