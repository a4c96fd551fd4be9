// Proves a rewrite for every size, or finds a small instance at which it is wrong. docs/rules.md states the claim.
#pragma once

#include "compiler/ir/rule.h"
#include "smt/verdict.h"

namespace tileproof::smt {

/// `before` is a safe program, and `after` is unsafe or does not refine it. Every buffer is an input of both, and each
/// one but scratch is an output.
struct RuleCounterexample {
  std::vector<std::pair<std::string, std::int64_t>> values{};
  TileProgram before{}, after{};
  std::string cause{};
};

struct RuleResult {
  Verdict verdict = Verdict::Unknown;
  bool vacuous = false;  ///< The rule can never apply. Its verdict is unknown.
  std::string reason{};  ///< Why it is refuted or unknown.
  /// How many were taken up, by kind: applicability, shape, alignment, bounds, overlap and contents.
  std::map<std::string, std::int64_t> obligations{};
  std::optional<RuleCounterexample> counterexample{};  ///< Present just if it is refuted.
};

RuleResult prove_rule(const Rule& rule, const Options& options);

}  // namespace tileproof::smt
