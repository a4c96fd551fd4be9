// attention: as the machine computes it, a block of keys at a time; as the real function; and the bound between them.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "interp/graph/graph_ops.h"
#include "interp/host.h"
#include "interp/numbers/arithmetic.h"
#include "interp/numbers/exact.h"
#include "interp/numbers/numbers.h"
#include "interp/numbers/row_arithmetic.h"

namespace tileproof::interp {
namespace {

/// One head of one entry of the batch, as matrices of floats that zeros pad to whole panels.
class Head {
 public:
  Head(const Op& op, Operands operands, std::int64_t entry, std::int64_t head)
      : keys(operands[1]->type.shape.end()[-2]),
        width(op.type.shape.back() / op.heads),
        scale(static_cast<float>(1 / std::sqrt(static_cast<double>(depth_of(op, operands))))),
        queries_(*operands[0]),
        depth_(depth_of(op, operands)),
        first_query_(entry * op.type.shape.end()[-2] * op.heads + head),
        heads_(op.heads),
        keys_across_(round_up(depth_, kStepDepth) * keys),
        values_(round_up(keys, kStepDepth) * width) {
    for (std::int64_t key = 0; key < keys; ++key) {
      const std::int64_t row = (entry * keys + key) * op.heads + head;
      for (std::int64_t i = 0; i < depth_; ++i)
        keys_across_[i * keys + key] = element_at(*operands[1], row * depth_ + i);
      for (std::int64_t i = 0; i < width; ++i) values_[key * width + i] = element_at(*operands[2], row * width + i);
    }
  }

  /// The flat element of the result at which this query's share begins.
  std::int64_t first_result(std::int64_t query) const { return (first_query_ + query * heads_) * width; }

  float value(std::int64_t key, std::int64_t column) const { return values_[key * width + column]; }

  std::vector<float> scores(std::int64_t query, Arithmetic arithmetic) const {
    std::vector<float> row(depth_);
    for (std::int64_t i = 0; i < depth_; ++i)
      row[i] = element_at(queries_, (first_query_ + query * heads_) * depth_ + i);
    return times(std::move(row), keys_across_.data(), keys, arithmetic);
  }

  /// The sum of the values from the key `first` on, each times its weight.
  std::vector<float> weigh(std::vector<float> weights, std::int64_t first, Arithmetic arithmetic) const {
    return times(std::move(weights), &values_[first * width], width, arithmetic);
  }

  const std::int64_t keys;
  const std::int64_t width;
  const float scale;

 private:
  static std::int64_t depth_of(const Op& op, Operands operands) { return operands[0]->type.shape.back() / op.heads; }

  static std::vector<float> times(std::vector<float> row, const float* matrix, std::int64_t columns,
                                  Arithmetic arithmetic) {
    row.resize(round_up(std::ssize(row), kStepDepth));
    std::vector<float> sums(columns);
    const MatrixProduct product{row.data(), matrix, sums.data(), 1, std::ssize(row), columns, std::ssize(row)};
    arithmetic == Arithmetic::Machine ? accumulate_gemm(product, kF16) : accumulate_f32(product);
    return sums;
  }

