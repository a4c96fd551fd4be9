// What the cases of a campaign come to. Tallies add up exactly in any order, so shards merge into the whole.
#pragma once

#include "compiler/driver/pipeline.h"
#include "props/campaign/effect.h"
#include "props/generators/families.h"
#include "props/oracles/code_coverage.h"
#include "props/search/evidence.h"

namespace tileproof {

struct Answers {
  std::uint64_t held = 0;
  std::uint64_t failed = 0;
};

/// The smallest program in which a walk met one shape of rewrite.
struct PoolEntry {
  std::int64_t steps = 0;
  std::uint64_t case_index = 0;
  std::string text{};  ///< Of the program alone: a graph or a tile program.
};

struct Tally {
  std::uint64_t cases = 0;
  std::uint64_t did_not_fit = 0;
  std::uint64_t broke_assumption = 0;
  std::uint64_t unknown = 0;
  std::uint64_t validated = 0;                         ///< Passed, and validated for every input.
  std::uint64_t assumed = 0;                           ///< Passed, under an assumption.
  std::map<std::string, std::uint64_t> assumptions{};  ///< The same, by its name.
  std::map<std::string, std::int64_t> obligations{};
  /// For every known pass and `pass/variant`: the cases that it changed.
  std::map<std::string, std::uint64_t> fired{};
  std::map<std::string, std::uint64_t> families{};
  std::uint64_t passed = 0;
  std::map<std::string, std::map<std::string, Answers>> conditions{};  ///< By pass, then by condition.
  std::map<std::string, std::uint64_t> kernels{};  ///< The cases whose last program has each; 0 for one that none has.
  std::map<std::string, std::uint64_t> layouts{};  ///< The same, by names such as `f16 amp_left padded`.
  std::map<std::string, std::uint64_t> judged{};   ///< As `fired`, but it counts programs: a case may have several.
  std::map<std::string, Effect> effects{};         ///< Of each pass under test.
  CodeByPass code{};                               ///< Of an outside pass that reports it.
  std::map<std::string, Evidence> evidence{};      ///< Of each pass that a walk has followed.
  std::map<std::string, PoolEntry> pool{};        ///< By a name of the shape that may be a file's. It holds at most 64.
  std::uint64_t declined = 0;                     ///< This and the next two are of MLIR cases only.
  std::uint64_t unchanged = 0;                    ///< They are not among those that passed.
  std::map<std::string, std::uint64_t> doubts{};  ///< The unknown cases, by their reason less its numbers.
};

/// The entry of a tally's map, or an empty one.
template <typename Value>
Value entry_of(const std::map<std::string, Value>& entries, const std::string& name) {
  return entries.contains(name) ? entries.at(name) : Value{};
}

/// With a zero for all that a campaign could cover, so that a report can say what it did not.
Tally empty_tally(const std::vector<std::string>& under_test, const Pipeline& passes, bool is_generated);

void count(Tally& tally, const Generated& generated, const Outcome& outcome);

/// Keeps the program, if it is among the smallest of the few shapes that the pool has room for.
void offer_to_pool(Tally& tally, const std::string& shape, std::uint64_t case_index, const Program& program);

void add(Tally& sum, const Tally& more);

}  // namespace tileproof
