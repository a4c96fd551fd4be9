#include <algorithm>

#include "compiler/analysis/footprint.h"
#include "compiler/ir/step_queries.h"
#include "compiler/ir/text.h"
#include "compiler/kernels/steps.h"
#include "props/findings/match_lines.h"
#include "props/generators/edits/slices.h"

namespace tileproof {
namespace {

/// The text of each step, but of each receiver of each send of an exchange.
std::vector<std::string> pieces_of(const TileProgram& program) {
  std::vector<std::string> pieces;
  for (const Step& step : program.steps) {
    if (sends_of(step).empty()) pieces.push_back(to_text(program, step));
    for (const Send& send : sends_of(step)) {
      const std::string from = to_text(program, send.from);
      for (const Span& to : send.to) pieces.push_back(to_text(program, to) + from);
    }
  }
  return pieces;
}

/// Which pieces of the target go. Edits only ever remove pieces, so `edited` is a subsequence of `source`.
std::vector<bool> lost_pieces(const TileProgram& source, const TileProgram& edited, const TileProgram& target) {
  const std::vector<std::string> old_pieces = pieces_of(source);
  const std::vector<std::string> kept = pieces_of(edited);
  const std::vector<std::string> target_pieces = pieces_of(target);
  const std::vector<std::int64_t> match = match_lines(old_pieces, target_pieces);
  std::vector<bool> lost(target_pieces.size());
  auto next = kept.begin();
  bool keeps_its_own = std::ranges::count(match, -1) == 0;
  for (std::size_t index = 0; index < old_pieces.size(); ++index) {
    if (next != kept.end() && *next == old_pieces[index]) {
      ++next;
      keeps_its_own = keeps_its_own || match[index] < 0;
    } else if (match[index] >= 0) {
      lost[match[index]] = true;
    }
  }
  if (!keeps_its_own) throw InputError("the edit removes what sets the source apart");
  return lost;
}

void remove_pieces(TileProgram& program, const std::vector<bool>& lost) {
  std::vector<bool> doomed(program.steps.size());
  std::size_t piece = 0;
  for (std::size_t step = 0; step < program.steps.size(); ++step) {
    auto* exchange = std::get_if<Exchange>(&program.steps[step]);
    if (exchange == nullptr || exchange->sends.empty()) {
      doomed[step] = lost[piece++];
      continue;
    }
    for (Send& send : exchange->sends) std::erase_if(send.to, [&](const Span&) { return lost[piece++]; });
    std::erase_if(exchange->sends, [](const Send& send) { return send.to.empty(); });
    doomed[step] = exchange->sends.empty();
  }
  remove_steps(program, doomed);
}

/// A port that the edit left alone stays the target's own. A new or changed one is carried over by buffer names.
std::vector<Port> follow_ports(std::vector<Port> TileProgram::* list, const TileProgram& source,
                               const TileProgram& edited, const TileProgram& target) {
  const auto by_name = buffers_by_name(target);
  std::vector<Port> ports;
  for (Port port : edited.*list) {
    const auto old = std::ranges::find(source.*list, port.name, &Port::name);
    const auto own = std::ranges::find(target.*list, port.name, &Port::name);
    if (old != (source.*list).end() && own != (target.*list).end() && old->shards.size() == port.shards.size()) {
      ports.push_back(*own);
      continue;
    }
    for (Shard& shard : port.shards) {
      const auto same = by_name.find(edited[shard.buffer].name);
      if (same == by_name.end() || target[same->second].storage != edited[shard.buffer].storage)
        throw InputError("the target has no such buffer");
      shard.buffer = same->second;
    }
    ports.push_back(std::move(port));
  }
  return ports;
}

/// The target's buffers move to the tiles that the source's have moved to, and it gains the source's new views.
void follow_buffers(const TileProgram& source, const TileProgram& edited, TileProgram& target) {
  const auto old = buffers_by_name(source);
  const auto own = buffers_by_name(target);
  for (Buffer buffer : edited.buffers) {
    const auto was = old.find(buffer.name);
    if (const auto same = own.find(buffer.name); same != own.end()) {
      if (was != old.end() && source[was->second].tile != buffer.tile) target[same->second].tile = buffer.tile;
    } else if (was == old.end() && buffer.view && own.contains(edited[buffer.view->parent].name)) {
      buffer.view->parent = own.at(edited[buffer.view->parent].name);
      add_buffer(target, std::move(buffer));
    }
  }
  for (Buffer& buffer : target.buffers) {
    if (buffer.view) buffer.tile = target[buffer.view->parent].tile;
  }
  if (source.machine == target.machine) target.machine = edited.machine;
}

void follow_edit(const TileProgram& source, const TileProgram& edited, TileProgram& target) {
  remove_pieces(target, lost_pieces(source, edited, target));
  follow_buffers(source, edited, target);
  target.inputs = follow_ports(&TileProgram::inputs, source, edited, target);
  target.outputs = follow_ports(&TileProgram::outputs, source, edited, target);
  drop_idle_keeps(target);
  remove_unused_buffers(target);
}

}  // namespace

std::map<std::string, BufferId> buffers_by_name(const TileProgram& program) {
  std::map<std::string, BufferId> by_name;
  for (std::size_t index = 0; index < program.buffers.size(); ++index)
    by_name[program.buffers[index].name] = buffer_id(index);
  return by_name;
}

std::optional<Write> first_own_write(const TileProgram& program, const TileProgram& other) {
  const std::vector<std::int64_t> match = match_lines(pieces_of(program), pieces_of(other));
  auto piece = match.begin();
  for (std::size_t step = 0; step < program.steps.size(); ++step) {
    const auto sends = sends_of(program.steps[step]);
    if (sends.empty() && *piece++ < 0) {
      const std::vector<Span> writes = accesses(program, program.steps[step]).writes;
      if (!writes.empty()) return Write{step, writes[0].buffer};
    }
    for (const Send& send : sends) {
      for (const Span& to : send.to) {
        if (*piece++ < 0) return Write{step, to.buffer};
      }
    }
  }
  return std::nullopt;
}

void edit_case(Case& content, const TileEdit& edit, const std::vector<Shard>& spared) {
  auto& program = std::get<TileProgram>(content.program);
  const TileProgram source = content.target ? program : TileProgram{};
  edit(program);
  program.outputs.push_back({.shards = spared});
  remove_unused_buffers(program);
  program.outputs.pop_back();
  if (content.target) follow_edit(source, program, std::get<TileProgram>(*content.target));
}

void unplace(TileProgram& program) {
  for (Buffer& buffer : program.buffers) buffer.address.reset();
}

void remove_addresses(Case& content) {
  for (Program* program : sides_of(content)) {
    if (auto* tiles = std::get_if<TileProgram>(program)) unplace(*tiles);
  }
}

}  // namespace tileproof
