#include <algorithm>
#include <set>

#include "compiler/passes/coalesce_copies.h"
#include "interp/tile_interpreter.h"
#include "props/shrink/edits.h"

namespace tileproof {
namespace {

/// The spans of each fill, copy and send, which must change together, and each operand of an opaque call.
std::vector<std::vector<Span*>> transfers_of(TileProgram& program) {
  std::vector<std::vector<Span*>> transfers;
  for (Step& step : program.steps) {
    if (auto* fill = std::get_if<Fill>(&step)) transfers.push_back({&fill->span});
    if (auto* copy = std::get_if<Copy>(&step)) transfers.push_back({&copy->to, &copy->from});
    if (auto* opaque = std::get_if<Opaque>(&step)) {
      for (Span& span : opaque->to) transfers.push_back({&span});
      for (Span& span : opaque->from) transfers.push_back({&span});
    }
    auto* exchange = std::get_if<Exchange>(&step);
    for (std::size_t send = 0; exchange != nullptr && send < exchange->sends.size(); ++send) {
      transfers.push_back({&exchange->sends[send].from});
      for (Span& to : exchange->sends[send].to) transfers.back().push_back(&to);
    }
  }
  return transfers;
}

void add_span_edits(std::vector<TileEdit>& edits, std::size_t transfer) {
  const auto on_all_sides = [&](void (*change)(Span&)) {
    edits.emplace_back([=](TileProgram& program) {
      const auto transfers = transfers_of(program);
      for (Span* span : transfers[transfer]) {
        const bool plain = span->rows == 1;
        change(*span);
        if (plain || span->rows == 1) span->pitch = span->width;
      }
    });
  };
  on_all_sides([](Span& span) { span.rows = 1; });
  on_all_sides([](Span& span) { span.rows = std::min<std::int64_t>(span.rows, 2); });
  on_all_sides([](Span& span) { span.width = std::min<Bytes>(span.width, 8); });
}

void drop_receiver(TileProgram& program, std::size_t step, std::size_t send, std::int64_t receiver) {
  std::vector<Span>& to = std::get<Exchange>(program.steps[step]).sends[send].to;
  to.erase(to.begin() + receiver);
}

/// Ports that are all of one buffer follow it when it changes.
void refit_ports(TileProgram& program) {
  for (auto* ports : {&program.inputs, &program.outputs}) {
    for (Port& port : *ports) {
      if (port.shards.size() != 1) continue;
      const Port whole = whole_port(program, port.role, port.shards[0].buffer);
      port = {port.role, whole.name, whole.type, whole.shards, port.zero_padding, {}, port.pattern};
    }
  }
}

/// Each shard of an input becomes an input of its own.
void split_inputs(TileProgram& program) {
  std::vector<Port> inputs;
  for (const Port& port : program.inputs) {
    for (const Shard& shard : port.shards) {
      inputs.push_back(whole_port(program, port.role, shard.buffer));
      inputs.back().zero_padding = port.zero_padding;
      inputs.back().pattern = port.pattern;
    }
  }
  program.inputs = std::move(inputs);
}

/// A flat buffer that ends where its last span or view does.
void trim(TileProgram& program, BufferId buffer) {
  Storage& storage = program[buffer].storage;
  const Bytes size = allocated_bytes(storage);
  Bytes end = element_bytes(storage.element);
  for (const auto& sides : transfers_of(program)) {
    for (const Span* span : sides) {
      const bool sane = std::max({span->offset, span->width, span->rows, span->pitch}) <= size &&
                        std::min({span->offset, span->width, span->rows, span->pitch}) >= 0;
      if (span->buffer == buffer && !is_empty(*span)) end = std::max(end, sane ? end_of(*span) : size);
    }
  }
  for (const Buffer& other : program.buffers) {
    if (other.view && other.view->parent == buffer)
      end = std::max(end, other.view->offset + physical_bytes(other.storage));
  }
  storage = dense_storage(storage.element, {ceil_div(end, element_bytes(storage.element))});
  refit_ports(program);
}

/// Spans name the view's parent instead.
void dissolve_view(TileProgram& program, BufferId view) {
  const ViewOf of = *program[view].view;
  for (const auto& sides : transfers_of(program)) {
    for (Span* span : sides) {
      if (span->buffer != view || __builtin_add_overflow(span->offset, of.offset, &span->offset)) continue;
      span->buffer = of.parent;
    }
  }
}

/// Every extent of one size becomes another, so that the operands of a kernel still agree.
void replace_extent(TileProgram& program, std::int64_t from, std::int64_t to) {
  for (Buffer& buffer : program.buffers) {
    Storage& storage = buffer.storage;
    std::ranges::replace(storage.physical, from, to);
    std::ranges::transform(storage.logical, storage.physical, storage.logical.begin(),
                           [](auto a, auto b) { return std::min(a, b); });
  }
  refit_ports(program);
}

/// A fault may need all the bytes that many transfers bring, though not that they are many.
void join_transfers(TileProgram& program) {
  if (!interp::find_static_fault(program)) program = coalesce_copies(std::move(program), {});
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

}  // namespace

std::vector<TileEdit> detail_edits(const TileProgram& program) {
  std::vector<TileEdit> edits{join_transfers,
                              split_inputs,
                              refit_ports,
                              renumber_tiles,
                              [](TileProgram& edited) { edited.machine = {}; },
                              [](TileProgram& edited) { edited.machine = {.tiles = edited.machine.tiles}; },
                              [](TileProgram& edited) { edited.assumptions = {}; },
                              [](TileProgram& edited) {
                                for (Buffer& buffer : edited.buffers) buffer.address.reset();
                              }};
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
    const auto* exchange = std::get_if<Exchange>(&action);
    for (std::size_t send = 0; exchange != nullptr && send < exchange->sends.size(); ++send) {
      add_span_edits(edits, transfers++);
      for (std::int64_t receiver = 0; receiver < std::ssize(exchange->sends[send].to); ++receiver) {
        edits.emplace_back([=](TileProgram& edited) { drop_receiver(edited, step, send, receiver); });
      }
    }
  }
  std::set<std::int64_t> extents;
  for (std::size_t index = 0; index < program.buffers.size(); ++index) {
    const Buffer& buffer = program.buffers[index];
    if (buffer.view) edits.emplace_back([=](TileProgram& edited) { dissolve_view(edited, buffer_id(index)); });
    edits.emplace_back([=](TileProgram& edited) { trim(edited, buffer_id(index)); });
    extents.insert(buffer.storage.physical.begin(), buffer.storage.physical.end());
  }
  for (const std::int64_t from : extents) {
    for (const std::int64_t to : {1, 2, 8, 16}) {
      if (to < from) edits.emplace_back([=](TileProgram& edited) { replace_extent(edited, from, to); });
    }
  }
  return edits;
}

}  // namespace tileproof
