// What any step reads, writes and costs, so that a pass needs no table of kernels.
#pragma once

#include "compiler/kernels/family.h"

namespace tileproof {

struct Accesses {
  std::vector<Span> reads{};
  std::vector<Span> writes{};
};

/// Exactly the bytes that the step touches. An access tail is not a read, and empty spans are left out.
Accesses accesses(const TileProgram& program, const Step& step);

/// The same spans one at a time, the reads first.
using AccessVisitor = std::function<void(const Span& span, bool is_write)>;
void for_each_access(const TileProgram& program, const Step& step, const AccessVisitor& visit);

/// Why the call cannot be made, if its operands are on different tiles or its family does not take them.
Refusal call_refusal(const TileProgram& program, const Call& call);

/// The tile that runs a fill, copy or call.
Tile tile_of(const TileProgram& program, const Step& step);

/// The cycles of a fill, copy or call. Selection, planning and the timeline all end up in the same functions.
Cycles local_cycles(const TileProgram& program, const Step& step);

}  // namespace tileproof
