#include "compiler/kernels/softmax.h"

#include <algorithm>

#include "compiler/kernels/elementwise.h"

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
  const std::int64_t keys = to.logical.back();
  const std::int64_t padded = round_up(to.physical.back(), 16);
  const Cycles whole = softmax_cycles(rows, keys, padded, false);
  return (keys < kFewestKeysToSplit ? whole : std::min(whole, softmax_cycles(rows, keys, padded, true))) +
         add_cycles(1, rows * padded);
}

}  // namespace

Cycles softmax_cycles(std::int64_t rows, std::int64_t keys, std::int64_t padded_keys, bool split) {
  if (split) return 408 + 6 * ceil_div(rows, 2) * (130 + 41 * ceil_div(padded_keys, 48)) + 126 * ceil_div(rows, 6);
  // A masked row costs 18 cycles more to set up. It is priced at all its padded keys, within 1% of the one published
  // point.
  return (keys == padded_keys ? 216 : 234) + 6 * ceil_div(rows, 6) * (40 + 41 * padded_keys / 16);
}

const KernelFamily kSoftmaxFamily{refusal, cycles, [](std::size_t) { return true; },
                                  [](const TileProgram&, const Call&) { return false; }};

}  // namespace tileproof
