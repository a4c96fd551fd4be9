#include "compiler/kernels/convert.h"

namespace tileproof {
namespace {

Refusal cast_refusal(const TileProgram& program, const Call& call) {
  const Storage& to = program[call.result].storage;
  const Storage& from = operand_storage(program, call, 0);
  if (!(to.element == kF16 && from.element == kF32) && !(to.element == kF32 && from.element == kF16)) {
    return "cast converts between f16 and f32";
  }
  if (to.order.kind != OrderKind::Linear || !same_geometry(to, from))
    return "cast takes linear buffers of equal extents";
  return std::nullopt;
}

Refusal pack_refusal(const TileProgram& program, const Call& call) {
  if (!all_of_type(program, call, kF16) && !all_of_type(program, call, kF32))
    return "pack takes f16 or f32 on both sides";
  if (program[call.result].storage.logical != operand_storage(program, call, 0).logical) {
    return "pack takes equal logical extents";
  }
  return std::nullopt;
}

template <Cycles (*kPrice)(const Storage&, const Storage&)>
Cycles call_cycles(const TileProgram& program, const Call& call) {
  return kPrice(program[call.result].storage, operand_storage(program, call, 0));
}

}  // namespace

// Only the narrowing cast is published; the widening one is priced alike.
Cycles cast_cycles(const Storage& to, const Storage& /*from*/) {
  return 330 + 48 * ceil_div(element_count(to.physical), 12);
}

Cycles pack_cycles(const Storage& to, const Storage& from) {
  const std::int64_t elements = element_count(to.physical);
  const std::int64_t width = from.logical.back();
  if (to.element == kF16 && from.order.kind == OrderKind::Linear) {
    if (to.order.kind == OrderKind::AmpLeft && width % 2 == 0) return 11 + elements;
    if ((to.order.kind == OrderKind::AmpRight || to.order.kind == OrderKind::BlockMajor) && width % 4 == 0) {
      const std::int64_t columns = to.physical.back();
      return 300 + 6 * ceil_div(folded_rows(to), 12) * (columns == 16 ? 60 : 12 + 140 * ceil_div(columns, 16));
    }
  }
  return 11 + 10 * elements;
}

const KernelFamily kCastFamily{cast_refusal, call_cycles<cast_cycles>};
const KernelFamily kPackFamily{.refusal = pack_refusal,
                               .cycles = call_cycles<pack_cycles>,
                               .reads_padding = [](const TileProgram&, const Call&) { return false; }};

}  // namespace tileproof
