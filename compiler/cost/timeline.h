// Modelled time. Each tile has its own clock; at an exchange all wait for the last arrival, and each resumes alone.
//
//     tile 0   |== gemm ==|....wait....|~~ exchange ~~|= reduce =|
//     tile 1   |======= gemm ==========|~~ exchange ~~~~~|= reduce =|       <- the critical path
//                                      ^ barrier
#pragma once

#include <string_view>

#include "compiler/ir/tile_program.h"

namespace tileproof {

/// One tile running one step. An exchange starts at its barrier, so a gap before it is time spent waiting. Tiles that
/// neither send nor receive have no event for an exchange, unless the critical path runs through them.
struct Event {
  std::uint32_t step = 0;
  Tile tile = 0;
  Cycles start = 0;
  Cycles end = 0;
};

struct Timeline {
  Cycles cycles = 0;
  std::vector<Event> events{};         ///< In the order that steps run.
  std::vector<Event> critical_path{};  ///< Each starts where the one before ends, from 0 to `cycles`.
};

/// The program must have no static fault.
Timeline model_timeline(const TileProgram& program);

/// The same total, without keeping the events.
Cycles model_cycles(const TileProgram& program);

struct KernelTotal {
  std::string_view kernel{};  ///< The statement's word.
  std::int64_t calls = 0;     ///< On all tiles.
  Cycles tile_cycles = 0;     ///< Summed over all tiles.
  Cycles critical_cycles = 0;
};

/// The largest share of the critical path first.
std::vector<KernelTotal> totals_by_kernel(const TileProgram& program, const Timeline& timeline);

/// Which operation of the graph each part of the critical path is spent on.
/// A tile program does not record its graph, but the lowering names each buffer after its value: `h_12`, `h_partial_3`
/// and `h_12_stack` all belong to `h`. A step counts for the value that it writes, and an exchange for the one of which
/// it delivers most. The shares add up to the timeline's cycles.
std::map<std::string, Cycles> critical_cycles_by_operation(const TileProgram& program, const Timeline& timeline);

}  // namespace tileproof
