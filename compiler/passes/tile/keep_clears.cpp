#include "compiler/passes/tile/keep_clears.h"

#include <algorithm>

#include "compiler/analysis/footprint.h"
#include "compiler/kernels/fill.h"
#include "compiler/passes/tile/place.h"

namespace tileproof {
namespace {

/// The clears of one root buffer that can go, and what must be kept in their place.
struct Saving {
  std::vector<std::size_t> steps{};
  ByteSet bytes{};  ///< Of its memory.
  double cycles = 0;
};

class ClearKeeper {
 public:
  ClearKeeper(const TileProgram& program, const PassContext& context)
      : program_(program), context_(context), index_(program), final_(program) {
    for (const Port& port : program.inputs) {
      for (const Shard& shard : port.shards) {
        const Footprint where = footprint(program, shard.buffer);
        append_rows(loaded_[where.memory], where.span);
      }
    }
  }

  std::map<BufferId, Saving> find_savings() {
    std::map<BufferId, Saving> savings;
    std::vector<std::int64_t> runs{1};
    for (std::size_t step = 0; step < program_.steps.size(); ++step) {
      if (const auto* repeat = std::get_if<Repeat>(&program_.steps[step])) runs.push_back(runs.back() * repeat->trips);
      if (std::holds_alternative<End>(program_.steps[step])) runs.pop_back();
      const auto* fill = std::get_if<Fill>(&program_.steps[step]);
      const ByteSet bytes = fill != nullptr ? bytes_to_keep(*fill, step) : ByteSet{};
      if (bytes.empty()) continue;
      Saving& saving = savings[resolve(program_, fill->span.buffer).root];
      saving.steps.push_back(step);
      saving.bytes = saving.bytes | bytes;
      saving.cycles += static_cast<double>(runs.back() * fill_cycles(fill->span));
    }
    return savings;
  }

 private:
  /// Empty if the fill must stay. A clear may cover bytes that are written again before anything looks at them.
  ByteSet bytes_to_keep(const Fill& fill, std::size_t step) {
    const Footprint where = footprint(program_, fill.span);
    ByteSet needed;
    const auto survivors = index_.follow(where.memory, reach(where), step, [&](const Touch&, const ByteSet& read) {
      needed = needed | read;
      return true;
    });
    needed = needed | final_.among(where.memory, *survivors);
    const bool can_keep = !needed.empty() &&
                          context_.holds("never-dirtied", !needed.intersects(dirtied(where.memory))) &&
                          context_.holds("not-loaded-by-the-host", !needed.intersects(ByteSet(loaded_[where.memory])));
    return can_keep ? needed : ByteSet{};
  }

  /// The bytes that any step but a clear may write. So a fill with another value dirties its own.
  const ByteSet& dirtied(MemoryId memory) {
    const auto [known, fresh] = dirtied_.try_emplace(memory);
    if (!fresh) return known->second;
    std::vector<ByteRange> ranges;
    for (const Touch& touch : index_.of(memory)) {
      const auto* fill = std::get_if<Fill>(&program_.steps[touch.step]);
      if (!touch.is_write || (fill != nullptr && fill->value.is_zero())) continue;
      const ByteSet written = reach(touch.where);
      ranges.insert(ranges.end(), written.ranges().begin(), written.ranges().end());
    }
    return known->second = ByteSet(std::move(ranges));
  }

  const TileProgram& program_;
  const PassContext& context_;
  TouchIndex index_;
  FinalBytes final_;
  std::unordered_map<MemoryId, std::vector<ByteRange>> loaded_;
  std::unordered_map<MemoryId, ByteSet> dirtied_;
};

void drop_those_without_room(const TileProgram& program, std::map<BufferId, Saving>& savings) {
  std::vector<BufferId> wanted = map_each(savings, [](const auto& saving) { return saving.first; });
  std::ranges::stable_sort(wanted, std::ranges::greater{}, [&](BufferId root) {
    return savings.at(root).cycles / static_cast<double>(allocated_bytes(program[root].storage));
  });
  const std::set<BufferId> pinned = find_room_to_pin(program, wanted);
  std::erase_if(savings, [&](const auto& entry) { return !pinned.contains(entry.first); });
}

}  // namespace

TileProgram keep_clears(TileProgram program, const PassContext& context) {
  if (!has_fill(program)) return program;
  std::map<BufferId, Saving> savings = ClearKeeper(program, context).find_savings();
  if (!savings.empty() && !is_placed(program)) drop_those_without_room(program, savings);
  std::vector<bool> doomed(program.steps.size());
  for (const auto& [root, saving] : savings) {
    for (const std::size_t step : saving.steps) doomed[step] = true;
    std::ranges::move(spans_of(saving.bytes.shifted(-program[root].address.value_or(0)), root),
                      std::back_inserter(program.kept));
  }
  remove_steps(program, doomed);
  return program;
}

Pass keep_clears_pass() {
  return {.name = "keep-clears",
          .summary = "clear once, at load, what no write dirties",
          .stage = Stage::Tile,
          .level = 2,
          .run = on_form(keep_clears),
          .must_pay = true,
          .settles_memory = true,
          .conditions = {"never-dirtied", "not-loaded-by-the-host"}};
}

}  // namespace tileproof
