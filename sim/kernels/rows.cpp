// A row's sums are taken in index order, so they are plain loops, and the same on every SIMD target.
#include "sim/kernels/rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "sim/kernels/tables.h"

namespace tileproof::sim {
namespace {

std::int64_t elements_of(const RowGroup& rows) { return rows.count * rows.width; }

/// Puts the rows in their scratch, as F32.
std::span<float> widen(const VectorKernels& kernels, const RowGroup& rows) {
  kernels.cast(kF32, reinterpret_cast<std::uint8_t*>(rows.scratch), kF16, rows.values, elements_of(rows));
  return {rows.scratch, static_cast<std::size_t>(elements_of(rows))};
}

/// Rounds the scratch back into the rows.
void narrow(const VectorKernels& kernels, const RowGroup& rows) {
  kernels.cast(kF16, rows.values, kF32, reinterpret_cast<const std::uint8_t*>(rows.scratch), elements_of(rows));
}

/// Calls `visit` on the scratch of each row.
void for_each_row(const RowGroup& rows, const auto& visit) {
  for (std::int64_t index = 0; index < rows.count; ++index)
    visit(std::span(rows.scratch + index * rows.width, rows.width));
}

void apply_parameter(const VectorKernels& kernels, Kernel kernel, const RowGroup& rows, std::size_t parameter) {
  kernels.by_rows(kernel, rows.values, rows.values, rows.parameters[parameter], rows.count, rows.width);
}

float sum_of(std::span<const float> values) { return std::accumulate(values.begin(), values.end(), 0.0F); }

/// Replaces each row, which is in its scratch, by the exponential of each value's scaled distance from its largest.
/// Returns the largest of the last row.
float exponentiate(const VectorKernels& kernels, const RowGroup& rows, float scale) {
  float largest = 0;
  for_each_row(rows, [&](std::span<float> values) {
    const bool has_nan = std::ranges::any_of(values, [](float value) { return std::isnan(value); });
    largest = has_nan ? NAN : std::ranges::max(values) + 0.0F;
    const float origin = largest < std::numeric_limits<float>::lowest() ? 0 : largest;
    for (float& value : values) value = (value - origin) * scale;
  });
  narrow(kernels, rows);
  exponential(rows.values, rows.values, elements_of(rows));
  widen(kernels, rows);
  return largest;
}

void gelu_row(const VectorKernels&, const RowGroup& rows) { gelu(rows.values, rows.values, elements_of(rows)); }

void bias_gelu_row(const VectorKernels& kernels, const RowGroup& rows) {
  apply_parameter(kernels, Kernel::Add, rows, 0);
  mix_gelu(rows.values, rows.values, elements_of(rows));
}

void layernorm_row(const VectorKernels& kernels, const RowGroup& rows) {
  widen(kernels, rows);
  for_each_row(rows, [&](std::span<float> values) {
    const auto width = static_cast<float>(rows.width);
    const float mean = sum_of(values) / width;
    float squares = 0;
    for (float& value : values) {
      value -= mean;
      squares += value * value;
    }
    const float inverse_spread = reciprocal_sqrt(squares / width + rows.epsilon);
    for (float& value : values) value *= inverse_spread;
  });
  narrow(kernels, rows);
  apply_parameter(kernels, Kernel::Mul, rows, 0);
  apply_parameter(kernels, Kernel::Add, rows, 1);
}

void softmax_row(const VectorKernels& kernels, const RowGroup& rows) {
  widen(kernels, rows);
  exponentiate(kernels, rows, 1);
  for_each_row(rows, [](std::span<float> values) {
    const float sum = sum_of(values);
    for (float& value : values) value /= sum;
  });
  narrow(kernels, rows);
}

}  // namespace

// No F32 argument brings the double close enough to a tie for its two roundings to matter.
float reciprocal_sqrt(float value) { return static_cast<float>(1 / std::sqrt(static_cast<double>(value))); }

RowKernel* row_kernel(Kernel kernel) {
  switch (kernel) {
    case Kernel::Gelu: return gelu_row;
    case Kernel::BiasGelu: return bias_gelu_row;
    case Kernel::LayerNorm: return layernorm_row;
    case Kernel::Softmax: return softmax_row;
    default: throw InternalError("a row kernel has no arithmetic in the simulator");
  }
}

void block_softmax_row(const VectorKernels& kernels, const RowGroup& row, float scale, std::uint8_t* statistics) {
  const std::span<float> values = widen(kernels, row);
  std::array<float, 2> found{exponentiate(kernels, row, scale)};
  found[1] = sum_of(values);
  narrow(kernels, {statistics, 2, {}, found.data()});
}

void merge_row(const VectorKernels& kernels, const RowGroup& row, float scale, const MergeOperands& operands) {
  const auto read = [&](float* to, const std::uint8_t* from, std::int64_t block, std::int64_t width) {
    kernels.cast(kF32, reinterpret_cast<std::uint8_t*>(to), kF16,
                 from + block * operands.rows * width * element_bytes(kF16), width);
  };
  float* const partial = row.scratch + row.width;
  float* const weights = partial + row.width;
  float* const sums = weights + operands.blocks;
  for (std::int64_t block = 0; block < operands.blocks; ++block) {
    std::array<float, 2> pair{};
    read(pair.data(), operands.statistics, block, 2);
    weights[block] = pair[0];
    sums[block] = pair[1];
  }
  exponentiate(kernels, {reinterpret_cast<std::uint8_t*>(sums + operands.blocks), operands.blocks, {}, weights}, scale);
  const std::span totals(row.scratch, row.width);
  std::ranges::fill(totals, 0.0F);
  float sum = 0;
  for (std::int64_t block = 0; block < operands.blocks; ++block) {
    sum += weights[block] * sums[block];
    read(partial, operands.partials, block, row.width);
    for (std::int64_t i = 0; i < row.width; ++i) totals[i] += weights[block] * partial[i];
  }
  for (float& total : totals) total /= sum;
  narrow(kernels, row);
}

}  // namespace tileproof::sim
