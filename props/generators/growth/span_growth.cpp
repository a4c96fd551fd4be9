// Edits of the spans of one step.
#include "props/generators/draw.h"
#include "props/generators/edits/slices.h"
#include "props/generators/growth/tile_editor.h"

namespace tileproof {
namespace {

Bytes some_word() { return draw::one_of<Bytes>({2, 4, 4, 8, 8, 8, 8, 16, 32}); }

/// Equal to one of another span nearby, next to what it was, or far larger.
std::int64_t changed(std::int64_t value, std::int64_t other, std::int64_t unit, std::int64_t most) {
  switch (draw::between(0, 6)) {
    case 0: return other;
    case 1: return value + unit;
    case 2: return std::max<std::int64_t>(0, value - unit);
    case 3: return draw::percent(50) ? 2 * value : value / 2;
    default: return unit * draw::count(draw::percent(10) ? 0 : 1, most);
  }
}

/// Bytes that the step will no longer write would be junk, and take with them every output that they reach.
void keep_defined(TileEditor& editor, const Span& written) {
  if (draw::percent(60)) feed(editor.program, {resolve(editor.program, written.buffer).root});
}

void change_shape(TileEditor& editor) {
  const Span other = editor.near_span();
  const std::vector<Span*> spans = editor.spans();
  if (spans.empty()) return change_kernel(editor);
  const Span old = *spans[0];
  keep_defined(editor, old);
  const bool by_rows = draw::percent(50);
  const std::int64_t rows = by_rows ? changed(old.rows, other.rows, 1, 5000) : old.rows;
  const Bytes width = by_rows ? old.width : changed(old.width, other.width, some_word(), 20'000);
  for (Span* span : spans) {
    // A span that had one row gets gaps now and then, and one whose rows touched keeps that.
    const Bytes gap = span->rows > 1 ? span->pitch - span->width : draw::one_of<Bytes>({0, 8, 8, width});
    *span = {span->buffer, span->offset, width, rows,
             draw::percent(50) ? std::max(span->pitch, width + gap) : width + gap};
  }
}

/// The same bytes as rows that touch, or the same number of bytes in one row.
void fold_rows(TileEditor& editor) {
  const std::int64_t ways = draw::count(2, 9);
  for (Span* span : editor.spans()) {
    *span = span->rows == 1 ? Span{span->buffer, span->offset, span->width / ways, ways, span->width / ways}
                            : plain_span(span->buffer, span->offset, span->rows * span->width);
  }
}

/// Each side becomes a part of what it was, and not always the same part.
void narrow(TileEditor& editor) {
  const std::vector<Span*> spans = editor.spans();
  if (spans.empty() || is_empty(*spans[0])) return change_kernel(editor);
  keep_defined(editor, *spans[0]);
  const Bytes word = some_word();
  const Bytes width = word * draw::between(1, std::max<Bytes>(1, spans[0]->width / word - 1));
  const std::int64_t rows = draw::percent(50) ? spans[0]->rows : draw::between(1, spans[0]->rows);
  for (Span* span : spans) {
    const Bytes unit = draw::one_of({2, 4, 8});
    if (draw::percent(50)) span->offset += unit * draw::between(0, std::max<Bytes>(0, span->width - width) / unit);
    if (draw::percent(50)) span->offset += span->pitch * draw::between(0, std::max<std::int64_t>(0, span->rows - rows));
    span->width = width;
    span->rows = rows;
  }
}

/// One side becomes bytes that a step nearby touches.
void borrow_span(TileEditor& editor) {
  const Span other = editor.near_span();
  const std::vector<Span*> spans = editor.spans();
  if (spans.empty()) return change_kernel(editor);
  Span& side = *draw::one_of(spans);
  if (draw::percent(50)) {
    side = {other.buffer, other.offset, side.width, side.rows, other.rows > 1 ? other.pitch : side.pitch};
  } else {
    for (Span* span : spans) *span = {span->buffer, span->offset, other.width, other.rows, span->pitch};
    side = other;
  }
  editor.observe_site();
}

void swap_sides(TileEditor& editor) {
  const std::vector<Span*> spans = editor.spans();
  if (spans.size() < 2) return change_kernel(editor);
  Span* const first = draw::one_of(spans);
  std::swap(*first, *(first == spans.back() ? spans.front() : spans.back()));
  editor.observe_site();
}

void move_to_fresh_buffer(TileEditor& editor) {
  const std::vector<Span*> spans = editor.spans();
  if (spans.empty()) return;
  Span& side = *draw::one_of(spans);
  const Tile tile = editor.program[side.buffer].tile;
  side = editor.fresh_like(side, spans.size() > 1 && draw::percent(30) ? editor.other_tile(tile) : tile);
  editor.observe_site();
}

void change_receivers(TileEditor& editor) {
  if (auto* copy = std::get_if<Copy>(&editor.step())) editor.step() = Exchange{{{{copy->to}, copy->from}}};
  if (editor.sent() == nullptr) return;
  const Span other = editor.near_span();
  Send& send = *editor.sent();
  const Tile home = editor.program[send.from.buffer].tile;
  if (send.to.size() > 1 && draw::percent(20)) {
    send.to.erase(send.to.begin() + draw::between(0, std::ssize(send.to) - 1));
  } else if (draw::percent(25)) {
    send.to.push_back({other.buffer, other.offset, send.from.width, send.from.rows, send.from.pitch});
  } else {
    std::set<Tile> taken;
    for (const Span& to : send.to) taken.insert(editor.program[to.buffer].tile);
    if (draw::percent(85)) taken.insert(home);
    const std::int64_t more = draw::count(1, draw::percent(30) ? 280 : 70);
    for (Tile tile = 0, added = 0; added < more; ++tile) {
      if (taken.contains(tile)) continue;
      editor.program.machine.tiles = std::max(editor.program.machine.tiles, tile + 1);
      send.to.push_back(editor.fresh_like(send.to[0], more > 2 || draw::percent(30) ? tile : editor.other_tile(home)));
      ++added;
    }
  }
  if (draw::percent(40)) draw::shuffle(send.to);
  editor.observe_site();
}

void change_call_operands(TileEditor& editor) {
  const Span other = editor.near_span();
  auto* call = std::get_if<Opaque>(&editor.step());
  if (call == nullptr) return;
  if (draw::percent(25)) {
    call->name = draw::one_of({"f", "g"});
  } else {
    (draw::percent(60) ? call->from : call->to).push_back(other);
  }
  editor.observe_site();
}

}  // namespace

void change_span(TileEditor& editor) {
  const Span other = editor.near_span();
  const std::vector<Span*> spans = editor.spans();
  if (spans.empty()) return change_kernel(editor);
  Span& span = *draw::one_of(spans);
  auto* fill = std::get_if<Fill>(&editor.step());
  const std::int64_t pick = draw::between(0, 99);
  if (fill != nullptr && pick < 25) {
    fill->value = draw::percent(25) ? Pattern{} : draw_pattern(editor.program[span.buffer].storage.element);
  } else if (pick < 40) {
    change_shape(editor);
  } else if (pick < 70 && span.rows > 1) {
    span.pitch = draw::percent(20) ? span.width : changed(span.pitch, other.pitch, some_word(), 600);
  } else if (draw::percent(50)) {
    span.offset = changed(span.offset, other.offset, some_word(), 10'000);
  } else {
    const Bytes distance = draw::one_of({span.width, span.pitch, span.rows * span.pitch});
    span.offset = std::max<Bytes>(0, span.offset + (draw::percent(60) ? distance : -distance));
  }
}

std::vector<TileGrowth> span_growths() {
  return {{12, change_span, 12, 8},  {6, change_shape, 6, 6},     {2, fold_rows, 2, 3},
          {6, narrow, 3, 8},         {10, borrow_span, 10, 4},    {2, swap_sides, 2, 3},
          {3, move_to_fresh_buffer}, {4, change_receivers, 4, 6}, {1, change_call_operands, 1, 2}};
}

}  // namespace tileproof
