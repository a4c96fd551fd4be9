#include "props/campaign/planned_case.h"

#include <algorithm>
#include <utility>

#include "compiler/passes/graph/widen_sums.h"
#include "compiler/passes/source/restructuring.h"
#include "props/cases/case_file.h"
#include "props/cases/random.h"
#include "props/oracles/isolate.h"
#include "props/search/walk.h"

namespace tileproof {
namespace {

/// With no pass under test, so many cases have one walk for a built-in pass. Those take about a twentieth of the time.
constexpr std::uint64_t kWalkEvery = 128;

/// If no family is named and all passes are built in, so many cases have one of the family of exports.
constexpr std::uint64_t kExportEvery = 12;

/// Validation takes several times as long as a test of an edited program, which is small.
constexpr std::uint64_t kRarerInWalks = 4;

/// An invalid fill is generated on purpose, and must be rejected. Any other unsafe case is the generator's fault.
/// Nothing for an enumerated case that is to be left out.
std::optional<Outcome> judged(const Generated& generated, Outcome outcome) {
  const bool rejected = outcome.result == Result::Fail && outcome.finding.blame == Party::Source;
  if (rejected && generated.safety == Safety::NotKnown) return std::nullopt;
  if (rejected && generated.safety == Safety::Unsafe) return Outcome{};
  if (rejected)
    return Outcome{.result = Result::InternalFault,
                   .reason = "a generated program is not safe: " + outcome.finding.story};
  if (generated.safety == Safety::Unsafe && outcome.result != Result::Fail && outcome.result != Result::Unknown) {
    return Outcome{.result = Result::InternalFault, .reason = "an invalid fill was taken for valid"};
  }
  if (outcome.result == Result::BadInput) outcome.result = Result::InternalFault;
  return outcome;
}

/// One case of each run of `every`. Its place in the run is scrambled, since any fixed place would give all validations
/// to a few shards whenever their number shares a factor with `every`. Even the shortest campaign has one, its first.
bool is_validated(std::uint64_t index, std::uint64_t every) {
  return every != 0 && index % every == (index < every ? 0 : random_at(0, index / every) % every);
}

bool is_fault(const Outcome& outcome) {
  return outcome.result == Result::Fail || outcome.result == Result::InternalFault;
}

class PlannedCase {
 public:
  PlannedCase(const CasePlan& plan, std::uint64_t index, const Verifier& verifier)
      : plan_(plan), index_(index), verifier_(verifier), stream_(random_at(random_at(plan.seed, 1), index)) {
    const std::vector<std::string>& under_test = plan.joining.passes;
    if (plan.source) return;
    if (!plan.aimed_at.empty()) {
      subject_ = &find_pass(plan.aimed_at, verifier.passes);
    } else if (!under_test.empty()) {
      subject_ = &find_pass(under_test[random_at(stream_, 0) % under_test.size()], verifier.passes);
    } else if (random_at(stream_, 0) % kWalkEvery == 0 || (is_from_start(0) && index >= plan.starts.size())) {
      subject_ = &find_pass(builtin_passes()[random_at(stream_, 1) % builtin_passes().size()].name, verifier.passes);
    }
  }

  bool walks() const { return subject_ != nullptr; }

  Generated draw(std::uint64_t attempt) const {
    Generated generated =
        plan_.source ? plan_.source(index_) : (is_from_start(attempt) ? given(attempt) : generated_case(attempt));
    std::vector<std::string>& passes = generated.content.passes;
    passes = join_passes(std::move(passes), plan_.joining);
    generated.content.validate = is_validated(index_, plan_.validate_every);
    if (subject_ == nullptr || std::ranges::count(passes, subject_->name) > 0) return generated;
    if (takes_graph(subject_->stage) && !std::holds_alternative<Graph>(generated.content.program)) {
      generated.safety = Safety::IllTyped;
      return generated;
    }
    // It goes where the table has it.
    const auto rank = [](const std::string& name) { return std::ranges::find(builtin_passes(), name, &Pass::name); };
    const auto is_later = [&](const std::string& name) { return rank(name) > rank(subject_->name); };
    passes.insert(std::ranges::find_if(passes, is_later), subject_->name);
    return generated;
  }

