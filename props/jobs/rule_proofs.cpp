#include "props/jobs/rule_proofs.h"

#include <fmt/format.h>

#include <utility>

#include "compiler/ir/lists.h"
#include "props/cases/case_file.h"
#include "props/findings/stored_json.h"
#include "props/jobs/case_jobs.h"
#include "props/oracles/isolate.h"
#include "smt/rules/lemmas.h"

namespace tileproof {
namespace {

constexpr std::chrono::seconds kRepairTime{6};

Case pair_of(const RuleInstance& instance, bool may_round) {
  return {.program = instance.before, .target = instance.after, .may_round = may_round};
}

Outcome replay(const Case& pair) { return check_case(pair, {.trials = thorough_trials(pair.program)}); }

/// The outcome. If the rule is refuted, its reason is a line with the requirement, and then the counterexample.
Outcome prove_and_replay(const Rule& rule, bool may_round, const Verifier& verifier, const Watch& watch) {
  const smt::Options& options = verifier.prover.options();
  watch({.proof_limit = options.timeout});
  const smt::RuleResult result = smt::prove_rule(rule, rule_question(may_round), options);
  watch({});
  Outcome outcome{.obligations = result.obligations};
  if (result.verdict == smt::Verdict::Holds) {
    outcome.assumed = assumption_names(rule.assumptions);
    return outcome;
  }
  outcome.result = Result::Unknown;
  outcome.reason = result.vacuous ? "the rule is vacuous: " + result.reason : result.reason;
  if (!result.counterexample) return outcome;

  const RuleInstance instance = *instantiate(rule, *result.counterexample);
  const Case pair = pair_of(instance, may_round);
  const auto requirement = suggest_requirement(rule, *result.counterexample, rule_question(may_round),
                                               std::min<std::chrono::milliseconds>(options.timeout, kRepairTime));
  outcome.result = Result::Fail;
  outcome.reason = (requirement ? to_text(rule, *requirement) : "") + '\n' + to_text(CaseFile{pair});
  outcome.finding = replay(pair).finding;
  outcome.finding.blame = Blame::of_pass(rule.name);
  std::string& story = outcome.finding.story;
  if (instance.defect) {
    outcome.finding.headline = "'after' is not well formed";
    story = fmt::format("'after' is no program: {}.\nIn its file, {} stands for it.\n", *instance.defect,
                        rule.graph ? "a graph with no outputs" : "an invalid fill");
  }
  if (!rule.variables.empty())
    story = fmt::format("The rule is false at {}.\n{}", smt::values_text(rule, *result.counterexample), story);
  return outcome;
}

LemmaProof proof_of(const smt::LemmaResult& lemma) {
  const bool holds = lemma.verdict == smt::Verdict::Holds;
  if (lemma.verdict == smt::Verdict::Unknown) return {lemma.name, lemma.claim, "unknown", Verdict::Unknown};
  return {lemma.name, lemma.claim, holds ? "proved" : "refuted",
          holds == lemma.expected_to_hold ? Verdict::Pass : Verdict::Fail};
}

}  // namespace

void fields(MaybeConst<LemmaProof> auto& proof, const auto& field) {
  TILEPROOF_FIELDS(proof, name, claim, answer, verdict);
}

smt::RuleQuestion rule_question(bool may_round) {
  const auto judge = [may_round](const RuleInstance& instance) {
    Case pair = pair_of(instance, may_round);
    // A rule of barriers and scratch alone can go wrong only by being unsafe.
    const auto* tiles = std::get_if<TileProgram>(&pair.program);
    const bool has_outputs = tiles == nullptr || !tiles->outputs.empty();
    const Outcome outcome = replay(pair);
    if (outcome.result == Result::InternalFault) throw InternalError(outcome.reason);
    if (outcome.result == Result::Fail && outcome.finding.blame == Party::Target) return smt::Trial::Differs;
    const bool agrees = outcome.result == Result::Pass || (outcome.result == Result::Unknown && !has_outputs);
    return agrees ? smt::Trial::Agrees : smt::Trial::DoesNotApply;
  };
  return {judge, may_round};
}

RuleProof prove_rule_isolated(const Rule& rule, bool may_round, const Verifier& verifier) {
  RuleProof proof{run_isolated([&](const Watch& watch) { return prove_and_replay(rule, may_round, verifier, watch); },
                               {}, verifier)};
  if (proof.outcome.result != Result::Fail) return proof;
  const std::string text = std::exchange(proof.outcome.reason, "");
  proof.requirement = text.substr(0, text.find('\n'));
  proof.counterexample = parse_case(text.substr(proof.requirement.size() + 1), rule.name).content;
  return proof;
}

std::vector<LemmaProof> prove_lemmas_isolated(const Verifier& verifier) {
  // The limit is for each lemma, and they are fewer than this.
  constexpr int kMostLemmas = 64;
  const Outcome outcome = run_isolated(
      [&](const Watch& watch) {
        watch({.proof_limit = kMostLemmas * verifier.prover.options().timeout});
        const std::vector<LemmaProof> proofs = map_each(smt::prove_lemmas(verifier.prover.options()), proof_of);
        watch({});
        return Outcome{.reason = stored_text(stored(proofs))};
      },
      {}, verifier);
  if (verdict_of(outcome) != Verdict::Pass) return {{"all", outcome.reason, "unknown", Verdict::Unknown}};
  return restored<std::vector<LemmaProof>>(StoredJson::parse(outcome.reason));
}

}  // namespace tileproof
