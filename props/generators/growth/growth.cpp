#include "props/generators/growth/growth.h"

#include <numeric>

#include "compiler/ir/attempt.h"
#include "compiler/ir/lists.h"
#include "compiler/ir/size_limits.h"
#include "props/cases/random.h"
#include "props/generators/draw.h"
#include "props/generators/edits/slices.h"
#include "props/generators/growth/graph_growth.h"
#include "props/generators/growth/tile_editor.h"
#include "props/generators/tensor_types.h"

namespace tileproof {
namespace {

/// One of the focus. With none, a kind of step first, so that a rare kind gets its turn.
template <typename Item>
std::size_t draw_site(const std::vector<Item>& items, const Focus& focus, const auto& kind_of) {
  if (items.empty()) throw InputError("there is nothing to edit");
  if (!focus.empty() && draw::percent(90)) return std::min(draw::one_of(focus), items.size() - 1);
  std::map<decltype(kind_of(items[0])), Focus> by_kind;
  for (std::size_t index = 0; index < items.size(); ++index) by_kind[kind_of(items[index])].push_back(index);
  return draw::one_of(std::next(by_kind.begin(), draw::between(0, std::ssize(by_kind) - 1))->second);
}

std::size_t draw_site(const Graph& graph, const Focus& focus) {
  return draw_site(graph.ops, focus, [](const Op& op) {
    return does_work(op.kind) || op.kind == OpKind::Repeat ? op.kind : OpKind::Input;
  });
}

std::size_t draw_site(const TileProgram& program, const Focus& focus) {
  return draw_site(program.steps, focus, [&](const Step& step) {
    const auto* call = std::get_if<Call>(&step);
    const auto format = [&](BufferId id) { return program[id].storage.element.format; };
    return std::tuple(std::holds_alternative<End>(step) ? step_word(Repeat{}) : step_word(step),
                      call != nullptr ? format(call->operands[0]) : Format{},
                      call != nullptr ? format(call->result) : Format{});
  });
}

/// Apart from the draws of the edits, which then do not depend on it.
std::size_t first_site(const auto& form, const Focus& focus, const Growth& growth) {
  std::size_t site = 0;
  draw::from_seed(random_at(growth.seed, ~growth.place), [&] { site = draw_site(form, focus); });
  return site;
}

/// Each edit has draws of its own, so that it stays the same when an earlier one takes more.
void for_each_edit(const Growth& growth, const std::function<void(int)>& edit) {
  for (int count = 0; count < growth.edits; ++count)
    draw::from_seed(random_at(growth.seed, count), [&] { edit(count); });
}

TileEditor editor_at(const TileProgram& program, const Focus& focus, const Growth& growth) {
  TileEditor editor;
  editor.placed = is_placed(program);
  editor.stays_placed = growth.stays_placed;
  if (growth.is_of_a_model) editor.most_work *= 20;
  editor.site = first_site(program, focus, growth);
  editor.send = draw::between(0, 1 << 16);
  return editor;
}

std::optional<Program> finished(TileEditor& editor) {
  if (!repair(editor)) return std::nullopt;
  drop_idle_inputs(editor.program);
  remove_unused_buffers(editor.program);
  if (draw::percent(8)) join_ports(editor.program);
  return std::move(editor.program);
}

/// What a buffer was before an edit.
struct Former {
  Bytes size = 0;
  Format format{};
};

/// A fill's value is of its buffer's format.
void redraw_patterns(TileProgram& program, const std::vector<Former>& former) {
  for (Fill* fill : all_steps<Fill>(program)) {
    if (fill->value.is_zero() || index_of(fill->span.buffer) >= former.size()) continue;
    const ElementType element = program[fill->span.buffer].storage.element;
    if (element.format != former[index_of(fill->span.buffer)].format) fill->value = draw_pattern(element);
  }
}

/// Where a step moved all of a buffer that now has another size, it does so again.
void keep_spans_whole(TileEditor& editor, const std::vector<Former>& former) {
  const auto follow = [&](const std::vector<Span*>& spans) {
    const auto was_whole = [&](const Span* span) {
      const std::size_t index = index_of(span->buffer);
      return index < former.size() && *span == plain_span(span->buffer, 0, former[index].size) &&
             physical_bytes(editor.program[span->buffer].storage) != former[index].size;
    };
    const auto whole = std::ranges::find_if(spans, was_whole);
    if (whole == spans.end()) return;
    const Bytes size = physical_bytes(editor.program[(*whole)->buffer].storage);
    for (Span* span : spans) *span = plain_span(span->buffer, span->offset, size);
  };
  for (Step& step : editor.program.steps) {
    if (!std::holds_alternative<Opaque>(step)) std::ranges::for_each(spans_by_transfer(step), follow);
  }
}

std::optional<Program> grown_form(const TileProgram& program, const Focus& focus, const Growth& growth,
                                  std::size_t& site) {
  static const std::vector<TileGrowth> kEdits = [] {
    std::vector<TileGrowth> all;
    for (const auto list : {span_growths, step_growths, kernel_growths, buffer_growths, alike_growths})
      std::ranges::copy(list(), std::back_inserter(all));
    return all;
  }();
  const auto weights = map_each(kEdits, [&](const TileGrowth& each) {
    return growth.aim == Aim::Vary ? each.weight
                                   : (growth.aim == Aim::Hunt ? each.hunting_weight : each.disguise_weight);
  });
  TileEditor editor = editor_at(program, focus, growth);
  editor.program = program;
  editor.program.assumptions = {};
  for (auto* ports : {&editor.program.inputs, &editor.program.outputs}) split_ports(editor.program, *ports);
  if (program.buffers.empty()) return std::nullopt;
  for_each_edit(growth, [&](int count) {
    const TileGrowth& chosen = kEdits[draw_weighted(weights, growth.style)];
    if (draw::percent(growth.aim == Aim::Disguise ? 10 : 30)) editor.site = editor.near_step();
    if (count > 0 && growth.aim == Aim::Hunt && draw::percent(40)) editor.site = draw_site(editor.program, {});
    const auto former = map_each(editor.program.buffers, [](const Buffer& buffer) {
      return Former{physical_bytes(buffer.storage), buffer.storage.element.format};
    });
    chosen.edit(editor);
    redraw_patterns(editor.program, former);
    if (draw::percent(85)) keep_spans_whole(editor, former);
  });
  site = editor.site;
  return finished(editor);
}

std::optional<Program> grown_form(Graph graph, const Focus& focus, const Growth& growth, std::size_t& site) {
  site = first_site(graph, focus, growth);
  for_each_edit(growth, [&](int /*count*/) {
    grow_graph(graph, site, growth.style);
    if (!is_quick(graph)) throw InputError("it would take too long");
  });
  require_lowerable(graph);
  return graph;
}

std::optional<Program> piece_of_form(const TileProgram& program, const Focus& focus, const Growth& growth) {
  TileEditor editor = editor_at(program, focus, growth);
  editor.placed = editor.placed && (growth.stays_placed || draw::percent(50));
  cut_around_site(editor, program, draw::one_of({1, 2, 3, 3, 4, 5, 6, 8, 12}));
  return finished(editor);
}

std::optional<Program> piece_of_form(Graph graph, const Focus& focus, const Growth& /*growth*/) {
  cut_graph(graph, draw_site(graph, focus));
  return is_quick(graph) ? std::optional<Program>(std::move(graph)) : std::nullopt;
}

std::optional<Program> drawn(std::uint64_t seed, const std::function<std::optional<Program>()>& make) {
  std::optional<Program> result;
  draw::from_seed(seed, [&] { result = unless_refused(make); });
  return result;
}

}  // namespace

ElementType draw_element() {
  return draw::one_of({kF16, kF32, draw_f8(), {Format::F8, static_cast<int>(draw::between(-32, 31))}});
}

std::size_t draw_weighted(std::vector<int> weights, std::uint64_t style) {
  for (std::size_t at = 0; at < weights.size(); ++at) weights[at] *= random_at(style, at) % 2 == 0 ? 1 : 4;
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  return std::ranges::upper_bound(weights, draw::between(0, weights.back() - 1)) - weights.begin();
}

std::optional<Program> grown(const Program& program, const Focus& focus, const Growth& growth, Focus* edited) {
  std::size_t site = 0;
  std::optional<Program> result = drawn(growth.seed, [&] {
    return std::visit([&](const auto& form) { return grown_form(form, focus, growth, site); }, program);
  });
  if (edited != nullptr) *edited = {site};
  return result;
}

std::optional<Program> piece_of(const Program& program, const Focus& focus, const Growth& growth) {
  return drawn(growth.seed, [&] {
    return std::visit([&](const auto& form) { return piece_of_form(form, focus, growth); }, program);
  });
}

}  // namespace tileproof