  const HostTensor& queries_;
  std::int64_t depth_;
  std::int64_t first_query_;  ///< Counted in heads' shares of rows.
  std::int64_t heads_;
  std::vector<float> keys_across_;
  std::vector<float> values_;
};

std::vector<float> on_machine(const Head& head, std::int64_t query, std::int64_t blocks) {
  const std::int64_t block = kStepDepth * ceil_div(ceil_div(head.keys, kStepDepth), blocks);
  const std::vector<float> scores = head.scores(query, Arithmetic::Machine);
  std::vector<BlockStatistics> statistics;
  std::vector<std::uint16_t> partials;
  for (std::int64_t first = 0; first < head.keys; first += block) {
    std::vector<std::uint16_t> codes(std::min(block, head.keys - first));
    std::transform(&scores[first], &scores[first] + codes.size(), codes.begin(), gemm_result);
    statistics.push_back(block_softmax_f16(codes, head.scale));
    std::vector<float> weights = map_each(codes, f16_to_float);
    for (const float sum : head.weigh(std::move(weights), first, Arithmetic::Machine))
      partials.push_back(gemm_result(sum));
  }
  return map_each(merge_f16(partials, statistics, head.scale), f16_to_float);
}

std::vector<float> in_reals(const Head& head, std::int64_t query) {
  std::vector<float> weights = head.scores(query, Arithmetic::Reference);
  const float largest = std::ranges::max(weights);
  double sum = 0;
  for (float& weight : weights) sum += weight = std::exp((weight - largest) * head.scale);
  std::vector<float> row = head.weigh(std::move(weights), 0, Arithmetic::Reference);
  for (float& value : row) value = static_cast<float>(value / sum);
  return row;
}

}  // namespace

HostTensor evaluate_attention(const Op& op, Operands operands, Arithmetic arithmetic) {
  HostTensor result = zero_tensor(op.type);
  const std::int64_t queries = op.type.shape.end()[-2];
  const std::int64_t entries = element_count(op.type.shape) / (queries * op.type.shape.back());
  for (std::int64_t index = 0; index < entries * op.heads; ++index) {
    const Head head(op, operands, index / op.heads, index % op.heads);
    for (std::int64_t query = 0; query < queries; ++query) {
      std::int64_t element = head.first_result(query);
      for (const float value : arithmetic == Arithmetic::Machine ? on_machine(head, query, op.grid ? op.grid->k : 1)
                                                                 : in_reals(head, query)) {
        set_element(result, element++, value);
      }
    }
  }
  return result;
}

// Key j has the real weight w = exp(-x), where x is its scaled distance below the largest score. The machine takes the
// product of two F16 exponentials, whose arguments add up to -x and are each rounded twice to F32 and once to F16. So
// it is off by at most
//
//     d = w (exp(x (u + 2^-22) + 2^-23) (1 + u)^2 - 1) + 2^-23          u = 2^-11; the 2^-23 are for underflow
//
// A term of either sum is then rounded to F16 at most once for each panel of keys, and to F32 once for each key and
// block, which gives the factor g. The doubles here are off by far less than the last F32 rounding that g allows.
std::optional<std::string> check_attention_error(const Op& op, Operands operands, const HostTensor& result,
                                                 std::int64_t element) {
  constexpr double kUnit = 0x1p-11;
  constexpr double kUnderflow = 0x1p-25;
  const std::int64_t columns = op.type.shape.back();
  const std::int64_t queries = op.type.shape.end()[-2];
  const Head head(op, operands, element / columns / queries, element % columns / (columns / op.heads));
  const std::vector<float> scores = head.scores(element / columns % queries, Arithmetic::Machine);
  const auto panels = static_cast<double>(ceil_div(head.keys, kStepDepth));
  const double g = std::expm1(panels * kUnit + (static_cast<double>(head.keys) + panels + 2) * 0x1p-24);
  const double largest = std::ranges::max(scores);

  double top = 0;
  double bottom = 0;
  double top_error = panels * kUnderflow * (1 + g);
  double bottom_error = 0;
  double magnitudes = 0;
  for (std::int64_t key = 0; key < head.keys; ++key) {
    const double value = head.value(key, element % head.width);
    const double x = (largest - scores[key]) * head.scale;
    const double weight = std::exp(-x);
    const double off =
        std::exp(x * (kUnit + 0x1p-22 - 1) + 4 * kUnderflow) * (1 + kUnit) * (1 + kUnit) - weight + 4 * kUnderflow;
    top += weight * value;
    bottom += weight;
    top_error += (off + g * (weight + off)) * std::abs(value);
    bottom_error += off + g * (weight + off);
    magnitudes += std::max(1.0, std::abs(value)) * (1 + g);
  }
  if (!std::isfinite(top_error) || magnitudes >= kF16Overflow || bottom_error >= bottom / 2) return std::nullopt;
  const double real = top / bottom;
  const double quotient_error = (top_error + std::abs(real) * bottom_error) / (bottom - bottom_error);
  const double bound = quotient_error + (kUnit + 0x1p-23) * (std::abs(real) + quotient_error) + kUnderflow;
  const float found = element_at(result, element);
  if (std::abs(found - real) <= bound || std::abs(real) + bound >= kF16Overflow) return std::nullopt;
  return fmt::format(
      "element {} of {} is {}, but the real attention is {:.9g}, and rounding accounts for at most {:.6g}", element,
      op.name, found, real, bound);
}

}  // namespace tileproof::interp
