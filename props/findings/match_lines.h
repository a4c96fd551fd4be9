#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tileproof {

/// For each line of `a`, the line of `b` that a shortest edit keeps it as, or -1. A line is its text, or a hash.
/// Myers's greedy algorithm: reach[d][k] is how far into `a` d edits get on the diagonal x - y = 2k - d.
template <typename Line>
std::vector<std::int64_t> match_lines(const std::vector<Line>& a, const std::vector<Line>& b) {
  // Past this many edits, all after the common start counts as changed, which bounds the time and memory.
  constexpr std::int64_t kMostEdits = 1000;
  std::vector<std::int64_t> match(a.size(), -1);
  std::vector<std::vector<std::int64_t>> reach;
  const auto from_insertion = [&](std::int64_t d, std::int64_t k) {
    return k == 0 || (k < d && reach[d - 1][k - 1] < reach[d - 1][k]);
  };
  const auto start = [&](std::int64_t d, std::int64_t k) {
    return d == 0 ? 0 : (from_insertion(d, k) ? reach[d - 1][k] : reach[d - 1][k - 1] + 1);
  };
  for (std::int64_t d = 0; d <= kMostEdits; ++d) {
    reach.emplace_back(d + 1);
    for (std::int64_t k = 0; k <= d; ++k) {
      std::int64_t x = start(d, k);
      while (x < std::ssize(a) && x - (2 * k - d) < std::ssize(b) && a[x] == b[x - (2 * k - d)]) ++x;
      reach[d][k] = x;
      if (x < std::ssize(a) || x - (2 * k - d) < std::ssize(b)) continue;
      for (; d >= 0; --d) {
        for (x = start(d, k); x < reach[d][k]; ++x) match[x] = x - (2 * k - d);
        if (d > 0 && !from_insertion(d, k)) --k;
      }
      return match;
    }
  }
  for (std::size_t x = 0; x < std::min(a.size(), b.size()) && a[x] == b[x]; ++x)
    match[x] = static_cast<std::int64_t>(x);
  return match;
}

}  // namespace tileproof
