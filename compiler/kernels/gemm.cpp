#include "compiler/kernels/costs.h"
#include "compiler/kernels/families.h"
#include "compiler/target/memory_rules.h"

namespace tileproof {
namespace {

Refusal refusal(const TileProgram& program, const Call& call) {
  const Storage& result = program[call.result].storage;
  const Storage& left = operand_storage(program, call, 0);
  const Storage& right = operand_storage(program, call, 1);
  if (result.element != kF16 || left.element.format == Format::F32 || left.element.format != right.element.format) {
    return "gemm takes two f16 operands or two f8 ones, and writes f16";
  }
  if (result.order.kind != OrderKind::AmpLeft || left.order.kind != OrderKind::AmpLeft ||
      right.order.kind != OrderKind::AmpRight) {
    return "gemm takes amp_left times amp_right, and writes amp_left";
  }
  if (right.physical.size() != 2 || left.physical.back() != right.physical[0] ||
      result.physical.back() != right.physical[1] || folded_rows(result) != folded_rows(left)) {
    return "gemm's physical extents must be [R,N] from [R,K] and [K,N]";
  }
  return std::nullopt;
}

Cycles cycles(const TileProgram& program, const Call& call) {
  const Storage& left = operand_storage(program, call, 0);
  // Placement puts weights in region 1 when it can, so an unplaced program is priced as if it could.
  const bool interleaved = !is_placed(program) || in_region1(program.machine, address_of(program, call.operands[1], 0));
  return gemm_cycles(left.element, folded_rows(left), left.physical.back(),
                     program[call.result].storage.physical.back(), interleaved);
}

}  // namespace

Cycles gemm_cycles(ElementType operands, std::int64_t rows, std::int64_t k, std::int64_t columns, bool interleaved) {
  const std::int64_t panels = ceil_div(k, panel_lanes(operands)) * ceil_div(columns, kPanelColumns);
  return 294 + panels * (4 * rows + (interleaved ? 160 : 266));
}

const KernelFamily kGemmFamily{refusal, cycles};

}  // namespace tileproof
