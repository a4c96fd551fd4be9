// Edits that change one thing in every place that has it. Most passes ask that two things be equal or adjacent, and
// go wrong on their value. An edit of one place would only keep such a pass from firing.
#include "props/generators/draw.h"
#include "props/generators/edits/slices.h"
#include "props/generators/growth/graph_growth.h"
#include "props/generators/growth/tile_editor.h"

namespace tileproof {
namespace {

/// Of every step and send.
std::vector<Span*> all_spans(TileProgram& program) {
  std::vector<Span*> all;
  for (Step& step : program.steps) for_each_stated_span(step, [&](Span& span, bool) { all.push_back(&span); });
  return all;
}

/// The bytes that spans no longer write would be junk.
void feed_all(TileEditor& editor) {
  std::set<BufferId> roots;
  for (const Span* span : all_spans(editor.program)) roots.insert(resolve(editor.program, span->buffer).root);
  if (draw::percent(70)) feed(editor.program, roots);
}

/// Every offset, width and pitch, by one factor.
void magnify(TileEditor& editor) {
  const std::int64_t factor = draw::count(2, 4100);
  for (Span* span : all_spans(editor.program)) {
    if (end_of(*span) * factor > kMostGrownBytes) throw InputError("it would be too large");
    *span = {span->buffer, span->offset * factor, span->width * factor, span->rows, span->pitch * factor};
  }
  for (Buffer& buffer : editor.program.buffers) {
    if (buffer.view) *buffer.view = {buffer.view->parent, buffer.view->offset * factor, buffer.view->step * factor};
  }
  feed_all(editor);
}

/// Every span of one buffer, by one distance.
void translate(TileEditor& editor) {
  const BufferId buffer = editor.near_span().buffer;
  const auto unit = draw::one_of<Bytes>({2, 4, 8, 8, 8, 32});
  const Bytes distance = unit * draw::count(1, 8200);
  for (Span* span : all_spans(editor.program)) span->offset += span->buffer == buffer ? distance : 0;
  feed_all(editor);
}

void change_all_rows(TileEditor& editor) {
  const std::int64_t from = editor.near_span().rows;
  const std::int64_t rows = draw::count(1, 4100);
  const Bytes gap = draw::one_of({0, 8, 32});
  std::map<BufferId, Bytes> ends;
  for (const Span* span : all_spans(editor.program))
    ends[span->buffer] = std::max(ends[span->buffer], span->offset + span->width);
  for (Span* span : all_spans(editor.program)) {
    if (span->rows != from) continue;
    if (from == 1) span->pitch = ends[span->buffer] + gap;
    span->rows = rows;
  }
  feed_all(editor);
}

void change_all_elements(TileEditor& editor) {
  std::vector<ElementType> used;
  for (const Buffer& buffer : editor.program.buffers)
    used.insert(used.end(), buffer.storage.element == kF16 ? 1 : 4, buffer.storage.element);
  const ElementType from = draw::one_of(used);
  const bool rescales = from.format == Format::F8 && draw::percent(80);
  const ElementType to = rescales ? ElementType{Format::F8, static_cast<int>(draw::between(-32, 31))} : draw_element();
  for (Buffer& buffer : editor.program.buffers) {
    if (buffer.storage.element != from) continue;
    buffer.storage.element = to;
    if (!rescales) buffer.address.reset();
    if (const auto cause = storage_defect(buffer.storage)) throw InputError(*cause);
  }
}

void change_all_storages(TileEditor& editor) {
  const Storage from = editor.program[editor.near_span().buffer].storage;
  Storage to = varied(from);
  if (draw::percent(40)) to = varied(to);
  replace_storage(editor.program, from, to);
}

/// The value of fills, the trips of loops or the attribute of calls.
void change_all_attributes(TileEditor& editor) {
  TileProgram& program = editor.program;
  const Step like = draw::percent(70) ? editor.step() : draw::one_of(program.steps);
  Step to = like;
  if (auto* fill = std::get_if<Fill>(&to)) fill->value = draw_pattern(program[fill->span.buffer].storage.element);
  if (auto* repeat = std::get_if<Repeat>(&to)) repeat->trips = draw::count(1, 1100);
  if (auto* call = std::get_if<Call>(&to)) draw_attribute(*call);
  for (Step& step : program.steps) {
    if (step.index() != like.index()) continue;
    if (auto* fill = std::get_if<Fill>(&step); fill != nullptr && fill->value == std::get<Fill>(like).value)
      fill->value = std::get<Fill>(to).value;
    if (std::holds_alternative<Repeat>(step) && step == like) step = to;
    if (auto* call = std::get_if<Call>(&step); call != nullptr && call->kernel == std::get<Call>(like).kernel) {
      Call changed = std::get<Call>(to);
      std::tie(changed.result, changed.operands) = std::tie(call->result, call->operands);
      *call = std::move(changed);
    }
  }
}

}  // namespace

std::vector<TileGrowth> alike_growths() {
  return {{3, magnify, 0},
          {3, translate, 0},
          {3, change_all_rows, 1},
          {4, change_all_elements, 2},
          {5, change_all_storages, 2},
          {4, change_all_attributes, 1}};
}

}  // namespace tileproof
