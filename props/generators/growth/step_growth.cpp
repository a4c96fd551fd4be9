// Edits that add, remove, move and repeat steps.
#include <utility>

#include "compiler/ir/formula.h"
#include "compiler/ir/lists.h"
#include "compiler/kernels/steps.h"
#include "props/generators/draw.h"
#include "props/generators/edits/slices.h"
#include "props/generators/growth/tile_editor.h"

namespace tileproof {
namespace {

auto at(std::vector<Step>& steps, std::size_t index) { return steps.begin() + static_cast<std::ptrdiff_t>(index); }

/// Where each loop around a step begins, the outermost first. A marker lies in its own loop.
std::vector<std::size_t> loops_around(const std::vector<Step>& steps, std::size_t step) {
  std::vector<std::size_t> open;
  for (std::size_t index = 0; index <= step; ++index) {
    if (std::holds_alternative<Repeat>(steps[index])) open.push_back(index);
    if (std::holds_alternative<End>(steps[index]) && index < step) open.pop_back();
  }
  return open;
}

/// A fill, copy, send or call that reads or writes the span.
Step step_on(TileEditor& editor, const Span& span) {
  const Tile tile = editor.program[span.buffer].tile;
  const std::int64_t pick = draw::between(0, 99);
  if (pick < 24)
    return Fill{span, draw::percent(70) ? Pattern{} : draw_pattern(editor.program[span.buffer].storage.element)};
  Span other = editor.near_span();
  other = {other.buffer, other.offset, span.width, span.rows, other.rows > 1 ? other.pitch : span.pitch};
  if (draw::percent(70)) other = editor.fresh_like(span, pick < 55 ? editor.other_tile(tile) : tile);
  const Copy copy = draw::percent(50) ? Copy{span, other} : Copy{other, span};
  // The span is not always a step's first operand.
  const auto among_others = [&](const Span& one, bool is_remote) {
    std::vector<Span> spans{one};
    while (draw::percent(is_remote && spans.size() == 1 ? 100 : 30))
      spans.push_back(editor.fresh_like(one, is_remote ? editor.other_tile(tile) : tile));
    draw::shuffle(spans);
    return spans;
  };
  if (pick < 38) return Exchange{{{among_others(copy.to, true), copy.from}}};
  if (pick < 90) return copy;
  const std::vector<FormulaKernel>& kernels = editor.program.machine.kernels;
  if (kernels.empty())
    return Opaque{"f", among_others(copy.to, false), among_others(draw::percent(30) ? copy.to : copy.from, false)};
  const FormulaKernel kernel = draw::one_of(kernels);
  return Opaque{kernel.name, {copy.to}, std::vector(kernel.formula->parameters, copy.from)};
}

void add_step(TileEditor& editor) {
  const Span span = editor.near_span();
  Step step = step_on(editor, span);
  const auto* copy = std::get_if<Copy>(&step);
  if (auto* exchange = std::get_if<Exchange>(&editor.step());
      exchange != nullptr && copy != nullptr && draw::percent(50) &&
      editor.program[copy->to.buffer].tile != editor.program[copy->from.buffer].tile) {
    editor.send = exchange->sends.size();
    exchange->sends.push_back({{copy->to}, copy->from});
    return editor.observe_site();
  }
  editor.insert_near({std::move(step)});
}

/// Another kind of step on bytes of the site takes its place.
void respell(TileEditor& editor) {
  const Accesses touched = accesses(editor.program, editor.step());
  if (touched.writes.empty()) return;
  editor.step() =
      step_on(editor, draw::one_of(touched.reads.empty() || draw::percent(50) ? touched.writes : touched.reads));
  editor.observe_site();
}

/// Makes a copy of the site's step or send the new site.
void duplicate(TileEditor& editor, bool is_adjacent) {
  if (is_loop_marker(editor.step())) throw InputError("a marker has no twin");
  const Send* send = editor.sent();
  if (send != nullptr && (is_adjacent || draw::percent(60))) {
    std::vector<Send>& sends = std::get<Exchange>(editor.step()).sends;
    sends.insert(sends.begin() + static_cast<std::ptrdiff_t>(editor.send++), Send(*send));
  } else if (is_adjacent) {
    editor.insert(editor.site + 1, {editor.step()});
  } else {
    editor.insert_near({send != nullptr && draw::percent(70) ? Exchange{{*send}} : editor.step()});
  }
}

void give_own_result(TileEditor& editor) {
  if (auto* call = std::get_if<Call>(&editor.step())) call->result = editor.fresh_like(call->result);
  const std::vector<Span*> spans = editor.spans();
  for (std::size_t side = 0;
       side < spans.size() && (side == 0 || (editor.sent() != nullptr && side + 1 < spans.size())); ++side)
    spans[side]->buffer = editor.fresh_like(spans[side]->buffer);
  editor.observe_site();
}

void twin(TileEditor& editor) {
  duplicate(editor, false);
  if (draw::percent(editor.sent() != nullptr ? 85 : 45)) give_own_result(editor);
  if (draw::percent(70)) change_span(editor);
}

/// Twins that go on where the site ends: beside it, below it, or a fixed way further.
void continue_series(TileEditor& editor) {
  const std::int64_t more = draw::percent(75) ? 1 : draw::count(1, 280);
  const bool is_below = draw::percent(50);
  const Bytes gap = draw::one_of({0, 0, 0, 8});
  for (Span* span : editor.spans()) {
    if (!is_below && span->rows > 1) span->pitch = std::max(span->pitch, (more + 1) * (span->width + gap));
  }
  for (std::int64_t count = 0; count < more; ++count) {
    duplicate(editor, true);
    for (Span* span : editor.spans()) span->offset += gap + (is_below ? span->rows * span->pitch : span->width);
  }
  if (draw::percent(35)) change_span(editor);
}

/// A twin that takes up what the site has written.
void chain(TileEditor& editor) {
  editor.insert(editor.site + 1, {editor.sent() != nullptr ? Exchange{{*editor.sent()}} : editor.step()});
  if (auto* call = std::get_if<Call>(&editor.step())) {
    call->operands[draw::between(0, std::ssize(call->operands) - 1)] = call->result;
    if (draw::percent(70)) give_own_result(editor);
    return;
  }
  const std::vector<Span*> spans = editor.spans();
  if (spans.size() < 2) throw InputError("there is nothing to take up");
  const Span written = *spans[draw::between(0, std::ssize(spans) - 2)];
  const Span read = std::exchange(*spans.back(), written);
  const Tile tile = editor.program[written.buffer].tile;
  if (Send* send = editor.sent()) send->to.resize(1);
  const bool is_remote =
      draw::percent(editor.sent() != nullptr ? 65 : 15) && !std::holds_alternative<Opaque>(editor.step());
  *editor.spans()[0] =
      draw::percent(20) ? read : editor.fresh_like(written, is_remote ? editor.other_tile(tile) : tile);
  editor.observe_site();
}

/// One of the site's operands, or its result, passes through a temporary on the way.
void add_temporary(TileEditor& editor) {
  auto* call = std::get_if<Call>(&editor.step());
  const std::vector<Span*> spans = editor.spans();
  if (call == nullptr && spans.empty()) return;
  const bool is_result = draw::percent(50) || spans.size() == 1;
  Copy copy;
  if (call != nullptr) {
    BufferId& id = is_result ? call->result : call->operands[draw::between(0, std::ssize(call->operands) - 1)];
    const Buffer old = editor.program[id];
    copy.to = whole_span(editor.program, id);
    id = editor.buffer(old.tile, old.storage, false);
    copy.from = whole_span(editor.program, id);
  } else {
    Span& span = *(is_result ? spans.front() : spans.back());
    copy.to = span;
    copy.from = span = editor.fresh_like(span, editor.program[span.buffer].tile);
  }
  if (!is_result) std::swap(copy.to, copy.from);
  editor.site += is_result ? 1 : 0;
  editor.program.steps.insert(at(editor.program.steps, editor.site), copy);
}

void remove_step(TileEditor& editor) {
  std::vector<Step>& steps = editor.program.steps;
  if (steps.size() < 2 || is_loop_marker(editor.step())) return;
  for (const Span& span : accesses(editor.program, editor.step()).writes) {
    if (draw::percent(80)) feed(editor.program, {resolve(editor.program, span.buffer).root});
  }
  if (editor.sent() != nullptr && std::get<Exchange>(editor.step()).sends.size() > 1) {
    std::vector<Send>& sends = std::get<Exchange>(editor.step()).sends;
    sends.erase(sends.begin() + static_cast<std::ptrdiff_t>(editor.send));
    return;
  }
  steps.erase(at(steps, editor.site));
  editor.site = std::min(editor.site, steps.size() - 1);
}

/// That also takes it into a loop, or out of one.
void move_step(TileEditor& editor) {
  if (is_loop_marker(editor.step())) return;
  Step step = editor.step();
  editor.program.steps.erase(at(editor.program.steps, editor.site));
  const std::int64_t to = static_cast<std::int64_t>(editor.site) + draw::one_of({-1, -1, -2, 1, 1, 2});
  editor.insert(std::clamp<std::int64_t>(to, 0, std::ssize(editor.program.steps)), {std::move(step)});
}

void regroup_sends(TileEditor& editor) {
  if (editor.sent() == nullptr || draw::percent(10)) return editor.insert_near({Exchange{}});
  std::vector<Send>& sends = std::get<Exchange>(editor.step()).sends;
  if (sends.size() < 2 || draw::percent(40)) return draw::shuffle(sends);
  const Exchange rest{{sends.begin() + draw::between(1, std::ssize(sends) - 1), sends.end()}};
  sends.resize(sends.size() - rest.sends.size());
  editor.insert(editor.site + 1, {rest});
}

std::int64_t draw_trips(const TileProgram& program) {
  const Shape others = map_each(all_steps<Repeat>(program), &Repeat::trips);
  return !others.empty() && draw::percent(40) ? draw::one_of(others) : draw::count(draw::percent(15) ? 1 : 2, 1100);
}

/// Each trip of the site gets bytes of its own: the next ones of the same buffers.
void stream(TileEditor& editor) {
  for (Span* span : editor.spans()) {
    if (is_empty(*span) || resolve(editor.program, span->buffer).step != 0 || draw::percent(15)) continue;
    const Bytes offset = round_down(span->offset, 8);
    span->offset -= offset;
    const Bytes size = round_up(end_of(*span), 8);
    span->buffer = editor.view(span->buffer, offset, dense_storage(kF16, {size / 2}), size);
  }
}

void wrap_in_loop(TileEditor& editor) {
  std::vector<Step>& steps = editor.program.steps;
  std::size_t first = editor.site;
  if (std::holds_alternative<End>(steps[first])) first = loops_around(steps, first).back();
  std::size_t end = end_of_statement(steps, first);
  while (first > 0 && !is_loop_marker(steps[first - 1]) && draw::percent(35)) --first;
  while (end < steps.size() && !std::holds_alternative<End>(steps[end]) && draw::percent(35))
    end = end_of_statement(steps, end);
  const Repeat repeat{draw_trips(editor.program)};
  steps.insert(at(steps, end), End{});
  steps.insert(at(steps, first), repeat);
  ++editor.site;
  if (draw::percent(35)) stream(editor);
}

void change_loop(TileEditor& editor) {
  std::vector<Step>& steps = editor.program.steps;
  const std::vector<std::size_t> loops = loops_around(steps, editor.site);
  if (loops.empty()) return wrap_in_loop(editor);
  const std::size_t first = draw::one_of(loops);
  const std::size_t end = end_of_statement(steps, first);
  const Step head = steps[first];
  const std::int64_t pick = draw::between(0, 99);
  if (pick < 45) {
    steps[first] = Repeat{draw_trips(editor.program)};
  } else if (pick < 55 && end - first > 2) {
    steps.erase(at(steps, end - 1));
    steps.erase(at(steps, first));
    editor.site = first;
  } else if (pick < 65 && !is_loop_marker(editor.step()) && first == loops.back()) {
    editor.insert(editor.site + 1, {End{}, head});
    --editor.site;
  } else {
    // A second loop beside it: its twin, or one around a step on the same bytes.
    std::vector<Step> body(at(steps, first), at(steps, end));
    if (pick < 85) body = {head, step_on(editor, editor.near_span()), End{}};
    editor.insert(draw::percent(60) ? end : first, std::move(body));
    ++editor.site;
    if (pick >= 85) change_span(editor);
    if (draw::percent(35)) stream(editor);
  }
}

/// Steps that have nothing to do with the site put a distance between it and its neighbour.
void add_distance(TileEditor& editor) {
  const std::size_t position = editor.site + draw::between(0, 1);
  const std::int64_t count = draw::count(1, 70);
  const BufferId spare = editor.fresh(editor.program[editor.near_span().buffer].tile, dense_storage(kF16, {8 * count}));
  std::vector<Step> steps;
  steps.reserve(count);
  for (std::int64_t each = 0; each < count; ++each)
    steps.emplace_back(Copy{plain_span(spare, 16 * each, 8), plain_span(spare, 16 * each + 8, 8)});
  const std::size_t site = editor.site + (position == editor.site ? steps.size() : 0);
  editor.insert(position, std::move(steps));
  editor.site = site;
}

/// Other material, from the generators.
void add_motif(TileEditor& editor) {
  const Span span = editor.near_span();
  editor.pool = {span.buffer, editor.fresh(editor.program[span.buffer].tile, dense_storage(kF16, {48}))};
  const auto motif = draw::one_of({draw_fills, draw_transfers, draw_kernel, draw_gemm, draw_row_kernel,
                                   draw_reshaping_kernel, draw_reused_gemm, draw_valued_fills});
  const std::vector<Step> steps = motif(editor);
  editor.insert_near(steps);
  editor.site += std::max<std::size_t>(steps.size(), 1) - 1;
}

}  // namespace

std::vector<TileGrowth> step_growths() {
  return {{16, add_step, 45, 3},   {12, twin, 36, 2},      {5, continue_series, 10}, {5, chain, 18},
          {5, remove_step},        {5, move_step, 5, 10},  {2, regroup_sends, 2, 1}, {5, wrap_in_loop, 12, 12},
          {7, change_loop, 16, 6}, {1, add_motif},         {2, stream, 2, 3},        {3, add_temporary, 12, 2},
          {2, respell, 4, 10},     {1, add_distance, 0, 4}};
}

}  // namespace tileproof
