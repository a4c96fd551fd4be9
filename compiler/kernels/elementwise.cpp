#include <algorithm>

#include "compiler/kernels/costs.h"
#include "compiler/kernels/families.h"

namespace tileproof {
namespace {

Refusal binary_refusal(const TileProgram& program, const Call& call) {
  const Storage& result = program[call.result].storage;
  const Storage& second = operand_storage(program, call, 1);
  if (!all_of_type(program, call, kF16)) return "add, sub, mul and div take f16";
  if (!same_geometry(result, operand_storage(program, call, 0)) ||
      !(same_geometry(result, second) || is_repeated_suffix(second, result))) {
    return "it takes operands laid out like its result, or a second one that is a linear suffix of it";
  }
  return std::nullopt;
}

Cycles binary_cycles(const TileProgram& program, const Call& call) {
  const std::int64_t width = element_count(operand_storage(program, call, 1).physical);
  return add_cycles(element_count(program[call.result].storage.physical) / width, width);
}

}  // namespace

Cycles add_cycles(std::int64_t rows, std::int64_t width) {
  return width % 4 == 0 ? 270 + rows * (234 + 18 * ceil_div(width, 24)) : 450 + 54 * ceil_div(rows * width, 12);
}

bool is_repeated_suffix(const Storage& part, const Storage& whole) {
  if (part.order.kind != OrderKind::Linear || whole.order.kind != OrderKind::Linear) return false;
  const auto first = std::ranges::find_if(part.physical, [](std::int64_t extent) { return extent != 1; });
  const std::ptrdiff_t length = part.physical.end() - first;
  return length <= std::ssize(whole.physical) && std::equal(first, part.physical.end(), whole.physical.end() - length);
}

const KernelFamily kBinaryFamily{binary_refusal, binary_cycles, [](std::size_t /*operand*/) { return true; }};

}  // namespace tileproof
