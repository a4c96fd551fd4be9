// Both functions run with one table of terms. An element that is the same term in both needs no judge. The others
// become two tile programs, which are checked like any pair.
#include "props/oracles/mlir_pair.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "props/oracles/mlir_elements.h"

namespace tileproof {
namespace {

using namespace mlir;

constexpr std::size_t kMostFunctions = 1000;

Outcome unknown(std::string reason) { return {.result = Result::Unknown, .reason = std::move(reason)}; }

Outcome failure(FindingKind kind, std::string writer, std::string headline, const std::string& sentence) {
  return {Result::Fail,
          {.kind = kind, .writer = std::move(writer), .headline = std::move(headline), .story = sentence + ".\n"}};
}

Outcome failure_of(const mlir::Fault& fault, const std::string& sentence) {
  switch (fault.kind) {
    case mlir::Fault::Kind::Bounds: return failure(FindingKind::Bounds, "none", "an access is out of bounds", sentence);
    case mlir::Fault::Kind::Lifetime:
      return failure(FindingKind::Memory, "none", "memory is used that may not be", sentence);
    case mlir::Fault::Kind::Race:
      return failure(FindingKind::Overlap, "none", "iterations of a parallel loop race", sentence);
    case mlir::Fault::Kind::Operands: break;
  }
  return failure(FindingKind::Operands, "none", "an operation cannot take its operands", sentence);
}

Outcome junk_failure(const std::string& sentence, Datum junk) {
  if (junk.bits == kOnOnePath) return unknown(sentence + ", on one side of a branch on data");
  return failure(FindingKind::Junk, "none", "uninitialised memory reaches an output",
                 junk.bits > 0 ? fmt::format("{}.\nThe memory is that of line {}", sentence, junk.bits) : sentence);
}

/// The first fault outweighs the first unknown, and that a pass.
void merge(Outcome& sum, Outcome part) {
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

class FunctionJudge {
 public:
  FunctionJudge(std::string name, const MlirJudge& judge)
      : name_(std::move(name)), judge_(judge), claim_(judge.claim) {}

  /// Nothing but a pass means that the first function is safe, and has one behaviour.
  Outcome run_first(const Function& function) {
    Outcome outcome = run(function, function, before_, "before");
    if (outcome.result == Result::Pass && !before_.doubt.empty())
      return unknown(fmt::format("in @{} before, {}", name_, before_.doubt));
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
      behaviour = behaviour_of(function, original, terms_);
      return {};
    } catch (const mlir::Fault& fault) {
      return failure_of(fault, fmt::format("In @{}{}, {}", name_, &behaviour == &after_ ? " after" : "", fault.what()));
    } catch (const InterfaceChange& change) {
      return failure(FindingKind::Interface, "none", "the interface changes",
                     fmt::format("In @{}, {}", name_, change.what()));
    } catch (const Unsupported& error) {
      return unknown(fmt::format("in @{} {}, {}", name_, side, error.what()));
    }
  }

  /// Junk that it passes to an external function only leaves the second function free.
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
    return failure(FindingKind::Mismatch, "none", "an output changes", sentence);
  }

  Outcome compare_calls() const {
    const auto [was, is] = std::ranges::mismatch(before_.events, after_.events, {}, &Event::callee, &Event::callee);
    if (was == before_.events.end()) return {};
    const auto text = [](const Event& event) {
      return event.callee.empty() ? "is not made" : "is of @" + event.callee;
    };
    return failure(FindingKind::Mismatch, "call", "the calls of external functions change",
                   fmt::format("In @{}, call#{} {} before and {} after", name_, was - before_.events.begin(),
                               text(*was), text(*is)));
  }

  /// Sets aside the elements that need a judge.
  Outcome compare_values(std::size_t event, const Observed& before, const Observed& after) {
    if (before.is_freed) return {};
    if (after.is_freed) {
      return failure(FindingKind::Memory, "none", "memory is used that may not be",
                     fmt::format("In {}, {} is freed after and not before", scenes_[event], before.name));
    }
    if (before.shape != after.shape || before.format != after.format) {
      if (event + 1 < before_.events.size())
        return unknown(fmt::format("{} of call#{} has another type after", before.name, event));
      return changed(fmt::format("In {}, {} has the shape {} before and {} after", scenes_[event], before.name,
                                 fmt::join(before.shape, "x"), fmt::join(after.shape, "x")));
    }
    if (after.is_borrowed && !before.is_borrowed) after_.doubt = before.name + " is now the buffer of a tensor";
    Outcome outcome;
    for (std::int64_t position = 0; position < std::ssize(before.cells); ++position) {
      const MlirElement element{&scenes_[event], &before, &after, position};
      const Datum was = element.was().datum;
      const Datum is = element.is().datum;
      if ((was.kind == Datum::Kind::Junk && was.bits != kOnOnePath) || was.kind == Datum::Kind::Unspecified) continue;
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
        if (outcome.result == Result::Pass) outcome = unknown(element.name() + " cannot be compared");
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
        return unknown(fmt::format("@{} takes other operands after", before.callee));
      for (std::size_t at = 0; at < before.values.size(); ++at)
        merge(outcome, compare_values(event, before.values[at], after.values[at]));
      if (before.sharing == after.sharing) continue;
      // What an external function writes may now land elsewhere, so nothing later can be compared.
      if (!before.callee.empty())
        return unknown(fmt::format("the operands of call#{} share memory in another way after", event));
      after_.doubt = "a result shares memory with an argument, a global or another result in another way";
    }
    if ((opens_an_order_ || (after_.reduces_in_parallel && !before_.reduces_in_parallel)) && !claim_.may_round)
      after_.doubt = "a parallel loop leaves the order of a reduction open; --may-round allows that";
    if (!after_.doubt.empty()) merge(outcome, unknown(fmt::format("in @{} after, {}", name_, after_.doubt)));
    for (const auto& [latitude, elements] : groups_) {
      // A large function that is wrong is mostly so in its first few elements, which are quick to judge.
      constexpr std::size_t kGrowth = 16;
      std::span<const MlirElement> rest = elements;
      for (std::size_t most = kGrowth; !rest.empty() && outcome.result != Result::Fail; most *= kGrowth) {
        const auto part = rest.first(std::min(most, rest.size()));
        merge(outcome, judge_elements(part, latitude, terms_, judge_));
        rest = rest.subspan(part.size());
      }
    }
    if (claim_.validate && identical_ > 0) outcome.obligations["same expression"] = identical_;
    return outcome;
  }

