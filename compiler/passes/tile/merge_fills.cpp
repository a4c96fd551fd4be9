#include "compiler/passes/tile/merge_fills.h"

#include <algorithm>

#include "compiler/analysis/footprint.h"
#include "compiler/ir/lists.h"
#include "compiler/kernels/fill.h"
#include "compiler/passes/tile/join_spans.h"

namespace tileproof {
namespace {

/// Fills of one buffer with one value, each of which could move up to the first.
using Window = std::vector<std::size_t>;

const Span& span_of(const TileProgram& program, std::size_t step) { return std::get<Fill>(program.steps[step]).span; }

Pattern value_of(const TileProgram& program, std::size_t step) { return std::get<Fill>(program.steps[step]).value; }

bool can_move_up(const TileProgram& program, const TouchIndex& index, std::size_t fill, std::size_t to,
                 const PassContext& context) {
  const Footprint where = footprint(program, span_of(program, fill));
  const auto passes = [&](bool writes) {
    return std::ranges::any_of(index.of(where.memory, to + 1, fill), [&](const Touch& touch) {
      if (touch.is_write != writes || !may_overlap(touch.where, where)) return false;
      // Two fills of one value commute.
      const auto* other = std::get_if<Fill>(&program.steps[touch.step]);
      return other == nullptr || !context.holds("passes-only-its-own-value", other->value == value_of(program, fill));
    });
  };
  return context.holds("same-loop", index.in_one_stretch(to, fill)) &&
         context.holds("no-write-between", !passes(true)) && context.holds("no-read-between", !passes(false));
}

std::vector<Window> find_windows(const TileProgram& program, const PassContext& context) {
  std::map<std::pair<BufferId, std::uint32_t>, Window> fills;
  for (std::size_t step = 0; step < program.steps.size(); ++step) {
    const auto* fill = std::get_if<Fill>(&program.steps[step]);
    if (fill != nullptr && !is_empty(fill->span)) fills[{fill->span.buffer, fill->value.word}].push_back(step);
  }
  std::erase_if(fills, [](const auto& entry) { return entry.second.size() < 2; });
  if (fills.empty()) return {};
  const TouchIndex index(program, map_each(fills, [](const auto& entry) { return entry.first.first; }));
  std::vector<Window> windows;
  for (const auto& [alike, steps] : fills) {
    for (const std::size_t step : steps) {
      if (step == steps.front() || !can_move_up(program, index, step, windows.back().front(), context))
        windows.emplace_back();
      windows.back().push_back(step);
    }
  }
  return windows;
}

struct Chain {
  Span joined{};
  std::vector<std::size_t> steps{};
  Cycles apart = 0;
};

std::vector<Chain> find_chains(const TileProgram& program, Window window, const PassContext& context) {
  std::ranges::stable_sort(window, {}, [&](std::size_t step) {
    return std::pair(span_of(program, step).width, span_of(program, step).offset);
  });
  std::vector<Chain> chains;
  for (const std::size_t step : window) {
    const Span& span = span_of(program, step);
    const auto joined = chains.empty() ? std::nullopt : join_below(chains.back().joined, span, context);
    if (!joined) chains.emplace_back();
    Chain& chain = chains.back();
    chain.joined = joined.value_or(span);
    chain.steps.push_back(step);
    chain.apart += fill_cycles(span);
  }
  return chains;
}

}  // namespace

TileProgram merge_fills(TileProgram program, const PassContext& context) {
  std::vector<bool> doomed(program.steps.size());
  for (const Window& window : find_windows(program, context)) {
    for (const Chain& chain : find_chains(program, window, context)) {
      const Span span = has_adjacent_rows(chain.joined) ? flattened(chain.joined) : chain.joined;
      if (chain.steps.size() < 2 || fill_cycles(span) >= chain.apart) continue;
      const std::size_t first = std::ranges::min(chain.steps);
      for (const std::size_t step : chain.steps) doomed[step] = step != first;
      program.steps[first] = Fill{span, value_of(program, first)};
    }
  }
  remove_steps(program, doomed);
  return program;
}

Pass merge_fills_pass() {
  return {.name = "merge-fills",
          .summary = "join evenly spaced clears into strided fills",
          .stage = Stage::Tile,
          .level = 1,
          .run = on_form(merge_fills),
          .conditions = {"equal-widths", "rows-apart", "evenly-spaced", "equal-pitches", "same-loop",
                         "no-write-between", "no-read-between", "passes-only-its-own-value"},
          .rules = kMergeFillsRules};
}

}  // namespace tileproof
