#include "sim/page/activity.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "compiler/ir/formula.h"
#include "compiler/ir/lists.h"
#include "compiler/ir/step_queries.h"
#include "compiler/ir/text.h"
#include "compiler/kernels/fill.h"
#include "compiler/kernels/strides.h"

namespace tileproof::sim::page {
namespace {

/// Stepping views are taken at trip 0.
bool covers_padding(const TileProgram& program, Span span) {
  while (true) {
    const Buffer& buffer = program[span.buffer];
    const Storage& storage = buffer.storage;
    if (storage.logical != storage.physical && padding_bytes(storage).intersects(bytes_of(span))) return true;
    if (!buffer.view) return false;
    span.buffer = buffer.view->parent;
    span.offset += buffer.view->offset;
  }
}

std::string_view arrangement_name(const Span& span) {
  switch (cheapest_arrangement(span.rows, span.width / kFillWordBytes)) {
    case Arrangement::Contiguous: return "contiguous";
    case Arrangement::RowsPerWorker: return "rows per worker";
    case Arrangement::SharedRows: return "shared rows";
  }
  throw InternalError("unknown arrangement");
}

Activity local_activity(const TileProgram& program, std::uint32_t step, Tile tile) {
  Activity activity{.step = step, .tile = tile, .text = to_text(program, program.steps[step]) + "\n# "};
  for (const bool writes : {false, true}) {
    for_each_named_buffer(program.steps[step], [&](BufferId buffer, bool is_write) {
      if (is_write == writes) activity.roots.push_back(resolve(program, buffer).root);
    });
  }
  const auto physical_type = [&](BufferId buffer) {
    return to_text(TensorType{program[buffer].storage.element, program[buffer].storage.physical});
  };
  if (const auto* fill = std::get_if<Fill>(&program.steps[step])) {
    activity.padding = covers_padding(program, fill->span);
    activity.text += fmt::format("{} B, {}", fill->span.rows * fill->span.width, arrangement_name(fill->span));
  } else if (const auto* copy = std::get_if<Copy>(&program.steps[step])) {
    activity.text += fmt::format("{} B", copy->to.rows * copy->to.width);
  } else if (const auto* opaque = std::get_if<Opaque>(&program.steps[step])) {
    activity.text += formula_of(program.machine, opaque->name) != nullptr ? "a formula kernel, at a derived cost"
                                                                          : "an opaque kernel, at a placeholder cost";
  } else {
    const Call& call = std::get<Call>(program.steps[step]);
    activity.text +=
        fmt::format("{} <- {}", physical_type(call.result), fmt::join(map_each(call.operands, physical_type), ", "));
  }
  return activity;
}

/// What one tile sends, or receives, in one exchange. An exchange may have a million transfers, so only the first is
/// spelt out.
struct Traffic {
  std::int64_t transfers = 0;
  Bytes bytes = 0;
  std::string first{};

  void add(const TileProgram& program, const Send& send, const Span& receiver) {
    bytes += send.from.rows * send.from.width;
    if (transfers++ > 0) return;
    first = fmt::format("  send {}{} <- {}\n", to_text(program, receiver), send.to.size() > 1 ? ", …" : "",
                        to_text(program, send.from));
  }

  std::string text(std::string_view verb) const {
    if (transfers == 0) return "";
    if (transfers == 1) return fmt::format("  # {} {} B\n{}", verb, bytes, first);
    return fmt::format("  # {} {} B in {} transfers, the first:\n{}", verb, bytes, transfers, first);
  }
};

/// One for each tile.
std::vector<Activity> exchange_activities(const TileProgram& program, std::uint32_t step, std::size_t tiles) {
  std::vector<Activity> activities(tiles);
  std::vector<Traffic> sent(tiles);
  std::vector<Traffic> received(tiles);
  const auto touch = [&](const Span& span) {
    const Tile tile = program[span.buffer].tile;
    std::vector<BufferId>& roots = activities[tile].roots;
    const BufferId root = resolve(program, span.buffer).root;
    if (roots.empty() || roots.back() != root) roots.push_back(root);
    return tile;
  };
  for (const Send& send : std::get<Exchange>(program.steps[step]).sends) {
    if (is_empty(send.from)) continue;
    sent[touch(send.from)].add(program, send, send.to.front());
    for (const Span& span : send.to) received[touch(span)].add(program, send, span);
  }
  for (std::size_t tile = 0; tile < tiles; ++tile) {
    const std::string parts = sent[tile].text("sends") + received[tile].text("receives");
    activities[tile].step = step;
    activities[tile].tile = static_cast<Tile>(tile);
    activities[tile].text = fmt::format("exchange {{\n{}}}", parts.empty() ? "  # only the barrier\n" : parts);
  }
  return activities;
}

}  // namespace

Lanes make_lanes(const TileProgram& program, const Timeline& timeline) {
  constexpr std::size_t kUnseen = static_cast<std::size_t>(-1);
  const auto tiles = static_cast<std::size_t>(tiles_in_use(program));
  Lanes lanes{.tiles = std::vector<Lane>(tiles)};

  // A step's activities are made when its first event is met: one for a local step, and for an exchange one for each
  // tile that has an event. Those events are adjacent, so only the latest exchange's candidates are kept.
  std::vector<std::vector<std::size_t>> known(program.steps.size());
  std::vector<Activity> candidates;
  const auto interval_of = [&](const Event& event) {
    const bool exchange = std::holds_alternative<Exchange>(program.steps[event.step]);
    known[event.step].resize(exchange ? tiles : 1, kUnseen);
    std::size_t& activity = known[event.step][exchange ? event.tile : 0];
    if (activity == kUnseen) {
      if (exchange && (candidates.empty() || candidates.front().step != event.step)) {
        candidates = exchange_activities(program, event.step, tiles);
      }
      activity = lanes.activities.size();
      lanes.activities.push_back(exchange ? candidates[event.tile] : local_activity(program, event.step, event.tile));
    }
    return Interval{activity, event.start, event.end};
  };
  for (const Event& event : timeline.events) lanes.tiles[event.tile].push_back(interval_of(event));
  for (const Event& event : timeline.critical_path) lanes.critical_path.push_back(interval_of(event));
  return lanes;
}

}  // namespace tileproof::sim::page
