// How much the walks have seen of a pass. It is bounded, and adds up exactly in any order.
#pragma once

#include "props/search/rewrite.h"

namespace tileproof {

struct Evidence {
  std::uint64_t tried = 0;      ///< Programs that the pass was given.
  std::uint64_t undecided = 0;  ///< Those beyond the first of a case that it changed, and that got no verdict.
  /// The first case that showed each shape of rewrite. Of many shapes, only those with the lowest hashes are kept.
  std::map<std::string, std::uint64_t> shapes{};
  LargestCounts reach{};
};

void add(Evidence& sum, const Evidence& more);

void note_rewrite(Evidence& evidence, const Rewrite& rewrite, std::uint64_t case_index);

/// Sixteen hexadecimal digits, which sort as the numbers do.
std::string shape_name(std::uint64_t shape);

struct ShapeCount {
  std::uint64_t all = 0;
  std::uint64_t late = 0;  ///< First seen in the last quarter of the cases.
  bool is_estimate = false;
};

/// `indices` is one past the last case's index.
ShapeCount count_shapes(const Evidence& evidence, std::uint64_t indices);

}  // namespace tileproof
