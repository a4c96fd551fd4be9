// The facts about layouts, fills and arithmetic that the compiler and the other proofs lean on.
#pragma once

#include <string>
#include <vector>

#include "smt/verdict.h"

namespace tileproof::smt {

struct LemmaResult {
  std::string name{}, claim{};
  bool expected_to_hold = true;        ///< False for a near miss, which shows that a premise is needed.
  Verdict verdict = Verdict::Unknown;  ///< Unknown also if nothing is seen to meet its premises.
  double seconds = 0;
};

/// The time limit is for each lemma.
std::vector<LemmaResult> prove_lemmas(const Options& options);

}  // namespace tileproof::smt
