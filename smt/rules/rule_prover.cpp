#include "smt/rules/rule_prover.h"

#include <fmt/format.h>

#include <array>
#include <numeric>
#include <utility>

#include "smt/rules/encoding.h"

namespace tileproof::smt {
namespace {

using namespace std::chrono_literals;

/// Nothing stands for the question whether the rule can apply at all.
using Question = std::optional<Obligation>;

std::string kind_of(const Question& question) {
  static constexpr std::array kWords{"shape", "alignment", "bounds", "overlap", "contents"};
  return question ? kWords[static_cast<std::size_t>(question->kind)] : "applicability";
}

std::string describe(const Rule& rule, const Question& question) {
  if (!question) return "whether the rule can ever apply";
  const bool of_buffer = question->kind == ObligationKind::Contents;
  return fmt::format("the {} of {}", kind_of(question),
                     of_buffer ? rule.buffers[question->subject].name : to_text(rule, rule.after[question->subject]));
}

std::int64_t weight_of(const RuleInstance& instance) {
  constexpr std::int64_t kHeaviest = std::int64_t{1} << 61;
  const auto add = [&](std::int64_t sum, std::int64_t next) { return sum + std::min(next, kHeaviest - sum); };
  return std::accumulate(instance.sizes.begin(), instance.sizes.end(),
                         std::accumulate(instance.values.begin(), instance.values.end(), std::int64_t{0}, add), add);
}

struct Outcome {
  enum class Kind {
    Impossible,  ///< Proved, within the weight if one was given.
    Found,       ///< Confirmed concretely.
    Unfinished,  ///< More effort might settle it.
    Stuck,       ///< It would not.
  };
  Kind kind;
  RuleInstance instance{};
};

/// Looks for an instance that answers one question: ask, judge the model concretely, learn why it was wrong, repeat.
class Search {
 public:
  Search(Proof& proof, const Rule& rule, const Question& question, int effort)
      : encoding_(proof, rule, question),
        name_(fmt::format("{}-{}", rule.name, kind_of(question))),
        wants_fault_(question.has_value()),
        effort_(effort) {}

  Outcome run() {
    Outcome outcome = within(std::nullopt);
    // Unbounded models may run away. Among light ones, only finitely many products can be wrong.
    for (const std::int64_t weight : {1 << 7, 1 << 9, 1 << 12, 1 << 20}) {
      if (outcome.kind == Impossible || outcome.kind == Found) break;
      if (Outcome bounded = within(weight); bounded.kind == Found) outcome = std::move(bounded);
    }
    return outcome;
  }

  /// Bisects on the weight, from below at first: most faults show at sizes of a few words.
  void lighten(RuleInstance& best) {
    if (within(weight_of(best) - 1).kind == Impossible) return;
    for (std::int64_t low = 0, high = weight_of(best); high - low > std::max<std::int64_t>(1, high / 32);) {
      const std::int64_t weight = std::min(low + (high - low) / 2, 4 * low + 64);
      Outcome outcome = within(weight);
      if (outcome.kind == Found && weight_of(outcome.instance) <= weight) {
        best = std::move(outcome.instance);
        high = weight_of(best);
      } else {
        low = weight;
      }
    }
  }

 private:
  using enum Outcome::Kind;

  Outcome within(std::optional<std::int64_t> weight) {
    Arithmetic& math = encoding_.arithmetic();
    const z3::expr bound = weight ? encoding_.weighs_at_most(*weight) : math.truth(true);
    int exclusions = 0;
    for (int round = 0; round < kRounds * effort_ && exclusions < kExclusions * effort_; ++round) {
      const Answer answer = ask(bound);
      if (!answer.sat()) return {answer.unsat() ? Impossible : Unfinished};
      const auto model = math.values_in(answer);
      if (!model) return {Stuck};
      RuleInstance instance = encoding_.instance_of(*model);
      if (answers(instance)) return {Found, std::move(instance)};
      if (math.refine(*model)) continue;
      if (instance.overlap) encoding_.separate(*instance.overlap);

      // No general fact rules the model out, so a real instance may well lie near it.
      const Answer exact = ask(bound && math.pinned(*model));
      if (const auto exact_model = exact.sat() ? math.values_in(exact) : std::nullopt) {
        RuleInstance near = encoding_.instance_of(*exact_model);
        if (answers(near)) return {Found, std::move(near)};
        if (near.overlap) encoding_.separate(*near.overlap);
      }
      if (!math.exclude(*model) && !instance.overlap) return {Stuck};
      ++exclusions;
    }
    return {Unfinished};
  }

