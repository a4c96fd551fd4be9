// Runs the cases of `verify` against mutants, and shrinks the first that catches each.
#pragma once

#include "props/mutants/mutants.h"

namespace tileproof {

struct MeasureOptions {
  std::uint64_t seeds = 10;  ///< From 1 up.
  std::uint64_t cases = 20000;
  int jobs = 1;
  std::function<bool(const std::string&)> on_progress{};  ///< Returning false cuts the measurement short.
};

/// One mutant under one seed.
struct Hunt {
  std::optional<std::uint64_t> cases{};  ///< Up to and with the one that caught it.
  double seconds = 0;                    ///< Spent generating and checking those.
  std::string check{};                   ///< The kind of the finding.
  std::int64_t shrunk_steps = 0;
  std::optional<std::uint64_t> baseline_cases{};
  std::uint64_t differed = 0;   ///< Cases in which it did not do what the real pass does.
  std::uint64_t overruled = 0;  ///< For an equivalent mutant: cases in which the condition that it lacks was false.
  std::uint64_t validated = 0;  ///< Those of them in which it was shown right for every input.
};

struct Measurement {
  std::vector<std::vector<Hunt>> hunts{};  ///< By mutant, then by seed.
  std::uint64_t sound_cases = 0;           ///< Checked with no fault planted.
  std::vector<std::string> accusations{};  ///< Findings against what was not mutated, and faults of the checker.
  bool cut_short = false;
};

Measurement measure(const std::vector<Mutant>& mutants, const MeasureOptions& options);

// The usual end-to-end test, to set beside the verifier: zeroed memory, finite inputs, and a tolerance on the outputs.

constexpr std::uint64_t kBaselineCases = 2000;

/// Whether it tells `faulty` from the real compiler on this safe case. It gets the benefit of every doubt: a pass that
/// throws, and a program that the interpreter would refuse to start, count as caught.
bool baseline_catches(const Case& content, const Verifier& faulty);

}  // namespace tileproof
