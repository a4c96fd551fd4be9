// Both functions run with one table of terms. An element that is the same term in both needs no judge. The others
// become two tile programs, which are checked like any pair.
#include "props/oracles/mlir_function.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace tileproof {
namespace {

using namespace mlir;

Outcome failure(FindingKind kind, std::string headline, const std::string& sentence, std::string writer = "none") {
  return {Result::Fail,
          {.kind = kind, .writer = std::move(writer), .headline = std::move(headline), .story = sentence + ".\n"}};
}

Outcome failure_of(const mlir::Fault& fault, const std::string& sentence) {
  switch (fault.kind) {
    case mlir::Fault::Kind::Bounds: return failure(FindingKind::Bounds, "an access is out of bounds", sentence);
    case mlir::Fault::Kind::Lifetime: return failure(FindingKind::Memory, "memory is used that may not be", sentence);
    case mlir::Fault::Kind::Race: return failure(FindingKind::Overlap, "iterations of a parallel loop race", sentence);
    case mlir::Fault::Kind::Operands: break;
  }
  return failure(FindingKind::Operands, "an operation cannot take its operands", sentence);
}

Outcome junk_failure(const std::string& sentence, Datum junk) {
  if (junk.bits == kOnOnePath) return mlir_unknown(sentence + ", on one side of a branch on data");
  const std::int64_t line = ~used_junk(junk.bits).bits;
  return failure(FindingKind::Junk, "uninitialised memory reaches an output",
                 line > 0 ? fmt::format("{}.\nThe memory is that of line {}", sentence, line) : sentence);
}

class FunctionJudge {
 public:
  FunctionJudge(std::string name, const MlirJudge& judge, Runs& runs)
      : name_(std::move(name)), judge_(judge), claim_(judge.claim), runs_(runs) {}

  /// Nothing but a pass means that the first function is safe, and has one behaviour.
  Outcome run_first(const Function& function) {
    Outcome outcome = run(function, function, before_, "before");
    if (outcome.result == Result::Pass && !before_.doubt.empty())
      return mlir_unknown(fmt::format("in @{} before, {}", name_, before_.doubt));
    if (outcome.result == Result::Pass) outcome = junk_in_first();
    outcome.finding.blame = Party::Source;
    return outcome;
  }

  Outcome run_second(const Function& function, const Function& original) {
    Outcome outcome = run(function, original, after_, "after");
    if (outcome.result == Result::Pass) outcome = compare();
    outcome.finding.blame = claim_.blame;
    return outcome;
  }

  std::int64_t observed() const { return observed_; }

 private:
  Outcome run(const Function& function, const Function& original, Behaviour& behaviour, std::string_view side) {
    try {
      behaviour = behaviour_of(function, original, terms_, runs_);
      return {};
    } catch (const mlir::Fault& fault) {
      return failure_of(fault, fmt::format("In @{}{}, {}", name_, &behaviour == &after_ ? " after" : "", fault.what()));
    } catch (const InterfaceChange& change) {
      return interface_failure(fmt::format("In @{}, {}", name_, change.what()));
    } catch (const Unsupported& error) {
      return mlir_unknown(fmt::format("in @{} {}, {}", name_, side, error.what()));
    }
  }

  /// Unused junk that it passes to an external function only leaves the second function free.
  Outcome junk_in_first() const {
    for (const Observed& value : before_.events.back().values) {
      const auto junk =
          std::ranges::find(value.cells, Datum::Kind::Junk, [](const Cell& cell) { return cell.datum.kind; });
      if (junk == value.cells.end()) continue;
      const std::string element = element_text(value.name, value.shape, junk - value.cells.begin());
      return junk_failure(fmt::format("In @{}, {} is uninitialised", name_, element), junk->datum);
    }
    return {};
  }

  std::string text_of(Datum datum) const {
    return datum.kind == Datum::Kind::Term ? terms_.text(static_cast<TermId>(datum.bits)) : fmt::to_string(datum.bits);
  }

  static Outcome changed(const std::string& sentence) {
    return failure(FindingKind::Mismatch, "an output changes", sentence);
  }

  Outcome compare_calls() const {
    const auto [was, is] = std::ranges::mismatch(before_.events, after_.events, {}, &Event::callee, &Event::callee);
    if (was == before_.events.end()) return {};
    const auto text = [](const Event& event) {
      return event.callee.empty() ? "is not made" : "is of @" + event.callee;
    };
    return failure(FindingKind::Mismatch, "the calls of external functions change",
                   fmt::format("In @{}, call#{} {} before and {} after", name_, was - before_.events.begin(),
                               text(*was), text(*is)),
                   "call");
  }

