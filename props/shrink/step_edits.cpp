#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "compiler/kernels/steps.h"
#include "compiler/passes/footprint.h"
#include "props/shrink/edits.h"

namespace tileproof {
namespace {

/// Edits that need a try for every buffer or step wait until the program is this small.
constexpr std::size_t kFewSteps = 80;

bool is_marker(const Step& step) { return std::holds_alternative<Repeat>(step) || std::holds_alternative<End>(step); }

/// One step, or one send of an exchange: what `count_steps` counts.
struct Unit {
  std::size_t step = 0;
  std::optional<std::size_t> send{};
};

std::vector<Unit> units_of(const TileProgram& program) {
  std::vector<Unit> units;
  for (std::size_t step = 0; step < program.steps.size(); ++step) {
    const auto* exchange = std::get_if<Exchange>(&program.steps[step]);
    if (exchange == nullptr || exchange->sends.empty()) {
      if (!is_marker(program.steps[step])) units.push_back({step});
      continue;
    }
    for (std::size_t send = 0; send < exchange->sends.size(); ++send) units.push_back({step, send});
  }
  return units;
}

std::set<BufferId> roots_of(const TileProgram& program, const std::vector<Port>& ports) {
  std::set<BufferId> roots;
  for (const Port& port : ports) {
    for (const Shard& shard : port.shards) roots.insert(resolve(program, shard.buffer).root);
  }
  return roots;
}

/// What the host writes in place of the steps that go. A fault that lets junk through needs junk in the padding.
enum class Feeding { Nothing, Everything, LogicalElements };

/// Lets the host write these buffers, so that what read them stays free of junk.
void feed(TileProgram& program, const std::set<BufferId>& roots, Feeding feeding = Feeding::Everything) {
  const std::set<BufferId> fed = roots_of(program, program.inputs);
  for (const BufferId root : roots) {
    if (fed.contains(root)) continue;
    program.inputs.push_back(whole_port(program, Role::Input, root));
    program.inputs.back().zero_padding =
        feeding == Feeding::Everything && program[root].storage.logical != program[root].storage.physical;
  }
}

/// Drops the shards of inputs and parameters that no step and no output touches.
void drop_idle_inputs(TileProgram& program, const std::set<BufferId>& spared = {}) {
  std::set<BufferId> used = roots_of(program, program.outputs);
  used.insert(spared.begin(), spared.end());
  for (Step& step : program.steps)
    for_each_mention(step, [&](const BufferId& id) { used.insert(resolve(program, id).root); });
  for (Port& port : program.inputs) {
    std::erase_if(port.shards, [&](const Shard& shard) { return !used.contains(resolve(program, shard.buffer).root); });
  }
  std::erase_if(program.inputs, [](const Port& port) { return port.shards.empty(); });
}

void remove_units(TileProgram& program, std::size_t first, std::size_t end, Feeding feeding) {
  const std::vector<Unit> units = units_of(program);
  std::vector<bool> doomed(program.steps.size());
  std::set<BufferId> written;
  for (std::size_t index = std::min(end, units.size()); index-- > first;) {
    const Unit& unit = units[index];
    Step& step = program.steps[unit.step];
    auto* exchange = unit.send ? &std::get<Exchange>(step) : nullptr;
    for (const Span& span : exchange != nullptr ? exchange->sends[*unit.send].to : accesses(program, step).writes) {
      written.insert(resolve(program, span.buffer).root);
    }
    if (exchange != nullptr) exchange->sends.erase(exchange->sends.begin() + static_cast<std::ptrdiff_t>(*unit.send));
    doomed[unit.step] = exchange == nullptr || exchange->sends.empty();
  }
  remove_steps(program, doomed);
  if (feeding == Feeding::Nothing) return;
  feed(program, written, feeding);
  drop_idle_inputs(program);
}

/// Keeps the needed receivers, in their order. A send needs one on another tile, so that may stay too.
void keep_receivers(const TileProgram& program, Send& send, const std::function<bool(const Span&)>& is_needed) {
  const auto is_remote = [&](const Span& to) { return program[to.buffer].tile != program[send.from.buffer].tile; };
  bool lacks_remote = std::ranges::any_of(send.to, is_needed) &&
                      std::ranges::none_of(send.to, [&](const Span& to) { return is_needed(to) && is_remote(to); });
  std::vector<Span> kept;
  for (const Span& to : send.to) {
    if (is_needed(to) || (is_remote(to) && std::exchange(lacks_remote, false))) kept.push_back(to);
  }
  send.to = std::move(kept);
}

/// Keeps only the steps that feed `roots`, and that are at most `depth` kernels away from them.
void slice(TileProgram& program, const std::set<BufferId>& roots, int depth) {
  std::map<BufferId, int> needed;
  for (const BufferId root : roots) needed[root] = depth;
  const auto budget_of = [&](BufferId buffer) {
    const auto found = needed.find(resolve(program, buffer).root);
    return found == needed.end() ? -1 : found->second;
  };
  const auto need = [&](BufferId buffer, int budget) {
    if (budget > budget_of(buffer)) needed[resolve(program, buffer).root] = budget;
  };
  std::vector<bool> doomed(program.steps.size());
  std::set<BufferId> cut;
  for (std::size_t index = program.steps.size(); index-- > 0;) {
    Step& step = program.steps[index];
    if (auto* exchange = std::get_if<Exchange>(&step)) {
      for (Send& send : exchange->sends) {
        for (const Span& to : send.to) need(send.from.buffer, budget_of(to.buffer));
        keep_receivers(program, send, [&](const Span& to) { return budget_of(to.buffer) >= 0; });
      }
      std::erase_if(exchange->sends, [](const Send& send) { return send.to.empty(); });
      doomed[index] = exchange->sends.empty();
    } else if (!is_marker(step)) {
      const Accesses touched = accesses(program, step);
      int budget = -1;
      for (const Span& span : touched.writes) budget = std::max(budget, budget_of(span.buffer));
      if (std::holds_alternative<Call>(step)) {
        if (budget == 0) cut.insert(resolve(program, touched.writes[0].buffer).root);
        --budget;
      }
      doomed[index] = budget < 0;
      for (const Span& span : touched.reads) need(span.buffer, budget);
    }
  }
  remove_steps(program, doomed);
  feed(program, cut);
  drop_idle_inputs(program, roots);
}

/// Makes one buffer the only output, keeping its promise if it had one.
void observe_only(TileProgram& program, BufferId buffer) {
  Port only = whole_port(program, Role::Output, buffer);
  for (const Port& port : program.outputs) {
    if (std::ranges::count(port.shards, buffer, &Shard::buffer) == 0) continue;
    only.zero_padding = port.zero_padding;
    only.pattern = port.pattern;
  }
  program.outputs = {only};
}

/// The fill, copy or send as a copy to its first receiver. A fill is its own source.
std::optional<Copy> as_copy(const TileProgram& program, const Unit& unit) {
  const Step& step = program.steps[unit.step];
  if (const auto* fill = std::get_if<Fill>(&step)) return Copy{fill->span, fill->span};
  if (const auto* copy = std::get_if<Copy>(&step)) return *copy;
  if (!unit.send) return std::nullopt;
  const Send& send = std::get<Exchange>(step).sends[*unit.send];
  return Copy{send.to[0], send.from};
}

/// Whether arithmetic on the span cannot overflow.
bool is_sane(const TileProgram& program, const Span& span) {
  return span.offset >= 0 && span.width > 0 && span.rows > 0 && span.pitch >= span.width &&
         std::max({span.offset, span.rows, span.pitch}) <=
             std::min(allocated_bytes(program[span.buffer].storage), kMaxElements);
}

/// Makes the first row that `chosen` writes the only output. A whole buffer is safe to observe only with all of its
/// writers, and one row needs few: those from other sources go, unless they write part of it.
void observe_row(TileProgram& program, const Copy& chosen) {
  constexpr Bytes kViewAlign = 8;
  const Span& row = chosen.to;
  const Buffer& buffer = program[row.buffer];
  if (!is_sane(program, row)) return;
  const Bytes begin = round_down(row.offset, kViewAlign);
  const BufferId view = add_buffer(program, {buffer.name + "_row",
                                             buffer.tile,
                                             dense_storage(kF16, {ceil_div(row.offset + row.width - begin, 2)}),
                                             {},
                                             ViewOf{row.buffer, begin}});
  program.outputs = {whole_port(program, Role::Output, view)};
  const std::vector<Unit> units = units_of(program);
  for (std::size_t index = units.size(); index-- > 0;) {
    const auto other = as_copy(program, units[index]);
    if (!other || other->to.buffer != row.buffer || other->from.buffer == chosen.from.buffer) continue;
    if (!is_sane(program, other->to) ||
        !offsets_overlap(other->to, plain_span({}, begin, row.offset + row.width - begin)))
      remove_units(program, index, index + 1, Feeding::Nothing);
  }
}

void unwrap_loop(TileProgram& program, std::size_t repeat) {
  std::vector<bool> doomed(program.steps.size());
  std::size_t end = repeat;
  for (int depth = 1; depth > 0;) {
    const Step& step = program.steps[++end];
    depth += std::holds_alternative<Repeat>(step) ? 1 : (std::holds_alternative<End>(step) ? -1 : 0);
  }
  doomed[repeat] = doomed[end] = true;
  remove_steps(program, doomed);
}

void add_slices(std::vector<TileEdit>& edits, BufferId buffer, std::initializer_list<int> depths) {
  for (const int depth : depths) {
    edits.emplace_back([=](TileProgram& program) {
      observe_only(program, buffer);
      slice(program, {resolve(program, buffer).root}, depth);
    });
  }
}

/// The first write after this one that is made from its buffer.
std::optional<Write> next_write(const TileProgram& program, const Write& write) {
  const auto is_written = [&](const Span& span) {
    return resolve(program, span.buffer).root == resolve(program, write.buffer).root;
  };
  for (std::size_t step = write.step + 1; step < program.steps.size(); ++step) {
    if (const auto* exchange = std::get_if<Exchange>(&program.steps[step])) {
      const auto send = std::ranges::find_if(exchange->sends, is_written, &Send::from);
      if (send != exchange->sends.end()) return Write{step, send->to[0].buffer};
    } else if (const Accesses touched = accesses(program, program.steps[step]);
               std::ranges::any_of(touched.reads, is_written)) {
      return Write{step, touched.writes[0].buffer};
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<TileEdit> difference_edits(const TileProgram& program, const TileProgram& other) {
  constexpr std::size_t kMostHops = 4;
  std::vector<TileEdit> edits;
  int kernels = 0;
  for (auto write = first_own_write(program, other); write && edits.size() < kMostHops;
       write = next_write(program, *write)) {
    kernels += std::holds_alternative<Call>(program.steps[write->step]) ? 1 : 0;
    add_slices(edits, write->buffer, {kernels});
  }
  return edits;
}

std::vector<TileEdit> step_edits(const TileProgram& program, const std::string& focus) {
  constexpr int kAnyDepth = 1 << 20;
  std::vector<TileEdit> edits;
  if (const auto found = std::ranges::find(program.buffers, focus, &Buffer::name); found != program.buffers.end()) {
    const BufferId buffer = buffer_id(found - program.buffers.begin());
    add_slices(edits, buffer, {kAnyDepth, 0, 1, 2, 4});
    edits.emplace_back([=](TileProgram& edited) { observe_only(edited, buffer); });
  }
  edits.emplace_back([](TileProgram& edited) { slice(edited, roots_of(edited, edited.outputs), kAnyDepth); });
  const std::size_t units = count_steps(program);
  for (std::size_t length = std::bit_ceil(units); length >= 1; length /= 2) {
    for (std::size_t first = 0; first < units; first += length) {
      for (const Feeding feeding : {Feeding::Nothing, Feeding::Everything, Feeding::LogicalElements}) {
        edits.emplace_back([=](TileProgram& edited) { remove_units(edited, first, first + length, feeding); });
      }
    }
  }
  for (std::size_t step = 0; step < program.steps.size(); ++step) {
    if (std::holds_alternative<Repeat>(program.steps[step]))
      edits.emplace_back([=](TileProgram& edited) { unwrap_loop(edited, step); });
  }
  for (std::size_t index = 0; index < program.buffers.size() && units <= kFewSteps; ++index) {
    add_slices(edits, buffer_id(index), {kAnyDepth});
    edits.emplace_back([=](TileProgram& edited) { observe_only(edited, buffer_id(index)); });
  }
  for (const Unit& unit : units <= kFewSteps ? units_of(program) : std::vector<Unit>{}) {
    const auto copy = as_copy(program, unit);
    if (!copy) continue;
    edits.emplace_back([=](TileProgram& edited) { observe_row(edited, *copy); });
    if (Copy last = *copy; last.to.rows > 1 && is_sane(program, last.to)) {
      last.to = plain_span(last.to.buffer, end_of(last.to) - last.to.width, last.to.width);
      edits.emplace_back([=](TileProgram& edited) { observe_row(edited, last); });
    }
  }
  for (std::int64_t index = 0; index < std::ssize(program.outputs) && program.outputs.size() > 1; ++index) {
    edits.emplace_back([=](TileProgram& edited) { edited.outputs.erase(edited.outputs.begin() + index); });
  }
  edits.emplace_back([](TileProgram& edited) { drop_idle_inputs(edited); });
  return edits;
}

}  // namespace tileproof
