// reduce_pack: each logical element of the seed, plus what lies at the same offset of each partial, stored in the type
// and order of the result, with zero padding.
#include "interp/kernels/kernels.h"
#include "interp/numbers/arithmetic.h"
#include "interp/numbers/numbers.h"
#include "interp/orders.h"

namespace tileproof::interp {
namespace {

std::optional<Refusal> refuse(const TileProgram& program, const Call& call) {
  const Storage& y = program[call.result].storage;
  const Storage& seed = program[call.operands[0]].storage;
  const Storage& stack = program[call.operands[1]].storage;
  if (y.element.format == Format::F32) return Refusal{call.result, "its result must be f16 or f8"};
  if (seed.element != kF16 || seed.logical != y.logical)
    return Refusal{call.operands[0], "its seed must be f16, with the logical extents of its result"};
  if (element_count(seed.physical) % 8 != 0)
    return Refusal{call.operands[0], "its seed must have a multiple of 8 physical elements"};
  if (stack.element != kF16 || stack.logical != stack.physical || physical_bytes(stack) % physical_bytes(seed) != 0) {
    return Refusal{call.operands[1], "its stack must be unpadded f16, a whole number of times as large as its seed"};
  }
  return std::nullopt;
}

std::int64_t run(const Frame& frame) {
  const Operand y = frame.result;
  const Operand seed = frame.operands[0];
  const Operand stack = frame.operands[1];
  const OffsetTable from = logical_offsets(seed);
  const OffsetTable to = logical_offsets(y);
  clear(y);
  const ElementType type = y.storage->element;
  const Bytes pitch = physical_bytes(*seed.storage);
  const Bytes end = physical_bytes(*stack.storage);
  std::int64_t saturated = 0;
  for (std::size_t row = 0; row < to.rows.size(); ++row) {
    for (std::size_t column = 0; column < to.columns.size(); ++column) {
      const Bytes source = from.rows[row] + from.columns[column];
      const Bytes target = to.rows[row] + to.columns[column];
      std::uint16_t sum = load16(seed.bytes + source);
      for (Bytes at = source; at < end; at += pitch) sum = add_f16(sum, load16(stack.bytes + at));
      encode(type, f16_to_float(sum), y.bytes + target);
      saturated += saturates(type, f16_to_float(sum)) ? 1 : 0;
      if (junk_in_terms(frame, source)) std::fill_n(y.junk + target, element_bytes(type), 1);
    }
  }
  return saturated;
}

std::optional<OperandByte> blame(const Frame& frame, Bytes byte) {
  const Shape at = *coordinates_at(*frame.result.storage, byte);
  if (!is_logical(*frame.result.storage, at)) return std::nullopt;
  return junk_in_terms(frame, element_offset(*frame.operands[0].storage, at));
}

RealRow over_reals(RealFrame& frame) {
  const RealRow sums = joined<Scalar::Add>(frame);
  const Storage& seed = frame.storage(0);
  RealRow values;
  for_each_offset(storage_offsets(seed, seed.logical), [&](Bytes offset) { values.push_back(sums[offset / 2]); });
  return values;
}

}  // namespace

const KernelModel kReducePackModel{refuse, 0, run, blame, {over_reals, Elements::InMemory, Elements::Logical}};

}  // namespace tileproof::interp
