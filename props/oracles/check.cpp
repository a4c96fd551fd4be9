#include "props/oracles/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compiler/ir/assumptions.h"
#include "compiler/ir/size_limits.h"
#include "compiler/ir/text.h"
#include "props/cases/trial_draws.h"
#include "props/findings/listing.h"
#include "props/oracles/assumed_runs.h"
#include "props/oracles/coverage.h"
#include "props/oracles/foreign_compiler.h"
#include "props/oracles/judges.h"
#include "props/oracles/levels.h"
#include "props/oracles/pass_order.h"
#include "props/oracles/structure.h"

namespace tileproof {
namespace {

constexpr std::size_t kMostStepsKept = 5000;

/// From so many elements on, one run of the interpreter takes seconds.
constexpr std::int64_t kLargeModel = 1 << 20;

Finding structural(FindingKind kind, std::string headline, std::string cause) {
  cause[0] = static_cast<char>(std::toupper(cause[0]));
  return {.kind = kind, .headline = std::move(headline), .story = cause + ".\n"};
}

bool has_outputs(const Program& program) {
  if (const auto* graph = std::get_if<Graph>(&program))
    return std::ranges::count(graph->ops, OpKind::Output, &Op::kind) > 0;
  return !std::get<TileProgram>(program).outputs.empty();
}

/// Before any values are drawn for it.
void require_within_limits(const Program& program, bool is_run) {
  if (const auto* graph = std::get_if<Graph>(&program)) {
    require_room(*graph);
    require_lowerable(*graph);
  }
  if (is_run) std::visit([](const auto& form) { require_runnable(form); }, program);
}

class CaseChecker {
 public:
  CaseChecker(const Case& content, const Verifier& verifier, const Watch& watch)
      : case_(content),
        pipeline_(pipeline_of(content, verifier)),
        watch_(watch),
        verifier_(verifier),
        current_(content.program),
        relied_on_(assumptions_of(content.program)),
        judges_(content, verifier, watch, outcome_),
        trials_(judges_.trials()) {
    if (verifier.external) verifier.external->set_timeout(verifier.pass_timeout);
  }

  Outcome run() && {
    if (!check_source() || (case_.target && !check_target())) return std::move(outcome_);
    for (; position_ < pipeline_.size(); ++position_) {
      if (!check_pass(pipeline_[position_])) return std::move(outcome_);
    }
    outcome_.assumed = assumption_names(relied_on_);
    if (!check_not_vacuous()) return std::move(outcome_);
    if (const auto* tiles = std::get_if<TileProgram>(&current_)) {
      note_coverage(*tiles, outcome_);
      if (is_placed(*tiles) && trials_.left() > 0) report("comparing the simulator with the interpreter");
      if (is_placed(*tiles) &&
          !accept(watched(watch_, {position_}, [&] { return trials_.compare_simulator(*tiles, verifier_.engine); }),
                  Party::Simulator))
        return std::move(outcome_);
    }
    if (case_.compare_levels && !check_levels()) return std::move(outcome_);
    outcome_.trials = trials_.left();
    if (!judges_.undecided().empty()) stop(Result::Unknown, judges_.undecided());
    if (!has_outputs(current_)) stop(Result::Unknown, "the program has no outputs, so there is nothing to hold it to");
    return std::move(outcome_);
  }

 private:
  void report(std::string_view stage) const {
    if (verifier_.on_progress) verifier_.on_progress(std::string(stage));
  }

  void report_pass(std::string_view stage) const {
    if (!verifier_.on_progress) return;
    report(fmt::format("pass {} of {}, {}: {}", position_ + 1, pipeline_.size(), pipeline_[position_].name, stage));
  }

  bool is_external(std::string_view pass) const { return verifier_.external && pass == verifier_.external->name(); }

  bool stop(Result result, std::string reason) {
    outcome_.result = result;
    outcome_.reason = std::move(reason);
    return false;
  }

  /// True if there is no finding, and some trial is still of use.
  bool accept(std::optional<Finding> finding, const Blame& blamed, const Program* after = nullptr) {
    if (!finding) {
      return trials_.any_left() ||
             stop(Result::BrokeAssumption, "every trial stored an Inf or NaN, which the program assumes away");
    }
    if (is_external(blamed.name())) finding = verifier_.external->confirmed(std::move(*finding));
    finding->blame = blamed;
    finding->position = static_cast<std::int64_t>(position_);
    finding->steps = static_cast<std::int64_t>(count_steps(current_));
    finding->listing = after != nullptr ? listing(current_, *after) : listing(current_);
    if (count_steps(current_) <= kMostStepsKept) {
      finding->before = to_text(current_);
      if (after != nullptr) finding->after = to_text(*after);
    }
    outcome_.finding = std::move(*finding);
    return stop(Result::Fail, "");
  }

