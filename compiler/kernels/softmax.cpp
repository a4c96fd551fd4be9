
#include <algorithm>

#include "compiler/kernels/costs.h"
#include "compiler/kernels/families.h"

namespace tileproof {
namespace {

constexpr std::int64_t kFewestKeysToSplit = 128;

Refusal refusal(const TileProgram& program, const Call& call) {
  const Storage& to = program[call.result].storage;
  const Storage& from = operand_storage(program, call, 0);
  if (!all_of_type(program, call, kF16) || to.logical != from.logical)
    return "softmax takes f16 of equal logical extents";
  if (to.order != from.order || (to.order.kind != OrderKind::Linear && to.order.kind != OrderKind::AmpLeft)) {
    return "softmax takes two linear buffers or two amp_left ones";
  }
  return std::nullopt;
}

/// The cheaper published form, and for the division a derived pass over the result, priced as an add.
Cycles cycles(const TileProgram& program, const Call& call) {
  const Storage& to = program[call.result].storage;
  const std::int64_t rows = folded_rows(to);
  const std::int64_t padded = round_up(to.physical.back(), 16);
  return block_softmax_cycles(rows, to.logical.back(), padded) + add_cycles(1, rows * padded);
}

Refusal block_refusal(const TileProgram& program, const Call& call) {
  const Storage& to = program[call.result].storage;
  const Storage& from = operand_storage(program, call, 0);
  if (!all_of_type(program, call, kF16) || to.order.kind != OrderKind::AmpLeft || from.order != to.order)
    return "block_softmax takes amp_left f16";
  Shape extents = from.logical;
  extents.back() = round_up(extents.back(), kPanelColumns) + kRowStatistics;
  return to.logical == extents ? Refusal{} : "a row of block_softmax is its keys, rounded up to 16, and 2 statistics";
}

Cycles block_cycles(const TileProgram& program, const Call& call) {
  const Storage& from = operand_storage(program, call, 0);
  return block_softmax_cycles(folded_rows(from), from.logical.back(), from.physical.back());
}

Refusal merge_refusal(const TileProgram& program, const Call& call) {
  const Shape& to = program[call.result].storage.logical;
  const Shape& partials = operand_storage(program, call, 0).logical;
  const std::int64_t rows = element_count(to) / to.back();
  if (!all_of_type(program, call, kF16)) return "merge takes f16";
  if (partials != Shape{partials[0], rows, to.back()} ||
      operand_storage(program, call, 1).logical != Shape{partials[0], rows, kRowStatistics}) {
    return "merge takes [blocks,rows,width] and [blocks,rows,2], for the rows and width of its result";
  }
  return std::nullopt;
}

Cycles merge_call_cycles(const TileProgram& program, const Call& call) {
  const Shape& partials = operand_storage(program, call, 0).logical;
  return merge_cycles(partials[0], partials[1], partials[2]);
}

}  // namespace

Cycles softmax_cycles(std::int64_t rows, std::int64_t keys, std::int64_t padded_keys, bool split) {
  if (split) return 408 + 6 * ceil_div(rows, 2) * (130 + 41 * ceil_div(padded_keys, 48)) + 126 * ceil_div(rows, 6);
  // A masked row costs 18 cycles more to set up. It is priced at all its padded keys, within 1% of the one published
  // point.
  return (keys == padded_keys ? 216 : 234) + 6 * ceil_div(rows, 6) * (40 + 41 * padded_keys / 16);
}

Cycles block_softmax_cycles(std::int64_t rows, std::int64_t keys, std::int64_t padded_keys) {
  const Cycles whole = softmax_cycles(rows, keys, padded_keys, false);
  return keys < kFewestKeysToSplit ? whole : std::min(whole, softmax_cycles(rows, keys, padded_keys, true));
}

Cycles merge_cycles(std::int64_t blocks, std::int64_t rows, std::int64_t width) {
  const auto call = [&](Cycles setup, Cycles per_pair) {
    return 222 + 6 * ceil_div(rows, 6) * (setup + 1 + 3 * (width / 16) + per_pair * ceil_div(width, 2));
  };
  if (blocks == 1) return call(27 + 3 + 3, 4 + 1);
  return call(27, 4) + (blocks - 2) * call(34, 6) + call(34 + 5 + 3, 6 + 1);
}

const KernelFamily kSoftmaxFamily{refusal, cycles, [](std::size_t) { return true; }, skips_padding};
const KernelFamily kBlockSoftmaxFamily{
    .refusal = block_refusal, .cycles = block_cycles, .reads_padding = skips_padding};
const KernelFamily kMergeFamily{.refusal = merge_refusal, .cycles = merge_call_cycles, .reads_padding = skips_padding};

}  // namespace tileproof
