#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/shared/options.h"
#include "cli/shared/output.h"
#include "cli/shared/progress.h"
#include "props/mutants/baseline.h"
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
Json::Object spread_json(const std::vector<T>& values) {
  return {{"median", median(values)}, {"worst", worst(values)}};
}

/// The hunts of one mutant, or of all. The lists hold those that caught it.
struct Score {
  std::size_t hunts = 0;
  std::vector<std::uint64_t> cases{};
  std::vector<double> seconds{};
  std::vector<std::int64_t> steps{};
  std::vector<std::uint64_t> baseline{};
  std::set<std::string> checks{};
  std::uint64_t differed = 0;
  std::uint64_t overruled = 0;
  std::uint64_t validated = 0;

  void add(const std::vector<Hunt>& more) {
    for (const Hunt& hunt : more) {
      ++hunts;
      differed += hunt.differed;
      overruled += hunt.overruled;
      validated += hunt.validated;
      if (hunt.baseline_cases) baseline.push_back(*hunt.baseline_cases);
      if (!hunt.cases) continue;
      cases.push_back(*hunt.cases);
      seconds.push_back(hunt.seconds);
      steps.push_back(hunt.shrunk_steps);
      checks.insert(hunt.check);
    }
  }

  Json::Object json() const {
    return {{"hunts", hunts},
            {"caught", cases.size()},
            {"checks", std::vector(checks.begin(), checks.end())},
            {"cases", spread_json(cases)},
            {"seconds", spread_json(seconds)},
            {"shrunk_steps", spread_json(steps)},
            {"baseline", Json::Object{{"caught", baseline.size()}, {"cases", spread_json(baseline)}}}};
  }
};

constexpr std::string_view kRow = "{:<48} {:>7} {:>7} {:>6} {:>7} {:>6} {:>5} {:>9} {:>6}  {}\n";

std::string row_text(const Mutant& mutant, const Score& score) {
  const auto share = [&](std::size_t caught) { return fmt::format("{}/{}", caught, score.hunts); };
  const auto if_caught = [&](const auto& value) { return score.cases.empty() ? "-" : fmt::to_string(value); };
  return fmt::format(kRow, mutant.name, share(score.cases.size()), if_caught(median(score.cases)),
                     if_caught(worst(score.cases)), if_caught(fmt::format("{:.2f}", median(score.seconds))),
                     if_caught(median(score.steps)), if_caught(worst(score.steps)), share(score.baseline.size()),
                     score.baseline.empty() ? "-" : fmt::to_string(median(score.baseline)),
                     score.cases.empty() ? fmt::format("SURVIVED, differing in {} cases", score.differed)
                                         : fmt::to_string(fmt::join(score.checks, ", ")));
}

class Table {
 public:
  Table(const std::vector<Mutant>& mutants, const Measurement& measurement) : measurement_(measurement) {
    for (std::size_t at = 0; at < mutants.size(); ++at) add(mutants[at], measurement.hunts[at]);
    std::ranges::copy(measurement.accusations, std::back_inserter(failures_));
  }

  Verdict verdict() const {
    if (!failures_.empty()) return Verdict::Fail;
    return rows_.empty() && equivalent_validated_ == 0 ? Verdict::Unknown : Verdict::Pass;
  }

  Json::Object json() const {
    return {{"verdict", verdict_word(verdict())},
            {"mutants", rows_},
            {"equivalent", equivalent_rows_},
            {"total", total_.json()},
            {"failures", failures_},
            {"sound_cases", measurement_.sound_cases}};
  }

