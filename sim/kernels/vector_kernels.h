// The arithmetic kernels, compiled once for each SIMD target. Pointers need no alignment, and counts are of elements.
#pragma once

#include "compiler/ir/tensor.h"

namespace tileproof::sim {

/// Physical extents.
struct GemmShape {
  std::int64_t rows = 0;
  std::int64_t k = 0;
  std::int64_t columns = 0;
  bool accumulate = false;
  float factor = 1;  ///< Two to the sum of the operands' scales. Every product stays normal in F32.
};

/// The largest block of the output that any target keeps in registers.
constexpr std::int64_t kMaxBlockRows = 8;
constexpr std::int64_t kMaxBlockColumns = 48;

/// Room for the widened operands of one block.
constexpr std::int64_t gemm_scratch_floats(const GemmShape& shape) {
  return shape.k * (kMaxBlockRows + kMaxBlockColumns);
}

struct VectorKernels {
  /// `scratch` starts on a cache line.
  using Gemm = void(std::uint8_t* y, const std::uint8_t* a, const std::uint8_t* w, const GemmShape& shape,
                    float* scratch);
  /// Multiplies by `factor`, a power of two, on the way. Returns how many elements saturated. If its elements are no
  /// wider, `y` may be `x`.
  using Cast = std::int64_t(std::uint8_t* y, const std::uint8_t* x, std::int64_t count, float factor);
  using Binary = void(std::uint8_t* y, const std::uint8_t* a, const std::uint8_t* b, std::int64_t count);

  const char* target;
  Gemm* gemm_f16;
  Gemm* gemm_f8;
  /// `stack` holds `partials` runs of `count` elements.
  void (*reduce)(std::uint8_t* y, const std::uint8_t* seed, const std::uint8_t* stack, std::int64_t count,
                 std::int64_t partials);
  Binary* add;
  Binary* sub;
  Binary* mul;
  Binary* div;
  Cast* casts[3][3];  ///< By the Format of the result, and then of the operand.

  /// The types must differ. Returns how many elements saturated.
  std::int64_t cast(ElementType to, std::uint8_t* y, ElementType from, const std::uint8_t* x, std::int64_t count) const;
};

/// Those of the target that `use_simd_target` chose, or else of the best.
const VectorKernels& vector_kernels();

}  // namespace tileproof::sim
