#include "compiler/kernels/costs.h"
#include "compiler/kernels/families.h"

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

Refusal pack_refusal(const TileProgram& program, const Call& call) {
  const Storage& to = program[call.result].storage;
  const Storage& seed = operand_storage(program, call, 0);
  const Storage& stack = operand_storage(program, call, 1);
  if (seed.element != kF16 || stack.element != kF16 || to.element == kF32)
    return "reduce_pack takes f16, and writes f16 or f8";
  if (seed.logical != to.logical) return "reduce_pack takes a seed with the logical extents of its result";
  const std::int64_t elements = element_count(seed.physical);
  if (elements % kReduceGranule != 0 || element_count(stack.physical) % elements != 0) {
    return "reduce_pack takes a seed of 8n elements, and a stack of whole partials";
  }
  if (stack.logical != stack.physical) return "the stack of reduce_pack has no padding of its own";
  return std::nullopt;
}

/// Derived: the published reduction and the published conversions that give the same result, less the one launch that
/// the last of them would make.
Cycles pack_call_cycles(const TileProgram& program, const Call& call) {
  const Storage& to = program[call.result].storage;
  const Storage& seed = operand_storage(program, call, 0);
  const std::int64_t elements = element_count(seed.physical);
  const Cycles sum = reduce_cycles(elements, 1 + element_count(operand_storage(program, call, 1).physical) / elements);
  if (to.element == kF16) return sum + pack_cycles(to, seed) - kPackLaunch;
  Storage reordered = to;
  reordered.element = kF16;
  return sum + (cast_refusal(to, seed) ? pack_cycles(reordered, seed) : 0) + cast_cycles(to, seed) - kCastLaunch;
}

}  // namespace

Cycles reduce_cycles(std::int64_t elements, std::int64_t partials) {
  return 282 + 6 * ceil_div(elements, 48) * (9 + 2 * partials);
}

const KernelFamily kReduceFamily{refusal, cycles, [](std::size_t operand) { return operand == 0; }};

const KernelFamily kReducePackFamily{
    .refusal = pack_refusal, .cycles = pack_call_cycles, .reads_padding = skips_padding};

}  // namespace tileproof
