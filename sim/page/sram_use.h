// How much SRAM is live over modelled time.
//
// A buffer lives from the first event that touches it to the last. Inputs and parameters are there from the start, and
// parameters and outputs stay to the end. Once another buffer takes any of its addresses, the next touch begins a new
// life: a loop's temporaries are counted trip by trip, and no byte is counted twice.
#pragma once

#include "sim/page/activity.h"

namespace tileproof::sim::page {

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
