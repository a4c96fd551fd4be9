// The arithmetic kernels, compiled once for each SIMD target. Pointers need no alignment, and counts are of elements.
#pragma once

#include <algorithm>

#include "compiler/ir/tile_program.h"
#include "sim/kernels/lookahead.h"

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

/// The columns whose weights are widened together: as many whole blocks as stay in a core's second cache.
constexpr std::int64_t strip_columns(const GemmShape& shape) {
  constexpr std::int64_t kCachedFloats = 48 << 10;
  return std::min(shape.columns, std::max(round_down(kCachedFloats / shape.k, kMaxBlockColumns), kMaxBlockColumns));
}

/// Room for the widened weights of one strip, and the widened rows of two blocks.
constexpr std::int64_t gemm_scratch_floats(const GemmShape& shape) {
  return shape.k * (strip_columns(shape) + 2 * kMaxBlockRows);
}

/// A call costs more than a few elements do, so narrow rows are taken together, up to so many elements.
constexpr std::int64_t kElementsAtOnce = 512;

constexpr std::int64_t rows_at_once(std::int64_t rows, std::int64_t width) {
  return std::clamp<std::int64_t>(kElementsAtOnce / width, 1, rows);
}

struct VectorKernels {
  /// `scratch` starts on a cache line.
  using Gemm = void(std::uint8_t* y, const std::uint8_t* a, const std::uint8_t* w, const GemmShape& shape,
                    float* scratch, Upcoming upcoming);
  /// Multiplies by `factor`, a power of two, on the way. Returns how many elements saturated. If its elements are no
  /// wider, `y` may be `x`.
  using Cast = std::int64_t(std::uint8_t* y, const std::uint8_t* x, std::int64_t count, float factor);

  const char* target;
  Gemm* gemm_f16;
  Gemm* gemm_f8;
  /// `stack` holds `partials` runs of `count` elements.
  void (*reduce)(std::uint8_t* y, const std::uint8_t* seed, const std::uint8_t* stack, std::int64_t count,
                 std::int64_t partials, Upcoming upcoming);
  /// Any F16 kernel that runs through memory in order. One of a single operand ignores `b`.
  void (*elementwise)(Kernel kernel, std::uint8_t* y, const std::uint8_t* a, const std::uint8_t* b, std::int64_t count);
  Cast* casts[3][3];  ///< By the Format of the result, and then of the operand.

  /// `elementwise` on `rows` rows of `width` elements, each with the same `b`.
  void by_rows(Kernel kernel, std::uint8_t* y, const std::uint8_t* a, const std::uint8_t* b, std::int64_t rows,
               std::int64_t width) const;

  /// The types must differ. Returns how many elements saturated.
  std::int64_t cast(ElementType to, std::uint8_t* y, ElementType from, const std::uint8_t* x, std::int64_t count) const;
};

/// Those of the target that `use_simd_target` chose, or else of the best.
const VectorKernels& vector_kernels();

}  // namespace tileproof::sim
