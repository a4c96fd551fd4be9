#include "compiler/kernels/reduce.h"

namespace tileproof {
namespace {

Refusal refusal(const TileProgram& program, const Call& call) {
  const std::int64_t elements = element_count(program[call.result].storage.physical);
  if (!all_of_type(program, call, kF16)) return "reduce takes f16";
  if (elements % kReduceGranule != 0) return "reduce takes a multiple of 8 elements";
  if (element_count(operand_storage(program, call, 0).physical) != elements ||
      element_count(operand_storage(program, call, 1).physical) % elements != 0) {
    return "reduce takes a seed of its result's size, and a stack of whole partials";
  }
  return std::nullopt;
}

Cycles cycles(const TileProgram& program, const Call& call) {
  const std::int64_t elements = element_count(program[call.result].storage.physical);
  return reduce_cycles(elements, 1 + element_count(operand_storage(program, call, 1).physical) / elements);
}

}  // namespace

Cycles reduce_cycles(std::int64_t elements, std::int64_t partials) {
  return 282 + 6 * ceil_div(elements, 48) * (9 + 2 * partials);
}

const KernelFamily kReduceFamily{refusal, cycles, [](std::size_t operand) { return operand == 0; }};

}  // namespace tileproof
