// A timeline regrouped by tile, with what each event does there.
#pragma once

#include "compiler/cost/timeline.h"

namespace tileproof::sim::page {

/// One tile's part in one step, however often a loop runs it.
struct Activity {
  std::uint32_t step = 0;
  Tile tile = 0;
  bool padding = false;           ///< A fill that covers a padding byte of its buffer, or of one that it is a view of.
  std::string text{};             ///< The statement, cut down to this tile's part, and a comment.
  std::vector<BufferId> roots{};  ///< The buffers that it touches.
};

struct Interval {
  std::size_t activity = 0;
  Cycles start = 0;
  Cycles end = 0;
};

/// In order of time.
using Lane = std::vector<Interval>;

struct Lanes {
  std::vector<Activity> activities{};
  std::vector<Lane> tiles{};  ///< From tile 0 to the last that has a buffer, and at least one.
  Lane critical_path{};
};

Lanes make_lanes(const TileProgram& program, const Timeline& timeline);

// How much SRAM is live over modelled time.
//
// A buffer lives from the first event that touches it to the last. Inputs and parameters are there from the start, and
// parameters and outputs stay to the end. Once another buffer takes any of its addresses, the next touch begins a new
// life: a loop's temporaries are counted trip by trip, and no byte is counted twice.

/// Holds until the next one.
struct SramLevel {
  Cycles start = 0;
  Bytes fullest = 0;  ///< On any one tile.
  Bytes total = 0;    ///< On all tiles.
  bool operator==(const SramLevel&) const = default;
};

/// The first level starts at 0. Changes less than `resolution` apart merge, and keep their peak.
std::vector<SramLevel> sram_use(const TileProgram& placed, const Lanes& lanes, Cycles cycles, Cycles resolution);

}  // namespace tileproof::sim::page
