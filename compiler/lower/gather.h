// Brings logical elements from wherever they lie into a buffer. Every move of the lowering goes through here.
#pragma once

#include "compiler/kernels/strides.h"
#include "compiler/lower/emitter.h"

namespace tileproof {

/// A box of the destination and where it comes from. The mapping's destination coordinates are the buffer's own, and
/// its source coordinates are those of the whole source tensor.
struct Piece {
  const Sharded* source = nullptr;
  Mapping mapping{};
  Bytes base = 0;  ///< Where in the destination the geometry begins: a stack holds several, one after another.
};

/// Adds to the current phase the steps that fill `targets`, which are replicas with this `geometry`, from disjoint
/// `pieces`. Whatever the pieces leave unwritten is cleared.
void gather(Emitter& emitter, std::span<const BufferId> targets, const Storage& geometry,
            std::span<const Piece> pieces);

/// The same for buffers of their own geometry. Where that would move element by element, the values travel in their
/// source's order, and a pack kernel rearranges them.
void gather_or_pack(Emitter& emitter, std::span<const BufferId> targets, std::span<const Piece> pieces);

// Broadcasts and transposes that `gather` would do one element at a time. They fetch each source element once, and the
// tile does the rest in strides.

/// Fills `targets`, which are replicas, from a piece that covers them. False, with nothing emitted, if the piece has
/// too few repeats to gain by it. What has arrived is doubled along each broadcast axis, the last first:
///
///     a...      aa..      aaaa      aaaa
///     ....  ->  ....  ->  ....  ->  aaaa
bool gather_by_doubling(Emitter& emitter, std::span<const BufferId> targets, const Piece& piece);

/// The same for a piece whose source rows run along an axis before the last two, which no pack kernel can turn. They
/// arrive with that axis second to last, are turned, and the new rows are then copied to their places.
bool gather_by_turning(Emitter& emitter, std::span<const BufferId> targets, const Piece& piece);

}  // namespace tileproof
