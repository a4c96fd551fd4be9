// Motifs that lowering never makes, and other compilers do: patterns other than zero, and opaque calls.
#include <algorithm>

#include "compiler/analysis/footprint.h"
#include "compiler/ir/formula.h"
#include "compiler/ir/pattern.h"
#include "props/generators/draw.h"
#include "props/generators/tile_builder.h"

namespace tileproof {
namespace {

/// One that the machine does not declare.
std::string draw_name(const Machine& machine) {
  std::string name = draw::one_of({"max", "scan"});
  while (find_kernel(machine, name) != nullptr) name += '_';
  return name;
}

/// A span of so many elements, in a shared buffer of the tile if one has room, and otherwise in a new one.
Span span_of(TileBuilder& builder, Tile tile, std::int64_t count, bool is_read) {
  const TileProgram& program = builder.program;
  BufferId buffer = draw::one_of(builder.pool);
  if (program[buffer].tile != tile || element_count(program[buffer].storage.physical) < count || draw::percent(40)) {
    const Shape shape{count + draw::one_of({0, 0, 4})};
    const Storage storage = dense_storage(draw::one_of({kF16, kF16, kF16, kF32, kF8}), shape);
    buffer = is_read ? builder.source(Role::Input, tile, storage, false) : builder.buffer(tile, storage, false);
  }
  const Bytes size = element_bytes(program[buffer].storage.element);
  const std::int64_t room = element_count(program[buffer].storage.physical) - count;
  const std::int64_t gap = count % 2 == 0 && draw::percent(25) ? draw::between(0, room) : 0;
  const Bytes offset = size * draw::between(0, room - gap);
  return gap == 0 ? plain_span(buffer, offset, size * count)
                  : Span{buffer, offset, size * count / 2, 2, size * (count / 2 + gap)};
}

Span draw_span(const TileProgram& program, BufferId buffer) {
  if (draw::percent(15)) return whole_span(program, buffer);
  const Bytes word = draw::one_of<Bytes>({1, 2, 2, 8, 8});
  const std::int64_t words = allocated_bytes(program[buffer].storage) / word;
  const std::int64_t width = draw::between(1, std::min<std::int64_t>(words, 4));
  const std::int64_t pitch = width + draw::between(0, 2);
  const std::int64_t rows = pitch + width <= words && draw::percent(30) ? 2 : 1;
  const std::int64_t offset = draw::between(0, words - (rows - 1) * pitch - width);
  return {buffer, offset * word, width * word, draw::percent(3) ? 0 : rows, (rows == 1 ? width : pitch) * word};
}

}  // namespace

Pattern draw_pattern(ElementType type) {
  const std::uint32_t one = type == kF16 ? 0x3C00 : (type == kF32 ? 0x3F800000 : 0x40);
  const std::uint32_t lowest = type == kF16 ? 0xFC00 : (type == kF32 ? 0xFF800000 : 0xFF);
  const std::uint32_t sign = 1U << (8 * element_bytes(type) - 1);
  return pattern_of(draw::one_of({one, one, one + 1, lowest, lowest, sign, sign - 1}), type);
}

Motif draw_valued_fills(TileBuilder& builder) {
  const Motif series = draw_fills(builder);
  const auto first = std::ranges::find_if(series, is_a<Fill>);
  if (first == series.end()) return {};
  const BufferId buffer = std::get<Fill>(*first).span.buffer;
  const ElementType type = builder.program[buffer].storage.element;
  const Pattern usual = draw_pattern(type);
  const auto another = [&] { return draw::percent(50) ? Pattern{} : draw_pattern(type); };
  Motif motif;
  for (const Step& step : series) {
    const auto* fill = std::get_if<Fill>(&step);
    if (fill == nullptr || fill->span.buffer != buffer) {
      motif.push_back(step);
      continue;
    }
    const Span& span = fill->span;
    if (draw::percent(builder.odds(20))) motif.emplace_back(Fill{span, another()});
    motif.emplace_back(Fill{span, draw::percent(80) ? usual : another()});
  }
  return motif;
}

Motif draw_opaque_call(TileBuilder& builder) {
  const TileProgram& program = builder.program;
  std::vector<BufferId> near = builder.pool;
  const Tile tile = program[draw::one_of(near)].tile;
  std::erase_if(near, [&](BufferId buffer) { return program[buffer].tile != tile; });
  Opaque call{draw_name(program.machine)};
  const auto try_operand = [&](std::vector<Span>& side) {
    const Span span = draw_span(program, draw::one_of(near));
    if (std::ranges::none_of(call.to, [&](const Span& to) { return may_overlap(program, to, span); }))
      side.push_back(span);
  };
  for (int count = draw::one_of({1, 1, 2, 3}); count > 0; --count) try_operand(call.to);
  for (int count = draw::one_of({0, 1, 1, 2, 3}); count > 0; --count) try_operand(call.from);
  if (draw::percent(25)) call.from.push_back(draw::one_of(call.to));
  return {call};
}

Motif draw_formula_call(TileBuilder& builder) {
  const TileProgram& program = builder.program;
  const FormulaKernel kernel = draw::one_of(program.machine.kernels);
  const Tile tile = program[draw::one_of(builder.pool)].tile;
  const std::int64_t results = draw::one_of({1, 2, 4, 7, 8, 16});
  Opaque call{kernel.name};
  while (call.from.size() < kernel.formula->parameters)
    call.from.push_back(span_of(builder, tile, results * (kernel.formula->fold ? draw::between(1, 5) : 1), true));
  const Span to = !kernel.formula->fold && draw::percent(25) ? call.from[0] : span_of(builder, tile, results, false);
  // Views that step may come to meet on a later trip.
  const auto is_in_the_way = [&](const Span& from) {
    return from != to && footprint(program, from).memory == footprint(program, to).memory &&
           reach(footprint(program, from)).intersects(reach(footprint(program, to)));
  };
  if (std::ranges::any_of(call.from, is_in_the_way)) return {};
  call.to = {to};
  return {call};
}

Motif draw_padded_call(TileBuilder& builder) {
  TileProgram& program = builder.program;
  const Tile tile = builder.any_tile();
  const ElementType type = draw::one_of({kF16, kF16, kF16, kF32, kF8});
  const std::int64_t rows = draw::between(1, 3);
  const std::int64_t physical = 8 * draw::between(1, 2);
  const std::int64_t columns = physical - 2 * draw::between(1, 3);
  const Storage storage{type, {rows, columns}, {rows, physical}};
  Motif motif;
  BufferId padded{};
  if (draw::percent(40)) {
    const Role role = draw::percent(50) ? Role::Input : Role::Param;
    padded = builder.source(role, tile, storage, role == Role::Input && draw::percent(50));
    program.inputs.back().pattern = draw_pattern(type);
  } else {
    const BufferId dense = builder.source(Role::Input, tile, dense_storage(type, storage.logical), false);
    padded = builder.buffer(tile, storage, draw::percent(30));
    const Bytes width = columns * element_bytes(type);
    const Bytes pitch = physical * element_bytes(type);
    const Bytes begin = round_down(width, 8);
    const Pattern value = draw_pattern(type);
    for (std::int64_t row = 0; row < rows; ++row) {
      motif.emplace_back(Fill{plain_span(padded, row * pitch + begin, pitch - begin), value});
    }
    motif.emplace_back(Copy{{padded, 0, width, rows, pitch}, {dense, 0, width, rows, width}});
  }
  // Without the call, only an output's promise keeps the fills alive.
  if (draw::percent(25)) return motif;
  const BufferId result = builder.buffer(tile, dense_storage(kF16, {rows}), draw::percent(30));
  motif.emplace_back(Opaque{draw_name(program.machine), {whole_span(program, result)}, {whole_span(program, padded)}});
  return motif;
}

}  // namespace tileproof
