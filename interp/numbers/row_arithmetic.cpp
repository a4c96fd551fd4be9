#include "interp/numbers/row_arithmetic.h"

#include <numeric>

#include "interp/numbers/arithmetic.h"

namespace tileproof::interp {
namespace {

Bytes size_of(Rows rows) { return 2 * rows.count * rows.width; }

/// Lets `change` work on each row as floats, and rounds what it leaves to F16.
void change_rows(Rows rows, const auto& change) {
  std::vector<float> floats(rows.count * rows.width);
  float* const values = floats.data();
  for (std::int64_t i = 0; i < rows.count * rows.width; ++i) values[i] = f16_to_float(load16(rows.bytes + 2 * i));
  for (std::int64_t row = 0; row < rows.count; ++row) change(std::span(values + row * rows.width, rows.width));
  for (std::int64_t i = 0; i < rows.count * rows.width; ++i) store16(rows.bytes + 2 * i, float_to_f16(values[i]));
}

float sum_of(std::span<const float> row) { return std::accumulate(row.begin(), row.end(), 0.0F); }

void normalise(std::span<float> row, float epsilon) {
  const auto width = static_cast<float>(row.size());
  const float mean = sum_of(row) / width;
  float squares = 0;
  for (const float value : row) squares += (value - mean) * (value - mean);
  const float r = inverse_sqrt(squares / width + epsilon);
  for (float& value : row) value = (value - mean) * r;
}

/// A NaN needs no place in the maximum: it reaches the sum, and through that every element.
void subtract_largest(std::span<float> row) {
  float largest = row[0];
  for (const float value : row) largest = std::max(largest, value);
  for (float& value : row) value -= largest;
}

void divide_by_sum(std::span<float> row) {
  const float sum = sum_of(row);
  for (float& value : row) value /= sum;
}

std::uint16_t exp_of(std::uint16_t code) { return exp_f16(f16_to_float(code)); }

/// NaN if either is, and +0 for either zero, so that the order of the scores does not matter.
float larger(float a, float b) { return std::isnan(a) || std::isnan(b) ? NAN : std::max(a, b) + 0.0F; }

/// A block of nothing but -Inf weighs nothing, so that it does not matter where the blocks are cut.
std::uint16_t weight(std::uint16_t score, float largest, float scale) {
  return remembered<exp_of>(float_to_f16((f16_to_float(score) - (largest == -HUGE_VALF ? 0 : largest)) * scale));
}

}  // namespace

// No result of either is near enough to a midpoint for the error of a double to matter. Tests check them all.
std::uint16_t exp_f16(float x) { return round_to_f16(std::exp(static_cast<double>(x))); }
float inverse_sqrt(float x) { return static_cast<float>(1 / std::sqrt(static_cast<double>(x))); }

void bias_gelu_f16(Rows rows, const std::uint8_t* bias) {
  combine<add_f16>(rows.bytes, rows.bytes, {bias, bias + 2 * rows.width}, size_of(rows));
  gelu_f16(rows.bytes, rows.bytes, rows.count * rows.width, GeluForm::Mix);
}

void layernorm_f16(Rows rows, const std::uint8_t* scale, const std::uint8_t* shift, float epsilon) {
  change_rows(rows, [&](std::span<float> row) { normalise(row, epsilon); });
  combine<mul_f16>(rows.bytes, rows.bytes, {scale, scale + 2 * rows.width}, size_of(rows));
  combine<add_f16>(rows.bytes, rows.bytes, {shift, shift + 2 * rows.width}, size_of(rows));
}

void softmax_f16(Rows rows) {
  change_rows(rows, [](std::span<float> row) { subtract_largest(row); });
  for (Bytes at = 0; at < size_of(rows); at += 2) store16(rows.bytes + at, remembered<exp_of>(load16(rows.bytes + at)));
  change_rows(rows, [](std::span<float> row) { divide_by_sum(row); });
}

BlockStatistics block_softmax_f16(std::span<std::uint16_t> scores, float scale) {
  float largest = -HUGE_VALF;
  for (const std::uint16_t score : scores) largest = larger(largest, f16_to_float(score));
  float sum = 0;
  for (std::uint16_t& score : scores) {
    score = weight(score, largest, scale);
    sum += f16_to_float(score);
  }
  return {round_to_f16(largest), round_to_f16(sum)};
}

std::vector<std::uint16_t> merge_f16(std::span<const std::uint16_t> partials, std::span<const BlockStatistics> blocks,
                                     float scale) {
  float largest = -HUGE_VALF;
  for (const BlockStatistics& block : blocks) largest = larger(largest, f16_to_float(block.largest));
  const std::size_t width = partials.size() / blocks.size();
  std::vector<float> totals(width, 0.0F);
  float sum = 0;
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    const float factor = f16_to_float(weight(blocks[block].largest, largest, scale));
    sum += factor * f16_to_float(blocks[block].sum);
    for (std::size_t i = 0; i < width; ++i) totals[i] += factor * f16_to_float(partials[block * width + i]);
  }
  std::vector<std::uint16_t> row(width);
  for (std::size_t i = 0; i < width; ++i) row[i] = round_to_f16(totals[i] / sum);
  return row;
}

}  // namespace tileproof::interp
