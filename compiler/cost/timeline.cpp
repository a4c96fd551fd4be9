#include "compiler/cost/timeline.h"

#include <algorithm>

#include "compiler/ir/size_limits.h"
#include "compiler/ir/step_queries.h"
#include "compiler/kernels/steps.h"
#include "compiler/kernels/transfer.h"

namespace tileproof {
namespace {

constexpr std::size_t kNone = static_cast<std::size_t>(-1);

/// Advances the tiles' clocks. When it records, each event also remembers the one whose end let it start.
class Clocks {
 public:
  Clocks(const TileProgram& program, bool record)
      : program_(program), record_(record), local_steps_(program.steps.size()) {
    const Tile tiles = tiles_in_use(program);
    if (record) require_recordable(program, tiles);
    now_.assign(tiles, 0);
    latest_.assign(tiles, kNone);
    for_each_executed(program, [&](std::size_t step, std::int64_t) {
      run(static_cast<std::uint32_t>(step));
      return true;
    });
  }

  Cycles total() const { return now_[last_tile()]; }

  Timeline timeline() && {
    Timeline timeline{total()};
    for (std::size_t at = latest_[last_tile()]; at != kNone; at = links_[at].cause) {
      timeline.critical_path.push_back(events_[at]);
      links_[at].shown = true;
    }
    std::ranges::reverse(timeline.critical_path);
    std::size_t kept = 0;
    for (std::size_t at = 0; at < events_.size(); ++at) {
      if (links_[at].shown) events_[kept++] = events_[at];
    }
    events_.resize(kept);
    timeline.events = std::move(events_);
    return timeline;
  }

 private:
  struct Link {
    std::size_t cause;
    bool shown;
  };

  std::size_t last_tile() const { return std::ranges::max_element(now_) - now_.begin(); }

  void add(Event event, Link link) {
    now_[event.tile] = event.end;
    if (!record_) return;
    latest_[event.tile] = events_.size();
    events_.push_back(event);
    links_.push_back(link);
  }

  void run(std::uint32_t index) {
    const Step& step = program_.steps[index];
    const auto* exchange = std::get_if<Exchange>(&step);
    if (exchange == nullptr) {
      if (!local_steps_[index]) local_steps_[index].emplace(tile_of(program_, step), local_cycles(program_, step));
      const auto [tile, cycles] = *local_steps_[index];
      if (cycles > 0) add({index, tile, now_[tile], now_[tile] + cycles}, {latest_[tile], true});
      return;
    }
    const auto [cached, fresh] = exchanges_.try_emplace(index);
    if (fresh) cached->second = exchange_cycles(program_, *exchange);
    const Cycles barrier = total();
    const std::size_t cause = latest_[last_tile()];
    auto busy = cached->second.begin();
    for (Tile tile = 0; tile < std::ssize(now_); ++tile) {
      const bool takes_part = busy != cached->second.end() && busy->first == tile;
      add({index, tile, barrier, barrier + (takes_part ? (busy++)->second : exchange_cycles(0))}, {cause, takes_part});
    }
  }

  const TileProgram& program_;
  bool record_;
  std::vector<Cycles> now_;
  std::vector<std::size_t> latest_;
  std::vector<Event> events_;
  std::vector<Link> links_;
  // So that a loop prices each step once.
  std::vector<std::optional<std::pair<Tile, Cycles>>> local_steps_;
  std::map<std::uint32_t, std::vector<std::pair<Tile, Cycles>>> exchanges_;
};

}  // namespace

Timeline model_timeline(const TileProgram& program) { return Clocks(program, true).timeline(); }

Cycles model_cycles(const TileProgram& program) { return Clocks(program, false).total(); }

std::vector<KernelTotal> totals_by_kernel(const TileProgram& program, const Timeline& timeline) {
  std::map<std::string_view, KernelTotal> by_word;
  for (const Event& event : timeline.events) {
    KernelTotal& total = by_word[step_word(program.steps[event.step])];
    ++total.calls;
    total.tile_cycles += event.end - event.start;
  }
  for (const Event& event : timeline.critical_path) {
    by_word[step_word(program.steps[event.step])].critical_cycles += event.end - event.start;
  }
  std::vector<KernelTotal> totals;
  for (auto& [word, total] : by_word) {
    total.kernel = word;
    totals.push_back(total);
  }
  std::ranges::stable_sort(totals, std::ranges::greater{}, &KernelTotal::critical_cycles);
  return totals;
}

}  // namespace tileproof
