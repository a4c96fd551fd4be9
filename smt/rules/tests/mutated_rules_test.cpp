// The prover against the interpreter, on rules that are changed at random.
#include <gtest/gtest.h>

#include "compiler/ir/limits.h"
#include "props/generators/rule_instances.h"
#include "smt/rules/tests/support.h"

namespace tileproof {
namespace {

using Operator = RuleExpr::Op;

class Mutator {
 public:
  explicit Mutator(Rule& rule) : rule_(rule) {}

  void mutate() {
    switch (below(12)) {
      case 0: *pick(integers()) = small(); break;
      case 1: combine(*pick(integers())); break;
      case 2:
        if (!rule_.requirements.empty())
          rule_.requirements.erase(rule_.requirements.begin() + below(rule_.requirements.size()));
        break;
      case 3:
        rule_.requirements.push_back(
            {static_cast<Operator>(static_cast<int>(Operator::Unequal) + below(5)), 0, {variable(), small()}});
        break;
      case 4:
      case 5:
      case 6: rule_.graph ? change_operation() : change_step(); break;
      case 7: change_type(); break;
      case 8: spoil_large_sizes(); break;
      default: {
        // Changing a variable everywhere keeps a true rule true, so both verdicts stay common.
        RuleExpr now = variable();
        std::vector<RuleExpr*> uses = integers();
        std::erase_if(uses, [&](const RuleExpr* use) { return *use != now; });
        combine(now);
        for (RuleExpr* use : uses) *use = now;
      }
    }
  }

 private:
  RuleExpr variable() { return {Operator::Variable, below(std::ranges::count_if(rule_.variables, is_name))}; }
  RuleExpr small() { return one_in(2) ? variable() : RuleExpr{Operator::Number, among({1, 1, 2, 4, 8, 16})}; }

  void combine(RuleExpr& expression) {
    expression = RuleExpr{static_cast<Operator>(static_cast<int>(Operator::Add) + below(5)), 0, {expression, small()}};
  }

  std::vector<RuleExpr*>& integers() {
    found_.clear();
    const std::function<void(RuleExpr&)> visit = [&](RuleExpr& expression) {
      if (!is_condition(expression.op)) found_.push_back(&expression);
      std::ranges::for_each(expression.operands, visit);
    };
    for_each_expression(rule_, visit);
    return found_;
  }

  /// The last expressions are those of `after`.
  void spoil_large_sizes() {
    const std::vector<RuleExpr*>& all = integers();
    RuleExpr& chosen = *all[all.size() - 1 - below((all.size() + 2) / 3)];
    const RuleExpr limit{Operator::Number, among({256, 1024, 4096})};
    chosen = one_in(2) ? RuleExpr{Operator::Remainder, 0, {chosen, limit}}
                       : RuleExpr{Operator::Add, 0, {chosen, {Operator::Divide, 0, {variable(), limit}}}};
  }

  void change_step() {
    std::vector<RuleStep>& side = one_in(4) || rule_.after.empty() ? rule_.before : rule_.after;
    RuleStep& step = pick(side);
    const auto buffer = static_cast<std::size_t>(below(rule_.buffers.size()));
    switch (below(6)) {
      case 0: return void(std::ranges::reverse(side));
      case 1: {
        const RuleStep added = pick(rule_.before);
        return void(side.insert(side.begin() + below(side.size() + 1), added));
      }
      case 2: rule_.buffers[buffer].scratch ^= true; return;
      default: break;
    }
    if (step.kind != RuleStep::Kind::Kernel) {
      if (step.transfers.empty()) return;
      auto& [to, from] = pick(step.transfers);
      pick(from.empty() || one_in(2) ? to : from).buffer = buffer;
    } else if (one_in(2)) {
      (one_in(3) ? step.kernel.result : pick(step.kernel.operands)) = buffer_id(buffer);
    } else if (step.kernel.kernel == Kernel::Gemm) {
      step.kernel.accumulate ^= true;
    } else {
      step.kernel.kernel = pick(kKernelSyntax).kernel;
    }
  }

  void change_operation() {
    std::vector<RuleOp>& side = one_in(4) ? rule_.graph->before : rule_.graph->after;
    const auto index = below(side.size());
    Op& op = side[index].op;
    switch (below(4)) {
      case 0: std::ranges::reverse(op.operands); break;
      case 1: pick(op.operands) = value_id(below(rule_.graph->inputs.size() + index)); break;
      case 2:
        op.axis = below(3) - 1;
        std::ranges::next_permutation(op.perm);
        for (auto& [key, list] : side[index].lists) std::swap(pick(list), pick(list));
        break;
      default:
        side[index] = {{.kind = static_cast<OpKind>(below(static_cast<int>(OpKind::Reshape))),
                        .name = op.name,
                        .operands = op.operands}};
    }
  }

