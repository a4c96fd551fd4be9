#include "props/shrink/shrink.h"

#include <algorithm>
#include <atomic>

#include "compiler/ir/assumptions.h"
#include "compiler/ir/text.h"
#include "props/cases/mlir_text.h"
#include "props/generators/shrinkable.h"
#include "props/oracles/foreign_compiler.h"
#include "props/oracles/isolate.h"

namespace tileproof {
namespace {

/// From here on, each attempt is dear.
constexpr std::size_t kManySteps = 200;

bool has_time(const ShrinkBudget& budget, Clock::time_point start) {
  return Clock::now() - start < budget.time && (!budget.go_on || budget.go_on());
}

/// What the case holds a tile program against: its target, or what its one pass makes of it.
std::optional<TileProgram> other_side(const Case& content, const Verifier& verifier) {
  if (content.target) return std::get<TileProgram>(*content.target);
  if (content.passes.size() != 1) return std::nullopt;
  const Outcome outcome = run_isolated(
      [&](const Watch& watch) {
        watch({0});
        const Program after = run_pipeline(content.program, pipeline_of(content, verifier), content.allowed);
        watch({});
        return find_defect(after) ? Outcome{} : Outcome{.finding = {.after = to_text(after)}};
      },
      content, verifier);
  if (outcome.finding.after.empty()) return std::nullopt;
  Program after = parse_program(outcome.finding.after);
  auto* tiles = std::get_if<TileProgram>(&after);
  return tiles != nullptr ? std::optional(std::move(*tiles)) : std::nullopt;
}

/// With as many trials as a replay of this case would make, unless the fault is to be found in a single one.
Verifier fitted(Verifier verifier, const Case& content) {
  if (verifier.trials > 1) verifier.trials = thorough_trials(content.program);
  return verifier;
}

/// The first cut of a large case that fails in the same way.
std::optional<Shrunk> cut_to_difference(const Case& content, const Finding& finding, const Verifier& verifier,
                                        const ShrinkBudget& budget) {
  const auto* program = std::get_if<TileProgram>(&content.program);
  if (program == nullptr || count_steps(*program) < kManySteps || finding.kind == FindingKind::Hang)
    return std::nullopt;
  const std::optional<TileProgram> other = other_side(content, verifier);
  if (!other) return std::nullopt;
  const Clock::time_point start = Clock::now();
  std::optional<Shrunk> found;
  offer_cuts(content, *other, finding.focus, [&](const Case& cut) {
    const Outcome outcome = check_isolated(cut, fitted(verifier, cut));
    if (outcome.result == Result::Fail && outcome.finding.blame == finding.blame &&
        outcome.finding.kind == finding.kind)
      found = Shrunk{cut, outcome.finding};
    return found || !has_time(budget, start);
  });
  return found;
}

/// Runs a whole search in one child, which `search` asks whether to go on. Nothing if that child dies.
std::optional<Case> in_one_child(const std::function<Case(const ShrinkBudget&, const Parent&)>& search,
                                 const ShrinkBudget& budget) {
  const auto is_stopped = make_shared_memory<std::atomic<bool>>();
  std::optional<Case> found;
  WorkerPool pool(1);
  pool.add({[&](const Parent& parent) {
              parent.send(to_text(CaseFile{search({budget.time, [&] { return !*is_stopped; }}, parent)}));
            },
            [&](const std::string& text) { found = parse_case(text, "case").content; },
            [](const Death&) { return false; }});
  for (; !pool.is_idle(); pool.advance()) *is_stopped = *is_stopped || (budget.go_on && !budget.go_on());
  return found;
}

/// Nothing if the failure does not come back.
std::optional<Shrunk> shrink_narrowed(const Case& narrowed, const Finding& finding, const Verifier& verifier,
                                      const ShrinkBudget& budget) {
  const auto fails_alike = [&](const Outcome& outcome) {
    if (outcome.result != Result::Fail) return false;
    // With no safe source to hold it, junk in a K tail would slip to an operand that nothing writes at all.
    if (!blames_the_compiler(finding))
      return signature(outcome.finding) == signature(finding) && outcome.finding.from_padding == finding.from_padding;
    return outcome.finding.blame == finding.blame && outcome.finding.kind == finding.kind;
  };
  // Every candidate that still hangs costs a whole time-out, so the search uses a short one, and the real one confirms.
  constexpr std::chrono::milliseconds kHasty{100};
  Verifier hasty = verifier;
  if (finding.kind == FindingKind::Hang) hasty.pass_timeout = std::min(verifier.pass_timeout, kHasty);
  const Judge judge = [&](const Case& candidate, std::string& focus) {
    const Outcome outcome = budget.isolate ? check_isolated(candidate, hasty) : check_case(candidate, hasty);
    focus = outcome.finding.focus;
    return fails_alike(outcome);
  };
  // Most candidates are quicker to test than to validate, and a case that needs no solver is the better one to keep.
  if (narrowed.validate) {
    Case tested = narrowed;
    tested.validate = false;
    Verifier tester = verifier;
    tester.trials = thorough_trials(narrowed.program);
    if (const Outcome outcome = check_isolated(tested, tester); fails_alike(outcome))
      return shrink_narrowed(tested, outcome.finding, tester, budget);
  }
  const auto confirmed = [&](const Case& candidate) {
    const Outcome outcome = check_isolated(candidate, verifier);
    return fails_alike(outcome) ? std::optional(Shrunk{candidate, outcome.finding}) : std::nullopt;
  };
  // A process for each attempt would start an outside pass's server anew each time.
  if (verifier.external && !narrowed.target && finding.kind != FindingKind::Hang &&
      finding.kind != FindingKind::Crash) {
    const auto search = [&](const ShrinkBudget& own, const Parent& parent) {
      const Judge judge_here = [&](const Case& candidate, std::string& focus) {
        const Outcome outcome = check_case(candidate, verifier, watch_of(parent, verifier));
        focus = outcome.finding.focus;
        return fails_alike(outcome);
      };
      return shrink_with(narrowed, finding.focus, judge_here, own);
    };
    const std::optional<Case> found = in_one_child(search, budget);
    if (auto shrunk = found ? confirmed(*found) : std::nullopt) return shrunk;
  }
  const std::optional<Shrunk> shrunk = confirmed(shrink_with(narrowed, finding.focus, judge, budget));
  return shrunk ? shrunk : confirmed(narrowed);
}

}  // namespace

Case shrink_with(Case content, std::string focus, const Judge& judge, const ShrinkBudget& budget) {
  const Clock::time_point start = Clock::now();
  const auto hints =
      std::make_shared<ShrinkHints>(ShrinkHints{std::move(focus), [&] { return has_time(budget, start); }});
  // RapidCheck's own walk would take any failure for this one.
  auto shrinks = shrinkable([first = content] { return Generated{first}; }, hints).shrinks();
  while (const auto next = shrinks.next()) {
    Case candidate = next->value().content;
    std::string seen_in;
    if (!judge(candidate, seen_in)) continue;
    content = std::move(candidate);
    hints->focus = std::move(seen_in);
    shrinks = next->shrinks();
  }
  return content;
}

CaseFile failing_case_file(const Case& content, const Finding& finding) {
  return {.content = with_remarks(content, finding),
          .expect_pass = blames_the_compiler(finding),
          .signature = signature(finding),
          .note = finding.headline};
}

Shrunk shrink(const Case& content, const Finding& finding, const Verifier& verifier, const ShrinkBudget& budget) {
  if (content.mlir) return verifier.mlir->shrink(content, finding, verifier, budget);
  Case narrowed = narrow(content, finding, verifier);
  // Under an assumption a pass is held to the source, and may do no wrong to the program that it was given.
  if (is_any(content.allowed) && narrowed.program != content.program &&
      check_isolated(narrowed, verifier).result != Result::Fail)
    narrowed = content;
  const Clock::time_point begun = Clock::now();
  const Shrunk start = cut_to_difference(narrowed, finding, verifier, budget).value_or(Shrunk{narrowed, finding});
  ShrinkBudget rest = budget;
  rest.time -= std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - begun);
  return shrink_narrowed(start.content, start.finding, fitted(verifier, start.content), rest)
      .value_or(Shrunk{content, finding});
}

}  // namespace tileproof
