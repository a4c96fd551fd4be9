// Each case is checked once with no fault planted. A faulty kernel or an equivalent mutant is checked again only if it
// makes a difference to the case, and is charged the time of both.
#include "props/mutants/measure.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "props/campaign/workers.h"
#include "props/oracles/isolate.h"
#include "props/shrink/shrink.h"

namespace tileproof {
namespace {

constexpr std::size_t kMostMutants = 512;
constexpr std::chrono::seconds kHung{60};

Generated case_of(std::uint64_t seed, std::uint64_t index) {
  const auto drawn = [&](std::uint64_t each) { return generate_case(seed, each); };
  return planned_case({.validate_every = kUsualValidateEvery, .source = drawn}, index);
}

/// A faulty pass is hunted as a stranger's is, by walks that follow it. The rest show in the plain cases.
bool is_walked(const Mutant& mutant) { return !mutant.engine && mutant.equivalence.empty(); }

CasePlan hunt_for(const Mutant& mutant, std::uint64_t seed) {
  CasePlan plan{.seed = seed, .validate_every = kUsualValidateEvery, .aimed_at = mutant.pass};
  if (const Pass& pass = find_pass(mutant.pass); takes_graph(pass.stage)) plan.families = families_for(pass);
  return plan;
}

bool is_alarm(const Outcome& outcome) {
  return outcome.result == Result::Fail || outcome.result == Result::InternalFault ||
         outcome.result == Result::BadInput;
}

/// How the cases of one seed stand. It is in shared memory, so that a scan goes on after a mutant has crashed it.
struct ScanState {
  struct Row {
    std::optional<std::uint64_t> alarm{};  ///< The index of the first case that did not pass.
    std::optional<std::uint64_t> baseline_alarm{};
    double seconds = 0;
    std::uint64_t differed = 0;
    std::uint64_t overruled = 0;
    std::uint64_t validated = 0;
  };
  std::array<Row, kMostMutants> rows{};
  std::uint64_t index = 0;
  std::optional<std::uint64_t> sound_alarm{};
  std::optional<std::uint64_t>* at_stake = nullptr;  ///< The alarm that a crash now would raise.
};

class Scan {
 public:
  Scan(const std::vector<Mutant>& mutants, ScanState& state) : mutants_(mutants), state_(state) {
    for (const Mutant& mutant : mutants) faulty_.push_back(planted(mutant));
    for (Pass& pass : sound_.passes) {
      pass.run = [this, real = pass](const Program& program, const PassContext& context) {
        Program result = real.run(program, context);
        runs_[real.name] = {program, result};
        return result;
      };
    }
  }

  void run(std::uint64_t seed, std::uint64_t cases, const Parent& parent) {
    for (; state_.index < cases && is_open(); ++state_.index) {
      // A case that fails with no mutant says nothing of any, but the cases after it do.
      if (state_.sound_alarm == state_.index) continue;
      parent.note({}, kHung);
      const Clock::time_point start = Clock::now();
      state_.at_stake = &state_.sound_alarm;
      runs_.clear();
      const Generated generated = case_of(seed, state_.index);
      const bool safe = generated.safety == Safety::Safe;
      const Outcome sound = safe ? check_case(generated.content, sound_) : Outcome{};
      if (is_alarm(sound)) state_.sound_alarm = state_.index;
      const double seconds = seconds_since(start);
      for (std::size_t at = 0; at < mutants_.size(); ++at) {
        // Each has the whole limit, or on a busy machine one would be blamed for the time of those before it.
        parent.note({}, kHung);
        if (!state_.rows[at].alarm && is_walked(mutants_[at])) walk_mutant(at, seed);
        if (!state_.rows[at].alarm && !is_walked(mutants_[at])) state_.rows[at].seconds += seconds;
        if (!safe || is_alarm(sound)) continue;
        try_mutant(at, generated.content);
        if (!mutants_[at].equivalence.empty() && !state_.rows[at].alarm) try_equivalence(at, generated.content, sound);
      }
    }
  }

 private:
  bool wants_baseline(std::size_t at) const {
    return state_.index < kBaselineCases && !state_.rows[at].baseline_alarm && mutants_[at].equivalence.empty();
  }

