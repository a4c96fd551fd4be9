// Writes a whole buffer from the logical elements of another, with zero padding, in any order and type.
//
// A conversion comes last. The elements are first laid out in scratch just as the result will hold them, so that one
// linear cast does the rest, however the panels of the two types pair up:
//
//     F16 panels   [a a][b b][c c]  ->  scratch   [a a b b][c c 0 0]  ->  FP8 panels   [aabb][cc00]
#pragma once

#include "sim/kernels/moves.h"
#include "sim/kernels/vector_kernels.h"

namespace tileproof::sim {

class Packing {
 public:
  /// The elements of `to` must be no wider than those of `from`.
  Packing(const Storage& to, const Storage& from);

  Bytes scratch_bytes() const { return to_ == from_ ? 0 : count_ * element_bytes(from_); }

  /// Returns how many elements saturated.
  std::int64_t apply(const VectorKernels& kernels, std::uint8_t* y, const std::uint8_t* x, std::uint8_t* scratch) const;

 private:
  ElementType to_, from_;
  std::int64_t count_;  ///< Physical elements of the result.
  bool padded_;
  Rearrangement elements_;
};

}  // namespace tileproof::sim