  std::optional<Outcome> run(const Watch& watch, Tally& tally, const std::function<void(const Case&)>& on_try) const {
    if (subject_ == nullptr) return check(draw(0), watch, tally);
    Evidence& evidence = tally.evidence[subject_->name];
    const WalkPlan plan{subject_->name,
                        stream_,
                        length(),
                        longest(),
                        kRarerInWalks * plan_.validate_every,
                        [this](std::uint64_t attempt) { return draw(attempt); },
                        plan_.machine.has_value(),
                        !plan_.aimed_at.empty() && !subject_->conditions.empty() && random_at(stream_, 6) % 2 == 0};
    const auto on_rewrite = [&](const Case& content, const Rewrite& rewrite) {
      note_rewrite(evidence, rewrite, index_);
      // Each night keeps other shapes.
      for (const std::uint64_t shape : rewrite.shapes)
        offer_to_pool(tally, shape_name(random_at(plan_.seed, shape)), index_, content.program);
    };
    const auto on_judged = [&](const Outcome& outcome) {
      ++(outcome.result == Result::Pass || is_fault(outcome) ? tally.judged[subject_->name] : evidence.undecided);
    };
    const WalkEvents events{on_try, on_rewrite, on_judged};
    Walk walk(plan, verifier_, watch, events);
    const Generated first = is_given_whole() ? draw(0) : walk.start();
    if (on_try) on_try(first.content);
    const auto fired = [&] { return tally.fired[subject_->name]; };
    const auto judged = [&] { return tally.judged[subject_->name]; };
    const std::uint64_t fired_before = fired();
    const std::uint64_t judged_before = judged();
    std::optional<Outcome> fault = check(first.safety == Safety::IllTyped ? unaimed() : first, watch, tally);
    if (!fault) fault = walk.find_fault();
    if (judged() > judged_before) tally.fired[subject_->name] = fired_before + 1;
    evidence.tried += walk.tried();
    return fault;
  }

 private:
  /// Most walks are short, so that they begin at many places. Half of the time goes to the few long ones.
  int length() const {
    const std::uint64_t pick = random_at(stream_, 2) % 100;
    return std::min(longest(), (pick < 70 ? 8 : (pick < 96 ? 48 : 640)) / (plan_.has_slow_pass ? 8 : 1));
  }

  int longest() const {
    const bool is_aimed = !plan_.aimed_at.empty() || !plan_.joining.passes.empty();
    return (is_aimed ? 1280 : 48) / (plan_.has_slow_pass ? 8 : 1);
  }

  /// The first cases are the given programs as they are. Of the later ones, half begin at one.
  bool is_given_whole() const { return index_ < plan_.starts.size(); }
  bool is_from_start(std::uint64_t attempt) const {
    return !plan_.starts.empty() && ((attempt == 0 && is_given_whole()) || random_at(stream_, 3) % 2 == 0);
  }

  Generated given(std::uint64_t attempt) const {
    const std::uint64_t bits = random_at(stream_, 4 + attempt);
    const Program& program = plan_.starts[attempt == 0 && is_given_whole() ? index_ : bits % plan_.starts.size()];
    const bool is_graph = std::holds_alternative<Graph>(program);
    if (!is_graph && joins_graphs(plan_.joining) && !plan_.joining.passes.empty()) return generated_case(attempt);
    Case content{.program = program, .seed = bits >> 32};
    // A tile program meets a pass under test as it is.
    const bool is_direct = !is_graph && !plan_.joining.passes.empty();
    for (const Pass& pass : choose_pipeline({.level = is_direct ? 0 : 2}, is_graph))
      content.passes.push_back(pass.name);
    return {std::move(content), "given", Safety::NotKnown};
  }

