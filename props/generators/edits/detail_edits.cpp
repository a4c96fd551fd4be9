#include <algorithm>
#include <ranges>
#include <tuple>

#include "compiler/kernels/byte_set.h"
#include "compiler/kernels/steps.h"
#include "compiler/passes/tile/coalesce_copies.h"
#include "compiler/passes/tile/merge_fills.h"
#include "interp/tile/tile_interpreter.h"
#include "props/generators/edits/slices.h"

namespace tileproof {
namespace {

/// The spans of each fill, copy and send, which must change together, a destination first; each operand of an
/// opaque call; and last each kept span.
std::vector<std::vector<Span*>> transfers_of(TileProgram& program) {
  std::vector<std::vector<Span*>> transfers;
  for (Step& step : program.steps) {
    if (std::holds_alternative<Opaque>(step)) {
      for_each_stated_span(step, [&](Span& span, bool /*is_write*/) { transfers.push_back({&span}); });
    } else {
      std::ranges::move(spans_by_transfer(step), std::back_inserter(transfers));
    }
  }
  for (Span& span : program.kept) transfers.push_back({&span});
  return transfers;
}

/// `picks` is given a transfer's number and its first destination.
void add_span_edits(std::vector<TileEdit>& edits,
                    const std::function<bool(const TileProgram&, std::size_t, const Span&)>& picks) {
  const auto on_all_sides = [&](void (*change)(Span&)) {
    edits.emplace_back([=](TileProgram& program) {
      const auto transfers = transfers_of(program);
      for (std::size_t transfer = 0; transfer < transfers.size(); ++transfer) {
        if (!picks(program, transfer, *transfers[transfer][0])) continue;
        for (Span* span : transfers[transfer]) {
          const bool plain = span->rows == 1;
          change(*span);
          if (plain || span->rows == 1) span->pitch = span->width;
        }
      }
    });
  };
  on_all_sides([](Span& span) { span.rows = 1; });
  on_all_sides([](Span& span) { span.rows = std::min<std::int64_t>(span.rows, 2); });
  on_all_sides([](Span& span) { span.width = std::min<Bytes>(span.width, 8); });
}

void add_span_edits(std::vector<TileEdit>& edits, std::size_t transfer) {
  add_span_edits(edits, [transfer](const TileProgram&, std::size_t number, const Span&) { return number == transfer; });
}

void drop_receiver(TileProgram& program, std::size_t step, std::size_t send, std::int64_t receiver) {
  std::vector<Span>& to = std::get<Exchange>(program.steps[step]).sends[send].to;
  to.erase(to.begin() + receiver);
}

void split_inputs(TileProgram& program) { split_ports(program, program.inputs); }

/// From the word in which the buffer's first span begins, to where its last span or view ends.
ByteRange used_bytes(TileProgram& program, BufferId buffer) {
  const Bytes size = allocated_bytes(program[buffer].storage);
  ByteRange used{size, element_bytes(program[buffer].storage.element)};
  const auto use = [&](Bytes begin, Bytes end) { used = {std::min(used.begin, begin), std::max(used.end, end)}; };
  for (const Span* span : transfers_of(program) | std::views::join) {
    const bool sane = std::max({span->offset, span->width, span->rows, span->pitch}) <= size &&
                      std::min({span->offset, span->width, span->rows, span->pitch}) >= 0;
    if (span->buffer == buffer && !is_empty(*span))
      use(sane ? round_down(span->offset, 8) : 0, sane ? end_of(*span) : size);
  }
  for (const Buffer& other : program.buffers) {
    if (other.view && other.view->parent == buffer)
      use(round_down(other.view->offset, 8), other.view->offset + physical_bytes(other.storage));
  }
  return {used.begin < used.end ? used.begin : 0, used.end};
}

/// A flat buffer of just these of its bytes.
void crop(TileProgram& program, BufferId id, ByteRange kept) {
  Buffer& buffer = program[id];
  const ElementType element = buffer.storage.element;
  buffer.storage = dense_storage(element, {ceil_div(kept.end - kept.begin, element_bytes(element))});
  if (buffer.address) *buffer.address += kept.begin;
  if (buffer.view) buffer.view->offset += kept.begin;
  for (Span* span : transfers_of(program) | std::views::join)
    span->offset -= span->buffer == id && !is_empty(*span) ? kept.begin : 0;
  for (Buffer& other : program.buffers) {
    if (other.view && other.view->parent == id) other.view->offset -= kept.begin;
  }
  refit_ports(program);
}

/// Spans name the view's parent instead.
void dissolve_view(TileProgram& program, BufferId view) {
  const ViewOf of = *program[view].view;
  for (Span* span : transfers_of(program) | std::views::join) {
    if (span->buffer != view || __builtin_add_overflow(span->offset, of.offset, &span->offset)) continue;
    span->buffer = of.parent;
  }
}

/// A fault may need all the bytes that many transfers or fills bring, though not that they are many.
void join_transfers(TileProgram& program) {
  if (!interp::find_static_fault(program)) program = merge_fills(coalesce_copies(std::move(program)));
}

void renumber_tiles(TileProgram& program) {
  std::map<Tile, Tile> numbers;
  for (Buffer& buffer : program.buffers) buffer.tile = numbers.try_emplace(buffer.tile, numbers.size()).first->second;
}

void forget_padding(Port& port) {
  port.zero_padding = false;
  port.pattern = {};
}

/// Each operand may shrink, or go.
void add_opaque_edits(std::vector<TileEdit>& edits, const Opaque& call, std::size_t step, std::size_t& transfers) {
  for (const auto side : {&Opaque::to, &Opaque::from}) {
    for (std::int64_t operand = 0; operand < std::ssize(call.*side); ++operand) {
      add_span_edits(edits, transfers++);
      if (side == &Opaque::to && call.to.size() == 1) continue;
      edits.emplace_back([=](TileProgram& edited) {
        std::vector<Span>& spans = std::get<Opaque>(edited.steps[step]).*side;
        spans.erase(spans.begin() + operand);
      });
    }
  }
}

void add_port_edits(std::vector<TileEdit>& edits, const TileProgram& program) {
  for (std::int64_t index = 0; index < std::ssize(program.inputs); ++index) {
    edits.emplace_back([=](TileProgram& edited) { edited.inputs.erase(edited.inputs.begin() + index); });
    edits.emplace_back([=](TileProgram& edited) { forget_padding(edited.inputs[index]); });
  }
  for (std::size_t index = 0; index < program.outputs.size(); ++index) {
    edits.emplace_back([=](TileProgram& edited) { forget_padding(edited.outputs[index]); });
  }
}

/// What a transfer and its counterpart in another program have in common, though one of them is a little wrong.
using Form = std::tuple<std::string, std::int64_t, Bytes>;

Form form_of(const TileProgram& program, const Span& to) { return {program[to.buffer].name, to.rows, to.width}; }

std::map<Form, int> count_forms(TileProgram& program) {
  std::map<Form, int> counts;
  for (const auto& sides : transfers_of(program)) ++counts[form_of(program, *sides[0])];
  return counts;
}

/// A destination that is an output has to shrink along with its spans, or it would hold junk.
void add_form_edits(std::vector<TileEdit>& edits, const Form& form) {
  std::vector<TileEdit> narrowings;
  add_span_edits(narrowings, [form](const TileProgram& edited, std::size_t, const Span& to) {
    return form_of(edited, to) == form;
  });
  for (const TileEdit& narrowing : narrowings) {
    edits.push_back(narrowing);
    edits.emplace_back([narrowing, name = std::get<std::string>(form)](TileProgram& edited) {
      narrowing(edited);
      const auto names = buffers_by_name(edited);
      if (names.contains(name)) crop(edited, names.at(name), used_bytes(edited, names.at(name)));
    });
  }
}

std::vector<std::string> unread_buffers(const TileProgram& program) {
  std::set<BufferId> read = roots_of(program, program.outputs);
  for (const Step& step : program.steps) {
    for (const Span& span : accesses(program, step).reads) read.insert(resolve(program, span.buffer).root);
  }
  std::vector<std::string> names;
  for (std::size_t index = 0; index < program.buffers.size(); ++index) {
    if (!read.contains(resolve(program, buffer_id(index)).root)) names.push_back(program.buffers[index].name);
  }
  return names;
}

/// From each send that has another.
void drop_receiver_named(TileProgram& program, const std::string& name) {
  for (Step& step : program.steps) {
    for (Send& send : sends_of(step)) {
      if (send.to.size() > 1)
        std::erase_if(send.to, [&](const Span& span) { return program[span.buffer].name == name; });
    }
  }
}

}  // namespace

std::vector<TileEdit> detail_edits(const TileProgram& program) {
  std::vector<TileEdit> edits{join_transfers,
                              split_inputs,
                              refit_ports,
                              renumber_tiles,
                              use_usual_machine<TileProgram, false>,
                              use_usual_machine<TileProgram, true>,
                              [](TileProgram& edited) { edited.assumptions = {}; },
                              unplace};
  add_port_edits(edits, program);
  std::size_t transfers = 0;
  for (std::size_t step = 0; step < program.steps.size(); ++step) {
    const Step& action = program.steps[step];
    if (std::holds_alternative<Fill>(action) || std::holds_alternative<Copy>(action))
      add_span_edits(edits, transfers++);
    if (const auto* opaque = std::get_if<Opaque>(&action)) add_opaque_edits(edits, *opaque, step, transfers);
    if (const auto* fill = std::get_if<Fill>(&action); fill != nullptr && !fill->value.is_zero())
      edits.emplace_back([=](TileProgram& edited) { std::get<Fill>(edited.steps[step]).value = {}; });
    if (std::holds_alternative<Repeat>(action))
      edits.emplace_back([=](TileProgram& edited) { edited.steps[step] = Repeat{2}; });
    for (std::size_t send = 0; send < sends_of(action).size(); ++send) {
      add_span_edits(edits, transfers++);
      for (std::int64_t receiver = 0; receiver < std::ssize(sends_of(action)[send].to); ++receiver) {
        edits.emplace_back([=](TileProgram& edited) { drop_receiver(edited, step, send, receiver); });
      }
    }
  }
  for (std::int64_t index = 0; index < std::ssize(program.kept); ++index) {
    edits.emplace_back([=](TileProgram& edited) { edited.kept.erase(edited.kept.begin() + index); });
    add_span_edits(edits, transfers++);
  }
  for (std::size_t index = 0; index < program.buffers.size(); ++index) {
    const Buffer& buffer = program.buffers[index];
    if (buffer.view) edits.emplace_back([=](TileProgram& edited) { dissolve_view(edited, buffer_id(index)); });
    edits.emplace_back(
        [=](TileProgram& edited) { crop(edited, buffer_id(index), {0, used_bytes(edited, buffer_id(index)).end}); });
  }
  std::ranges::move(extent_edits(program), std::back_inserter(edits));
  return edits;
}

std::vector<TileEdit> pair_edits(TileProgram source, TileProgram target) {
  std::vector<TileEdit> edits{split_inputs, refit_ports, renumber_tiles};
  for (const Port& port : source.inputs) {
    edits.emplace_back([name = port.name](TileProgram& edited) {
      std::erase_if(edited.inputs, [&](const Port& input) { return input.name == name; });
    });
  }
  // Where one side does in one step what the other does in two, no change of spans or extents suits both.
  const auto ours = count_forms(source);
  auto theirs = count_forms(target);
  const bool parallel = ours == theirs || !first_own_write(source, target) || !first_own_write(target, source);
  for (const auto& [form, count] : ours) {
    if (parallel || theirs[form] == count) add_form_edits(edits, form);
  }
  const auto twins = buffers_by_name(target);
  // A wrong send is the target's own, with all its receivers, so it has not lost them along with the source's.
  for (const std::string& name : unread_buffers(target))
    edits.emplace_back([name](TileProgram& edited) { drop_receiver_named(edited, name); });
  for (const auto& [name, id] : buffers_by_name(source)) {
    const auto twin = twins.find(name);
    if (twin == twins.end() || target[twin->second].storage != source[id].storage) continue;
    const ByteRange one = used_bytes(source, id);
    const ByteRange other = used_bytes(target, twin->second);
    const ByteRange kept{std::min(one.begin, other.begin), std::max(one.end, other.end)};
    edits.emplace_back([name, kept](TileProgram& edited) { crop(edited, buffers_by_name(edited).at(name), kept); });
  }
  if (parallel) std::ranges::move(extent_edits(source), std::back_inserter(edits));
  return edits;
}

}  // namespace tileproof
