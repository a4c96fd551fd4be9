// What a pass did to one program, in the terms that a walk steers by.
#pragma once

#include "props/generators/growth/growth.h"

namespace tileproof {

/// The largest of each among the steps that a pass changed.
struct LargestCounts {
  std::int64_t trips = 0;
  std::int64_t tiles = 0;  ///< That one step works on or that a value lies on.
  Bytes bytes = 0;         ///< That one step touches in one place, or of a value.
};

void extend(LargestCounts& reach, const LargestCounts& more);

struct Rewrite {
  Focus focus{};  ///< What it removed or changed, or else where it added something.
  /// One for each place: the kinds of step that went and came, and how the spans of those that went relate.
  std::vector<std::uint64_t> shapes{};
  /// Finer: each trait of a changed step, and how it relates to each step near it.
  std::vector<std::uint64_t> features{};
  LargestCounts reach{};
};

/// Both must be well formed.
Rewrite rewrite_between(const Program& before, const Program& after);

}  // namespace tileproof
