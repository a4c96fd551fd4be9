#include "props/oracles/judges.h"

#include <algorithm>
#include <utility>

#include "props/cases/trial_draws.h"

namespace tileproof {
namespace {

bool holds(const smt::Validation& result) { return result.verdict == smt::Verdict::Holds; }

/// Exact arithmetic has a meaning only for a program that keeps the static rules.
bool can_run(const Program& program) {
  const auto* tiles = std::get_if<TileProgram>(&program);
  return tiles == nullptr || !interp::find_static_fault(*tiles);
}

/// The weights that only one program has, and all that are equal to one of those.
Tensors unmatched_weights(const Program& before, const Program& after, const Tensors& weights) {
  if (weights.empty()) return {};
  std::map<std::string, int> holders;
  for (const Program* side : {&before, &after}) {
    for (const Feed& feed : feeds_of(*side)) ++holders[feed.name];
  }
  Tensors unmatched;
  for (const auto& [name, values] : weights) {
    const auto is_its_like = [&](const auto& other) { return holders[other.first] < 2 && other.second == values; };
    if (std::ranges::any_of(weights, is_its_like)) unmatched[name] = values;
  }
  return unmatched;
}

}  // namespace

Judges::Judges(const Case& content, const Verifier& verifier, const Watch& watch, Outcome& outcome)
    : case_(content), verifier_(verifier), watch_(watch), outcome_(outcome), trials_(content, verifier.trials) {}

std::optional<Finding> Judges::safety(const Program& tiles) {
  has_recorded_ = true;
  return same_bits(trials_.record(tiles), nullptr, tiles, {});
}

std::optional<Finding> Judges::refinement(const Program& before, const Program& after, Freedom freedom, Sides sides) {
  const Footing footing = footing_of(before, after, freedom);
  outcome_.as_reals = outcome_.as_reals || footing.as_reals || case_.weights_were_rounded;
  outcome_.to_rounding = outcome_.to_rounding || case_.weights_were_rounded;
  const RealPair pair{footing.before ? *footing.before : before, footing.after ? *footing.after : after, case_.weights,
                      case_.seed, sides};
  const bool had_recorded = std::exchange(has_recorded_, !footing.after);
  if (footing.claim != smt::Claim::Bits) return same_reals(pair, footing.claim, freedom);
  if (!had_recorded || footing.before) trials_.record(pair.before);
  auto finding = same_bits(trials_.compare(pair.before, pair.after, sides), &pair.before, pair.after, sides);
  if (finding && finding->kind == FindingKind::Mismatch && !case_.weights.empty())
    return unless_weights_explain(std::move(*finding), pair);
  return finding;
}

smt::Validation Judges::validate(const Program* before, const Program& after, smt::Standard standard) {
  if (before != nullptr && standard.constants.empty())
    standard.constants = unmatched_weights(*before, after, case_.weights);
  return watched(watch_, {.proof_limit = verifier_.prover.options().timeout},
                 [&] { return verifier_.prover.validate(before, after, standard); });
}

/// Each further try is slower, or shows less.
smt::Validation Judges::validate_closely(const Program& before, const Program& after, smt::Claim claim) {
  smt::Validation result = validate(&before, after, {claim, true});
  for (const bool are_rounded : {false, true}) {
    if (case_.weights.empty() || holds(result) || (are_rounded && claim != smt::Claim::Reals)) break;
    if (are_rounded) result = validate(&before, after, {claim, true, {}, true});
    if (!holds(result)) result = validate(&before, after, {claim, true, case_.weights, are_rounded});
  }
  return result;
}

void Judges::note_unreproduced(const smt::Validation& result) {
  undecided_ = result.verdict == smt::Verdict::Unknown
                   ? result.reason
                   : "an obligation fails, but no input was found that shows it on the interpreter: " + result.reason;
}

std::optional<Finding> Judges::same_bits(std::optional<Finding> tested, const Program* before, const Program& after,
                                         Sides sides) {
  if (!case_.validate) return tested;
  smt::Validation result = validate(before, after, {});
  for (const auto& [kind, count] : result.obligations) outcome_.obligations[kind] += count;
  if (tested && holds(result))
    throw InternalError("the validator accepts what the interpreter refutes: " + tested->story);
  if (tested || holds(result)) return tested;
  // An unsafe source that no witness showed has been noted as undecided already.
  if (result.failure && !result.failure->in_source) {
    if (verifier_.on_progress)
      verifier_.on_progress("replaying on the interpreter, since an obligation fails: " + result.reason);
    if (auto finding = replay_witnesses(result, before, after, sides, case_.weights)) return finding;
  }
  if (result.outputs_differ) {
    result = validate_closely(*before, after, smt::Claim::Bits);
    if (holds(result)) return std::nullopt;
    if (auto finding = replay_witnesses(result, before, after, sides, case_.weights)) return finding;
  }
  note_unreproduced(result);
  return std::nullopt;
}

/// A pair that keeps every bit for every input owes nothing more, whatever it does over the reals.
bool Judges::keeps_bits(const RealPair& pair) {
  if (footing_of(pair.before, pair.after, Freedom::None).as_reals) return false;
  Trials few(case_, kFewDraws);
  return !few.record(pair.before) && !few.compare(pair.before, pair.after, {}) &&
         holds(validate_closely(pair.before, pair.after, smt::Claim::Bits));
}

std::optional<Finding> Judges::same_reals(const RealPair& pair, smt::Claim claim, Freedom freedom) {
  if (auto finding = freedom == Freedom::Compilers ? trials_.bound_rounding(std::get<Graph>(pair.after))
                                                   : trials_.record(pair.after))
    return finding;
  // A normal form gives up on a wrong pair only slowly, so even a proof begins with a test.
  const bool is_tested = verifier_.trials > 0 || (claim == smt::Claim::Reals && can_run(pair.after));
  const RealTest test = is_tested ? test_reals(pair) : RealTest{};
  if (test.finding) {
    if (keeps_bits(pair)) return std::nullopt;
    // A test follows every path of a value, also those that cancel. The normal form has only those that count.
    if (test.finding->kind == FindingKind::Narrowing && holds(validate(&pair.before, pair.after, {claim})))
      return std::nullopt;
    if (verifier_.trials > 0 && case_.validate && holds(validate(&pair.before, pair.after, {claim})))
      throw InternalError("the validator accepts what exact arithmetic refutes: " + test.finding->story);
    // With no trials, nothing has shown yet that the target is safe.
    return Trials(case_, verifier_.trials > 0 ? 0 : 1).record(pair.after).value_or(*test.finding);
  }
  // Testing cannot tell a compiler's freedom from any other.
  const bool is_narrower = claim == smt::Claim::Reordered && freedom == Freedom::None;
  if (case_.validate || is_narrower || !test.doubt.empty()) {
    const smt::Validation result = validate_closely(pair.before, pair.after, claim);
    for (const auto& [kind, count] : result.obligations) outcome_.obligations[kind] += case_.validate ? count : 0;
    outcome_.to_rounding = outcome_.to_rounding || (holds(result) && result.to_rounding);
    const bool is_enough = !case_.validate && test.doubt.empty() && result.verdict == smt::Verdict::Unknown;
    if (!holds(result) && !is_enough) return reproduced(result, pair, is_narrower);
  }
  if (freedom == Freedom::Rounding && outcome_.errors.empty()) {
    if (const auto errors = measure_rounding(pair)) outcome_.errors.push_back(*errors);
  }
  return std::nullopt;
}

/// The fault behind a claim about the reals that the validator could not show, if there is one to be found.
std::optional<Finding> Judges::reproduced(const smt::Validation& result, const RealPair& pair, bool may_ask_for_more) {
  if (verifier_.on_progress) verifier_.on_progress("looking for inputs that show this: " + result.reason);
  if (result.failure && !result.failure->in_source && !result.outputs_differ) {
    if (auto finding = replay_witnesses(result, nullptr, pair.after, pair.sides, case_.weights)) return finding;
  }
  if (can_run(pair.after)) {
    if (keeps_bits(pair)) return std::nullopt;
    if (auto finding = find_real_difference(pair)) return finding;
  }
  note_unreproduced(result);
  if (may_ask_for_more && result.outputs_differ && holds(validate_closely(pair.before, pair.after, smt::Claim::Reals)))
    undecided_ = "the outputs are the same over the reals, but by more than the order of sums; --may-round allows that";
  return std::nullopt;
}

/// Weights that an optimiser has computed give other bits, and may still be right.
std::optional<Finding> Judges::unless_weights_explain(Finding finding, const RealPair& pair) {
  if (test_reals(pair).finding || !holds(validate_closely(pair.before, pair.after, smt::Claim::Reals))) return finding;
  undecided_ = "the weights differ, and the outputs are the same only over the reals; --may-round allows that";
  return std::nullopt;
}

}  // namespace tileproof