  /// Equivalent mutants are never caught, so they are followed for as long as any other, or to the end if alone.
  bool is_open() const {
    if (std::ranges::none_of(mutants_, &std::string::empty, &Mutant::equivalence)) return true;
    for (std::size_t at = 0; at < mutants_.size(); ++at) {
      if (wants_baseline(at) || (mutants_[at].equivalence.empty() && !state_.rows[at].alarm)) return true;
    }
    return false;
  }

  bool differs(std::size_t at, const Case& content) const {
    const Mutant& mutant = mutants_[at];
    if (mutant.engine) return true;
    const auto run = runs_.find(mutant.pass);
    // A pass that refused the program left no run, and its mutant may yet take it.
    if (run == runs_.end()) return mutant.equivalence.empty() && std::ranges::count(content.passes, mutant.pass) > 0;
    try {
      return mutant.run(find_pass(mutant.pass), run->second.first, {content.allowed}) != run->second.second;
    } catch (const std::exception&) {
      return true;
    }
  }

  /// Wherever its condition was false, whether or not another then refuses the rewrite too. It validates the mutated
  /// pass alone, since a later one may refuse the program.
  void try_equivalence(std::size_t at, const Case& content, const Outcome& sound) {
    const Mutant& mutant = mutants_[at];
    const auto was_false = [&](const ConditionCount& count) {
      return count.failed > 0 && count.pass + '/' + count.name == mutant.name;
    };
    if (std::ranges::none_of(sound.conditions, was_false) || !runs_.contains(mutant.pass)) return;
    ScanState::Row& row = state_.rows[at];
    state_.at_stake = &row.alarm;
    const Program& before = runs_.at(mutant.pass).first;
    const Program after = mutant.run(find_pass(mutant.pass), before, {content.allowed});
    ++row.overruled;
    if (sound_.prover.validate(&before, after).verdict == smt::Verdict::Holds) ++row.validated;
  }

  void walk_mutant(std::size_t at, std::uint64_t seed) {
    ScanState::Row& row = state_.rows[at];
    state_.at_stake = &row.alarm;
    const Clock::time_point start = Clock::now();
    Tally unused;
    if (run_planned_case(hunt_for(mutants_[at], seed), state_.index, faulty_[at], {}, unused)) row.alarm = state_.index;
    row.seconds += seconds_since(start);
  }

  void try_mutant(std::size_t at, const Case& content) {
    ScanState::Row& row = state_.rows[at];
    const bool is_open = !row.alarm && !is_walked(mutants_[at]);
    if (!is_open && !wants_baseline(at)) return;
    state_.at_stake = is_open ? &row.alarm : &row.baseline_alarm;
    if (!differs(at, content)) return;
    if (is_open) {
      const Clock::time_point start = Clock::now();
      Case checked = content;
      checked.validate = content.validate || !mutants_[at].equivalence.empty();
      if (is_alarm(check_case(checked, faulty_[at]))) row.alarm = state_.index;
      row.seconds += seconds_since(start);
      ++row.differed;
    }
    state_.at_stake = &row.baseline_alarm;
    if (wants_baseline(at) && baseline_catches(content, faulty_[at])) row.baseline_alarm = state_.index;
  }

