#include "props/generators/draw.h"
#include "props/generators/tile_builder.h"
#include "props/generators/tile_programs.h"

namespace tileproof {
namespace {

constexpr Bytes kGuardBytes = 32;
constexpr Bytes kSramBytes = Bytes{640} << 10;  ///< Room for 2^16 words, which the IPU21 lacks.

/// At a power of two, or a little above one. Counters most often have 16 bits.
std::int64_t draw_count() {
  const std::int64_t power = std::int64_t{1} << draw::one_of({8, 10, 12, 14, 15, 15, 15, 16});
  return power + (draw::percent(50) ? draw::between(-1, 2) : draw::between(0, power / 16));
}

/// One word of each of the first `rows` pairs of words.
Span draw_column(BufferId buffer, std::int64_t rows) { return {buffer, 8 * draw::between(0, 1), 8, rows, 16}; }

}  // namespace

TileProgram draw_large_counts(const Machine& machine) {
  TileBuilder builder{{"large_counts", {.tiles = machine.tiles}}};
  TileProgram& program = builder.program;
  program.machine.sram_end = program.machine.sram_begin + kSramBytes;
  const std::int64_t least = draw_count();
  const std::int64_t most = least + draw::between(2, 5);
  const bool wide = draw::percent(20);
  const BufferId guarded = builder.source(Role::Input, 0, dense_storage(kF16, {4 * most + kGuardBytes}), false);
  program.outputs.push_back(whole_port(program, Role::Output, guarded));
  // Each step has its own count, since a fault often depends on a remainder.
  for (std::int64_t count = least; count <= most; ++count) {
    const Shape shape = wide ? Shape{1, 4 * count} : Shape{count, 4};
    const BufferId large = builder.view(guarded, kGuardBytes, dense_storage(kF16, shape));
    const std::int64_t pick = draw::between(0, 99);
    if (pick < 15) {
      program.steps.emplace_back(Fill{draw_column(large, count / 2)});
    } else if (pick < 30) {
      program.steps.emplace_back(Copy{{large, 0, 2, count, 8}, {large, 2 * draw::between(1, 3), 2, count, 8}});
    } else {
      Call call{draw::one_of({Kernel::Add, Kernel::Add, Kernel::Mul, Kernel::Mul, Kernel::Gelu, Kernel::BiasGelu,
                              Kernel::LayerNorm, Kernel::Softmax}),
                large,
                {large}};
      const std::size_t operands = syntax_of(call.kernel).operands;
      // A second row as long as the first might not fit.
      if (wide && operands > 1) call = {Kernel::Add, large, {large, large}};
      while (!wide && call.operands.size() < operands)
        call.operands.push_back(builder.source(Role::Param, 0, dense_storage(kF16, {4}), false));
      program.steps.emplace_back(std::move(call));
    }
  }
  return std::move(program);
}

}  // namespace tileproof
