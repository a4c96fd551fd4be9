#include "sim/bound_call.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "compiler/ir/text.h"
#include "compiler/kernels/families.h"
#include "compiler/kernels/steps.h"
#include "compiler/target/memory_rules.h"
#include "sim/forecast.h"
#include "sim/kernels/formulas.h"

namespace tileproof::sim {
namespace {

[[noreturn]] void refuse(const TileProgram& program, const Step& step, std::string_view cause) {
  throw InternalError(fmt::format("the simulator cannot bind '{}': {}", to_text(program, step), cause));
}

void execute(const BoundFill& call, const Context& context) {
  fill(call.first.at(context.trip), call.call, call.value);
}

constexpr std::uint64_t absorbed(std::uint64_t state, std::uint64_t number) {
  const std::uint64_t product = (state ^ number) * 0x9E3779B97F4A7C15;
  return product ^ product >> 32;
}

std::int64_t elements_of(const BoundOpaque::Operand& operand) {
  return operand.rows * operand.width / element_bytes(operand.type);
}

/// Room for each operand as floats.
std::int64_t operand_floats(const BoundOpaque& call) { return elements_of(call.from[0]) * std::ssize(call.from); }

void execute_formula(const BoundOpaque& call, const Context& context) {
  const auto convert = [&](ElementType to, std::uint8_t* y, ElementType from, const std::uint8_t* x,
                           std::int64_t count) {
    to == from ? void(std::copy_n(x, count * element_bytes(to), y)) : void(context.kernels.cast(to, y, from, x, count));
  };
  const auto for_each_row = [&](const BoundOpaque::Operand& operand, std::uint8_t* floats, const auto& visit) {
    const std::int64_t count = operand.width / element_bytes(operand.type);
    for (std::int64_t row = 0; row < operand.rows; ++row)
      visit(operand.first.at(context.trip) + row * operand.pitch, floats + row * count * element_bytes(kF32), count);
  };
  const std::int64_t count = elements_of(call.from[0]);
  for (std::size_t at = 0; at < call.from.size(); ++at) {
    for_each_row(call.from[at], context.scratch + at * count * element_bytes(kF32),
                 [&](std::uint8_t* row, std::uint8_t* floats, std::int64_t size) {
                   convert(kF32, floats, call.from[at].type, row, size);
                 });
  }
  auto* const values = reinterpret_cast<float*>(context.scratch);
  run_formula(*call.formula, values, count, elements_of(call.to[0]), values + operand_floats(call));
  for_each_row(call.to[0], context.scratch, [&](std::uint8_t* row, std::uint8_t* floats, std::int64_t size) {
    convert(call.to[0].type, row, kF32, floats, size);
  });
}

void execute(const BoundOpaque& call, const Context& context) {
  if (call.formula) return execute_formula(call, context);
  const auto row_of = [&](const BoundOpaque::Operand& operand, std::int64_t row) {
    return std::span(operand.first.at(context.trip) + row * operand.pitch, operand.width);
  };
  std::uint64_t state = call.seed;
  for (const auto& from : call.from) {
    state = absorbed(state, from.rows * from.width);
    for (std::int64_t row = 0; row < from.rows; ++row) {
      for (const std::uint8_t byte : row_of(from, row)) state = absorbed(state, byte);
    }
  }
  for (const auto& to : call.to) {
    for (std::int64_t row = 0; row < to.rows; ++row) {
      for (std::uint8_t& byte : row_of(to, row)) {
        state = absorbed(state, 1);
        byte = static_cast<std::uint8_t>((state >> 56 & 0xBE) + 1);
      }
    }
  }
}

void execute(const BoundCopy& call, const Context& context) {
  copy_rows(call.to.at(context.trip), call.from.at(context.trip), call.rows);
}

void execute(const BoundGemm& call, const Context& context) {
  const std::int64_t trip = context.trip;
  (context.kernels.*call.kernel)(call.y.at(trip), call.a.at(trip), call.w.at(trip), call.shape,
                                 reinterpret_cast<float*>(context.scratch), Forecast(call, context).ranges());
}

void execute(const BoundReduce& call, const Context& context) {
  const std::int64_t trip = context.trip;
  context.kernels.reduce(call.y.at(trip), call.seed.at(trip), call.stack.at(trip), call.count, call.partials,
                         Forecast(call, context).ranges());
}

void execute(const BoundElementwise& call, const Context& context) {
  const std::int64_t trip = context.trip;
  context.kernels.by_rows(call.kernel, call.y.at(trip), call.a.at(trip), call.b.at(trip), call.rows, call.width);
}

void execute(const BoundConversion& call, const Context& context) {
  std::uint8_t* const y = call.y.at(context.trip);
  const std::uint8_t* const x = call.x.at(context.trip);
  if (call.logical) context.saturated += call.logical->apply(context.kernels, y, x, context.scratch);
  if (call.linear_count == 0) return;
  const std::int64_t saturated = context.kernels.cast(call.to, y, call.from, x, call.linear_count);
  if (!call.logical) context.saturated += saturated;
}

}  // namespace

BoundCall bind_call(const TileProgram& program, const Sram& sram, const Fill& fill, std::int64_t trips) {
  const BufferId view = fill.span.buffer;
  const auto bound = bind_fill(fill.span, address_of(program, view, 0), sram.size(view));
  const auto* call = std::get_if<FillCall>(&bound);
  if (call == nullptr) refuse(program, fill, "a fill takes whole words inside its buffer");
  return BoundFill{sram.locate(fill.span, trips), *call, fill.value};
}

BoundCall bind_call(const TileProgram& program, const Sram& sram, const Opaque& call, std::int64_t trips) {
  const auto operand = [&](const Span& span) -> BoundOpaque::Operand {
    if (program[span.buffer].tile != program[call.to.front().buffer].tile)
      refuse(program, call, "its spans lie on different tiles");
    if (is_empty(span)) return {};
    return {sram.locate(span, trips), span.width, span.rows, span.pitch, program[span.buffer].storage.element};
  };
  const FormulaKernel* kernel = find_kernel(program.machine, call.name);
  BoundOpaque bound{absorbed(0, call.name.size()), {}, {}, kernel != nullptr ? kernel->formula : nullptr};
  for (const char letter : call.name) bound.seed = absorbed(bound.seed, static_cast<unsigned char>(letter));
  bound.seed = absorbed(bound.seed, call.to.size());
  for (const Span& span : call.to) {
    bound.to.push_back(operand(span));
    bound.seed = absorbed(bound.seed, span.rows * span.width);
  }
  for (const Span& span : call.from) bound.from.push_back(operand(span));
  return bound;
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
  const Reach reach = description_of(call.kernel).reach;
  const bool is_physical = reads_padding(program, call);
  if (reach == Reach::Product) {
    const auto kernel = first.element == kF16 ? &VectorKernels::gemm_f16 : &VectorKernels::gemm_f8;
    const float factor = std::ldexp(1.0F, first.element.scale + operand_storage(program, call, 1).element.scale);
    const GemmShape shape{folded_rows(result), first.physical.back(), result.physical.back(), call.accumulate, factor};
    return BoundGemm{kernel, y, operand(0), operand(1), shape, element_bytes(first.element)};
  }
  if (reach == Reach::Stack && is_physical) return BoundReduce{y, operand(0), operand(1), count, elements(1) / count};
  if (call.kernel == Kernel::Cast || call.kernel == Kernel::Pack) {
    const bool padded_f8 = result.element.format == Format::F8 && result.logical != result.physical;
    auto logical = padded_f8 || !is_physical ? std::make_unique<Packing>(result, first) : nullptr;
    return BoundConversion{y, operand(0), result.element, first.element, is_physical ? count : 0, std::move(logical)};
  }
  if (const std::size_t last = call.operands.size() - 1; is_physical)
    return BoundElementwise{call.kernel, y, operand(0), operand(last), count / elements(last), elements(last)};
  return bind_staged(program, sram, call, trips);
}

Bytes scratch_bytes(const BoundCall& call) {
  constexpr Bytes kFloatBytes = sizeof(float);
  const Overloaded needed{
      [](const BoundGemm& gemm) { return gemm_scratch_floats(gemm.shape) * kFloatBytes; },
      [](const BoundConversion& conversion) { return conversion.logical ? conversion.logical->scratch_bytes() : 0; },
      [](const BoundStaged& staged) { return staged.stages->scratch_bytes; },
      [](const BoundOpaque& opaque) {
        return opaque.formula ? (operand_floats(opaque) + formula_scratch_floats(*opaque.formula)) * kFloatBytes : 0;
      },
      [](const auto&) { return Bytes{0}; }};
  return round_up(std::visit(needed, call), kCacheLineBytes);
}

void run_call(const BoundCall& call, const Context& context) {
  std::visit([&](const auto& bound) { execute(bound, context); }, call);
}

}  // namespace tileproof::sim
