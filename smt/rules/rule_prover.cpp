#include "smt/rules/rule_prover.h"

#include <fmt/format.h>

#include <set>

#include "smt/rules/instance_search.h"

namespace tileproof::smt {
namespace {

using namespace rules;
using Kind = Searched::Kind;

constexpr Bytes kLargestRun = Bytes{1} << 28;
constexpr int kMostEffort = 1 << 16;
constexpr std::chrono::seconds kLighteningTime{3};

std::string describe(const Obligation& obligation) {
  const std::string_view subject = obligation.subject;
  return fmt::format("the {} of {}", obligation.kind, subject.starts_with("exchange {") ? "an exchange" : subject);
}

class Prover {
 public:
  Prover(const Rule& rule, const RuleQuestion& question, const Options& options)
      : rule_(rule), question_(question), proof_(solver_, options), identities_(proof_), trials_(rule, question) {}

  RuleResult prove() && {
    try {
      settle();
    } catch (const BeyondProver& limit) {
      result_.reason = limit.what();
    } catch (const OutOfTime&) {
      result_.reason = fmt::format("{} before settling {}", kOutOfTime, unfinished_.empty() ? present_ : unfinished_);
    }
    if (!fault_) fault_ = seen_to_differ_;
    if (fault_) report_fault();
    for (const Obligation& obligation : met_) ++result_.obligations[std::string(obligation.kind)];
    return std::move(result_);
  }

  Searched find_application(int effort) {
    present_ = "whether the rule can ever apply";
    met_.insert({"applicability"});
    Searched all{Kind::Impossible};
    Paths paths(proof_, effort);
    paths.always([&] {
      Encoding encoding(paths, rule_, {});
      encoding.on_ill_formed = [&](const Obligation& obligation) { ill_formed_ = describe(obligation); };
      encode(encoding);
      Searched found = InstanceSearch(encoding, trials_, rule_.name + "-applicability", false, effort).run();
      if (found.kind != Kind::Impossible && (all.kind != Kind::Unfinished || found.kind == Kind::Found))
        all = std::move(found);
      return all.kind != Kind::Found;
    });
    return all;
  }

 private:
  Demands encode(Encoding& encoding) const { return rule_.graph ? encode_graphs(encoding) : encode_steps(encoding); }

  // All questions get a little effort before any gets more, so that a hard one cannot hide a plain fault in the next.
  void settle() {
    Kind applies = Kind::Unfinished;
    bool reals = question_.may_round;
    bool is_checked = false;
    for (int effort = 1; effort <= kMostEffort && (applies == Kind::Unfinished || !is_checked); effort *= 4) {
      if (applies == Kind::Unfinished) {
        const Searched found = find_application(effort);
        applies = found.kind;
        // It has been run, so no proof may overrule it.
        if (applies == Kind::Found && found.candidate.judged &&
            trials_.at(found.candidate.values, kLargestRun) == Trial::Differs)
          seen_to_differ_ = found.candidate;
      }
      if (applies == Kind::Impossible) {
        result_.vacuous = true;
        result_.reason = "the rule can never apply: no values meet its requirements and make 'before' well formed";
        if (!ill_formed_.empty()) result_.reason += "; see " + ill_formed_;
        return;
      }
      if (is_checked) continue;
      check(reals, effort);
      // Equal bits are equal numbers, and some laws are known only of bits.
      if (reals && !fault_ && !stuck_.empty()) check(reals = false, effort);
      if (fault_) return;
      is_checked = unfinished_.empty();
    }
    if (seen_to_differ_) return;
    if (!stuck_.empty() || !is_checked) {
      result_.reason = stuck_.empty() ? unfinished_ + " could not be settled" : stuck_;
    } else if (applies != Kind::Found) {
      result_.reason = "no instance was found on which 'before' is safe and keeps what the rule assumes";
    } else {
      result_.verdict = Verdict::Holds;
    }
  }

