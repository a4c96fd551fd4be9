// Instances are drawn and judged. A candidate must be false at each bad one, and true at as many good ones as can be.
// The best is put to the prover, whose counterexample, if there is one, is one more bad instance.
#include <algorithm>
#include <bitset>
#include <set>

#include "props/generators/rule_instances.h"
#include "props/jobs/rule_proofs.h"
#include "smt/running_clock.h"

namespace tileproof {
namespace {

using Operator = RuleExpr::Op;

constexpr std::size_t kDraws = 120;
constexpr std::size_t kMostProofs = 12;
constexpr std::size_t kMostExpressions = 40;
constexpr std::size_t kMostPaired = 1500;

using Instances = std::bitset<1 + kDraws + kMostProofs>;

RuleExpr number(std::int64_t value) { return {Operator::Number, value}; }

std::size_t size_of(const RuleExpr& expression) {
  std::size_t size = 1;
  for (const RuleExpr& operand : expression.operands) size += size_of(operand);
  return size;
}

/// The variables, and each bound, extent and attribute with its parts. Tiles are left out.
std::vector<RuleExpr> expressions_of(Rule rule) {
  std::vector<RuleExpr> found;
  const std::function<void(const RuleExpr&)> add = [&](const RuleExpr& expression) {
    std::ranges::for_each(expression.operands, add);
    const bool is_tile = expression.op == Operator::Variable && rule.variables[expression.value].ends_with(')');
    if (!is_condition(expression.op) && !is_tile && std::ranges::count(found, expression) == 0)
      found.push_back(expression);
  };
  add(number(0));
  add(number(1));
  for_each_expression(rule, add);
  std::ranges::stable_sort(found, {}, size_of);
  found.resize(std::min(found.size(), kMostExpressions));
  return found;
}

/// The simplest first.
std::vector<RuleExpr> candidates_for(const Rule& rule) {
  std::vector<RuleExpr> found;
  const auto add = [&](Operator op, const RuleExpr& a, const RuleExpr& b) {
    if (a != b && (a.op != Operator::Number || b.op != Operator::Number)) found.push_back({op, 0, {a, b}});
  };
  const std::vector<RuleExpr> expressions = expressions_of(rule);
  for (const RuleExpr& a : expressions) {
    if (a.op == Operator::Number) continue;
    for (const std::int64_t unit : {2, 4, 8, 16, 32})
      add(Operator::Equal, {Operator::Remainder, 0, {a, number(unit)}}, number(0));
    for (const RuleExpr& b : expressions) {
      for (const Operator op :
           {Operator::Greater, Operator::AtMost, Operator::AtLeast, Operator::Less, Operator::Equal})
        add(op, a, b);
    }
  }
  for (const RuleBuffer& a : rule.buffers) {
    for (const RuleBuffer& b : rule.buffers) {
      if (!a.tile || a.tile >= b.tile) continue;
      const auto tile = [](const RuleBuffer& buffer) {
        return RuleExpr{Operator::Variable, static_cast<std::int64_t>(*buffer.tile)};
      };
      add(Operator::Unequal, tile(a), tile(b));
      add(Operator::Equal, tile(a), tile(b));
    }
  }
  std::ranges::stable_sort(found, {}, size_of);
  return found;
}

class Repair {
 public:
  Repair(const Rule& rule, const smt::RuleQuestion& question)
      : rule_(rule), question_(question), candidates_(candidates_for(rule)), truths_(candidates_.size()) {}

  void add(const RuleDraw& values, bool is_known_bad) {
    const std::optional<RuleInstance> instance = instantiate(rule_, values);
    if (!instance || (!seen_.insert(values).second && !is_known_bad)) return;
    const smt::Trial trial = is_known_bad ? smt::Trial::Differs : question_.judge(*instance);
    if (trial == smt::Trial::DoesNotApply) return;
    bad_[count_] = trial == smt::Trial::Differs;
    good_[count_] = trial == smt::Trial::Agrees && does_something(*instance);
    for (std::size_t index = 0; index < candidates_.size(); ++index)
      truths_[index][count_] = is_true(candidates_[index], values);
    ++count_;
  }

  /// The best that has not been given before. A pair must keep clearly more than one condition does.
  std::optional<RuleExpr> next() {
    std::pair<std::size_t, std::size_t> best;
    std::size_t best_score = 0;
    const auto consider = [&](std::size_t a, std::size_t b) {
      const Instances kept = truths_[a] & truths_[b];
      if ((kept & bad_).any()) return;
      const std::size_t score = (kept & good_).count() * (a == b ? 3 : 2);
      if (score > best_score && !given_.contains({a, b}))
        std::tie(best, best_score) = std::pair(std::pair(a, b), score);
    };
    std::vector<std::size_t> useful;
    for (std::size_t a = 0; a < candidates_.size(); ++a) {
      consider(a, a);
      if ((truths_[a] & good_).any() && (~truths_[a] & bad_).any() && useful.size() < kMostPaired) useful.push_back(a);
    }
    for (const std::size_t a : useful) {
      for (auto b = useful.begin(); *b < a; ++b) consider(*b, a);
    }
    if (best_score == 0) return std::nullopt;
    given_.insert(best);
    const auto [a, b] = best;
    return a == b ? candidates_[a] : RuleExpr{Operator::And, 0, {candidates_[a], candidates_[b]}};
  }

 private:
  const Rule& rule_;
  const smt::RuleQuestion& question_;
  std::vector<RuleExpr> candidates_;
  std::vector<Instances> truths_;  ///< Where each candidate holds.
  Instances good_, bad_;
  std::size_t count_ = 0;
  std::set<RuleDraw> seen_;
  std::set<std::pair<std::size_t, std::size_t>> given_;
};

}  // namespace

std::optional<RuleExpr> suggest_requirement(const Rule& rule, const std::vector<std::int64_t>& counterexample,
                                            smt::RuleQuestion question, std::chrono::milliseconds time_limit) {
  const auto deadline = RunningClock::after(time_limit);
  const auto time_left = [&] {
    return std::chrono::duration_cast<std::chrono::milliseconds>(deadline - RunningClock::now());
  };
  question.any_counterexample = true;
  Repair repair(rule, question);
  repair.add(counterexample, true);
  for (std::uint64_t seed = 0; seed < kDraws && time_left() > time_limit * 3 / 4; ++seed) {
    if (const auto values = draw_rule_values(rule, seed, counterexample)) repair.add(*values, false);
  }
  for (std::size_t proofs = 0; proofs < kMostProofs && time_left().count() > 0; ++proofs) {
    std::optional<RuleExpr> condition = repair.next();
    if (!condition) break;
    Rule narrower = rule;
    narrower.requirements.push_back(*condition);
    const smt::RuleResult result = smt::prove_rule(narrower, question, {.timeout = time_left() / 2});
    if (result.verdict == smt::Verdict::Holds) return condition;
    if (result.counterexample) repair.add(*result.counterexample, true);
  }
  return std::nullopt;
}

}  // namespace tileproof