  void change_type() {
    const ElementType type = std::array{kF16, kF32, kF8, ElementType{Format::F8, 1}}[below(4)];
    if (rule_.graph) {
      pick(one_in(2) ? rule_.graph->inputs : rule_.graph->after).op.type.element = type;
      return;
    }
    std::optional<RuleStorage>& storage = pick(rule_.buffers).storage;
    if (!storage) return;
    if (one_in(3)) storage->element = type;
    if (one_in(3)) storage->order = {static_cast<OrderKind>(below(3))};
    if (!one_in(2)) return;
    storage->pad = storage->physical();
    RuleExpr& extent = pick(storage->pad);
    extent = RuleExpr{Operator::Add, 0, {extent, small()}};
  }

  Rule& rule_;
  std::vector<RuleExpr*> found_;
};

/// One that differs from the original, and parses.
Rule mutant_of(const Rule& original) {
  while (true) {
    Rule rule = original;
    do {
      Mutator(rule).mutate();
    } while (one_in(4));
    try {
      rule = parse_rule(to_text(rule));
    } catch (const InputError&) {
      continue;
    }
    if (rule != original) return rule;
  }
}

/// The worst that the interpreter sees on drawn instances.
smt::Trial worst_trial(const Rule& rule, const smt::RuleQuestion& question) {
  constexpr int kInstances = 12;
  smt::Trial worst = smt::Trial::DoesNotApply;
  std::optional<RuleDraw> values = RuleDraw{};
  for (int draw = 0; draw < kInstances && (values = draw_rule_values(rule, below(1U << 30), *values)); ++draw)
    worst = std::max(worst, question.judge(*instantiate(rule, *values)));
  return worst;
}

/// Whether the solver shows that no size under 128 refutes it.
bool holds_when_small(Rule rule, const smt::RuleQuestion& question) {
  for (std::int64_t index = 0; index < std::ssize(rule.variables); ++index)
    rule.requirements.push_back({Operator::Less, 0, {{Operator::Variable, index}, {Operator::Number, 128}}});
  return smt::prove_rule(rule, question, {.timeout = std::chrono::seconds(1)}).verdict == smt::Verdict::Holds;
}

// TILEPROOF_RULE_MUTANTS=N makes it a longer run, which also lists the rules that are unknown.
void hold_to_interpreter(const std::vector<LibraryRule>& rules, std::uint64_t usual_count) {
  const std::uint64_t count = number_from("TILEPROOF_RULE_MUTANTS", usual_count);
  int drawn = 0;
  std::map<std::string, int> seen;
  const auto property = [&] {
    const auto& [original, may_round] = pick(rules);
    const Rule rule = mutant_of(original);
    ++drawn;
    RC_LOG() << to_text(rule);
    smt::RuleQuestion question = rule_question(may_round);
    question.any_counterexample = true;
    const smt::RuleResult result = smt::prove_rule(rule, question, {.timeout = std::chrono::seconds(3)});
    if (result.verdict == smt::Verdict::Refuted) {
      RC_ASSERT(replays(rule, result, may_round));
      ++seen["refuted"];
      if (std::ranges::max(*result.counterexample) >= 128 && holds_when_small(rule, question))
        ++seen["refuted, and proved below 128"];
    } else if (result.verdict == smt::Verdict::Holds) {
      const smt::Trial trial = worst_trial(rule, question);
      RC_ASSERT(trial != smt::Trial::Differs);
      ++seen["proved"];
      seen["proved, and run"] += trial == smt::Trial::Agrees ? 1 : 0;
    } else if (result.vacuous) {
      RC_ASSERT(worst_trial(rule, question) == smt::Trial::DoesNotApply);
      ++seen["vacuous"];
    } else {
      ++seen["unknown"];
      if (count != usual_count) std::cout << to_text(rule) << "# " << result.reason << '\n';
    }
  };
  check_until_sure(count, property, [&] { return std::min(seen["proved, and run"], seen["refuted"]) <= drawn / 12; });
  std::cout << testing::PrintToString(seen) << '\n';
  EXPECT_GT(seen["proved, and run"], drawn / 12);
  EXPECT_GT(seen["refuted"], drawn / 12);
}

TEST(MutatedRules, OfFillsAndCopiesNeverContradictTheInterpreter) {
  std::vector<LibraryRule> rules;
  for (const char* folder : {"smt/rules/tests/true", "examples"}) {
    for (const Rule& rule : rules_in(folder)) rules.push_back({rule});
  }
  hold_to_interpreter(rules, 60);
}

TEST(MutatedRules, OfTheLibraryNeverContradictTheInterpreter) { hold_to_interpreter(rule_library(), 48); }

}  // namespace
}  // namespace tileproof