  std::string text() const {
    std::string text = fmt::format(kRow, "mutant", "caught", "cases", "worst", "seconds", "shrunk", "worst", "baseline",
                                   "cases", "by which check") +
                       lines_;
    if (!equivalent_lines_.empty()) text += "\nEquivalent, and so not counted:\n" + equivalent_lines_;
    text += fmt::format(
        "\n{} of {} mutants were caught under every seed; the baseline, within {} cases, caught {}, and {} under no "
        "seed.\ncases    median {}, worst {}\nseconds  median {:.2f}, worst {:.2f}\nshrunk   median {} steps, worst "
        "{}\n"
        "{} cases were also checked with no mutant.\n",
        always_, rows_.size(), kBaselineCases, baseline_always_, baseline_never_, median(total_.cases),
        worst(total_.cases), median(total_.seconds), worst(total_.seconds), median(total_.steps), worst(total_.steps),
        measurement_.sound_cases);
    for (const std::string& failure : failures_) text += fmt::format("FAIL  {}\n", failure);
    if (verdict() == Verdict::Unknown)
      return text + "UNKNOWN  no case put these equivalences to the test; try more --cases\n";
    return failures_.empty() ? text + "PASS  no mutant survived, and no sound pass was accused\n" : text;
  }

 private:
  void add(const Mutant& mutant, const std::vector<Hunt>& hunts) {
    Score score;
    score.add(hunts);
    if (!mutant.equivalence.empty()) return add_equivalent(mutant, score);
    total_.add(hunts);
    always_ += score.cases.size() == score.hunts ? 1 : 0;
    baseline_always_ += score.baseline.size() == score.hunts ? 1 : 0;
    baseline_never_ += score.baseline.empty() ? 1 : 0;
    if (score.cases.size() < score.hunts) {
      failures_.push_back(
          fmt::format("{} survived {} of {} seeds", mutant.name, score.hunts - score.cases.size(), score.hunts));
    }
    lines_ += row_text(mutant, score);
    Json::Object row{{"name", mutant.name}, {"summary", mutant.summary}};
    std::ranges::move(score.json(), std::back_inserter(row));
    rows_.emplace_back(std::move(row));
  }

  void add_equivalent(const Mutant& mutant, const Score& score) {
    if (!score.cases.empty()) failures_.push_back(mutant.name + " is said to be equivalent, but was caught");
    equivalent_validated_ += score.validated;
    equivalent_lines_ += fmt::format("{}: false in {} cases, {} of them validated; the result differed in {}\n  {}\n",
                                     mutant.name, score.overruled, score.validated, score.differed, mutant.equivalence);
    equivalent_rows_.emplace_back(Json::Object{{"name", mutant.name},
                                               {"argument", mutant.equivalence},
                                               {"overruled", score.overruled},
                                               {"differed", score.differed},
                                               {"validated", score.validated}});
  }

  const Measurement& measurement_;
  Score total_;
  int always_ = 0;
  int baseline_always_ = 0;
  int baseline_never_ = 0;
  std::uint64_t equivalent_validated_ = 0;
  std::string lines_;
  std::string equivalent_lines_;
  Json::Array rows_;
  Json::Array equivalent_rows_;
  std::vector<std::string> failures_;
};

}  // namespace

Exit mutants_command(const Arguments& arguments) {
  constexpr std::uint64_t kMostSeeds = 1000;
  MeasureOptions options{.jobs = job_count(arguments)};
  options.seeds = arguments.seeds.value_or(options.seeds);
  options.cases = arguments.cases.value_or(options.cases);
  if (options.seeds == 0 || options.seeds > kMostSeeds)
    throw InputError(fmt::format("--seeds takes a number from 1 to {}", kMostSeeds));
  if (options.cases == 0) throw InputError("--cases must be more than 0");
  std::vector<Mutant> mutants = arguments.only.empty() ? all_mutants() : std::vector<Mutant>{};
  for (const std::string& name : arguments.only) {
    for (Mutant& mutant : find_mutants(name)) {
      if (std::ranges::count(mutants, mutant.name, &Mutant::name) == 0) mutants.push_back(std::move(mutant));
    }
  }
  const Measurement measurement = with_progress([&](const auto& on_progress) {
    options.on_progress = on_progress;
    return measure(mutants, options);
  });
  if (measurement.cut_short) return report_error(Exit::NoVerdict, "the measurement was interrupted", arguments.json);
  const Table table(mutants, measurement);
  if (arguments.json) {
    print_json(table.json());
  } else {
    print(table.text());
  }
  return exit_of(table.verdict());
}

}  // namespace tileproof::cli