  const std::vector<Mutant>& mutants_;
  ScanState& state_;
  Verifier sound_;
  std::vector<Verifier> faulty_;
  std::map<std::string, std::pair<Program, Program>> runs_;  ///< What each real pass was given, and what it made.
};

/// False if it was cut short. A kill from outside says nothing of a mutant, so that task just runs again.
bool run_tasks(const std::vector<Task>& tasks, std::string_view what, const MeasureOptions& options) {
  WorkerPool pool(options.jobs);
  for (const Task& task : tasks) {
    pool.add({task.work, task.on_message, [&task, retries = Retries()](const Death& death) mutable {
                return retries.grant(death) || task.on_death(death);
              }});
  }
  while (!pool.is_idle()) {
    pool.advance();
    const std::string line = fmt::format("{} {} of {}", what, tasks.size() - pool.waiting(), tasks.size());
    if (options.on_progress && !options.on_progress(line)) return false;
  }
  return true;
}

std::string accusation(std::string_view subject, std::uint64_t seed, std::uint64_t index, const Outcome& outcome) {
  return fmt::format("{}, seed {}, case {}: {}", subject, seed, index,
                     outcome.result == Result::Fail   ? signature(outcome.finding)
                     : outcome.result == Result::Pass ? "the failure does not come back"
                                                      : outcome.reason);
}

/// Checks the case again as `verify` would, and shrinks it: in the task's own process, unless that proves fatal.
Task shrink_task(const Mutant& mutant, std::uint64_t seed, std::uint64_t index, Hunt& hunt, Measurement& measurement) {
  const auto isolate = std::make_shared<bool>(false);
  const auto work = [=, &mutant](const Parent& parent) {
    if (!*isolate) parent.note({}, kHung);
    const Verifier verifier = planted(mutant);
    Case content =
        (is_walked(mutant) ? planned_case(hunt_for(mutant, seed), index, verifier) : case_of(seed, index)).content;
    content.validate = content.validate || !mutant.equivalence.empty();
    Outcome outcome = check_isolated(content, verifier);
    if (outcome.result == Result::Fail && outcome.finding.blame == Blame::named(mutant.pass))
      outcome.finding = shrink(content, outcome.finding, verifier, {.isolate = *isolate}).finding;
    parent.send(encode(outcome));
  };
  const auto on_message = [=, &mutant, &hunt, &measurement](const std::string& message) {
    const Outcome outcome = decode_outcome(message);
    if (outcome.result != Result::Fail || outcome.finding.blame != Blame::named(mutant.pass))
      return measurement.accusations.push_back(accusation("with " + mutant.name, seed, index, outcome));
    hunt.cases = index + 1;
    hunt.check = kind_word(outcome.finding.kind);
    hunt.shrunk_steps = outcome.finding.steps;
  };
  return {work, on_message, [isolate](const Death& death) {
            if (*isolate) throw InternalError("the shrinker " + death.cause);
            return *isolate = true;
          }};
}

}  // namespace

Measurement measure(const std::vector<Mutant>& mutants, const MeasureOptions& options) {
  if (mutants.size() > kMostMutants) throw InternalError("there are too many mutants");
  Measurement measurement{std::vector(mutants.size(), std::vector<Hunt>(options.seeds))};
  std::vector<Shared<ScanState>> states;
  std::vector<Task> scans;
  for (std::uint64_t seed = 1; seed <= options.seeds; ++seed) {
    ScanState& state = *states.emplace_back(make_shared_memory<ScanState>());
    scans.push_back({.work = [&, seed](const Parent& parent) { Scan(mutants, state).run(seed, options.cases, parent); },
                     .on_death =
                         [&state](const Death& death) {
                           if (state.at_stake == nullptr) throw InternalError("a scan " + death.cause);
                           *std::exchange(state.at_stake, nullptr) = state.index;
                           return true;
                         }});
  }
  measurement.cut_short = !run_tasks(scans, "seed", options);
  std::vector<Task> shrinks;
  for (std::uint64_t seed = 1; seed <= options.seeds && !measurement.cut_short; ++seed) {
    const ScanState& state = *states[seed - 1];
    measurement.sound_cases += state.index;
    if (const auto index = state.sound_alarm) {
      measurement.accusations.push_back(
          accusation("with no mutant", seed, *index, check_isolated(case_of(seed, *index).content, {})));
    }
    for (std::size_t at = 0; at < mutants.size(); ++at) {
      const ScanState::Row& row = state.rows[at];
      Hunt& hunt = measurement.hunts[at][seed - 1];
      hunt = {.seconds = row.seconds, .differed = row.differed, .overruled = row.overruled, .validated = row.validated};
      if (row.baseline_alarm) hunt.baseline_cases = *row.baseline_alarm + 1;
      if (row.alarm) shrinks.push_back(shrink_task(mutants[at], seed, *row.alarm, hunt, measurement));
    }
  }
  measurement.cut_short = measurement.cut_short || !run_tasks(shrinks, "shrinking", options);
  std::ranges::sort(measurement.accusations);
  return measurement;
}

}  // namespace tileproof
