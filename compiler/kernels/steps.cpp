#include "compiler/kernels/steps.h"

#include <algorithm>

#include "compiler/ir/formula.h"
#include "compiler/ir/step_queries.h"
#include "compiler/kernels/costs.h"
#include "compiler/kernels/families.h"
#include "compiler/kernels/fill.h"
#include "compiler/kernels/strides.h"
#include "compiler/kernels/transfer.h"

namespace tileproof {
namespace {

/// Nothing is known of the kernel: this is about a launch, and a cycle for each word that it touches.
Cycles placeholder_cycles(const Opaque& call) {
  constexpr Cycles kLaunch = 300;
  Bytes touched = 0;
  for (const auto* spans : {&call.to, &call.from}) {
    for (const Span& span : *spans) touched += span.rows * span.width;
  }
  return kLaunch + ceil_div(touched, kFillWordBytes);
}

/// No formula kernel has been timed. Each operation is priced as one call of the nearest published kernel: GeLU for
/// exp, tanh and sqrt, and add for the others.
Cycles derived_cycles(const Formula& formula, std::int64_t elements) {
  const Cycles plain = add_cycles(1, elements);
  Cycles cycles = formula.fold ? plain : 0;
  for (const FormulaNode& node : formula.nodes) {
    const bool is_slow = node.op == Scalar::Exp || node.op == Scalar::Tanh || node.op == Scalar::Sqrt;
    if (!node.operands.empty()) cycles += is_slow ? gelu_cycles(elements) : plain;
  }
  return std::max(cycles, plain);
}

void for_each_operand_span(const TileProgram& program, const Call& call, const auto& visit) {
  const bool is_physical = reads_padding(program, call);
  const bool is_stack = description_of(call.kernel).reach == Reach::Stack && !is_physical;
  for (std::size_t position = 0; position < call.operands.size(); ++position) {
    // The padding of each array in a stack is that of the seed.
    const Storage& storage = operand_storage(program, call, is_stack ? 0 : position);
    const Bytes size = physical_bytes(operand_storage(program, call, position));
    const auto in_each_array = [&](Span span) {
      span.buffer = call.operands[position];
      for (; span.offset < size; span.offset += physical_bytes(storage)) visit(span);
    };
    if (is_physical || storage.logical == storage.physical) {
      in_each_array(plain_span({}, 0, physical_bytes(storage)));
    } else {
      std::ranges::for_each(box_spans(storage, storage.logical), in_each_array);
    }
  }
}

}  // namespace

const KernelFamily& family_of(Kernel kernel) { return description_of(kernel).family; }

bool all_of_type(const TileProgram& program, const Call& call, ElementType type) {
  const auto has_type = [&](BufferId buffer) { return program[buffer].storage.element == type; };
  return has_type(call.result) && std::ranges::all_of(call.operands, has_type);
}

void for_each_access(const TileProgram& program, const Step& step, const AccessVisitor& visit) {
  if (const auto* call = std::get_if<Call>(&step)) {
    for_each_operand_span(program, *call, [&](const Span& span) { visit(span, false); });
    if (call->accumulate) visit(whole_span(program, call->result), false);
    return visit(whole_span(program, call->result), true);
  }
  for_each_stated_span(step, [&](const Span& span, bool is_write) {
    if (!is_write && !is_empty(span)) visit(span, false);
  });
  for_each_stated_span(step, [&](const Span& span, bool is_write) {
    if (is_write && !is_empty(span)) visit(span, true);
  });
}

Accesses accesses(const TileProgram& program, const Step& step) {
  Accesses found;
  for_each_access(program, step,
                  [&](const Span& span, bool is_write) { (is_write ? found.writes : found.reads).push_back(span); });
  return found;
}

Refusal call_refusal(const TileProgram& program, const Call& call) {
  for (const BufferId operand : call.operands) {
    if (program[operand].tile != program[call.result].tile) return "a kernel's operands lie on the tile of its result";
  }
  return family_of(call.kernel).refusal(program, call);
}

Tile tile_of(const TileProgram& program, const Step& step) {
  if (const auto* fill = std::get_if<Fill>(&step)) return program[fill->span.buffer].tile;
  if (const auto* copy = std::get_if<Copy>(&step)) return program[copy->to.buffer].tile;
  if (const auto* opaque = std::get_if<Opaque>(&step)) return program[opaque->to.front().buffer].tile;
  return program[std::get<Call>(step).result].tile;
}

Cycles local_cycles(const TileProgram& program, const Step& step) {
  if (const auto* fill = std::get_if<Fill>(&step)) return fill_cycles(fill->span);
  if (const auto* copy = std::get_if<Copy>(&step)) return copy_cycles(*copy);
  if (const auto* opaque = std::get_if<Opaque>(&step)) {
    const Formula* formula = formula_of(program.machine, opaque->name);
    return formula != nullptr ? derived_cycles(*formula, elements_in(program, opaque->from[0]))
                              : placeholder_cycles(*opaque);
  }
  const Call& call = std::get<Call>(step);
  return family_of(call.kernel).cycles(program, call);
}

}  // namespace tileproof
