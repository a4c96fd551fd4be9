// Proofs of rules and lemmas, each in a child process that is ended if the solver overruns its time limit.
#pragma once

#include "props/oracles/check.h"
#include "smt/rules/rule_prover.h"

namespace tileproof {

struct RuleProof {
  Outcome outcome{};  ///< A refutation has been reproduced on the interpreter.
  std::optional<Case> counterexample{};
  std::string requirement{};  ///< A condition under which the refuted rule is proved, if one was found.
};

/// With `check` as the judge.
smt::RuleQuestion rule_question(bool may_round);

RuleProof prove_rule_isolated(const Rule& rule, bool may_round, const Verifier& verifier);

struct LemmaProof {
  std::string name{};
  std::string claim{};
  std::string answer{};  ///< `proved`, `refuted` or `unknown`.
  Verdict verdict{};     ///< Whether that is the answer that it must have.
};

std::vector<LemmaProof> prove_lemmas_isolated(const Verifier& verifier);

/// Looks for the condition that a refuted rule lacks.
/// One or two simple conditions under which the rule is proved, and still applies to steps that do something. Among
/// those it prefers what rules out the fewest drawn instances. It gives up after a few proofs, or at the time limit.
std::optional<RuleExpr> suggest_requirement(const Rule& rule, const std::vector<std::int64_t>& counterexample,
                                            smt::RuleQuestion question, std::chrono::milliseconds time_limit);

}  // namespace tileproof
