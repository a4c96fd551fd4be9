// Limits on what a well-formed program asks for, since a few lines can ask for more than any host has. Each check takes
// time in step with the program as it is written, and throws InputError. docs/limits.md lists them all.
#pragma once

#include "compiler/ir/program.h"

namespace tileproof {

constexpr std::int64_t kMaxLoweredBuffers = std::int64_t{1} << 24;
constexpr std::int64_t kMaxLoweredSteps = std::int64_t{1} << 25;  ///< Each send is one.

/// `what` is a plural, such as "buffers".
void require_at_most(double count, std::int64_t most, std::string_view what);

/// Throws DoesNotFit for a large value that all tiles together cannot hold, or a large buffer that its tile cannot.
/// Small ones are left to placement, which says more.
void require_room(const Graph& graph);
void require_room(const TileProgram& program);

/// What lowering would make, as far as the layouts that are already there show it.
void require_lowerable(const Graph& graph);

/// The values to be drawn, and the work of one run with every trip of every loop.
void require_runnable(const Graph& graph);
void require_runnable(const TileProgram& program);

/// The events of a timeline: one for each step that is executed, and for an exchange one on each of `tiles`.
void require_recordable(const TileProgram& program, Tile tiles);

}  // namespace tileproof
