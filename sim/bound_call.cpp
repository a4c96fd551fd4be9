#include "sim/bound_call.h"

#include <fmt/format.h>

#include <cstring>

#include "compiler/ir/text.h"
#include "compiler/kernels/steps.h"
#include "compiler/target/memory_rules.h"
#include "sim/kernels/gelu.h"

namespace tileproof::sim {
namespace {

[[noreturn]] void refuse(const TileProgram& program, const Step& step, std::string_view cause) {
  throw InternalError(fmt::format("the simulator cannot bind '{}': {}", to_text(program, step), cause));
}

VectorKernels::Unary* VectorKernels::* cast_kernel(ElementType to, ElementType from) {
  if (to == kF32 && from == kF16) return &VectorKernels::f16_to_f32;
  if (to == kF16 && from == kF32) return &VectorKernels::f32_to_f16;
  throw InternalError(fmt::format("the simulator has no cast from {} to {}", to_text(from), to_text(to)));
}

void execute(const BoundFill& call, const Context& context) { fill(call.first.at(context.trip), call.call); }

void execute(const BoundCopy& call, const Context& context) {
  copy_rows(call.to.at(context.trip), call.from.at(context.trip), call.rows);
}

void execute(const BoundGemm& call, const Context& context) {
  const std::int64_t trip = context.trip;
  context.kernels.gemm_f16(call.y.at(trip), call.a.at(trip), call.w.at(trip), call.shape, context.scratch);
}

void execute(const BoundReduce& call, const Context& context) {
  const std::int64_t trip = context.trip;
  context.kernels.reduce(call.y.at(trip), call.seed.at(trip), call.stack.at(trip), call.count, call.partials);
}

void execute(const BoundBinary& call, const Context& context) {
  const std::int64_t trip = context.trip;
  for (std::int64_t row = 0; row < call.rows; ++row) {
    const Bytes offset = row * call.width * element_bytes(kF16);
    (context.kernels.*call.kernel)(call.y.at(trip) + offset, call.a.at(trip) + offset, call.b.at(trip), call.width);
  }
}

void execute(const BoundGelu& call, const Context& context) {
  gelu(call.y.at(context.trip), call.x.at(context.trip), call.count);
}

void execute(const BoundCast& call, const Context& context) {
  (context.kernels.*call.kernel)(call.y.at(context.trip), call.x.at(context.trip), call.count);
}

void execute(const BoundPack& call, const Context& context) {
  std::memset(call.y.at(context.trip), 0, call.cleared);
  call.elements->apply(call.y.at(context.trip), call.x.at(context.trip));
}

}  // namespace

BoundCall bind_call(const TileProgram& program, const Sram& sram, const Fill& fill, std::int64_t trips) {
  const BufferId view = fill.span.buffer;
  const auto bound = bind_fill(fill.span, address_of(program, view, 0), sram.size(view));
  const auto* call = std::get_if<FillCall>(&bound);
  if (call == nullptr) refuse(program, fill, "a fill takes whole words inside its buffer");
  return BoundFill{sram.locate(fill.span, trips), *call};
}

BoundCall bind_call(const TileProgram& program, const Sram& sram, const Copy& copy, std::int64_t trips) {
  const auto& [to, from] = copy;
  if (to.rows != from.rows || to.width != from.width) refuse(program, copy, "its spans differ in shape");
  if (program[to.buffer].tile != program[from.buffer].tile) refuse(program, copy, "its spans lie on different tiles");
  return BoundCopy{sram.locate(to, trips), sram.locate(from, trips), {to.width, to.rows, to.pitch, from.pitch}};
}

BoundCall bind_call(const TileProgram& program, const Sram& sram, const Call& call, std::int64_t trips) {
  // The kernels stay inside their operands only for the extents that the family accepts.
  if (const Refusal refusal = call_refusal(program, call)) refuse(program, call, *refusal);
  const auto operand = [&](std::size_t index) { return sram.locate(call.operands[index], trips); };
  const auto elements = [&](std::size_t index) {
    return element_count(operand_storage(program, call, index).physical);
  };
  const Storage& result = program[call.result].storage;
  const Storage& first = operand_storage(program, call, 0);
  const Location y = sram.locate(call.result, trips);
  const std::int64_t count = element_count(result.physical);
  switch (call.kernel) {
    case Kernel::Gemm:
      if (first.element != kF16) break;
      return BoundGemm{y, operand(0), operand(1),
                       GemmShape{folded_rows(result), first.physical.back(), result.physical.back(), call.accumulate}};
    case Kernel::Reduce: return BoundReduce{y, operand(0), operand(1), count, elements(1) / count};
    case Kernel::Add:
    case Kernel::Mul: {
      const auto kernel = call.kernel == Kernel::Add ? &VectorKernels::add : &VectorKernels::mul;
      return BoundBinary{kernel, y, operand(0), operand(1), count / elements(1), elements(1)};
    }
    case Kernel::Gelu: return BoundGelu{y, operand(0), count};
    case Kernel::Cast: return BoundCast{cast_kernel(result.element, first.element), y, operand(0), count};
    case Kernel::Pack:
      return BoundPack{y, operand(0), result.logical == result.physical ? 0 : physical_bytes(result),
                       std::make_unique<Rearrangement>(result, Shape{}, first, Shape{}, result.logical)};
  }
  refuse(program, call, "it has no such kernel");
}

Bytes scratch_bytes(const BoundCall& call) {
  const auto* gemm = std::get_if<BoundGemm>(&call);
  return gemm == nullptr ? 0 : round_up(gemm_scratch_floats(gemm->shape) * Bytes{sizeof(float)}, kCacheLineBytes);
}

void run_call(const BoundCall& call, const Context& context) {
  std::visit([&](const auto& bound) { execute(bound, context); }, call);
}

}  // namespace tileproof::sim