  Generated generated_case(std::uint64_t attempt) const {
    const std::uint64_t seed = attempt == 0 ? plan_.seed : random_at(plan_.seed, attempt);
    std::optional<Generated> instance = plan_.instances ? plan_.instances(seed, index_) : std::nullopt;
    const bool wants_export =
        plan_.families.empty() && plan_.joining.passes.empty() &&
        ((subject_ != nullptr && restructures(*subject_)) || random_at(~seed, index_) % kExportEvery == 0);
    Generated generated =
        instance ? std::move(*instance)
                 : generate_case(seed, index_, wants_export ? std::vector{std::string(kExportsFamily)} : plan_.families,
                                 plan_.machine);
    // These graphs are large, and the later passes get little from them that the other families lack.
    if (wants_export && subject_ == nullptr && random_at(stream_, 5) % 6 != 0)
      std::erase_if(generated.content.passes, [](const std::string& name) { return !restructures(find_pass(name)); });
    // The built-in passes take away much of what a new pass is written for.
    if (!plan_.joining.passes.empty() && !instance && (attempt > 0 || random_at(stream_, 7) % 2 == 0))
      std::erase_if(generated.content.passes, [](const std::string& name) {
        const Pass& pass = find_pass(name);
        return pass.stage == Stage::Tile && pass.level > 0 && !pass.settles_memory;
      });
    // An outside pass need not know formula kernels, unless the machine that it is tested on declares some.
    if (!plan_.joining.passes.empty() && machine_of(generated.content.program).kernels.empty())
      std::erase(generated.content.passes, widen_sums_pass().name);
    return generated;
  }

  /// For a graph pass that met only tile programs.
  Generated unaimed() const {
    PlannedCase plain = *this;
    plain.subject_ = nullptr;
    return plain.draw(0);
  }

  std::optional<Outcome> check(const Generated& generated, const Watch& watch, Tally& tally) const {
    if (generated.safety == Safety::IllTyped) return std::nullopt;
    std::vector<std::tuple<const Pass*, Program, Program>> rewrites;
    std::optional<Verifier> listening;
    if (!plan_.joining.passes.empty()) {
      listening.emplace(verifier_).on_accepted = [&](const Pass& pass, const Program& before, const Program& after) {
        if (std::ranges::count(plan_.joining.passes, pass.name) > 0)
          rewrites.emplace_back(&find_pass(pass.name, verifier_.passes), before, after);
      };
    }
    std::optional<Outcome> outcome =
        judged(generated, check_case(generated.content, listening ? *listening : verifier_, watch));
    if (!outcome) return std::nullopt;
    count(tally, generated, *outcome);
    if (is_fault(*outcome)) return outcome;
    // Measuring runs built-in passes, so it waits until they have all been seen to do no wrong.
    for (const auto& [pass, before, after] : rewrites) {
      Effect& effect = tally.effects[pass->name];
      add(effect, measure_effect(pass->stage, before, after));
      if (!outcome->errors.empty()) add(effect, effect_of(std::exchange(outcome->errors, {}).front()));
    }
    return std::nullopt;
  }

  const CasePlan& plan_;
  std::uint64_t index_;
  const Verifier& verifier_;
  std::uint64_t stream_;
  const Pass* subject_ = nullptr;  ///< The pass that the walk follows, if there is a walk.
};

/// The text of a case, where it outlasts the process that wrote it.
struct LastTried {
  std::size_t size = 0;
  std::array<char, 16 << 20> text;
};

}  // namespace

void Done::add(std::uint64_t turn) {
  pending.erase(turn);
  for (; next < turn; ++next) pending.insert(pending.end(), next);
  next = std::max(next, turn + 1);
}

std::optional<Outcome> run_planned_case(const CasePlan& plan, std::uint64_t index, const Verifier& verifier,
                                        const Watch& watch, Tally& tally,
                                        const std::function<void(const Case&)>& on_try) {
  return PlannedCase(plan, index, verifier).run(watch, tally, on_try);
}

Generated planned_case(const CasePlan& plan, std::uint64_t index, const Verifier& verifier) {
  const PlannedCase planned(plan, index, verifier);
  if (!planned.walks()) return planned.draw(0);
  const auto last = make_shared_memory<LastTried>();
  answer_of_child([&](const Parent& parent) {
    Tally unused;
    planned.run(watch_of(parent, verifier), unused, [&](const Case& content) {
      last->size = to_text(CaseFile{content}).copy(last->text.data(), last->text.size());
    });
  });
  return last->size == 0 ? planned.draw(0) : Generated{parse_case({last->text.data(), last->size}, "case").content};
}

}  // namespace tileproof
