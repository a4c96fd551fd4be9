#include <algorithm>

#include "compiler/kernels/costs.h"
#include "compiler/kernels/families.h"
#include "compiler/kernels/fill.h"

namespace tileproof {
namespace {

bool is_linear_f16(const Storage& storage) {
  return storage.element == kF16 && storage.order.kind == OrderKind::Linear;
}

bool is_plain_gelu(const TileProgram& program, const Call& call) {
  return call.kernel == Kernel::Gelu && program[call.result].storage.element.format != Format::F8;
}

Refusal f8_output_refusal(const Storage& to, const Storage& from) {
  if (!is_linear_f16(from) || to.logical != from.logical)
    return "an f8 output takes linear f16 of the same logical extents";
  if (!is_f8_output_order(to.order.kind)) return "it cannot write f8 in this order";
  if (to.logical.back() % kF8ColumnGranule != 0) return "an f8 output takes whole groups of 4 columns";
  return std::nullopt;
}

Refusal refusal(const TileProgram& program, const Call& call) {
  const Storage& to = program[call.result].storage;
  const Storage& from = operand_storage(program, call, 0);
  if (is_plain_gelu(program, call)) {
    if (!all_of_type(program, call, kF16) || !same_geometry(to, from)) return "gelu takes f16 laid out like its result";
    return element_count(to.physical) % 2 == 0 ? Refusal{} : "gelu takes an even number of elements";
  }
  const std::int64_t width = from.logical.back();
  for (std::size_t operand = 1; operand < call.operands.size(); ++operand) {
    const Storage& row = operand_storage(program, call, operand);
    if (!is_linear_f16(row) || row.logical.back() != width || element_count(row.logical) != width) {
      return "a row parameter is linear f16, with one element for each column";
    }
  }
  if (to.element.format == Format::F8) return f8_output_refusal(to, from);
  if (!is_linear_f16(to) || !is_linear_f16(from) || to.logical != from.logical)
    return "it takes linear f16 of equal logical extents";
  return call.kernel == Kernel::BiasGelu && width % 2 != 0 ? "bias_gelu takes an even number of columns" : Refusal{};
}

Cycles call_cycles(const TileProgram& program, const Call& call) {
  return producer_cycles(call.kernel, program[call.result].storage);
}

}  // namespace

Cycles gelu_cycles(std::int64_t elements) {
  const std::int64_t blocks = elements / 16;
  const std::int64_t leftover_pairs = elements % 16 / 2;
  if (leftover_pairs == 0) return 330 + 462 * ceil_div(blocks, kWorkers);
  // Blocks are dealt round-robin, and the leftover goes to the worker whose turn is next.
  return std::max(330 + 480 * ceil_div(blocks, kWorkers), 342 + 480 * (blocks / kWorkers) + 120 * leftover_pairs);
}

Cycles producer_cycles(Kernel kernel, const Storage& result) {
  const std::int64_t rows = folded_rows(result);
  const std::int64_t width = result.physical.back();
  const bool panels = result.order.kind == OrderKind::AmpLeft;
  if (result.element.format == Format::F8) {
    if (kernel == Kernel::Gelu) return 138 + rows * (372 + 1002 * ceil_div(width, 192));
    if (kernel == Kernel::BiasGelu) return 330 + rows * (198 + (panels ? 12 : 0) + 1104 * ceil_div(width, 192));
    return 132 + rows * (1623 + 12 * ceil_div(width, 48) + 60 * ceil_div(width, 12) +
                         (panels && rows > 1 ? 192 : 36) * ceil_div(width, 24));
  }
  if (kernel == Kernel::Gelu) return gelu_cycles(rows * width);
  if (kernel == Kernel::LayerNorm) return 132 + rows * (1419 + 12 * ceil_div(width, 48) + 102 * ceil_div(width, 24));
  // The narrow path is published only as "about 1.5 times".
  const Cycles row = 228 + 90 * ceil_div(width, 24);
  return 222 + rows * (width % 4 == 0 ? row : row * 3 / 2);
}

const KernelFamily kProducerFamily{refusal, call_cycles, [](std::size_t operand) { return operand == 0; },
                                   is_plain_gelu};

}  // namespace tileproof
