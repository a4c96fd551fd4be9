// The kernels that work a row at a time. Each changes rows of F16 values where they lie.
#pragma once

#include <array>

#include "sim/kernels/vector_kernels.h"

namespace tileproof::sim {

/// Rows that lie end to end. `block_softmax_row` and `merge_row` take only one.
struct RowGroup {
  std::uint8_t* values;
  std::int64_t width;
  std::array<const std::uint8_t*, 2> parameters;  ///< As many as the kernel takes, in the order of the call.
  float* scratch;                                 ///< Room for all the values.
  float epsilon = kUsualEpsilon;
  std::int64_t count = 1;
};

using RowKernel = void(const VectorKernels& kernels, const RowGroup& rows);

/// Of a kernel that makes each logical row from the same row of its first operand, and from row vectors.
RowKernel* row_kernel(Kernel kernel);

/// Leaves the exponentials in the row, and writes its largest score and its sum, as F16, to `statistics`.
void block_softmax_row(const VectorKernels& kernels, const RowGroup& row, float scale, std::uint8_t* statistics);

/// Dense F16, with a query's row in each block `rows` rows after that in the block before.
struct MergeOperands {
  const std::uint8_t* partials;
  const std::uint8_t* statistics;
  std::int64_t blocks, rows;
};

/// Writes the row from the first query of the operands. Its scratch needs room for `2 * width + 3 * blocks` values.
void merge_row(const VectorKernels& kernels, const RowGroup& row, float scale, const MergeOperands& operands);

/// Correctly rounded.
float reciprocal_sqrt(float value);

}  // namespace tileproof::sim
