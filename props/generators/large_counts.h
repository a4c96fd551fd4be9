// Counts so large that narrow counters and fixed-point divisions go wrong, which no small case shows.
#pragma once

#include "compiler/ir/tile_program.h"

namespace tileproof {

/// A few steps on a view with up to 2^16 rows or so, and live guard bytes around it.
TileProgram draw_large_counts(const Machine& machine);

}  // namespace tileproof
