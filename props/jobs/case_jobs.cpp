#include "props/jobs/case_jobs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/io/files.h"
#include "compiler/io/scratch_folder.h"
#include "props/oracles/foreign_compiler.h"
#include "props/oracles/isolate.h"
#include "props/process/conversation.h"

namespace tileproof {
namespace {

Outcome unknown_if_idle(Outcome outcome, const PassSetup& setup) {
  std::vector<std::string> under_test = setup.joining.passes;
  if (!setup.options.under_test.empty()) under_test.push_back(setup.options.under_test);
  if (setup.verifier.mlir) under_test.push_back(setup.verifier.mlir->name());
  const auto idle = std::ranges::find_if(
      under_test, [&](const std::string& pass) { return std::ranges::count(outcome.fired, pass) == 0; });
  std::string name = idle != under_test.end() ? *idle : "";
  // A list is a pipeline, in which some pass may well find nothing to do.
  const std::vector<std::string> listed = setup.options.passes.value_or(std::vector<std::string>{});
  if (under_test.empty() && std::ranges::find_first_of(listed, outcome.fired) == listed.end())
    name = fmt::to_string(fmt::join(listed, ","));
  if (outcome.result != Result::Pass || name.empty()) return outcome;
  outcome.result = Result::Unknown;
  outcome.reason = fmt::format("'{}' was not exercised: it did not change this program", name);
  return outcome;
}

/// For each proof. It grows by the usual limit for about each transformer layer.
std::chrono::milliseconds usual_time_limit(const Program& program) {
  constexpr std::int64_t kMostTimes = 10;
  return smt::Options{}.timeout * std::clamp<std::int64_t>(model_elements(program) / kLayerElements, 1, kMostTimes);
}

/// As a shell gives it. Nothing if the command is still running after `limit`.
std::optional<int> status_on(const Case& candidate, const std::string& command, const std::filesystem::path& folder,
                             std::chrono::milliseconds limit) {
  const auto path = folder / (std::holds_alternative<Graph>(candidate.program) ? "candidate.graph" : "candidate.tile");
  write_file(path, to_text(CaseFile{candidate}));
  const std::string line = fmt::format("exec </dev/null >/dev/null 2>&1; {} {}", command, shell_quoted(path.string()));
  const std::optional<int> status = Conversation([&] { return exec_shell(line); }).filter("", {.time = limit}).status;
  if (!status) return std::nullopt;
  return WIFEXITED(*status) ? WEXITSTATUS(*status) : 128 + WTERMSIG(*status);
}

}  // namespace

void require_safe_source(const Outcome& outcome, const std::string& source) {
  if (outcome.result != Result::Fail || outcome.finding.blame != Party::Source) return;
  std::string story = outcome.finding.story;
  story.pop_back();
  throw InputError(fmt::format("{} is not safe itself, so nothing can be said to refine it: {}\n{}", source,
                               outcome.finding.headline, story));
}

Verdict verdict_of(const Outcome& outcome) {
  if (outcome.result == Result::BadInput || outcome.result == Result::DoesNotFit) throw InputError(outcome.reason);
  if (outcome.result == Result::InternalFault) throw InternalError(outcome.reason);
  return outcome.result == Result::Pass ? Verdict::Pass
                                        : (outcome.result == Result::Fail ? Verdict::Fail : Verdict::Unknown);
}

Outcome test_case(const Case& content, const std::string& source, const PassSetup& setup, const Progress& progress) {
  Verifier verifier = setup.verifier;
  verifier.trials = thorough_trials(content.program);
  verifier.on_progress = progress;
  Outcome outcome = unknown_if_idle(check_isolated(content, verifier), setup);
  if (content.target || content.mlir) require_safe_source(outcome, source);
  return outcome;
}

CaseProof prove_case(Case content, const std::string& source, const PassSetup& setup, const ProofLimits& limits,
                     const Progress& progress) {
  content.validate = true;
  Verifier verifier = setup.verifier;
  verifier.trials = 0;
  verifier.prover = Prover({limits.timeout.value_or(usual_time_limit(content.program)), limits.smt2_dir});
  verifier.on_progress = progress;
  CaseProof proof{unknown_if_idle(check_isolated(content, verifier), setup)};
  if (content.target || content.mlir) require_safe_source(proof.outcome, source);
  verifier.on_progress = nullptr;
  if (proof.outcome.result == Result::Fail && content.weights.empty())
    proof.counterexample = shrink(content, proof.outcome.finding, verifier, {});
  return proof;
}

CaseFile shrink_by_command(const Case& content, const std::string& command, const ShrinkBudget& budget) {
  if (content.target && std::holds_alternative<Graph>(*content.target) &&
      !std::holds_alternative<Graph>(content.program))
    throw InputError("a graph cannot refine a tile program; give the graph first");
  // The case as given may take as long as it needs.
  constexpr std::chrono::years kNoLimit{1};
  const ScratchFolder folder;
  const std::optional<int> status = status_on(content, command, folder.path(), kNoLimit);
  if (status == kCannotExecute || status == kNotFound)
    throw InputError(fmt::format("the --test command cannot start: {}", command));
  if (status == 0) throw InputError("the --test command exits with 0 on the case, so there is no failure to keep");
  const Clock::time_point deadline = Clock::now() + budget.time;
  const Judge fails_alike = [&](const Case& candidate, std::string&) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    return status_on(candidate, command, folder.path(), left) == status;
  };
  return {shrink_with(content, "", fails_alike, budget)};
}

CaseFile shrink_by_checks(Case content, const std::string& source, Verifier verifier, const ShrinkBudget& budget) {
  if (!content.weights.empty()) throw InputError("the two programs bring different weights, which a case cannot hold");
  verifier.trials = thorough_trials(content.program);
  Outcome outcome = check_isolated(content, verifier);
  if (outcome.result == Result::Pass && !content.validate) {
    // The fault may need values that no draw had, such as an Inf in stale data.
    content.validate = true;
    verifier.trials = 0;
    outcome = check_isolated(content, verifier);
  }
  if (content.target || content.mlir) require_safe_source(outcome, source);
  if (verdict_of(outcome) != Verdict::Fail) {
    throw InputError(fmt::format("{} does not fail, so there is nothing to shrink{}", source,
                                 outcome.reason.empty() ? "" : "; nor does it pass: " + outcome.reason));
  }
  const auto [smallest, finding] = shrink(content, outcome.finding, verifier, budget);
  return failing_case_file(smallest, finding);
}

}  // namespace tileproof