  void check(bool reals, int effort) {
    const Algebra algebra{reals, rule_.graph ? reals : rule_.assumptions.finite_scratch && !reals};
    stuck_.clear();
    unfinished_.clear();
    Paths paths(proof_, effort);
    const auto goes_on = [&] { return !fault_ || !question_.any_counterexample; };
    paths.always([&] {
      Encoding encoding(paths, rule_, algebra);
      const Demands demands = encode(encoding);
      encoding.demand = [&](const Obligation& obligation, const std::function<bool()>& holds) {
        met_.insert(obligation);
        present_ = describe(obligation);
        paths.always([&] {
          if (fault_) paths.assume(paths.math().term(fault_->weight - encoding.weight) > 0);
          if (goes_on() && !holds()) search(encoding, obligation, effort);
          return goes_on();
        });
      };
      Equality equality(paths, identities_, algebra);
      demands(equality);
      return goes_on();
    });
  }

  /// On a path where the obligation may fail.
  void search(const Encoding& encoding, const Obligation& obligation, int effort) {
    InstanceSearch search(encoding, trials_, fmt::format("{}-{}", rule_.name, obligation.kind), true,
                          fault_ ? 1 : effort);
    if (!fault_) {
      Searched outcome = search.run();
      if (outcome.kind == Kind::Found) fault_ = std::move(outcome.candidate);
      if (outcome.kind == Kind::Unfinished && unfinished_.empty()) unfinished_ = present_;
      if (outcome.kind == Kind::TooLarge)
        stuck_ = present_ + " could not be settled: the solver's models are too large to confirm";
      if (outcome.kind == Kind::NotShown) stuck_ = not_shown();
    }
    if (fault_ && fault_->judged) proof_.allow_at_most(kLighteningTime);
    if (fault_ && !(question_.any_counterexample && fault_->judged)) search.lighten(*fault_);
  }

  std::string not_shown() const {
    return present_ +
           " may differ, since no law that the prover knows makes the sides equal, but no input was found "
           "that shows it";
  }

  void report_fault() {
    std::optional<Trial> trial = trials_.at(fault_->values, kLargestRun);
    if (trial != Trial::Differs && fault_->last_judged)
      trial = trials_.at(fault_->values = *fault_->last_judged, kLargestRun);
    const std::string where = values_text(rule_, fault_->values);
    if (trial == Trial::Differs) {
      result_.verdict = Verdict::Refuted;
      result_.reason = where.empty() ? "the rule is false" : "the rule is false at " + where;
      result_.counterexample = fault_->values;
    } else {
      result_.reason =
          fmt::format("the proof fails at {}, but {}", where,
                      trial ? "the interpreter shows no fault there"
                            : "no machine has room for a program that shows it, or it is too large to run");
    }
  }

  const Rule& rule_;
  const RuleQuestion& question_;
  Solver solver_;
  Proof proof_;
  FloatIdentities identities_;
  Trials trials_;
  RuleResult result_;
  std::set<Obligation> met_;
  std::optional<Candidate> fault_;  ///< The lightest so far.
  std::optional<Candidate> seen_to_differ_;
  std::string ill_formed_;  ///< What `before` gets wrong at any size.
  std::string present_;     ///< What is being asked.
  std::string unfinished_;  ///< The first question that more effort might settle.
  std::string stuck_;       ///< Why one will stay open.
};

}  // namespace

RuleResult prove_rule(const Rule& rule, const RuleQuestion& question, const Options& options) {
  return Prover(rule, question, options).prove();
}

std::optional<std::vector<std::int64_t>> find_application(const Rule& rule, const RuleQuestion& question,
                                                          const Options& options) {
  try {
    Searched found = Prover(rule, question, options).find_application(4);
    return found.kind == Kind::Found ? std::optional(std::move(found.candidate.values)) : std::nullopt;
  } catch (const BeyondProver&) {
    return std::nullopt;
  } catch (const OutOfTime&) {
    return std::nullopt;
  }
}

std::string values_text(const Rule& rule, RuleValues values) {
  std::string text;
  for (std::size_t index = 0; index < values.size(); ++index)
    text += fmt::format("{}{} = {}", index == 0 ? "" : ", ", rule.variables[index], values[index]);
  return text;
}

}  // namespace tileproof::smt