  std::string name_;
  const MlirJudge& judge_;
  const MlirClaim& claim_;
  Terms terms_;
  Behaviour before_;
  Behaviour after_;
  std::vector<std::string> scenes_;  ///< Of each event.
  std::map<Latitude, std::vector<MlirElement>> groups_;
  std::int64_t observed_ = 0;
  std::int64_t identical_ = 0;
  bool opens_an_order_ = false;  ///< Some element is reduced in parallel after, and in a fixed order before.
};

bool is_public(const Operation& symbol) {
  const Attribute* visibility = symbol.find("sym_visibility");
  return visibility == nullptr || visibility->text == "\"public\"";
}

/// The public functions, since a pass may change a private one with its callers. If there are none, all that have
/// bodies.
std::vector<std::string> entry_points(const Symbols& symbols) {
  std::vector<std::string> all;
  std::vector<std::string> visible;
  for (const auto& [name, function] : symbols.functions) {
    const Attribute* visibility = function->find("sym_visibility");
    if (has_body(*function)) all.push_back(name);
    if (has_body(*function) && (visibility == nullptr || visibility->text != "\"private\"")) visible.push_back(name);
  }
  if (all.size() > kMostFunctions)
    throw Unsupported(fmt::format("a module has more than {} functions", kMostFunctions));
  return visible.empty() ? all : visible;
}

/// Functions run on any contents of a mutable global, so its first contents are compared here. A private constant
/// counts only where it is read.
Outcome compare_global(const std::string& name, const Operation& before, const Symbols& after) {
  const auto said = [](const Operation& global, std::string_view what) {
    const Attribute* found = global.find(what);
    return found != nullptr ? std::optional(found->text) : std::nullopt;
  };
  const bool is_private = said(before, "sym_visibility") == "\"private\"";
  const auto found = after.globals.find(name);
  if (is_private && (found == after.globals.end() || said(before, "constant"))) return {};
  if (found == after.globals.end()) return unknown(fmt::format("the public global @{} is gone", name));
  if (is_public(before) && !is_public(*found->second))
    return unknown(fmt::format("the global @{} is no longer public", name));
  if (said(before, "initial_value").value_or("").starts_with("dense_resource"))
    return unknown(fmt::format("the global @{} has its initial value in a resource, which is not read", name));
  for (const char* what : {"type", "constant", "initial_value"}) {
    if (said(before, what) != said(*found->second, what))
      return unknown(fmt::format("the global @{} differs in its attribute {}", name, what));
  }
  return {};
}

Outcome check_modules(const Symbols& before, const Symbols& after, const MlirJudge& standard) {
  const MlirClaim& claim = standard.claim;
  const std::vector<std::string> names = entry_points(before);
  const std::vector<std::string> new_names = entry_points(after);
  // Two files with one function each may name it differently.
  const bool is_renamed =
      !claim.blame.is_pass() && names.size() == 1 && new_names.size() == 1 && !after.functions.contains(names[0]);
  Outcome sum{.trials = standard.verifier.trials, .as_reals = claim.may_round};
  std::int64_t observed = 0;
  for (const std::string& name : names) {
    FunctionJudge judge(name, standard);
    const Function original{before, *before.functions.at(name)};
    Outcome outcome = judge.run_first(original);
    const auto found = after.functions.find(is_renamed ? new_names[0] : name);
    const bool is_there = found != after.functions.end() && has_body(*found->second);
    if (outcome.result == Result::Pass && is_there && (is_public(*found->second) || !is_public(original.op))) {
      outcome = judge.run_second({after, *found->second}, original);
    } else if (outcome.result == Result::Pass && !is_public(original.op)) {
      outcome = unknown(fmt::format("@{} is gone, and was not public", name));
    } else if (outcome.result == Result::Pass) {
      outcome = failure(FindingKind::Interface, "none", "the interface changes",
                        fmt::format("@{} is {}", name, is_there ? "no longer public" : "gone"));
      outcome.finding.blame = claim.blame;
    }
    merge(sum, std::move(outcome));
    if (sum.result == Result::Fail) break;
    observed += judge.observed();
  }
  for (const auto& [name, global] : before.globals) merge(sum, compare_global(name, *global, after));
  if (names.empty()) merge(sum, unknown("the first module has no function with a body"));
  if (observed == 0) merge(sum, unknown("no function has an output, so there is nothing to hold it to"));
  return sum;
}

}  // namespace

Outcome check_mlir(std::string_view before, std::string_view after, const MlirClaim& claim, const Verifier& verifier,
                   const Watch& watch) {
  return guarded([&] {
    // mlir-opt has accepted each text, so what cannot be read is no fault of it.
    try {
      const Module first = parse_module(before);
      const Module second = parse_module(after);
      return check_modules(Symbols(first), Symbols(second), {claim, verifier, watch});
    } catch (const InputError& error) {
      return unknown(error.what());
    } catch (const Unsupported& error) {
      return unknown(error.what());
    }
  });
}

}  // namespace tileproof