  bool answers(const RuleInstance& instance) const { return wants_fault_ ? !!instance.fault : instance.applies; }

  Answer ask(const z3::expr& formula) { return encoding_.arithmetic().ask(name_, formula, kQueryTime * effort_); }

  static constexpr int kRounds = 100;
  static constexpr int kExclusions = 6;
  static constexpr std::chrono::milliseconds kQueryTime = 1500ms;

  RuleEncoding encoding_;
  std::string name_;
  bool wants_fault_;
  int effort_;
};

/// The lightest fault need not break the obligation that was in question when the first was found.
RuleInstance lightest(Proof& proof, const Rule& rule, RuleInstance fault) {
  try {
    for (const Obligation& obligation : obligations_of(rule)) Search(proof, rule, obligation, 1).lighten(fault);
  } catch (const TooLarge&) {
    return fault;  // It is a fault all the same.
  }
  return fault;
}

void report_fault(const Rule& rule, const RuleInstance& instance, RuleResult& result) {
  RuleCounterexample example{.cause = *instance.fault};
  std::string where;
  for (std::size_t index = 0; index < rule.variables.size(); ++index) {
    example.values.emplace_back(rule.variables[index], instance.values[index]);
    where += fmt::format("{} {}={}", index == 0 ? " with" : ",", rule.variables[index], instance.values[index]);
  }
  auto before = as_program(rule, instance.sizes, instance.before);
  auto after = as_program(rule, instance.sizes, instance.after);
  if (!before || !after) {
    result.reason =
        fmt::format("the rule fails{}, but no machine has room for a program that shows it: {}", where, example.cause);
    return;
  }
  example.before = std::move(*before);
  example.after = std::move(*after);
  result.verdict = Verdict::Refuted;
  result.reason = example.cause;
  result.counterexample = std::move(example);
}

// All questions get a little effort before any gets more, so that a hard one cannot hide a plain fault in the next.
void settle(Proof& proof, const Rule& rule, RuleResult& result) {
  constexpr int kMostEffort = 1 << 16;
  std::vector<Question> open{std::nullopt};
  for (const Obligation& obligation : obligations_of(rule)) open.emplace_back(obligation);
  std::vector<Question> stuck;
  for (int effort = 1; !open.empty() && effort <= kMostEffort; effort *= 4) {
    for (const Question& question : std::exchange(open, {})) {
      if (effort == 1) ++result.obligations[kind_of(question)];
      const Outcome outcome = Search(proof, rule, question, effort).run();
      if (outcome.kind == Outcome::Kind::Found && question) {
        return report_fault(rule, lightest(proof, rule, outcome.instance), result);
      }
      if (outcome.kind == Outcome::Kind::Impossible && !question) {
        result.vacuous = true;
        result.reason = "the rule can never apply: no values meet its requirements and make 'before' well formed";
        return;
      }
      if (outcome.kind == Outcome::Kind::Stuck) stuck.push_back(question);
      if (outcome.kind != Outcome::Kind::Unfinished) continue;
      open.push_back(question);
      if (proof.out_of_time()) {
        result.reason = fmt::format("{} before settling {}", kOutOfTime, describe(rule, open.front()));
        return;
      }
    }
  }
  stuck.insert(stuck.end(), open.begin(), open.end());
  if (stuck.empty()) {
    result.verdict = Verdict::Holds;
  } else {
    result.reason = fmt::format("{} could not be settled: the solver's models are too large to confirm",
                                describe(rule, stuck.front()));
  }
}

}  // namespace

RuleResult prove_rule(const Rule& rule, const Options& options) {
  Solver solver;
  Proof proof(solver, options);
  RuleResult result;
  try {
    settle(proof, rule, result);
  } catch (const TooLarge& limit) {
    result.reason = limit.what();
  }
  return result;
}

}  // namespace tileproof::smt
