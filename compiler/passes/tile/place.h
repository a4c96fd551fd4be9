#pragma once

#include <set>

#include "compiler/passes/pass.h"

namespace tileproof {

/// Gives every buffer an address. Buffers whose lifetimes do not meet share SRAM, under the rules of
/// `target/memory_rules.h`, and GEMM weights go to region 1 when they can. A placed program stays as it is, since its
/// overlaps are part of its meaning. Throws DoesNotFit with the tile, the bytes needed and the largest buffers.
///
/// Buffers keep clear of the exchange tables. The two ends of a loopback go to different memory elements, unless they
/// are in one buffer, or the tile would not fit, or weights would leave region 1. If they then share one, the tile
/// copies the bytes after the exchange instead of receiving them.
TileProgram place(TileProgram program, const PassContext& context = {});

/// The same, as if the tables took no more than is reserved for them.
TileProgram place_without_tables(TileProgram program);

/// Which of these root buffers can hold their SRAM for the whole run, with their tiles still fitting and no weights
/// pushed out of region 1. Earlier ones go first. The program must not be placed.
std::set<BufferId> find_room_to_pin(TileProgram program, const std::vector<BufferId>& wanted);

Pass place_pass();

/// In a placed program, turns each receiver that breaks the loopback rule into a copy just after its exchange. No
/// transfer of an exchange writes a source or touches another's destination, so the copy moves the same bytes.
void copy_refused_loopbacks(TileProgram& program);

}  // namespace tileproof
