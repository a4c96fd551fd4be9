// The kernels that work a row at a time. Each changes one row of F16 values where it lies.
#pragma once

#include <array>

#include "sim/kernels/vector_kernels.h"

namespace tileproof::sim {

struct Row {
  std::uint8_t* values;
  std::int64_t width;
  std::array<const std::uint8_t*, 2> parameters;  ///< As many as the kernel takes, in the order of the call.
  float* scratch;                                 ///< Room for `width` values.
};

using RowKernel = void(const VectorKernels& kernels, const Row& row);

void gelu_row(const VectorKernels& kernels, const Row& row);
void bias_gelu_row(const VectorKernels& kernels, const Row& row);
void layernorm_row(const VectorKernels& kernels, const Row& row);
void softmax_row(const VectorKernels& kernels, const Row& row);

/// Correctly rounded.
float reciprocal_sqrt(float value);

}  // namespace tileproof::sim
