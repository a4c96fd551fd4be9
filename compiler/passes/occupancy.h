// Which addresses of one tile are taken during which steps.
#pragma once

#include <map>

#include "compiler/passes/lifetimes.h"
#include "compiler/target/memory_rules.h"

namespace tileproof {

/// A lifetime meets another if it holds the other's first step, or begins during it. A segment tree over the steps
/// answers both questions, and its nodes join ranges that touch, so an answer's length does not grow with the buffers.
class Occupancy {
 public:
  explicit Occupancy(std::int64_t steps);

  void add(Lifetime lifetime, AddressRange range);

  /// Appends ranges that cover just the addresses taken at some step of `lifetime`. They may overlap.
  void collect(Lifetime lifetime, std::vector<AddressRange>& taken) const;

 private:
  /// For each node in use, disjoint ranges: the end of each by its beginning.
  using Tree = std::map<std::int64_t, std::map<Bytes, Bytes>>;

  std::int64_t leaf(std::int64_t step) const { return leaves_ + step + 1; }

  std::int64_t leaves_;
  std::vector<std::pair<Lifetime, AddressRange>> recent_;  ///< Not in the trees yet.
  Tree lasting_;                                           ///< Taken during all the steps of a node.
  Tree beginning_;                                         ///< Taken from one of them on.
};

}  // namespace tileproof
