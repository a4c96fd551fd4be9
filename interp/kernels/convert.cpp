// The linear cast changes the element type, and pack the element order and padding.
#include "interp/kernels/kernels.h"
#include "interp/numbers/numbers.h"
#include "interp/orders.h"

namespace tileproof::interp {
namespace {

std::optional<Refusal> refuse_cast(const TileProgram& program, const Call& call) {
  const BufferId operand = call.operands[0];
  const Storage& y = program[call.result].storage;
  const Storage& x = program[operand].storage;
  if (x.element == y.element) return Refusal{operand, "its operand and its result must differ in type"};
  if (y.order.kind != OrderKind::Linear) return Refusal{call.result, "its result must be linear, unless it is f8"};
  if (x.order.kind != OrderKind::Linear) return Refusal{operand, "its operand must be linear"};
  if (x.physical != y.physical) return Refusal{operand, "its operand must have the physical extents of its result"};
  return std::nullopt;
}

std::int64_t run_cast(const Frame& frame) {
  const Operand y = frame.result;
  const Operand x = frame.operands[0];
  const Bytes to_size = element_bytes(y.storage->element);
  const Bytes from_size = element_bytes(x.storage->element);
  const std::int64_t count = element_count(y.storage->physical);
  for (std::int64_t i = 0; i < count; ++i) {
    encode(y.storage->element, decode(x.storage->element, x.bytes + i * from_size), y.bytes + i * to_size);
    const std::uint8_t* junk = x.junk + i * from_size;
    std::fill_n(y.junk + i * to_size, to_size, *std::max_element(junk, junk + from_size));
  }
  if (y.storage->element.format != Format::F8) return 0;
  std::int64_t saturated = 0;
  for_each_offset(storage_offsets(*x.storage, y.storage->logical), [&](Bytes offset) {
    saturated += saturates(y.storage->element, decode(x.storage->element, x.bytes + offset)) ? 1 : 0;
  });
  return saturated;
}

std::optional<OperandByte> blame_cast(const Frame& frame, Bytes byte) {
  const std::int64_t element = byte / element_bytes(frame.result.storage->element);
  return junk_in_element(frame, 0, element * element_bytes(frame.operands[0].storage->element));
}

std::optional<Refusal> refuse_pack(const TileProgram& program, const Call& call) {
  const BufferId operand = call.operands[0];
  const Storage& y = program[call.result].storage;
  const Storage& x = program[operand].storage;
  if (x.element != y.element) return Refusal{operand, "its operand must have the element type of its result"};
  if (x.logical != y.logical) return Refusal{operand, "its operand must have the logical extents of its result"};
  return std::nullopt;
}

/// A pack computes nothing: like a copy it keeps bits, and moves junk byte by byte.
std::int64_t run_pack(const Frame& frame) {
  const Operand y = frame.result;
  const Operand x = frame.operands[0];
  const OffsetTable to = logical_offsets(y);
  const OffsetTable from = logical_offsets(x);
  clear(y);
  copy_elements(y.storage->element, y.bytes, to, x.bytes, from);
  copy_elements(y.storage->element, y.junk, to, x.junk, from);
  return 0;
}

std::optional<OperandByte> blame_pack(const Frame& frame, Bytes byte) {
  const Storage& y = *frame.result.storage;
  const Operand& x = frame.operands[0];
  const Shape coordinates = *coordinates_at(y, byte);
  if (!is_logical(y, coordinates)) return std::nullopt;
  const Bytes source = element_offset(*x.storage, coordinates) + byte % element_bytes(y.element);
  if (x.junk[source] == 0) return std::nullopt;
  return OperandByte{0, source};
}

}  // namespace

const KernelModel kCastModel{refuse_cast, 0, run_cast, blame_cast, {unchanged, Elements::InMemory}};
const KernelModel kPackModel{refuse_pack, 0, run_pack, blame_pack, {nullptr, Elements::Logical}};

}  // namespace tileproof::interp
