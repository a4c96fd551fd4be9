#include "props/generators/edits/slices.h"

#include <algorithm>
#include <utility>

#include "compiler/analysis/footprint.h"
#include "compiler/kernels/steps.h"

namespace tileproof {
namespace {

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

std::set<BufferId> touched_roots(TileProgram& program) {
  std::set<BufferId> used = roots_of(program, program.outputs);
  for (Step& step : program.steps)
    for_each_mention(step, [&](const BufferId& id) { used.insert(resolve(program, id).root); });
  return used;
}

/// Also drops each input that is left with no shard.
void drop_input_shards(TileProgram& program, const std::function<bool(BufferId)>& is_idle) {
  for (Port& port : program.inputs)
    std::erase_if(port.shards, [&](const Shard& shard) { return is_idle(shard.buffer); });
  std::erase_if(program.inputs, [](const Port& port) { return port.shards.empty(); });
}

/// The inputs whose bytes are the stale contents of a used buffer. One that lies under a used input has to make room.
std::set<BufferId> inputs_underneath(const TileProgram& program, const std::set<BufferId>& used) {
  if (!is_placed(program)) return {};
  const std::set<BufferId> inputs = roots_of(program, program.inputs);
  std::map<Tile, std::vector<BufferId>> used_on;
  for (const BufferId root : used) used_on[program[root].tile].push_back(root);
  std::set<BufferId> underneath;
  for (const BufferId input : inputs) {
    std::vector<BufferId> above;
    std::ranges::copy_if(used_on[program[input].tile], std::back_inserter(above), [&](BufferId root) {
      return may_overlap(program, whole_span(program, input), whole_span(program, root));
    });
    if (!above.empty() && std::ranges::none_of(above, [&](BufferId root) { return inputs.contains(root); }))
      underneath.insert(input);
  }
  return underneath;
}

/// Buffers that took turns at one address cannot all be inputs there, so each gets a tile of its own, other than
/// `taken`.
void spread(TileProgram& program, const std::set<BufferId>& roots, Tile taken) {
  Tile next = 0;
  for (const BufferId root : roots) {
    next += next == taken ? 1 : 0;
    program[root].tile = next++;
  }
  program.machine.tiles = std::max(program.machine.tiles, next);
  for (Buffer& buffer : program.buffers) {
    if (buffer.view) buffer.tile = program[buffer.view->parent].tile;
  }
}

}  // namespace

std::vector<std::vector<Span*>> spans_by_transfer(Step& step) {
  if (auto* fill = std::get_if<Fill>(&step)) return {{&fill->span}};
  if (auto* copy = std::get_if<Copy>(&step)) return {{&copy->to, &copy->from}};
  std::vector<std::vector<Span*>> lists;
  const auto add = [&](std::span<Span> to, std::span<Span> from) {
    std::vector<Span*>& list = lists.emplace_back();
    for (const std::span<Span> side : {to, from}) {
      for (Span& span : side) list.push_back(&span);
    }
  };
  if (auto* call = std::get_if<Opaque>(&step)) add(call->to, call->from);
  for (Send& send : sends_of(step)) add(send.to, {&send.from, 1});
  return lists;
}

std::set<BufferId> roots_of(const TileProgram& program, const std::vector<Port>& ports) {
  std::set<BufferId> roots;
  for (const Port& port : ports) {
    for (const Shard& shard : port.shards) roots.insert(resolve(program, shard.buffer).root);
  }
  return roots;
}

std::set<BufferId> written_roots(const TileProgram& program, std::span<const Step> steps) {
  std::set<BufferId> roots;
  for (const Step& step : steps) {
    for (const Span& span : accesses(program, step).writes) roots.insert(resolve(program, span.buffer).root);
  }
  return roots;
}

void drop_ports_of(const TileProgram& program, std::vector<Port>& ports, BufferId root) {
  std::erase_if(ports, [&](const Port& port) { return resolve(program, port.shards[0].buffer).root == root; });
}

void split_ports(const TileProgram& program, std::vector<Port>& ports) {
  std::set<BufferId> taken;
  for (const Port& port : std::exchange(ports, {})) {
    for (const Shard& shard : port.shards) {
      if (!taken.insert(shard.buffer).second) continue;
      ports.push_back(whole_port(program, port.role, shard.buffer));
      ports.back().zero_padding = port.zero_padding;
      ports.back().pattern = port.pattern;
    }
  }
}

Step transfer(const TileProgram& program, const Span& to, const Span& from) {
  if (program[to.buffer].tile == program[from.buffer].tile) return Copy{to, from};
  return Exchange{{{{to}, from}}};
}

void feed(TileProgram& program, const std::set<BufferId>& roots, Feeding feeding) {
  const std::set<BufferId> fed = roots_of(program, program.inputs);
  for (const BufferId root : roots) {
    if (fed.contains(root)) continue;
    program.inputs.push_back(whole_port(program, Role::Input, root));
    program.inputs.back().zero_padding =
        feeding == Feeding::Everything && program[root].storage.logical != program[root].storage.physical;
  }
}

void drop_idle_keeps(TileProgram& program) {
  if (program.kept.empty()) return;
  const std::set<BufferId> used = touched_roots(program);
  const std::set<BufferId> fed = roots_of(program, program.inputs);
  std::erase_if(program.kept, [&](const Span& span) {
    const BufferId root = resolve(program, span.buffer).root;
    return !used.contains(root) || fed.contains(root);
  });
}

void drop_idle_inputs(TileProgram& program, const std::set<BufferId>& spared) {
  drop_idle_keeps(program);
  std::set<BufferId> used = touched_roots(program);
  used.insert(spared.begin(), spared.end());
  used.merge(inputs_underneath(program, used));
  drop_input_shards(program, [&](BufferId buffer) { return !used.contains(resolve(program, buffer).root); });
}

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
    } else if (!is_loop_marker(step)) {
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

void observe_only(TileProgram& program, BufferId buffer) {
  Port only = whole_port(program, Role::Output, buffer);
  for (const Port& port : program.outputs) {
    if (std::ranges::count(port.shards, buffer, &Shard::buffer) == 0) continue;
    only.zero_padding = port.zero_padding;
    only.pattern = port.pattern;
  }
  program.outputs = {only};
}

TileEdit slice_edit(BufferId buffer, int depth) {
  return [=](TileProgram& program) {
    observe_only(program, buffer);
    slice(program, {resolve(program, buffer).root}, depth);
  };
}

void keep_tile(TileProgram& program, Tile tile) {
  const auto is_here = [&](const Span& span) { return program[span.buffer].tile == tile; };
  std::vector<bool> doomed(program.steps.size());
  std::set<BufferId> sources;
  std::set<BufferId> remote;
  for (std::size_t index = 0; index < program.steps.size(); ++index) {
    Step& step = program.steps[index];
    auto* exchange = std::get_if<Exchange>(&step);
    if (exchange == nullptr) {
      doomed[index] = !is_loop_marker(step) && std::ranges::none_of(accesses(program, step).writes, is_here);
      continue;
    }
    for (Send& send : exchange->sends) {
      const Span first = send.to[0];
      keep_receivers(program, send, [&](const Span& to) { return is_here(to) || (is_here(send.from) && to == first); });
    }
    std::erase_if(exchange->sends, [](const Send& send) { return send.to.empty(); });
    doomed[index] = exchange->sends.empty();
    for (const Send& send : exchange->sends) {
      if (!is_here(send.from)) sources.insert(resolve(program, send.from.buffer).root);
    }
    for_each_mention(step, [&](const BufferId& id) {
      if (program[id].tile != tile) remote.insert(resolve(program, id).root);
    });
  }
  remove_steps(program, doomed);
  program.outputs.clear();
  std::erase_if(program.kept, std::not_fn(is_here));
  drop_input_shards(program, [&](BufferId buffer) {
    return program[buffer].tile != tile && !remote.contains(resolve(program, buffer).root);
  });
  feed(program, sources);
  if (is_placed(program)) spread(program, remote, tile);
}

std::vector<TileEdit> ending_edits(const TileProgram& program, Tile tile) {
  std::vector<TileEdit> edits;
  for (std::size_t last = 0; last < program.steps.size(); ++last) {
    std::set<BufferId> written;
    for (const Span& span : accesses(program, program.steps[last]).writes) {
      if (program[span.buffer].tile != tile || !written.insert(span.buffer).second) continue;
      edits.emplace_back([last, buffer = span.buffer](TileProgram& edited) {
        std::vector<bool> doomed(edited.steps.size());
        for (std::size_t step = last + 1; step < doomed.size(); ++step)
          doomed[step] = !is_loop_marker(edited.steps[step]);
        remove_steps(edited, doomed);
        observe_only(edited, buffer);
        drop_idle_inputs(edited);
      });
    }
  }
  return edits;
}

}  // namespace tileproof
