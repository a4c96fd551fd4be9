// The operations that only move elements, as the pieces that each part of their result is made of.
#pragma once

#include "compiler/lower/gather.h"

namespace tileproof {

/// The piece that copies `box` of `source` into a buffer that holds just that box.
Piece same_box(const Sharded& source, const Box& box);

/// The same for a box of a larger tensor, to which `source` broadcasts.
Piece broadcast_box(const Sharded& source, const Box& box);

/// Fills `to` from a tensor of the same shape, in any layout.
void lower_copy(Emitter& emitter, const Sharded& from, Sharded& to);

/// A copy, transpose, reshape, slice, concat, broadcast or pad.
void lower_move(Emitter& emitter, const Op& op, std::span<const Sharded* const> operands, Sharded& result);

}  // namespace tileproof
