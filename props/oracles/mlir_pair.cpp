// Both functions run with one table of terms. An element that is the same term in both needs no judge. The others
// become two tile programs, which are checked like any pair.
#include "props/oracles/mlir_pair.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/io/mlir/behaviour.h"
#include "compiler/io/mlir/cursor.h"
#include "compiler/io/mlir/tile_pair.h"

namespace tileproof {
namespace {

using namespace mlir;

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

/// One element, on both sides.
struct Element {
  std::size_t event;
  const Observed* before;
  const Observed* after;
  std::size_t position;

  const Cell& was() const { return before->cells[position]; }
  const Cell& is() const { return after->cells[position]; }
};

TermId term_of(const Cell& cell) { return static_cast<TermId>(cell.datum.bits); }

class FunctionJudge {
 public:
  FunctionJudge(std::string name, const MlirClaim& claim, const Verifier& verifier, const Watch& watch)
      : name_(std::move(name)), claim_(claim), verifier_(verifier), watch_(watch) {}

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

  std::string scene(std::size_t event) const {
    const Event& call = before_.events[event];
    return call.callee.empty() ? fmt::format("In @{}", name_)
                               : fmt::format("In @{}, at call#{} (of @{})", name_, event, call.callee);
  }

  static std::string name_of(const Element& element) {
    return element_text(element.before->name, element.before->shape, static_cast<std::int64_t>(element.position));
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
                     fmt::format("{}, {} is freed after and not before", scene(event), before.name));
    }
    if (before.shape != after.shape || before.format != after.format) {
      if (event + 1 < before_.events.size())
        return unknown(fmt::format("{} of call#{} has another type after", before.name, event));
      return changed(fmt::format("{}, {} has the shape {} before and {} after", scene(event), before.name,
                                 fmt::join(before.shape, "x"), fmt::join(after.shape, "x")));
    }
    Outcome outcome;
    for (std::size_t position = 0; position < before.cells.size(); ++position) {
      const Element element{event, &before, &after, position};
      const Datum was = element.was().datum;
      const Datum is = element.is().datum;
      if (was.kind == Datum::Kind::Junk || was.kind == Datum::Kind::Unspecified) continue;
      ++observed_;
      const auto sentence = [&](const std::string& now) {
        return fmt::format("{}, {} is {} before and {} after", scene(event), name_of(element), text_of(was), now);
      };
      if (is.kind == Datum::Kind::Junk) return junk_failure(sentence("uninitialised"), is);
      if (was.kind != is.kind || was.kind == Datum::Kind::Address) {
        if (outcome.result == Result::Pass) outcome = unknown(name_of(element) + " cannot be compared");
      } else if (was == is) {
        ++identical_;
      } else if (was.kind == Datum::Kind::Integer) {
        return changed(sentence(text_of(is)));
      } else {
        const Latitude allowed = terms_[term_of(element.was())].latitude;
        const Latitude taken = terms_[term_of(element.is())].latitude;
        groups_[allowed | (taken & kFoldable)].push_back(element);
        if (!claim_.may_round && ((taken & kFastMath) != 0 || (taken & ~allowed & kZeroSign) != 0))
          after_.doubt = "fastmath, maxnumf or minnumf leaves the bits of an output open; --may-round allows that";
      }
    }
    return outcome;
  }