  /// Sets aside the elements that need a judge.
  Outcome compare_values(std::size_t event, const Observed& before, const Observed& after) {
    if (before.is_freed || after.is_gone) return {};
    if (after.is_freed) {
      return failure(FindingKind::Memory, "memory is used that may not be",
                     fmt::format("In {}, {} is freed after and not before", scenes_[event], before.name));
    }
    if (before.shape != after.shape || before.format != after.format) {
      if (event + 1 < before_.events.size())
        return mlir_unknown(fmt::format("{} of call#{} has another type after", before.name, event));
      return changed(fmt::format("In {}, {} has the shape {} before and {} after", scenes_[event], before.name,
                                 fmt::join(before.shape, "x"), fmt::join(after.shape, "x")));
    }
    if (after.is_borrowed && !before.is_borrowed) after_.doubt = before.name + " is now the buffer of a tensor";
    Outcome outcome;
    for (std::int64_t position = 0; position < std::ssize(before.cells); ++position) {
      const MlirElement element{&scenes_[event], &before, &after, position};
      const Datum was = element.was().datum;
      const Datum is = element.is().datum;
      if ((was.kind == Datum::Kind::Junk && was.bits >= 0) || was.kind == Datum::Kind::Unspecified) continue;
      ++observed_;
      const auto sentence = [&](const std::string& now) {
        return fmt::format("In {}, {} is {} before and {} after", scenes_[event], element.name(), text_of(was), now);
      };
      if (is.kind == Datum::Kind::Junk && was.kind != is.kind) return junk_failure(sentence("uninitialised"), is);
      // The first function's own term has kParallel if the second takes one of its ordered steps in parallel.
      if (was.kind == Datum::Kind::Term && is.kind == was.kind &&
          (terms_[term_of(element.was())].latitude & (kAnyOrder | kParallel)) != kAnyOrder)
        opens_an_order_ = opens_an_order_ || (terms_[term_of(element.is())].latitude & kParallel) != 0;
      if (was.kind != is.kind || was.kind == Datum::Kind::Address || was.kind == Datum::Kind::Junk) {
        if (outcome.result == Result::Pass) outcome = mlir_unknown(element.name() + " cannot be compared");
      } else if (was == is) {
        ++identical_;
      } else if (was.kind == Datum::Kind::Integer) {
        return changed(sentence(text_of(is)));
      } else {
        const Latitude allowed = terms_[term_of(element.was())].latitude;
        const Latitude taken = terms_[term_of(element.is())].latitude;
        groups_[allowed | (taken & (kFoldable | kApproximate))].push_back(element);
        if (!claim_.may_round && ((taken & kFastMath) != 0 || (taken & ~allowed & (kZeroSign | kApproximate)) != 0))
          after_.doubt =
              "fastmath, maxnumf, minnumf or a constant exp or tanh leaves the bits of an output open; "
              "--may-round allows that";
      }
    }
    return outcome;
  }

  Outcome compare() {
    for (const Event& event : before_.events) {
      scenes_.push_back(event.callee.empty()
                            ? '@' + name_
                            : fmt::format("@{}, at call#{} (of @{})", name_, scenes_.size(), event.callee));
    }
    Outcome outcome = compare_calls();
    for (std::size_t event = 0; event < before_.events.size() && outcome.result != Result::Fail; ++event) {
      const Event& before = before_.events[event];
      const Event& after = after_.events[event];
      if (before.values.size() != after.values.size())
        return mlir_unknown(fmt::format("@{} takes other operands after", before.callee));
      for (std::size_t at = 0; at < before.values.size(); ++at)
        merge_outcome(outcome, compare_values(event, before.values[at], after.values[at]));
      if (before.sharing == after.sharing) continue;
      // What an external function writes may now land elsewhere, so nothing later can be compared.
      if (!before.callee.empty())
        return mlir_unknown(fmt::format("the operands of call#{} share memory in another way after", event));
      after_.doubt = "a result shares memory with an argument, a global or another result in another way";
    }
    if ((opens_an_order_ || (after_.reduces_in_parallel && !before_.reduces_in_parallel)) && !claim_.may_round)
      after_.doubt = "a parallel loop leaves the order of a reduction open; --may-round allows that";
    for (const std::string& assumption : after_.assumptions) {
      const std::string always = assumption.substr(0, assumption.find(kWhere));
      if (after_.doubt.empty() && !before_.assumptions.contains(assumption) && !before_.assumptions.contains(always))
        after_.doubt = "it is newly assumed that " + assumption;
    }
    if (!after_.doubt.empty())
      merge_outcome(outcome, mlir_unknown(fmt::format("in @{} after, {}", name_, after_.doubt)));
    for (const auto& [latitude, elements] : groups_) {
      // A large function that is wrong is mostly so in its first few elements, which are quick to judge.
      constexpr std::size_t kGrowth = 16;
      std::span<const MlirElement> rest = elements;
      for (std::size_t most = kGrowth; !rest.empty() && outcome.result != Result::Fail; most *= kGrowth) {
        const auto part = rest.first(std::min(most, rest.size()));
        merge_outcome(outcome, judge_elements(part, latitude, terms_, judge_));
        rest = rest.subspan(part.size());
      }
    }
    if (claim_.validate && identical_ > 0) outcome.obligations["same expression"] = identical_;
    return outcome;
  }

