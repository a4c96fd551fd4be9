// The families that are tile programs.
#pragma once

#include "compiler/ir/tile_program.h"

namespace tileproof {

/// Fills of a view that has live guard bytes around it: empty, plain, strided and widened ones. Unless `valid`, one of
/// them is misaligned, outside its view, overlapping or overflowing.
TileProgram draw_zero_ranges(const Machine& machine, bool valid);

/// Raw steps that the lowering would never write: interleaved runs of fills, copies and sends over shared buffers and
/// views of views, kernels in place, K tails against every kind of weights, loops, and overlapping addresses.
TileProgram draw_tile_program(const Machine& machine);

/// A few motifs on buffers of their own, each of which a pass could rewrite but for one detail or two. In a tangle of
/// steps some other condition mostly refuses the rewrite first, which hides a missing one.
TileProgram draw_near_miss(const Machine& machine);

/// About as much SRAM as the fullest tile would need with no reuse, so that buffers come to lie at its very end.
void tighten_sram(TileProgram& program);

/// GEMMs whose K tails are cleared over whatever lay there before, and kept spans.
TileProgram draw_stale_bytes(const Machine& machine);

/// Counts so large that narrow counters and fixed-point divisions go wrong, which no small case shows.
/// A few steps on a view with up to 2^16 rows or so, and live guard bytes around it.
TileProgram draw_large_counts(const Machine& machine);

/// Makes outputs of as much as is sure to hold no junk after the last step, so that the program is safe and most
/// faults show. Its steps must have no static fault, and write no parameter.
void add_outputs(TileProgram& program);

}  // namespace tileproof
