#include <limits>

#include "props/generators/draw.h"
#include "props/generators/tile_programs.h"

namespace tileproof {
namespace {

constexpr Bytes kWord = 8;

/// In the words of a view of `words`.
Span draw_range(BufferId view, std::int64_t words) {
  const std::int64_t width = draw::between(1, draw::percent(70) ? std::min<std::int64_t>(words, 4) : words);
  const std::int64_t pitch = width + (draw::percent(15) ? 0 : draw::between(1, 4));
  const std::int64_t rows = draw::percent(25) ? 1 : draw::between(1, (words - width) / pitch + 1);
  const std::int64_t spare = words - (rows - 1) * pitch - width;
  const std::int64_t offset = draw::percent(30) ? spare : draw::between(0, spare);
  return {view, offset * kWord, width * kWord, rows, (rows == 1 && draw::percent(80) ? width : pitch) * kWord};
}

Span spoil(Span span, Bytes size) {
  constexpr Bytes kHuge = std::numeric_limits<Bytes>::max() / kWord * kWord;
  switch (draw::between(0, 8)) {
    case 0: span.offset += draw::between(1, 7); break;
    case 1: span.width -= draw::between(1, 7); break;
    case 2: span.pitch += draw::between(1, 7); break;
    case 3: span.offset += size - end_of(span) + kWord; break;
    case 4: span.offset = -kWord * draw::between(1, 2); break;
    case 5: span.pitch = span.width - kWord; break;
    case 6: (draw::percent(50) ? span.width : span.rows) *= -1; break;
    // (rows - 1) * pitch wraps around to zero.
    case 7: span = {span.buffer, span.offset, span.width, 5, Bytes{1} << 62}; break;
    default: span = {span.buffer, kHuge - span.width, span.width, 2, span.pitch};
  }
  return span;
}

/// Clears the padding of each row, widened to whole words over live bytes, and then writes those.
void add_widened_clear(TileProgram& program, Tile tile) {
  const std::int64_t rows = draw::between(1, 7);
  const std::int64_t physical = 4 * draw::between(1, 5);
  const std::int64_t columns = draw::between(1, physical - 1);
  const BufferId from = add_buffer(program, {"x", tile, dense_storage(kF16, {rows, columns})});
  const BufferId to = add_buffer(program, {"y", tile, {kF16, {rows, columns}, {rows, physical}}});
  const Bytes begin = round_down(2 * columns, kWord);
  for (std::int64_t row = 0; row < rows; ++row) {
    program.steps.emplace_back(Fill{plain_span(to, begin + 2 * physical * row, 2 * physical - begin)});
  }
  program.steps.emplace_back(Copy{{to, 0, 2 * columns, rows, 2 * physical}, {from, 0, 2 * columns, rows, 2 * columns}});
  program.inputs.push_back(whole_port(program, Role::Input, from));
  program.outputs.push_back(whole_port(program, Role::Output, to));
  program.outputs.back().zero_padding = true;
}

}  // namespace

TileProgram draw_zero_ranges(const Machine& machine, bool valid) {
  TileProgram program{"zero_ranges", machine};
  const auto tile = static_cast<Tile>(draw::between(0, machine.tiles - 1));
  const std::int64_t words = draw::between(1, draw::percent(80) ? 40 : 200);
  const std::int64_t guard = draw::between(0, 3);
  const BufferId all =
      add_buffer(program, {"all", tile, dense_storage(kF16, {4 * (guard + words + draw::between(0, 3))})});
  const BufferId view =
      add_buffer(program, {"v", tile, dense_storage(kF16, {4 * words}), {}, ViewOf{all, guard * kWord}});
  program.inputs.push_back(whole_port(program, Role::Input, all));
  program.outputs.push_back(whole_port(program, Role::Output, all));

  for (std::int64_t ranges = draw::between(1, 3); ranges > 0; --ranges) {
    Span span = draw_range(view, words);
    if (draw::percent(10)) (draw::percent(50) ? span.width : span.rows) = 0;
    if (span.rows > 8 || draw::percent(60)) {
      program.steps.emplace_back(Fill{span});
      continue;
    }
    for (std::int64_t row = 0; row < span.rows; ++row) {
      program.steps.emplace_back(Fill{plain_span(view, span.offset + row * span.pitch, span.width)});
    }
  }
  if (!valid) program.steps.emplace_back(Fill{spoil(draw_range(view, words), words * kWord)});
  if (draw::percent(30)) draw::shuffle(program.steps);
  if (draw::percent(30)) add_widened_clear(program, tile);
  return program;
}

}  // namespace tileproof
