// The arithmetic of docs/machine.md, on F16 codes and dense matrices. Graphs and tile programs both compute with it.
#pragma once

#include <array>
#include <atomic>

#include "compiler/ir/formula.h"
#include "interp/numbers/numbers.h"

namespace tileproof::interp {

/// K values that a matrix product takes at a time: an F16 panel, or half of an FP8 one.
constexpr std::int64_t kStepDepth = panel_lanes(kF16);

// A float has twice the digits of F16 and two more, so rounding its result again gives the nearest F16.
inline std::uint16_t add_f16(std::uint16_t a, std::uint16_t b) {
  return float_to_f16(f16_to_float(a) + f16_to_float(b));
}
inline std::uint16_t mul_f16(std::uint16_t a, std::uint16_t b) {
  return float_to_f16(f16_to_float(a) * f16_to_float(b));
}
inline std::uint16_t sub_f16(std::uint16_t a, std::uint16_t b) {
  return float_to_f16(f16_to_float(a) - f16_to_float(b));
}
inline std::uint16_t div_f16(std::uint16_t a, std::uint16_t b) {
  return float_to_f16(f16_to_float(a) / f16_to_float(b));
}

/// `to[i] = kOperation(a[i], b[i])` for `size` bytes of 16-bit elements, where `b` repeats. `to` may be either.
template <std::uint16_t (*kOperation)(std::uint16_t, std::uint16_t)>
void combine(std::uint8_t* to, const std::uint8_t* a, std::span<const std::uint8_t> b, Bytes size) {
  const std::vector<std::uint8_t> spread = std::ssize(b) < size ? repeated(b, size) : std::vector<std::uint8_t>();
  const std::uint8_t* second = spread.empty() ? b.data() : spread.data();
  // A loop that may write what it reads does not vectorise, so each block of results is made apart.
  std::array<std::uint16_t, 256> block;
  for (Bytes done = 0; done < size; done += sizeof block) {
    const Bytes bytes = std::min<Bytes>(size - done, sizeof block);
    std::uint16_t* const results = block.data();
    for (Bytes i = 0; i < bytes / 2; ++i)
      results[i] = kOperation(load16(a + done + 2 * i), load16(second + done + 2 * i));
    std::memcpy(to + done, results, bytes);
  }
}

/// `kFunction(code)`, worked out once for each of the 65,536 codes that is met.
template <std::uint16_t (*kFunction)(std::uint16_t)>
std::uint16_t remembered(std::uint16_t code) {
  constexpr std::uint32_t kKnown = 1U << 16;
  static constinit std::array<std::atomic<std::uint32_t>, 1U << 16> results{};
  std::uint32_t result = results[code].load(std::memory_order_relaxed);
  if (result == 0) results[code].store(result = kKnown | kFunction(code), std::memory_order_relaxed);
  return static_cast<std::uint16_t>(result);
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
inline std::uint16_t gemm_result(float sum) { return float_to_f16(sum + 0.0F); }

/// Each result of a formula kernel, in any kind of value. `operands` holds the elements of each, which are as many as
/// the results or, for a fold, a multiple of that.
template <typename Value>
std::vector<Value> over_elements(const Formula& formula, const std::vector<std::vector<Value>>& operands,
                                 std::size_t results, const auto& number, const auto& apply) {
  std::vector<Value> values(results);
  std::vector<Value> arguments(operands.size());
  for (std::size_t element = 0; element < operands[0].size(); ++element) {
    for (std::size_t at = 0; at < arguments.size(); ++at) arguments[at] = operands[at][element];
    const Value value = evaluate_formula(formula, arguments, number, apply);
    const std::size_t run = operands[0].size() / results;
    Value& result = values[element / run];
    result = element % run == 0 ? value : apply(*formula.fold, std::array{result, value});
  }
  return values;
}

/// The same in F32, before each is rounded to its type.
std::vector<float> formula_values(const Formula& formula, const std::vector<std::vector<float>>& operands,
                                  std::size_t results);

}  // namespace tileproof::interp
