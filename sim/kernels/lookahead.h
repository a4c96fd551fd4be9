// Memory that the next calls will touch, for a kernel to fetch a little at a time while it computes. A whole machine is
// far larger than the host's caches, so otherwise each tile would first wait for its data, and then leave memory idle.
#pragma once

#include <span>

#include "sim/host_memory.h"

namespace tileproof::sim {

/// A cursor over ranges of bytes. It changes no result. A loop should work on a copy, which can stay in registers.
class Lookahead {
 public:
  struct Range {
    const std::uint8_t* first;
    Bytes size;
  };

  /// Spreads the ranges evenly over `steps` calls of `step`, but fetches no more than a cache line in each.
  Lookahead(std::span<const Range> ranges, std::int64_t steps) : rest_(ranges) {
    Bytes total = 0;
    for (const Range& range : ranges) total += range.size;
    pace_ = total >= steps * kCacheLineBytes ? kCacheLineBytes : ceil_div(total, steps);
    next_range();
  }

  [[gnu::always_inline]] void step() {
    constexpr int kSecondCache = 2;
    __builtin_prefetch(range_.first + at_, 0, kSecondCache);
    at_ += pace_;
    if (at_ >= range_.size) [[unlikely]] {
      next_range();
    }
  }

 private:
  /// After the last, the cursor stands still at the start of that.
  [[gnu::always_inline]] void next_range() {
    at_ = 0;
    if (rest_.empty()) {
      pace_ = 0;
    } else {
      range_ = rest_.front();
      rest_ = rest_.subspan(1);
    }
  }

  static constexpr std::uint8_t kNothing = 0;

  std::span<const Range> rest_;
  Range range_{&kNothing, 1};
  Bytes at_ = 0;
  Bytes pace_ = 0;
};

using Upcoming = std::span<const Lookahead::Range>;

}  // namespace tileproof::sim
