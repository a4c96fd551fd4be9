#include "interp/kernels/kernels.h"

#include <cstring>

namespace tileproof::interp {

bool holds_junk(const Operand& operand) {
  return std::memchr(operand.junk, 1, physical_bytes(*operand.storage)) != nullptr;
}

void clear(const Operand& result) {
  std::memset(result.bytes, 0, physical_bytes(*result.storage));
  std::memset(result.junk, 0, physical_bytes(*result.storage));
}

std::optional<Refusal> refuse_all_but_f16(const TileProgram& program, const Call& call) {
  constexpr std::string_view kRule = "it works on f16 only";
  if (program[call.result].storage.element != kF16) return Refusal{call.result, kRule};
  for (const BufferId operand : call.operands) {
    if (program[operand].storage.element != kF16) return Refusal{operand, kRule};
  }
  return std::nullopt;
}

std::optional<OperandByte> junk_in_element(const Frame& frame, std::optional<std::size_t> operand, Bytes offset) {
  const Operand& source = operand ? frame.operands[*operand] : frame.result;
  for (Bytes byte = offset; byte < offset + element_bytes(source.storage->element); ++byte) {
    if (source.junk[byte] != 0) return OperandByte{operand, byte};
  }
  return std::nullopt;
}

std::optional<OperandByte> junk_in_terms(const Frame& frame, Bytes offset) {
  std::optional<OperandByte> found = junk_in_element(frame, 0, offset);
  const Bytes end = physical_bytes(*frame.operands[1].storage);
  for (; !found && offset < end; offset += physical_bytes(*frame.operands[0].storage))
    found = junk_in_element(frame, 1, offset);
  return found;
}

}  // namespace tileproof::interp
