// Compiling one program, for `compile`, `run` and `cost`.
#pragma once

#include "props/jobs/pass_setup.h"

namespace tileproof {

/// A finding, if the program is a tile program that passes and engines must not be given.
std::optional<Finding> static_finding(const Program& program);

enum class TileInput { AsItIs, Optimise };

/// Runs the pipeline that the options choose. With `AsItIs`, a tile program is only placed, unless options choose
/// passes. Throws PassFault if the external pass gives no program that can be run. A graph's `plan` is the graph as
/// planning leaves it, before any other pass.
TileProgram compile_model(Program program, const PassOptions& options, TileInput treatment, const Progress& progress,
                          Graph* plan = nullptr);

// How commands treat a program that is right in its values, but asks more of the machine than it has: a loopback
// within one memory element, or exchange tables without room. `run` and `cost` take it, and warn.

/// Puts a placed program whose only fault is a loopback on a `loopback=any` machine.
void excuse_loopbacks(TileProgram& program);

/// Makes `place` put aside those two limits, where they would make it refuse a program or change a written one's steps.
void make_placement_lenient(Pipeline& passes, bool is_graph);

/// Of tables above their cap or under buffers, and of more host bytes than `--host-bytes` gives.
void warn_of_limits(const TileProgram& program, std::optional<std::uint64_t> host_limit);

}  // namespace tileproof
