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

}  // namespace tileproof
