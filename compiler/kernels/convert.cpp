#include "compiler/kernels/costs.h"
#include "compiler/kernels/families.h"

namespace tileproof {
namespace {

bool is_linear_cast(const TileProgram& program, const Call& call) {
  return program[call.result].storage.order.kind == OrderKind::Linear;
}

Refusal cast_call_refusal(const TileProgram& program, const Call& call) {
  return cast_refusal(program[call.result].storage, operand_storage(program, call, 0));
}

Refusal pack_refusal(const TileProgram& program, const Call& call) {
  if (!all_of_type(program, call, program[call.result].storage.element)) return "pack takes one type on both sides";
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

Refusal cast_refusal(const Storage& to, const Storage& from) {
  if (to.element == from.element) return "cast takes two different types";
  if (to.order.kind == OrderKind::Linear) {
    return same_geometry(to, from) ? Refusal{} : "a linear cast takes linear buffers of equal physical extents";
  }
  const bool from_rows =
      from.order.kind == OrderKind::Linear && to.order.kind == OrderKind::AmpLeft && from.logical.back() % 4 == 0;
  if (to.element.format != Format::F8 || from.element != kF16 || to.logical != from.logical ||
      (!from_rows && to.order.kind != from.order.kind)) {
    return "a cast into panels makes f8 of f16 with the same logical extents: in its own order, or amp_left of linear "
           "rows of 4n elements";
  }
  return std::nullopt;
}

Cycles cast_cycles(const Storage& to, const Storage& from) {
  const std::int64_t elements = element_count(to.physical);
  if (to.order.kind == OrderKind::Linear) {
    // Published for F16 to FP8 and for F32 to F16. The other pairs are priced as the one with the same widest type.
    return to.element == kF32 || from.element == kF32 ? kCastLaunch + 48 * ceil_div(elements, 12)
                                                      : kCastLaunch + 24 * ceil_div(elements, 48);
  }
  const std::int64_t rows = to.order.kind == OrderKind::AmpLeft ? folded_rows(to) : kPanelColumns;
  const std::int64_t panels = ceil_div(elements, panel_lanes(to.element) * rows);
  return rows <= 32 && panels >= 6 ? kCastLaunch + ceil_div(panels, 6) * (120 + 72 * rows)
                                   : kCastLaunch + panels * (120 + 72 * ceil_div(rows, 6));
}

Cycles pack_cycles(const Storage& to, const Storage& from) {
  const std::int64_t elements = element_count(to.physical);
  const std::int64_t width = from.logical.back();
  if (to.element == kF16 && from.order.kind == OrderKind::Linear) {
    if (to.order.kind == OrderKind::AmpLeft && width % 2 == 0) return kPackLaunch + elements;
    if ((to.order.kind == OrderKind::AmpRight || to.order.kind == OrderKind::BlockMajor) && width % 4 == 0) {
      const std::int64_t columns = to.physical.back();
      return 300 + 6 * ceil_div(folded_rows(to), 12) * (columns == 16 ? 60 : 12 + 140 * ceil_div(columns, 16));
    }
  }
  return kPackLaunch + 10 * elements;
}

const KernelFamily kCastFamily{
    .refusal = cast_call_refusal, .cycles = call_cycles<cast_cycles>, .reads_padding = is_linear_cast};
const KernelFamily kPackFamily{
    .refusal = pack_refusal, .cycles = call_cycles<pack_cycles>, .reads_padding = skips_padding};

}  // namespace tileproof
