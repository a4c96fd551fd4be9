// A row's sums are taken in index order, so they are plain loops, and the same on every SIMD target.
#include "sim/kernels/rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "sim/kernels/tables.h"

namespace tileproof::sim {
namespace {

constexpr float kEpsilon = 1e-6F;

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

}  // namespace

// No F32 argument brings the double close enough to a tie for its two roundings to matter.
float reciprocal_sqrt(float value) { return static_cast<float>(1 / std::sqrt(static_cast<double>(value))); }

void gelu_row(const VectorKernels&, const Row& row) { gelu(row.values, row.values, row.width); }

void bias_gelu_row(const VectorKernels& kernels, const Row& row) {
  kernels.add(row.values, row.values, row.parameters[0], row.width);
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
  const float inverse_spread = reciprocal_sqrt(squares / width + kEpsilon);
  for (float& value : values) value *= inverse_spread;
  narrow(kernels, row);
  kernels.mul(row.values, row.values, scale, row.width);
  kernels.add(row.values, row.values, shift, row.width);
}

// Whatever a NaN does to the maximum, it reaches the sum, and so every element.
void softmax_row(const VectorKernels& kernels, const Row& row) {
  const std::span<float> values = widen(kernels, row);
  const float largest = std::ranges::max(values);
  for (float& value : values) value -= largest;
  narrow(kernels, row);
  exponential(row.values, row.values, row.width);
  const float sum = sum_of(widen(kernels, row));
  for (float& value : values) value /= sum;
  narrow(kernels, row);
}

}  // namespace tileproof::sim
