// The kernels that keep or clear bits, and do no arithmetic.
#pragma once

#include <array>

#include "compiler/kernels/fill.h"

namespace tileproof::sim {

/// Each of the six workers fills its share. `first` is the byte at `call.address`.
void fill(std::uint8_t* first, const FillCall& call, Pattern value = {});

/// Writes the pattern over `size` bytes, the first of which begins an element.
void set_bytes(std::uint8_t* first, Pattern value, Bytes size);

struct Rows {
  Bytes width = 0;
  std::int64_t count = 1;
  Bytes to_pitch = 0;
  Bytes from_pitch = 0;
};

void copy_rows(std::uint8_t* to, const std::uint8_t* from, const Rows& rows);

/// Moves a box of elements between two element orders: a pack, or the host's side of a shard. Elements keep
/// the size that they have in `from`, so if those of `to` are narrower, the result is `to` stretched, ready for a cast.
class Rearrangement {
 public:
  /// The box has `extents`, and starts at the given coordinates of each storage. An empty origin is all zeros.
  Rearrangement(const Storage& to, const Shape& to_origin, const Storage& from, const Shape& from_origin,
                const Shape& extents);

  void apply(std::uint8_t* to, const std::uint8_t* from) const { apply(0, to, from); }

 private:
  /// What one index of an axis adds to each side's offset. On the innermost axis, neighbours that lie side by side in
  /// both orders share one term of more bytes.
  struct Term {
    Bytes to;
    Bytes from;
    Bytes bytes;
  };

  void apply(std::size_t level, std::uint8_t* to, const std::uint8_t* from) const;

  std::size_t rank_;
  std::vector<Term> terms_;
  std::array<std::size_t, kMaxRank + 1> first_term_{};  ///< Of each axis, outermost first, and one past the last.
};

}  // namespace tileproof::sim
