#include <fmt/format.h>

#include "cli/shared/mlir.h"
#include "cli/shared/models.h"
#include "cli/shared/output.h"
#include "cli/shared/progress.h"
#include "props/jobs/case_jobs.h"

namespace tileproof::cli {
namespace {

Outcome test_question(const Question& question, const Subject& subject, const PassSetup& setup) {
  const Progress milestones = milestones_for(question.content.program);
  Outcome first = question.restructuring ? test_case(*question.restructuring, subject.file, {}, milestones) : Outcome{};
  if (first.result != Result::Pass) return first;
  Outcome outcome = test_case(question.content, subject.file, setup, milestones);
  add_restructuring(outcome, first);
  return outcome;
}

}  // namespace

Exit check_command(const Subject& subject, bool json) {
  const PassSetup setup = set_up_passes(subject.passes, Workload::OneProgram);
  const std::optional<Outcome> of_mlir = judge_mlir(subject, setup, std::nullopt);
  const Question question = of_mlir ? Question{} : load_question(subject, setup);
  const Case& content = question.content;
  const Outcome outcome = of_mlir ? *of_mlir : test_question(question, subject, setup);
  const Verdict verdict = verdict_of(outcome);
  if (json) {
    Json answer{{"verdict", verdict_word(verdict)},
                {"reason", outcome.reason},
                {"assumptions", outcome.assumed},
                TILEPROOF_MEMBERS(outcome, trials, fired),
                {"findings", Json::array()}};
    if (verdict == Verdict::Fail) answer["findings"].push_back(finding_json(outcome.finding));
    answer.update(claim_json(outcome, subject));
    print_json(answer);
  } else if (verdict == Verdict::Fail) {
    report_finding(outcome.finding, false);
  } else if (verdict == Verdict::Pass) {
    print(fmt::format("{}  {}: tested on {} draw{} of values{}\n", verdict_text(verdict, text_style()),
                      claim_text(content, outcome, subject), outcome.trials, outcome.trials == 1 ? "" : "s",
                      assumption_text(outcome)) +
          reals_text(outcome) + quantised_text(subject.model));
  } else {
    print(verdict_line(verdict, outcome.reason));
  }
  return exit_of(verdict);
}

}  // namespace tileproof::cli
