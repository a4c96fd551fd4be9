// The arithmetic kernels, compiled once for each SIMD target. Pointers need no alignment, and counts are of elements.
#pragma once

#include <cstdint>

namespace tileproof::sim {

/// Physical extents.
struct GemmShape {
  std::int64_t rows = 0;
  std::int64_t k = 0;
  std::int64_t columns = 0;
  bool accumulate = false;
};

/// The largest block of the output that any target keeps in registers.
constexpr std::int64_t kMaxBlockRows = 8;
constexpr std::int64_t kMaxBlockColumns = 48;

/// Room for the widened operands of one block.
constexpr std::int64_t gemm_scratch_floats(const GemmShape& shape) {
  return shape.k * (kMaxBlockRows + kMaxBlockColumns);
}

struct VectorKernels {
  using Unary = void(std::uint8_t* y, const std::uint8_t* x, std::int64_t count);
  using Binary = void(std::uint8_t* y, const std::uint8_t* a, const std::uint8_t* b, std::int64_t count);

  const char* target;
  /// `scratch` starts on a cache line.
  void (*gemm_f16)(std::uint8_t* y, const std::uint8_t* a, const std::uint8_t* w, const GemmShape& shape,
                   float* scratch);
  /// `stack` holds `partials` runs of `count` elements.
  void (*reduce)(std::uint8_t* y, const std::uint8_t* seed, const std::uint8_t* stack, std::int64_t count,
                 std::int64_t partials);
  Binary* add;
  Binary* mul;
  Unary* f16_to_f32;
  Unary* f32_to_f16;
};

/// Those of the target that `use_simd_target` chose, or else of the best.
const VectorKernels& vector_kernels();

}  // namespace tileproof::sim
