#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/shared/options.h"
#include "cli/shared/output.h"
#include "cli/shared/progress.h"
#include "props/jobs/mutant_scores.h"
#include "props/mutants/measure.h"

namespace tileproof::cli {
namespace {

/// Of an even number of values, the upper median. Of none, 0.
template <typename T>
T median(std::vector<T> values) {
  std::ranges::sort(values);
  return values.empty() ? T{} : values[values.size() / 2];
}

template <typename T>
T worst(const std::vector<T>& values) {
  return values.empty() ? T{} : std::ranges::max(values);
}

template <typename T>
Json spread_json(const std::vector<T>& values) {
  return {{"median", median(values)}, {"worst", worst(values)}};
}

Json score_json(const Score& score) {
  return {{"hunts", score.hunts},
          {"caught", score.cases.size()},
          {"checks", score.checks},
          {"cases", spread_json(score.cases)},
          {"seconds", spread_json(score.seconds)},
          {"shrunk_steps", spread_json(score.steps)},
          {"baseline", {{"caught", score.baseline.size()}, {"cases", spread_json(score.baseline)}}}};
}

constexpr std::string_view kRow = "{:<48} {:>7} {:>7} {:>6} {:>7} {:>6} {:>5} {:>9} {:>6}  {}\n";

std::string row_text(const Mutant& mutant, const Score& score) {
  const auto share = [&](std::size_t caught) { return fmt::format("{}/{}", caught, score.hunts); };
  const auto if_caught = [&](const auto& value) { return score.cases.empty() ? "-" : fmt::to_string(value); };
  return fmt::format(kRow, mutant.name, share(score.cases.size()), if_caught(median(score.cases)),
                     if_caught(worst(score.cases)), if_caught(fmt::format("{:.2f}", median(score.seconds))),
                     if_caught(median(score.steps)), if_caught(worst(score.steps)), share(score.baseline.size()),
                     score.baseline.empty() ? "-" : fmt::to_string(median(score.baseline)),
                     score.cases.empty() ? "SURVIVED" : fmt::to_string(fmt::join(score.checks, ", ")));
}

Json table_json(const std::vector<Mutant>& mutants, const MutantScores& all, std::uint64_t sound_cases) {
  Json rows = Json::array();
  Json equivalent = Json::array();
  for (std::size_t at = 0; at < mutants.size(); ++at) {
    const Mutant& mutant = mutants[at];
    const Score& score = all.scores[at];
    if (mutant.equivalence.empty()) {
      rows.emplace_back(Json{TILEPROOF_MEMBERS(mutant, name, summary)}).update(score_json(score));
    } else {
      equivalent.push_back({{"name", mutant.name},
                            {"argument", mutant.equivalence},
                            TILEPROOF_MEMBERS(score, overruled, differed, validated)});
    }
  }
  return {{"verdict", verdict_word(all.verdict)}, {"mutants", rows},          {"equivalent", equivalent},
          {"total", score_json(all.total)},       {"failures", all.failures}, {"sound_cases", sound_cases}};
}

std::string table_text(const std::vector<Mutant>& mutants, const MutantScores& all, std::uint64_t sound_cases) {
  std::string text = fmt::format(kRow, "mutant", "caught", "cases", "worst", "seconds", "shrunk", "worst", "baseline",
                                 "cases", "by which check");
  std::string equivalent;
  int counted = 0;
  int always = 0;
  int baseline_always = 0;
  int baseline_never = 0;
  for (std::size_t at = 0; at < mutants.size(); ++at) {
    const Mutant& mutant = mutants[at];
    const Score& score = all.scores[at];
    if (!mutant.equivalence.empty()) {
      equivalent += fmt::format("{}: false in {} cases, {} of them validated; the result differed in {}\n  {}\n",
                                mutant.name, score.overruled, score.validated, score.differed, mutant.equivalence);
      continue;
    }
    ++counted;
    always += score.cases.size() == score.hunts ? 1 : 0;
    baseline_always += score.baseline.size() == score.hunts ? 1 : 0;
    baseline_never += score.baseline.empty() ? 1 : 0;
    text += row_text(mutant, score);
  }
  if (!equivalent.empty()) text += "\nEquivalent, and so not counted:\n" + equivalent;
  text += fmt::format(
      "\n{} of {} mutants were caught under every seed; the baseline, within {} cases, caught {}, and {} under no "
      "seed.\ncases    median {}, worst {}\nseconds  median {:.2f}, worst {:.2f}\nshrunk   median {} steps, worst "
      "{}\n"
      "{} cases were also checked with no mutant.\n",
      always, counted, kBaselineCases, baseline_always, baseline_never, median(all.total.cases), worst(all.total.cases),
      median(all.total.seconds), worst(all.total.seconds), median(all.total.steps), worst(all.total.steps),
      sound_cases);
  for (const std::string& failure : all.failures) text += fmt::format("FAIL  {}\n", failure);
  if (all.verdict == Verdict::Unknown)
    return text + "UNKNOWN  no case put these equivalences to the test; try more --cases\n";
  return all.failures.empty() ? text + "PASS  no mutant survived, and no sound pass was accused\n" : text;
}

}  // namespace

Exit mutants_command(const MutantsOptions& options, bool json) {
  constexpr std::uint64_t kMostSeeds = 1000;
  MeasureOptions measuring{.jobs = job_count(options.jobs)};
  measuring.seeds = options.seeds.value_or(measuring.seeds);
  measuring.cases = options.cases.value_or(measuring.cases);
  if (measuring.seeds == 0 || measuring.seeds > kMostSeeds)
    throw InputError(fmt::format("--seeds takes a number from 1 to {}", kMostSeeds));
  if (measuring.cases == 0) throw InputError("--cases must be more than 0");
  std::vector<Mutant> mutants = options.only.empty() ? all_mutants() : std::vector<Mutant>{};
  for (const std::string& name : options.only) {
    for (Mutant& mutant : find_mutants(name)) {
      if (std::ranges::count(mutants, mutant.name, &Mutant::name) == 0) mutants.push_back(std::move(mutant));
    }
  }
  const Measurement measurement = with_progress(measuring, std::bind_front(measure, mutants));
  if (measurement.cut_short) return report_error(Exit::NoVerdict, "the measurement was interrupted", json);
  const MutantScores scores = score_mutants(mutants, measurement);
  print_answer(json, table_json(mutants, scores, measurement.sound_cases),
               table_text(mutants, scores, measurement.sound_cases));
  return exit_of(scores.verdict);
}

}  // namespace tileproof::cli
