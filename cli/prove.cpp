#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/shared/mlir.h"
#include "cli/shared/models.h"
#include "cli/shared/onnx.h"
#include "cli/shared/options.h"
#include "cli/shared/output.h"
#include "cli/shared/progress.h"
#include "compiler/io/file_names.h"
#include "compiler/io/files.h"
#include "compiler/ir/common_syntax.h"
#include "props/jobs/case_jobs.h"
#include "props/jobs/pass_proof.h"

namespace tileproof::cli {
namespace {

using Counts = std::map<std::string, std::int64_t>;

/// What `prove` says, in both forms. The keys that every answer has are added last.
struct Answer {
  Verdict verdict{};
  std::string text{};
  Json json{};
  Counts obligations{};
  std::vector<std::string> assumed{};
  std::string reason{};
  std::vector<Json> findings{};
};

std::string obligations_text(const Counts& obligations) {
  std::vector<std::string> counts;
  for (const auto& [kind, count] : obligations) counts.push_back(fmt::format("{} {}", grouped(count), kind));
  return counts.empty() ? "" : fmt::format("  obligations: {}\n", fmt::join(counts, ", "));
}

/// Its text is only that of an unknown verdict.
Answer answer_of(const Outcome& outcome, Json json) {
  const Verdict verdict = verdict_of(outcome);
  const std::string text = verdict == Verdict::Unknown ? verdict_line(verdict, outcome.reason) : "";
  return {verdict, text, std::move(json), outcome.obligations, outcome.assumed, outcome.reason};
}

/// Adds a refutation to the answer, with its two programs as files.
void add_counterexample(Answer& answer, std::string rule, const RuleProof& proof, const ProveOptions& options) {
  // A rule may have any name, and its files must lie in the folder.
  std::ranges::replace(rule, '/', '-');
  make_folder(options.out);
  const char* extension = std::holds_alternative<Graph>(proof.counterexample->program) ? ".graph" : ".tile";
  const std::string before = (std::filesystem::path(options.out) / (rule + ".before" + extension)).string();
  const std::string after = (std::filesystem::path(options.out) / (rule + ".after" + extension)).string();
  write_file(before, to_text(proof.counterexample->program));
  write_file(after, to_text(*proof.counterexample->target));
  answer.text += finding_text(proof.outcome.finding, "", {}, text_style());
  if (!proof.requirement.empty())
    answer.text += fmt::format("\n  The rule is proved with one more line:\n\n    require {}\n", proof.requirement);
  answer.text += fmt::format("\n  replay  tileproof check {} {}{}\n", shell_path(before), shell_path(after),
                             proof.counterexample->may_round ? " --may-round" : "");
  Json& finding = answer.findings.emplace_back(finding_json(proof.outcome.finding));
  finding.update({{"before", before}, {"after", after}});
  if (!proof.requirement.empty()) finding["require"] = proof.requirement;
}

Answer prove_rule_file(const ProveOptions& options, const Verifier& verifier) {
  if (!options.subject.second_file.empty()) throw InputError("a rule is proved alone, with no second file");
  if (names_passes(options.subject.passes)) throw InputError("a rule is proved alone, with no passes");
  const Rule rule = read_rule(options.subject.file);
  const bool may_round = options.subject.passes.outside.may_round;
  const RuleProof proof = prove_rule_isolated(rule, may_round, verifier);
  Answer answer = answer_of(proof.outcome, {{"claim", may_round ? "reals" : "bits"}});
  if (answer.verdict == Verdict::Fail) add_counterexample(answer, rule.name, proof, options);
  if (answer.verdict == Verdict::Pass) {
    answer.text = verdict_line(answer.verdict, fmt::format("{} is proved for every {}{}", rule.name,
                                                           rule.graph ? "size" : "size, offset and pitch",
                                                           assumption_text(proof.outcome))) +
                  reals_text({.as_reals = may_round}) + obligations_text(answer.obligations);
  }
  return answer;
}

Answer prove_lemmas(const Verifier& verifier) {
  Answer answer{Verdict::Pass};
  Json lemmas = Json::array();
  for (const LemmaProof& lemma : prove_lemmas_isolated(verifier)) {
    answer.verdict = worse(answer.verdict, lemma.verdict);
    answer.text += fmt::format("  {:<9}{:<30}{}\n", lemma.answer, lemma.name, lemma.claim);
    lemmas.push_back({TILEPROOF_MEMBERS(lemma, name, claim, answer), {"verdict", verdict_word(lemma.verdict)}});
    ++answer.obligations["lemma"];
  }
  answer.text += '\n' + verdict_line(answer.verdict, answer.verdict == Verdict::Pass
                                                         ? "every lemma is proved, and each near miss refuted"
                                                         : "not every lemma has the answer that it must");
  answer.json = {{"lemmas", lemmas}};
  return answer;
}

CaseProof prove_question(const Question& question, const ProveOptions& options, const PassSetup& setup) {
  const Progress milestones = milestones_for(question.content.program);
  const auto prove = [&](const Case& content, const PassSetup& passes) {
    return prove_case(content, options.subject.file, passes, {options.timeout, options.smt2}, milestones);
  };
  CaseProof first = question.restructuring ? prove(*question.restructuring, {}) : CaseProof{};
  if (first.outcome.result != Result::Pass) return first;
  CaseProof proof = prove(question.content, setup);
  add_restructuring(proof.outcome, first.outcome);
  return proof;
}

Answer prove_programs(const ProveOptions& options, const PassSetup& setup) {
  const Subject& subject = options.subject;
  const std::optional<Outcome> of_mlir = judge_mlir(subject, setup, ProofLimits{options.timeout, options.smt2});
  const Question question = of_mlir ? Question{} : load_question(subject, setup);
  const Case& content = question.content;
  const auto [outcome, counterexample] = of_mlir ? CaseProof{*of_mlir} : prove_question(question, options, setup);
  Answer answer = answer_of(outcome, claim_json(outcome, subject));
  if (answer.verdict == Verdict::Pass) {
    answer.text =
        verdict_line(answer.verdict, fmt::format("{}: validated for every input and all junk{}",
                                                 claim_text(content, outcome, subject), assumption_text(outcome)));
    answer.text += reals_text(outcome) + quantised_text(subject.model) + obligations_text(outcome.obligations);
  }
  if (answer.verdict != Verdict::Fail) return answer;

  const auto with_finding = [&](const Finding& finding, std::string_view provenance,
                                const std::filesystem::path& path) {
    answer.text = finding_text(finding, provenance, path, text_style(subject.passes, options.corpus));
    answer.findings.emplace_back(finding_json(finding))["case"] = path.string();
    return answer;
  };
  if (!counterexample) return with_finding(outcome.finding, "", {});
  const Shrunk& shrunk = *counterexample;
  const CaseFile file = failing_case_file(shrunk.content, shrunk.finding);
  const std::filesystem::path path = std::filesystem::path(options.out) / case_file_name(file, to_text(file));
  make_folder(options.out);
  write_file(path, to_text(file));
  // Shrinking renumbers tiles and cuts buffers down, and the user needs to find the place in the program as given.
  const bool smaller = shrunk.finding.steps < outcome.finding.steps;
  Finding shown = smaller ? shrunk.finding : outcome.finding;
  if (smaller) shown.story += "\nIn the program as given:\n" + outcome.finding.story;
  return with_finding(
      shown, smaller ? fmt::format("shrunk from {} to {}", count_of(outcome.finding.steps, "step"), shown.steps) : "",
      path);
}

void add_campaign(Answer& answer, const std::string& key, const CampaignReport& report, const std::string& pass,
                  const ProveOptions& options) {
  for (const FindingGroup& group : report.findings) {
    answer.text += group_text(group, report.seed, text_style(options.subject.passes, options.corpus)) + '\n';
    answer.findings.emplace_back(group_json(group));
  }
  for (const auto& [kind, count] : report.tally.obligations) answer.obligations[kind] += count;
  for (const auto& [name, cases] : report.tally.assumptions) {
    if (std::ranges::count(answer.assumed, name) == 0) answer.assumed.push_back(name);
  }
  answer.json[key] = {
      {"cases", report.tally.cases}, {"fired", report.tally.fired.at(pass)}, {"unknown", report.tally.unknown}};
}

std::string pass_summary(const Pass& pass, const PassProof& proof, const std::vector<std::string>& proved,
                         const std::vector<std::string>& assumptions) {
  const auto share = [&](const CampaignReport& report) {
    return fmt::format("{} programs, of which it changed {}", grouped(report.tally.cases),
                       grouped(report.tally.fired.at(pass.name)));
  };
  std::string text = "Proved for all sizes:\n";
  text +=
      proved.empty()
          ? "  nothing; the pass has no rule that is proved\n"
          : fmt::format("  the rewrites {}\n  but not the code that finds where they apply, nor any other rewrite\n",
                        fmt::join(proved, ", "));
  text += fmt::format("Validated for every input and all junk:\n  {}{}: {}\n  generated from seed {}: {}\n",
                      proof.enumerated_all ? "" : "until time ran out, only a part of ", proof.scope,
                      share(proof.enumerated), proof.generated.seed, share(proof.generated));
  if (pass.may_round)
    text += "  the pass may change rounding, so this shows the same function over the reals, and no more\n";
  const std::uint64_t assumed = proof.enumerated.tally.assumed + proof.generated.tally.assumed;
  return text + (assumed == 0 ? "Assumed:\n  nothing\n"
                              : fmt::format("Assumed:\n  {}, in the {} results that say so\n",
                                            fmt::join(assumptions, " or "), assumed));
}

Answer prove_one_pass(const ProveOptions& options, const PassSetup& setup) {
  constexpr std::uint64_t kUsualCases = 3000;
  CampaignOptions campaign;
  campaign.plan.seed = options.subject.seed.value_or(0);
  campaign.plan.cases = options.time ? options.cases : options.cases.value_or(kUsualCases);
  campaign.plan.time = options.time;
  campaign.plan.machine = read_machine(options.machine);
  campaign.jobs = job_count(options.jobs);
  campaign.out = options.out;
  const PassProof proof = with_progress(campaign, std::bind_front(prove_pass, std::cref(setup)));
  const Pass& pass = proof.pass;
  Answer answer{.verdict = proof.verdict, .reason = proof.reason};
  std::vector<std::string> proved;
  for (const auto& [name, rule] : proof.rules) {
    if (verdict_of(rule.outcome) == Verdict::Pass) proved.push_back(name);
    if (rule.counterexample) add_counterexample(answer, name, rule, options);
    for (const auto& [kind, count] : rule.outcome.obligations) answer.obligations[kind] += count;
  }
  answer.json = {{"claim", pass.may_round ? "reals" : "bits"},
                 {"proved_rules", proved},
                 {"scope", proof.scope},
                 {"enumerated_all", proof.enumerated_all}};
  add_campaign(answer, "enumerated", proof.enumerated, pass.name, options);
  add_campaign(answer, "generated", proof.generated, pass.name, options);
  if (proof.verdict == Verdict::Pass) answer.text += pass_summary(pass, proof, proved, answer.assumed);
  std::string last = pass.name;
  if (proof.verdict == Verdict::Fail) last += ": " + count_of(answer.findings.size(), "finding");
  if (proof.verdict == Verdict::Unknown) last += ": " + proof.reason;
  if (proof.verdict == Verdict::Pass) {
    last +=
        fmt::format(": validated on the {} programs that it changed; this is not a proof for all programs",
                    grouped(proof.enumerated.tally.fired.at(pass.name) + proof.generated.tally.fired.at(pass.name)));
  }
  answer.text += '\n' + verdict_line(proof.verdict, last);
  return answer;
}

/// By its extension; standard input, by its first word.
bool is_rule(const std::string& path) {
  if (path != kStandardStream || is_onnx(path)) return has_extension(path, ".rule");
  const std::string text = read_file(path, FileKind::Text);
  Scanner scanner(text, path);
  skip_version(scanner);
  return scanner.accept_word("rule");
}

Answer answer_for(const ProveOptions& options) {
  const Subject& subject = options.subject;
  PassSetup setup = set_up_passes(subject.passes, subject.file.empty() ? Workload::ManyPrograms : Workload::OneProgram);
  if (!options.smt2.empty()) make_folder(options.smt2);
  setup.verifier.prover = Prover({options.timeout.value_or(smt::Options{}.timeout), options.smt2});
  if (options.lemmas) {
    if (!subject.file.empty() || !subject.passes.under_test.empty())
      throw InputError("--lemmas takes no file and no pass");
    return prove_lemmas(setup.verifier);
  }
  if (is_mlir(subject)) return prove_programs(options, setup);
  if (subject.file.empty()) return prove_one_pass(options, setup);
  return is_rule(subject.file) ? prove_rule_file(options, setup.verifier) : prove_programs(options, setup);
}

}  // namespace

Exit prove_command(const ProveOptions& options, bool json) {
  if (!options.machine.empty() && (!options.subject.file.empty() || options.lemmas)) {
    throw InputError("--machine is for the programs that --pass generates; a file has its own machine line");
  }
  if (options.time && (!options.subject.file.empty() || options.lemmas))
    throw InputError("--time is for the programs that --pass generates; --timeout limits one proof");
  const Answer answer = answer_for(options);
  Json whole{{"verdict", verdict_word(answer.verdict)},
             {"reason", answer.reason},
             {"assumptions", answer.assumed},
             TILEPROOF_MEMBERS(answer, obligations, findings)};
  whole.update(answer.json);
  print_answer(json, whole, answer.text);
  return exit_of(answer.verdict);
}

}  // namespace tileproof::cli
