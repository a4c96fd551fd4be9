// The arithmetic of docs/machine.md, on F16 codes and dense matrices. Graphs and tile programs both compute with it.
#pragma once

#include "compiler/ir/formula.h"
#include "interp/numbers/numbers.h"

namespace tileproof::interp {

/// K values that a matrix product takes at a time: an F16 panel, or half of an FP8 one.
constexpr std::int64_t kStepDepth = panel_lanes(kF16);

// A double holds the sum or product of two F16 values exactly, so these round once.
inline std::uint16_t add_f16(std::uint16_t a, std::uint16_t b) {
  return round_to_f16(static_cast<double>(f16_to_float(a)) + f16_to_float(b));
}
inline std::uint16_t mul_f16(std::uint16_t a, std::uint16_t b) {
  return round_to_f16(static_cast<double>(f16_to_float(a)) * f16_to_float(b));
}

inline std::uint16_t sub_f16(std::uint16_t a, std::uint16_t b) {
  return round_to_f16(static_cast<double>(f16_to_float(a)) - f16_to_float(b));
}
/// A double has more than twice the digits of F16, so rounding its quotient again gives the nearest.
inline std::uint16_t div_f16(std::uint16_t a, std::uint16_t b) {
  return round_to_f16(static_cast<double>(f16_to_float(a)) / f16_to_float(b));
}

/// Correctly rounded, if `x` is an F16 value.
std::uint16_t tanh_f16(float x);

constexpr float kGeluAlpha = 0.7978515625F;
constexpr float kGeluBeta = 0.044708251953125F;
constexpr float kGeluGamma = 0.035675048828125F;
constexpr float kGeluClamp = 8;

/// How the argument of tanh is computed.
enum class GeluForm { Plain, Mix };

/// The machine's GeLU, which rounds to F16 after every step, of `count` elements. `to` may be `from`.
void gelu_f16(const std::uint8_t* from, std::uint8_t* to, std::int64_t count, GeluForm form = GeluForm::Plain);

/// The tanh form of GeLU, which `gelu_f16` approximates.
double real_gelu(double x);

/// `sums[rows, columns] += left[rows, depth] * right[depth, columns]`, all row-major.
struct MatrixProduct {
  const float* left = nullptr;
  const float* right = nullptr;
  float* sums = nullptr;
  std::int64_t rows = 0;
  std::int64_t depth = 0;  ///< Whole panels; for `accumulate_f32`, whole steps.
  std::int64_t columns = 0;
  std::int64_t left_pitch = 0;  ///< Elements from one row of `left` to the next.
};

/// Adds the products in ascending K in F32, and rounds each sum to an F16 value after each panel of operands
/// of this type. A float holds every product of two F16 values exactly, and of two FP8 values of any scales.
void accumulate_gemm(const MatrixProduct& product, ElementType operands);

/// The same, but the sums stay in F32 throughout.
void accumulate_f32(const MatrixProduct& product);

/// What a GEMM stores for a finished sum: every zero is +0.
inline std::uint16_t gemm_result(float sum) { return sum == 0 ? std::uint16_t{0} : round_to_f16(sum); }

/// Each result of a formula kernel, before it is rounded to its type. `operands` holds the elements of each, which are
/// as many as the results or, for a fold, a multiple of that.
std::vector<float> formula_values(const Formula& formula, const std::vector<std::vector<float>>& operands,
                                  std::size_t results);

}  // namespace tileproof::interp