  std::string name_;
  const MlirJudge& judge_;
  const MlirClaim& claim_;
  Runs& runs_;
  Terms terms_;
  Behaviour before_;
  Behaviour after_;
  std::vector<std::string> scenes_;  ///< Of each event.
  std::map<Latitude, std::vector<MlirElement>> groups_;
  std::int64_t observed_ = 0;
  std::int64_t identical_ = 0;
  bool opens_an_order_ = false;  ///< Some element is reduced in parallel after, and in a fixed order before.
};

/// Judges a pair again with every `?` of a layout stretched. Then each is stretched alone, if the first function cannot
/// take that, or if one could be mistaken for another.
Outcome with_other_layouts(const std::string& name, const Function& original, const Function& function,
                           const MlirJudge& standard, Runs& runs) {
  constexpr std::size_t kMostTries = 100;
  std::vector<std::string> tries{""};
  tries.insert(tries.end(), runs.layouts.open.begin(), runs.layouts.open.end());
  for (const std::string& stretched : tries) {
    if (!stretched.empty() && (tries.size() > kMostTries + 1 || runs.work > kMostMlirWork))
      return mlir_unknown(fmt::format("in @{}, to try each ? of a layout passes the limit of {}, or that on operations",
                                      name, kMostTries));
    runs.layouts.stretched = stretched;
    FunctionJudge judge(name, standard, runs);
    Outcome outcome = judge.run_first(original);
    if (outcome.result == Result::Fail) continue;
    if (outcome.result == Result::Pass) outcome = judge.run_second(function, original);
    const std::string when = stretched.empty() ? "when each ? of a layout stands for an offset or a stride with gaps"
                                               : fmt::format("when {} is not that of a dense layout", stretched);
    if (outcome.result == Result::Fail) outcome.finding.story += fmt::format("That is {}.\n", when);
    if (outcome.result == Result::Unknown) outcome.reason += ", " + when;
    outcome.obligations.clear();
    if (outcome.result != Result::Pass || (stretched.empty() && !runs.layouts.are_read)) return outcome;
  }
  return {};
}

}  // namespace

Outcome interface_failure(const std::string& sentence) {
  return failure(FindingKind::Interface, "the interface changes", sentence);
}

void merge_outcome(Outcome& sum, Outcome part) {
  for (const auto& [kind, count] : part.obligations) sum.obligations[kind] += count;
  sum.trials = std::max(sum.trials, part.trials);
  sum.as_reals = sum.as_reals || part.as_reals;
  if (sum.errors.empty()) sum.errors = std::move(part.errors);
  const bool is_decisive = part.result != Result::Pass && part.result != Result::Unknown;
  if (sum.result != Result::Pass && (sum.result != Result::Unknown || !is_decisive)) return;
  sum.result = part.result;
  sum.finding = std::move(part.finding);
  sum.reason = std::move(part.reason);
}

Outcome judge_function(const std::string& name, const Function& first, const std::optional<Function>& second,
                       const MlirJudge& standard, MlirTotals& totals) {
  Runs runs;
  FunctionJudge judge(name, standard, runs);
  Outcome outcome = judge.run_first(first);
  // It may be meant for other layouts.
  if (outcome.result == Result::Fail && outcome.finding.kind == FindingKind::Operands && !runs.layouts.open.empty())
    outcome = mlir_unknown("if each ? of a layout is dense: " +
                           outcome.finding.story.substr(0, outcome.finding.story.find(".\n")));
  if (outcome.result == Result::Pass && second) outcome = judge.run_second(*second, first);
  if (outcome.result == Result::Pass && second && !runs.layouts.open.empty())
    merge_outcome(outcome, with_other_layouts(name, first, *second, standard, runs));
  totals.observed += judge.observed();
  totals.work += runs.work;
  return outcome;
}

}  // namespace tileproof
