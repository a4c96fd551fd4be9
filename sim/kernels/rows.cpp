// A row's sums are taken in index order, so they are plain loops, and the same on every SIMD target.
#include "sim/kernels/rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "sim/kernels/tables.h"

namespace tileproof::sim {
namespace {

/// Puts the row in its scratch, as F32.
std::span<float> widen(const VectorKernels& kernels, const Row& row) {
  kernels.cast(kF32, reinterpret_cast<std::uint8_t*>(row.scratch), kF16, row.values, row.width);
  return {row.scratch, static_cast<std::size_t>(row.width)};
}

/// Rounds the scratch back into the row.
void narrow(const VectorKernels& kernels, const Row& row) {
  kernels.cast(kF16, row.values, kF32, reinterpret_cast<const std::uint8_t*>(row.scratch), row.width);
}

float sum_of(std::span<const float> values) { return std::accumulate(values.begin(), values.end(), 0.0F); }

/// Replaces the row, which is in its scratch, by the exponential of each value's scaled distance from the largest, and
/// returns that.
float exponentiate(const VectorKernels& kernels, const Row& row, float scale) {
  const std::span values(row.scratch, row.width);
  const bool has_nan = std::ranges::any_of(values, [](float value) { return std::isnan(value); });
  const float largest = has_nan ? NAN : std::ranges::max(values) + 0.0F;
  const float origin = largest < std::numeric_limits<float>::lowest() ? 0 : largest;
  for (float& value : values) value = (value - origin) * scale;
  narrow(kernels, row);
  exponential(row.values, row.values, row.width);
  widen(kernels, row);
  return largest;
}

void gelu_row(const VectorKernels&, const Row& row) { gelu(row.values, row.values, row.width); }

void bias_gelu_row(const VectorKernels& kernels, const Row& row) {
  kernels.elementwise(Kernel::Add, row.values, row.values, row.parameters[0], row.width);
  mix_gelu(row.values, row.values, row.width);
}

void layernorm_row(const VectorKernels& kernels, const Row& row) {
  const auto [scale, shift] = row.parameters;
  const std::span<float> values = widen(kernels, row);
  const auto width = static_cast<float>(row.width);
  const float mean = sum_of(values) / width;
  float squares = 0;
  for (float& value : values) {
    value -= mean;
    squares += value * value;
  }
  const float inverse_spread = reciprocal_sqrt(squares / width + row.epsilon);
  for (float& value : values) value *= inverse_spread;
  narrow(kernels, row);
  kernels.elementwise(Kernel::Mul, row.values, row.values, scale, row.width);
  kernels.elementwise(Kernel::Add, row.values, row.values, shift, row.width);
}

void softmax_row(const VectorKernels& kernels, const Row& row) {
  const std::span<float> values = widen(kernels, row);
  exponentiate(kernels, row, 1);
  const float sum = sum_of(values);
  for (float& value : values) value /= sum;
  narrow(kernels, row);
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

void block_softmax_row(const VectorKernels& kernels, const Row& row, float scale, std::uint8_t* statistics) {
  const std::span<float> values = widen(kernels, row);
  std::array<float, 2> found{exponentiate(kernels, row, scale)};
  found[1] = sum_of(values);
  narrow(kernels, {statistics, 2, {}, found.data()});
}

void merge_row(const VectorKernels& kernels, const Row& row, float scale, const MergeOperands& operands) {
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
