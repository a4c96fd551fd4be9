// A program as supersteps, within which no tile touches another's memory and so tiles may run in any order or at once.
//
// An exchange is cut in two. Senders put their bytes on a wire at the end of one superstep, and receivers take them off
// at the start of the next. A tile thus receives, computes and sends while its data is in the host's cache, and all
// sends of an exchange happen at once. Exchanges alternate between two wires: a superstep drains one, fills the other.
//
//     tile 0   gemm, send  |  receive, reduce, send  |  receive, gelu
//     tile 1   gemm, send  |  receive, reduce, send  |  receive, gelu
//                       wire 0                    wire 1
//
// Most sends need no wire. If nothing in the receivers' superstep can write to the source, they copy straight from it.
#pragma once

#include "sim/bound_call.h"

namespace tileproof::sim {

/// A range of indices.
struct Slice {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Superstep {
  Slice strands;
};

struct Loop {
  std::int64_t trips = 1;
  std::size_t end = 0;  ///< The body is the stages after this one and before `end`.
};

using Stage = std::variant<Superstep, Loop>;

struct Schedule {
  std::vector<Stage> stages;
  std::vector<Slice> strands;  ///< Each is the calls of one tile in one superstep.
  std::vector<BoundCall> calls;
  HostMemory wires;
  Bytes scratch_bytes = 0;       ///< The most that any call needs.
  std::size_t most_strands = 0;  ///< In any one superstep.
};

/// Binds every step to `sram`, or throws InternalError.
Schedule make_schedule(const TileProgram& program, const Sram& sram);

}  // namespace tileproof::sim
