// block_softmax and merge. Each row of the result is made from whole rows of logical elements, and is junk if any of
// them is. Padding is not read, and that of the result is zeroed.
#include "interp/kernels/kernels.h"
#include "interp/numbers/numbers.h"
#include "interp/numbers/row_arithmetic.h"
#include "interp/orders.h"

namespace tileproof::interp {
namespace {

/// The rows of an operand that one row of the result reads, one after another: its own in each block.
class RowReader {
 public:
  RowReader(const Frame& frame, std::size_t operand)
      : frame_(frame),
        operand_(operand),
        offsets_(logical_offsets(frame.operands[operand])),
        rows_(element_count(frame.result.storage->logical) / frame.result.storage->logical.back()) {}

  std::vector<std::uint16_t> values(std::size_t row) const {
    std::vector<std::uint16_t> values;
    for_each(row, [&](Bytes offset) { values.push_back(load16(frame_.operands[operand_].bytes + offset)); });
    return values;
  }

  std::optional<OperandByte> junk(std::size_t row) const {
    std::optional<OperandByte> found;
    for_each(row, [&](Bytes offset) { found = found ? found : junk_in_element(frame_, operand_, offset); });
    return found;
  }

 private:
  void for_each(std::size_t row, const auto& visit) const {
    for (; row < offsets_.rows.size(); row += rows_) {
      for (const Bytes column : offsets_.columns) visit(offsets_.rows[row] + column);
    }
  }

  const Frame& frame_;
  std::size_t operand_;
  OffsetTable offsets_;
  std::size_t rows_;
};

void store(const Operand& result, Bytes offset, std::uint16_t value, bool junk) {
  store16(result.bytes + offset, value);
  store16(result.junk + offset, f16_shadow(junk));
}

std::optional<Refusal> refuse_block_softmax(const TileProgram& program, const Call& call) {
  if (auto refusal = refuse_all_but_f16(program, call)) return refusal;
  for (const BufferId buffer : {call.result, call.operands[0]}) {
    if (program[buffer].storage.order.kind != OrderKind::AmpLeft) return Refusal{buffer, "it works on amp_left only"};
  }
  Shape wanted = program[call.operands[0]].storage.logical;
  wanted.back() = (wanted.back() + 15) / 16 * 16 + 2;
  if (program[call.result].storage.logical == wanted) return std::nullopt;
  return Refusal{call.result, "each row of its result must have a column for each key, rounded up to 16, and 2 more"};
}

std::int64_t run_block_softmax(const Frame& frame) {
  const RowReader scores(frame, 0);
  const OffsetTable to = logical_offsets(frame.result);
  clear(frame.result);
  for (std::size_t row = 0; row < to.rows.size(); ++row) {
    std::vector<std::uint16_t> values = scores.values(row);
    const bool junk = scores.junk(row).has_value();
    const BlockStatistics statistics = block_softmax_f16(values, frame.scale);
    for (std::size_t key = 0; key < values.size(); ++key)
      store(frame.result, to.rows[row] + to.columns[key], values[key], junk);
    store(frame.result, to.rows[row] + to.columns[to.columns.size() - 2], statistics.largest, junk);
    store(frame.result, to.rows[row] + to.columns.back(), statistics.sum, junk);
  }
  return 0;
}

RealRow real_block_softmax(RealFrame& frame) {
  RealRow& scores = frame.operands[0];
  const std::size_t keys = frame.storage(0).logical.back();
  const std::size_t width = frame.result().logical.back();
  RealRow result(scores.size() / keys * width);
  for (std::size_t row = 0; row < scores.size() / keys; ++row) {
    const std::span<Real> weights(&scores[row * keys], keys);
    std::ranges::copy(frame.reals.exponentials(weights, frame.call.scale), &result[(row + 1) * width - kRowStatistics]);
    std::ranges::copy(weights, &result[row * width]);
  }
  return result;
}

std::optional<Refusal> refuse_merge(const TileProgram& program, const Call& call) {
  if (auto refusal = refuse_all_but_f16(program, call)) return refusal;
  const Shape& y = program[call.result].storage.logical;
  Shape wanted{program[call.operands[0]].storage.logical.front(), element_count(y) / y.back(), y.back()};
  if (program[call.operands[0]].storage.logical != wanted) {
    return Refusal{call.operands[0], "its partials must be [blocks,rows,width], for the rows and width of its result"};
  }
  wanted.back() = 2;
  if (program[call.operands[1]].storage.logical == wanted) return std::nullopt;
  return Refusal{call.operands[1], "its statistics must be [blocks,rows,2]"};
}

std::int64_t run_merge(const Frame& frame) {
  const RowReader partials(frame, 0);
  const RowReader statistics(frame, 1);
  const OffsetTable to = logical_offsets(frame.result);
  clear(frame.result);
  for (std::size_t row = 0; row < to.rows.size(); ++row) {
    const std::vector<std::uint16_t> pairs = statistics.values(row);
    std::vector<BlockStatistics> blocks;
    for (std::size_t at = 0; at < pairs.size(); at += 2) blocks.push_back({pairs[at], pairs[at + 1]});
    const std::vector<std::uint16_t> merged = merge_f16(partials.values(row), blocks, frame.scale);
    const bool junk = partials.junk(row) || statistics.junk(row);
    for (std::size_t column = 0; column < merged.size(); ++column)
      store(frame.result, to.rows[row] + to.columns[column], merged[column], junk);
  }
  return 0;
}

RealRow real_merge(RealFrame& frame) {
  Reals& reals = frame.reals;
  const Shape& extents = frame.storage(0).logical;
  const std::int64_t rows = extents[1];
  const std::int64_t width = extents[2];
  const auto of_each_block = [&](std::size_t operand, std::int64_t first, std::int64_t columns) {
    return strided(frame.operands[operand], first, rows * columns, extents[0]);
  };
  RealRow result;
  for (std::int64_t row = 0; row < rows; ++row) {
    RealRow factors = of_each_block(1, row * kRowStatistics, kRowStatistics);
    reals.exponentials(factors, frame.call.scale);
    const Real sum = reals.dot(factors, of_each_block(1, row * kRowStatistics + 1, kRowStatistics));
    for (std::int64_t column = 0; column < width; ++column)
      result.push_back(reals.div(reals.dot(factors, of_each_block(0, row * width + column, width)), sum));
  }
  return result;
}

std::optional<OperandByte> blame_row(const Frame& frame, Bytes byte) {
  const Storage& y = *frame.result.storage;
  const Shape at = *coordinates_at(y, byte);
  if (!is_logical(y, at)) return std::nullopt;
  const std::int64_t row = flat_index(at, y.logical, at.size() - 1);
  std::optional<OperandByte> found;
  for (std::size_t operand = 0; !found && operand < frame.operands.size(); ++operand)
    found = RowReader(frame, operand).junk(row);
  return found;
}

}  // namespace

const KernelModel kBlockSoftmaxModel{
    refuse_block_softmax, 0, run_block_softmax, blame_row, {real_block_softmax, Elements::Logical}};
const KernelModel kMergeModel{refuse_merge, 0, run_merge, blame_row, {real_merge, Elements::Logical}};

}  // namespace tileproof::interp