  bool accept_binding(const TileProgram& program, std::optional<std::size_t> faulty_step) {
    const auto cause = binding_disagreement(program, faulty_step);
    return !cause || accept(structural(FindingKind::Disagreement,
                                       "the kernels and the interpreter differ on what is valid", *cause),
                            Party::Binding);
  }

  bool check_source() {
    report("checking the source");
    if (const auto cause = form_fault(current_)) throw InternalError("the case is malformed: " + *cause);
    const auto* tiles = std::get_if<TileProgram>(&current_);
    if (tiles == nullptr) return true;
    const std::optional<Finding> unsafe = judges_.safety(current_);
    const auto fault = unsafe ? interp::find_static_fault(*tiles) : std::nullopt;
    if ((!fault || fault->step) && !accept_binding(*tiles, fault ? fault->step : std::nullopt)) return false;
    return accept(unsafe, Party::Source);
  }

  /// Trials show this by themselves. A proof is of every run that keeps the assumptions, even if there is none.
  bool check_not_vacuous() {
    if (is_any(relied_on_) && !case_.non_finite_weight.empty())
      return stop(Result::BrokeAssumption,
                  fmt::format("the values of {} hold an Inf or NaN, so no run with them keeps what is assumed",
                              case_.non_finite_weight));
    if (!is_any(relied_on_) || verifier_.trials > 0 || model_elements(source()) > kLargeModel) return true;
    return can_keep_assumptions(source(), relied_on_) ||
           stop(Result::BrokeAssumption, "no input was found on which the source makes no Inf or NaN, as is assumed");
  }

  /// With the built-in passes alone, so that an outside pass is not blamed for being slow.
  bool check_levels() {
    const auto* graph = std::get_if<Graph>(&case_.program);
    if (graph == nullptr) return true;
    auto finding = find_slower_level(*graph, builtin_passes());
    if (!finding) return true;
    current_ = case_.program;
    return accept(std::move(finding), Party::Levels);
  }

  bool check_target() {
    if (std::holds_alternative<TileProgram>(current_) && std::holds_alternative<Graph>(*case_.target)) {
      throw InputError("a graph cannot refine a tile program; give the graph first");
    }
    report("checking the target");
    Program target = *case_.target;
    const Freedom freedom = case_.may_round ? Freedom::Rounding : Freedom::None;
    if (!accept(refinement_fault(target, freedom, {"in the source", "in the target"}), Party::Target, &target))
      return false;
    advance(std::move(target));
    return true;
  }

  /// The program whose run an assumption is about: the first of a pair, or the first tile program of a pipeline.
  const Program& source() const { return source_ ? *source_ : current_; }

  void advance(Program next) {
    relied_on_ = either(relied_on_, assumptions_of(next));
    const bool is_source = case_.target || std::holds_alternative<TileProgram>(current_);
    if (!source_ && is_source && is_any(either(relied_on_, case_.allowed))) source_ = std::move(current_);
    spare_ = std::exchange(current_, std::move(next));
  }

  Program copy_of_current() {
    // Assigning over an earlier program takes fewer allocations than a fresh copy does.
    if (!std::exchange(is_spare_current_, false)) spare_ = current_;
    return std::move(spare_);
  }

  bool check_pass(const Pass& pass) {
    const Blame blamed = Blame::of_pass(pass.name);
    Program after;
    const Choices choices(pass, outcome_);
    report_pass("running");
    try {
      after = watched(watch_, is_external(pass.name) ? Activity{} : Activity{position_},
                      [&] { return pass.run(copy_of_current(), {case_.allowed, &choices}); });
    } catch (const CannotStart&) {
      throw;
    } catch (const PassFault& fault) {
      return accept(fault.finding, blamed);
    } catch (const DoesNotFit& error) {
      return stop(Result::DoesNotFit, error.what());
    } catch (const std::exception& error) {
      return accept(structural(FindingKind::Crash, "the pass throws", fmt::format("it says: {}", error.what())),
                    blamed);
    }
    if (is_external(pass.name) && verifier_.external->wants_second_run()) {
      if (auto finding = verifier_.external->find_nondeterminism()) return accept(finding, blamed, &after);
    }
    if (after != current_) {
      outcome_.fired.push_back(pass.name);
    } else if (pass.stage == Stage::Source || pass.stage == Stage::Graph || pass.stage == Stage::Tile) {
      spare_ = std::move(after);
      is_spare_current_ = true;
      return true;
    }
    report_pass(case_.validate ? "validating" : "testing");
    // A program that is not well formed may not even print.
    if (const auto cause = form_fault(after))
      return accept(structural(FindingKind::Malformed, "the result is malformed", *cause), blamed);
    const auto neglect = stage_fault(pass.stage, current_, after);
    std::optional<Finding> finding =
        neglect ? structural(FindingKind::Contract, "the pass does not do its stage's job", *neglect)
                : refinement_fault(after, freedom_of(pass), {});
    if (!accept(std::move(finding), blamed, &after)) return false;
    if (verifier_.on_accepted) verifier_.on_accepted(pass, current_, after);
    advance(std::move(after));
    const auto* tiles = std::get_if<TileProgram>(&current_);
    return tiles == nullptr || accept_binding(*tiles, std::nullopt);
  }