  Outcome compare() {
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
      after_.doubt = "a result shares memory with an argument or another result in another way";
    }
    for (auto group = groups_.begin(); group != groups_.end() && outcome.result != Result::Fail; ++group)
      merge(outcome, judge(group->second, group->first));
    if (after_.reduces_in_parallel && !before_.reduces_in_parallel && !claim_.may_round)
      after_.doubt = "a parallel loop leaves the order of a reduction open; --may-round allows that";
    if (!after_.doubt.empty()) merge(outcome, unknown(fmt::format("in @{} after, {}", name_, after_.doubt)));
    if (claim_.validate && identical_ > 0) outcome.obligations["same expression"] = identical_;
    return outcome;
  }

  /// A difference is a fault only if the first function's latitude cannot explain it.
  Outcome judge(const std::vector<Element>& elements, Latitude latitude) const {
    const auto has = [&](Latitude which) { return (latitude & which) != 0; };
    const auto excused = [&](std::string_view why) {
      return unknown(fmt::format("in @{}, an output differs, but {}", name_, why));
    };
    const bool may_reorder = has(kAnyOrder) || has(kFastMath);
    Outcome outcome = check(elements, claim_.may_round, Zeros::Signed);
    const bool is_by_reals = claim_.may_round || may_reorder;
    if (outcome.result == Result::Pass || (outcome.result != Result::Fail && (claim_.may_round || !has(kAnyOrder))))
      return outcome;
    if (may_reorder && !claim_.may_round) {
      outcome = check(elements, true, Zeros::Signed);
      if (outcome.result == Result::Pass && !has(kAnyOrder))
        return excused("not over the reals, and it has fastmath; --may-round allows that");
    } else if (has(kZeroSign) && !claim_.may_round) {
      outcome = check(elements, false, Zeros::Alike);
      if (outcome.result == Result::Pass)
        return excused("only in the sign of a zero, which maxnumf and minnumf leave open");
    }
    if (outcome.result != Result::Fail) return outcome;
    if (has(kApproximate))
      return excused("it has a constant exp or tanh, or divides by maxnumf or minnumf, whose bits are open");
    if (is_by_reals && has(kFoldable))
      return excused("only its real value counts, and folding its constants may change that");
    return outcome;
  }

  Outcome check(const std::vector<Element>& elements, bool may_round, Zeros zeros) const {
    std::vector<TermId> were;
    std::vector<TermId> are;
    for (const Element& element : elements) {
      were.push_back(term_of(element.was()));
      are.push_back(term_of(element.is()));
    }
    auto [before, after] = tile_pair(terms_, were, are, zeros);
    Outcome outcome = check_case({.program = std::move(before),
                                  .target = std::move(after),
                                  .seed = claim_.seed,
                                  .validate = claim_.validate,
                                  .may_round = may_round},
                                 verifier_, watch_);
    if (outcome.result == Result::Fail) outcome.finding = retold(outcome.finding, elements);
    return outcome;
  }

  /// The finding about two tile programs, in MLIR's names. Of its story, the first sentence and any inputs are kept.
  Finding retold(const Finding& finding, const std::vector<Element>& elements) const {
    const std::string& story = finding.story;
    const std::size_t name = story.find(fmt::format("{}[", kOutputName));
    if (finding.blame != Party::Target || name == std::string::npos)
      throw InternalError("a program that was read from MLIR is at fault: " + story);
    Cursor rest{std::string_view(story).substr(name + kOutputName.size() + 1)};
    const Element& element = elements.at(rest.integer().value());
    rest.accept("]");
    const std::string_view comma = rest.accept(",") ? "," : "";
    rest.accept("on tile 0");
    rest.peek();
    std::string sentence = fmt::format("{}{}{} {}", story.substr(0, name), name_of(element), comma,
                                       rest.take_while([](char c) { return c != '\n'; }));
    if (name > 0) sentence[0] = static_cast<char>(std::tolower(sentence[0]));
    for (const auto& [ours, theirs] :
         {std::pair<std::string_view, std::string_view>{"in the source", "before"}, {"in the target", "after"}}) {
      if (const std::size_t at = sentence.find(ours); at != std::string::npos)
        sentence.replace(at, ours.size(), theirs);
    }
    std::string told = fmt::format("{}, {}\n", scene(element.event), sentence);
    for (const auto& [side, cell] : {std::pair{"Before", element.was()}, {"After", element.is()}}) {
      told += fmt::format("{}, it is {}{}.\n", side, text_of(cell.datum),
                          cell.line > 0 ? fmt::format(", written at line {}", cell.line) : "");
    }
    if (rest.accept("The inputs are:")) {
      told += "The inputs are:\n";
      while (rest.accept(kInputPrefix)) {
        const Source& source = terms_.source(static_cast<std::uint32_t>(rest.integer().value()));
        told += fmt::format("  {}{}\n", source.name, rest.take_while([](char c) { return c != '\n'; }));
      }
    }
    return {.kind = finding.kind, .headline = finding.headline, .story = told};
  }

  std::string name_;
  const MlirClaim& claim_;
  const Verifier& verifier_;
  const Watch& watch_;
  Terms terms_;
  Behaviour before_;
  Behaviour after_;
  std::map<Latitude, std::vector<Element>> groups_;
  std::int64_t observed_ = 0;
  std::int64_t identical_ = 0;
};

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
  return visible.empty() ? all : visible;
}

Outcome check_modules(const Symbols& before, const Symbols& after, const MlirClaim& claim, const Verifier& verifier,
                      const Watch& watch) {
  const std::vector<std::string> names = entry_points(before);
  const std::vector<std::string> new_names = entry_points(after);
  // Two files with one function each may name it differently.
  const bool is_renamed =
      !claim.blame.is_pass() && names.size() == 1 && new_names.size() == 1 && !after.functions.contains(names[0]);
  Outcome sum{.trials = verifier.trials, .as_reals = claim.may_round};
  std::int64_t observed = 0;
  for (const std::string& name : names) {
    FunctionJudge judge(name, claim, verifier, watch);
    const Function original{before, *before.functions.at(name)};
    Outcome outcome = judge.run_first(original);
    const auto found = after.functions.find(is_renamed ? new_names[0] : name);
    if (outcome.result == Result::Pass && found != after.functions.end() && has_body(*found->second)) {
      outcome = judge.run_second({after, *found->second}, original);
    } else if (outcome.result == Result::Pass && original.op.find("sym_visibility") != nullptr) {
      outcome = unknown(fmt::format("@{} is gone, and was not public", name));
    } else if (outcome.result == Result::Pass) {
      outcome = failure(FindingKind::Interface, "none", "the interface changes", fmt::format("@{} is gone", name));
      outcome.finding.blame = claim.blame;
    }
    merge(sum, std::move(outcome));
    observed += judge.observed();
  }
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
      return check_modules(Symbols(first), Symbols(second), claim, verifier, watch);
    } catch (const InputError& error) {
      return unknown(error.what());
    } catch (const Unsupported& error) {
      return unknown(error.what());
    }
  });
}

}  // namespace tileproof
