#include "compiler/kernels/byte_set.h"

#include <algorithm>

namespace tileproof {

ByteSet::ByteSet(std::vector<ByteRange> ranges) : ranges_(std::move(ranges)) {
  // They often come as a few sorted lists, one after another, which suits a merge sort.
  if (!std::ranges::is_sorted(ranges_)) std::ranges::stable_sort(ranges_);
  std::size_t kept = 0;
  for (const ByteRange range : ranges_) {
    if (range.begin >= range.end) continue;
    if (kept > 0 && range.begin <= ranges_[kept - 1].end) {
      ranges_[kept - 1].end = std::max(ranges_[kept - 1].end, range.end);
    } else {
      ranges_[kept++] = range;
    }
  }
  ranges_.resize(kept);
}

bool ByteSet::intersects(const ByteSet& other) const {
  auto theirs = other.ranges_.begin();
  for (const ByteRange range : ranges_) {
    while (theirs != other.ranges_.end() && theirs->end <= range.begin) ++theirs;
    if (theirs != other.ranges_.end() && theirs->begin < range.end) return true;
  }
  return false;
}

ByteSet ByteSet::operator|(const ByteSet& other) const {
  std::vector<ByteRange> all(ranges_.size() + other.ranges_.size());
  std::ranges::merge(ranges_, other.ranges_, all.begin());
  return ByteSet(std::move(all));
}

ByteSet ByteSet::operator-(const ByteSet& other) const {
  ByteSet rest;
  auto first = other.ranges_.begin();
  for (ByteRange range : ranges_) {
    while (first != other.ranges_.end() && first->end <= range.begin) ++first;
    for (auto cut = first; cut != other.ranges_.end() && cut->begin < range.end; ++cut) {
      if (cut->begin > range.begin) rest.ranges_.push_back({range.begin, cut->begin});
      range.begin = cut->end;
    }
    if (range.begin < range.end) rest.ranges_.push_back(range);
  }
  return rest;
}

ByteSet ByteSet::shifted(Bytes distance) const {
  ByteSet moved = *this;
  for (ByteRange& range : moved.ranges_) range = {range.begin + distance, range.end + distance};
  return moved;
}

void append_rows(std::vector<ByteRange>& ranges, const Span& span) {
  if (is_empty(span)) return;
  if (span.pitch == span.width) return ranges.push_back({span.offset, end_of(span)});
  for (std::int64_t row = 0; row < span.rows; ++row) {
    const Bytes begin = span.offset + row * span.pitch;
    ranges.push_back({begin, begin + span.width});
  }
}

ByteSet bytes_of(const Span& span) {
  std::vector<ByteRange> ranges;
  append_rows(ranges, span);
  return ByteSet(std::move(ranges));
}

bool offsets_overlap(const Span& a, const Span& b) {
  if (is_empty(a) || is_empty(b) || end_of(a) <= b.offset || end_of(b) <= a.offset) return false;
  const Span& walked = a.rows <= b.rows ? a : b;
  const Span& probed = a.rows <= b.rows ? b : a;
  for (std::int64_t row = 0; row < walked.rows; ++row) {
    const Bytes begin = walked.offset + row * walked.pitch - probed.offset;
    // Only the first probed row that ends after `begin` can meet this row first.
    const std::int64_t first = begin < probed.width ? 0 : (begin - probed.width) / probed.pitch + 1;
    if (first < probed.rows && first * probed.pitch < begin + walked.width) return true;
  }
  return false;
}

}  // namespace tileproof