  std::optional<Finding> refinement_fault(const Program& after, Freedom freedom, Sides sides) {
    if (const auto change = interface_change(current_, after, case_.allowed, case_.weights))
      return structural(FindingKind::Interface, "the interface changes", *change);
    // Under an assumption, refinement does not carry from pass to pass: one could make a NaN that the next relies on
    // being finite, or drop the `assume` that the last one needed. So each result is held to the source itself.
    const bool is_held_to_source = is_any(either(relied_on_, assumptions_of(after)));
    if (std::holds_alternative<TileProgram>(current_)) since_source_ = std::max(since_source_, freedom);
    if (is_held_to_source) freedom = std::max(since_source_, freedom);
    std::optional<Finding> finding = judges_.refinement(is_held_to_source ? source() : current_, after, freedom, sides);
    if (finding && either(assumptions_of(current_), assumptions_of(after)) != assumptions_of(after))
      finding->story += "An assumption is dropped, so the program must be right without it.\n";
    return finding;
  }

  const Case& case_;
  Pipeline pipeline_;
  const Watch& watch_;
  const Verifier& verifier_;
  Program current_;
  Program spare_;                         ///< For the next pass to consume.
  bool is_spare_current_ = false;         ///< It is if the last pass changed nothing.
  std::optional<Program> source_;         ///< Kept once `current_` has moved on, if anything may be assumed.
  Assumptions relied_on_;                 ///< By any program so far.
  Freedom since_source_ = Freedom::None;  ///< The most that any pass has had since the source.
  Outcome outcome_;
  Judges judges_;
  Trials& trials_;
  std::size_t position_ = 0;
};

}  // namespace

Pipeline pipeline_of(const Case& content, const Verifier& verifier) {
  Pipeline pipeline;
  pipeline.reserve(content.passes.size());
  for (const std::string& name : content.passes) {
    if (std::ranges::count(verifier.passes, name, &Pass::name) == 0) {
      throw InputError(fmt::format(
          "the case ran the pass '{}', which is not built in; give the option that brings it, such as {}", name,
          name == kExternalPass ? "--pass-cmd CMD or --plugin LIB"
                                : "--rule FILE, or --pass-name with its --pass-cmd or --plugin"));
    }
    const Pass& pass = find_pass(name, verifier.passes);
    require_turn(pass, pipeline, content.program);
    pipeline.push_back(pass);
  }
  return pipeline;
}

Outcome check_case(const Case& content, const Verifier& verifier, const Watch& watch) {
  return guarded([&] {
    if (content.mlir && !verifier.mlir) throw InputError("the case is MLIR; give its pipeline with --mlir-opt CMD");
    if (content.mlir) return verifier.mlir->check(content, verifier, watch);
    if (verifier.trials < 1 && !content.validate) throw InternalError("the case would be neither tested nor validated");
    require_within_limits(content.program, verifier.trials > 0);
    if (content.target) require_within_limits(*content.target, verifier.trials > 0);
    return CaseChecker(content, verifier, watch).run();
  });
}

Outcome guarded(const std::function<Outcome()>& work) {
  try {
    return work();
  } catch (const InputError& error) {
    return {.result = Result::BadInput, .reason = error.what()};
  } catch (const std::bad_alloc&) {
    return {.result = Result::Unknown, .reason = "there is not enough memory"};
  } catch (const std::exception& error) {
    return {.result = Result::InternalFault, .reason = error.what()};
  }
}

std::int64_t model_elements(const Program& program) {
  std::int64_t elements = 0;
  for (const Feed& feed : feeds_of(program)) elements += element_count(feed.type.shape);
  if (const auto* graph = std::get_if<Graph>(&program)) {
    for (const Op& op : graph->ops) elements = std::max(elements, element_count(op.type.shape));
  }
  return elements;
}

int thorough_trials(const Program& program) {
  return model_elements(program) > kLargeModel ? kFewDraws : kThoroughDraws;
}

}  // namespace tileproof
