#pragma once

#include "compiler/ir/tile_program.h"

namespace tileproof {

struct ByteRange {
  Bytes begin = 0;
  Bytes end = 0;
  auto operator<=>(const ByteRange&) const = default;
};

/// A set of byte offsets, as sorted ranges that neither touch nor overlap.
class ByteSet {
 public:
  ByteSet() = default;

  /// The ranges may be in any order, overlap, or be empty.
  explicit ByteSet(std::vector<ByteRange> ranges);

  const std::vector<ByteRange>& ranges() const { return ranges_; }
  bool empty() const { return ranges_.empty(); }
  bool intersects(const ByteSet& other) const;
  bool contains(const ByteSet& other) const { return (other - *this).empty(); }

  ByteSet operator|(const ByteSet& other) const;
  ByteSet operator-(const ByteSet& other) const;
  ByteSet operator&(const ByteSet& other) const { return *this - (*this - other); }
  ByteSet shifted(Bytes distance) const;
  bool operator==(const ByteSet&) const = default;

 private:
  std::vector<ByteRange> ranges_;
};

void append_rows(std::vector<ByteRange>& ranges, const Span& span);

ByteSet bytes_of(const Span& span);

/// Whether two spans share an offset, whichever buffers they name.
bool offsets_overlap(const Span& a, const Span& b);

}  // namespace tileproof
