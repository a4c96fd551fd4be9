// The arithmetic of docs/machine.md, on F16 codes and dense matrices. Graphs and tile programs both compute with it.
#pragma once

#include "interp/numbers.h"

namespace tileproof::interp {

/// K values between two roundings of a GEMM's running sum.
constexpr std::int64_t kPanelDepth = panel_lanes(kF16);

// A double holds the sum or product of two F16 values exactly, so these round once.
inline std::uint16_t add_f16(std::uint16_t a, std::uint16_t b) {
  return round_to_f16(static_cast<double>(f16_to_float(a)) + f16_to_float(b));
}
inline std::uint16_t mul_f16(std::uint16_t a, std::uint16_t b) {
  return round_to_f16(static_cast<double>(f16_to_float(a)) * f16_to_float(b));
}

/// Correctly rounded, if `x` is an F16 value.
std::uint16_t tanh_f16(float x);

/// The machine's GeLU, which rounds to F16 after every step, of `count` elements. `to` may be `from`.
void gelu_f16(const std::uint8_t* from, std::uint8_t* to, std::int64_t count);

/// The tanh form of GeLU, which `gelu_f16` approximates.
double real_gelu(double x);

/// `sums[rows, columns] += left[rows, depth] * right[depth, columns]`, all row-major.
struct MatrixProduct {
  const float* left = nullptr;
  const float* right = nullptr;
  float* sums = nullptr;
  std::int64_t rows = 0;
  std::int64_t depth = 0;  ///< Whole panels.
  std::int64_t columns = 0;
  std::int64_t left_pitch = 0;  ///< Elements from one row of `left` to the next.
};

/// Adds the products in ascending K in F32, and rounds each sum to an F16 value after each panel.
void accumulate_gemm(const MatrixProduct& product);

/// The same, but the sums stay in F32 throughout.
void accumulate_f32(const MatrixProduct& product);

/// What a GEMM stores for a finished sum: every zero is +0.
inline std::uint16_t gemm_result(float sum) { return sum == 0 ? std::uint16_t{0} : round_to_f16(sum); }

}  // namespace tileproof::interp
