// Why Holds can be believed.
//
// 1. The static rules (static_rules.h) keep every span and view inside its buffer on every trip, and keep what a step
//    writes apart from what else it touches. So each step is a function of the bytes that it reads, and the transfers
//    of an exchange can run in any order.
// 2. The walk (tile_walk.cpp) runs every trip of every step on labels in place of bytes. Its invariant: a byte's label
//    is junk, or else an expression over the inputs whose value is that byte, for all inputs and all junk that meet
//    the program's assumptions. The host's writes establish it. Fills and copies keep it, because they move labels as
//    the machine moves bytes. A kernel keeps it, because its result is junk if a byte of an operand is, and otherwise
//    names the operation and the labels of all its operands, in order. A graph is labelled by the same operations.
// 3. Labels are hash-consed with whole keys compared, so equal labels are the same expression, up to the identities
//    listed in terms.cpp, dot_products.h and rows.h, each of which holds bit for bit. Only under an assumption is a
//    product with a known zero dropped (finite_values.h), and by a target only if the source's run vouches for the
//    other factor (reliance.h).
// 4. So a program is safe if no label of an output holds junk, promised padding has its pattern, kept bytes end as
//    zeros, and parameters end with the labels that they began with. Two safe programs whose outputs have equal labels
//    give equal bits.
// 5. A loop that writes the same places on each trip may be walked once, on a generic trip. Induction on the trips
//    keeps the invariant of 2, and labels are compared only if both walks carry each value forward alike
//    (induction.h). Such a walk only ever gives Holds; anything else is settled by walking every trip.
// 6. The walk answers each question of bounds, overlap, placement and survival by its own arithmetic, and Z3 answers it
//    again from the spans (solver_check.h). No verdict is given until they have agreed on all.
// 7. Labels that differ are compared again in other forms (values/), each of which keeps the bits or, if the claim is
//    about the reals, the real value.
//
// The converse is not claimed: different labels may be equal values. So Refuted carries witnesses, to be replayed.
#include "smt/validate/validator.h"

#include <fmt/format.h>

#include <array>

#include "compiler/ir/assumptions.h"
#include "compiler/ir/pattern.h"
#include "smt/validate/blame/blame.h"
#include "smt/validate/blame/witnesses.h"
#include "smt/validate/obligations/reliance.h"
#include "smt/validate/values/same_values.h"
#include "smt/validate/walk/walks.h"

namespace tileproof::smt {
namespace {

/// A carried value that starts as zero, or as a copy of another, has labels of its own only after a trip.
constexpr std::array kInductions{Unrolling{Unrolling::Induction, 0}, Unrolling{Unrolling::Induction, 1}};

/// Where induction concludes nothing of a loop that has many trips, its first are tried alone. If they fail, the walk
/// of every trip gets one part of the time limit.
constexpr std::int64_t kManyTrips = 8;
constexpr Unrolling kFirstTrips{Unrolling::FirstTrips, 2};
constexpr int kPartsOfTimeLimit = 6;

constexpr const char* kSafe = "safe for every input and all junk";
constexpr const char* kSameBits = "safe, with the same outputs bit for bit, for every input and all junk";
constexpr const char* kSameReals = "safe, and each output is the same function over the reals";

/// The terms of a `sum` are any values, so only its own graph can say which additions belong to one.
AnyOrder::Sums open_sums(const Program& source, Claim claim) {
  const auto* graph = std::get_if<Graph>(&source);
  const bool has_sum = graph != nullptr && std::ranges::count(graph->ops, OpKind::Sum, &Op::kind) > 0;
  return has_sum || claim == Claim::Reals ? AnyOrder::Sums::All : AnyOrder::Sums::OfProducts;
}

/// Each pair of labels that differ, once.
std::vector<ElementPair> differences(const Interface& interface, const OutputLabels& expected,
                                     const OutputLabels& found) {
  std::vector<ElementPair> pairs;
  for (const auto& [name, port] : interface.outputs) {
    const ElementType type = port.type.element;
    zip(expected.at(name), found.at(name), [&](Run was, Run is, std::int64_t /*position*/) {
      for (std::int64_t at = 0; was != is && at < (was.stride == 0 && is.stride == 0 ? 1 : was.count); ++at) {
        if (was.at(at) != is.at(at)) pairs.push_back({was.at(at), is.at(at), type});
      }
    });
  }
  return pairs;
}

/// What a target may be walked under. A source may always drop a product with zero, since a factor that is not finite
/// makes a NaN and so ends the claim. A target's junk and patterns must be finite by themselves.
Assumptions usable_by_target(const Program& target, Assumptions joint) {
  const auto* tiles = std::get_if<TileProgram>(&target);
  if (tiles == nullptr || !joint.finite_scratch) return joint;
  const auto is_f16 = [](const Buffer& buffer) { return buffer.storage.element == kF16; };
  joint.finite_scratch = std::ranges::all_of(tiles->buffers, is_f16) && !names_non_finite_f16(*tiles);
  return joint;
}

Validation refuted(Failure failure, std::vector<Witness> witnesses) {
  return {.verdict = Verdict::Refuted,
          .reason = fmt::format("{}: {}", failure.obligation, failure.message),
          .failure = std::move(failure),
          .witnesses = std::move(witnesses)};
}

}  // namespace

class Validator::State {
 public:
  State(Options options, Loops loops) : options_(options), walks_(std::move(options), loops) {}

  /// Running out of time or memory, at any depth, ends here.
  Validation call(const Program& first, const Tensors& constants, const std::function<Validation(Subject&)>& validate) {
    early_refutation_.reset();
    try {
      Validation validation = validate(*walks_.begin_call(first, options_.timeout, constants));
      walks_.end_call();
      // If no run can keep a program's assumption, anything could be proved of it.
      if (validation.verdict == Verdict::Holds && walks_.is_vacuous())
        return {.reason = "the program assumes finite_scratch, and always divides by zero"};
      return validation;
    } catch (const GaveUp& cause) {
      walks_.forget();
      return std::move(early_refutation_).value_or(Validation{.reason = cause.what()});
    } catch (...) {
      walks_.forget();
      throw;
    }
  }

  Validation safety(Subject& subject) {
    const Assumptions own = subject.interface.assumptions;
    if (const Walk* safe = induction_of(subject, own)) {
      return {.verdict = Verdict::Holds, .reason = kSafe, .obligations = safe->obligations, .by_induction = true};
    }
    if (is_worth_cutting_short(subject)) keep_in_reserve(safety(subject, kFirstTrips, own));
    return safety(subject, {}, own);
  }

  Validation refinement(Subject& before, const Program& after_program, const Standard& standard) {
    if (const auto difference =
            interface_difference(before.interface, interface_of(after_program), standard.constants)) {
      return {.reason = "the interfaces differ: " + *difference};
    }
    const std::shared_ptr<Subject> after = walks_.subject(after_program);
    const Assumptions own = before.interface.assumptions;
    const Assumptions joint = either(own, after->interface.assumptions);
    // Each must be safe under its own assumptions alone.
    for (Subject* subject : {&before, after.get()}) {
      if (subject->interface.assumptions == joint || std::holds_alternative<Graph>(subject->program)) continue;
      Validation alone = safety(*subject);
      if (alone.failure) alone.failure->in_source = subject == &before;
      if (alone.verdict != Verdict::Holds) return alone;
    }
    using enum AnyOrder::Attention;
    AnyOrder* const any_order = standard.claim == Claim::Bits
                                    ? nullptr
                                    : &walks_.any_order(open_sums(before.program, standard.claim),
                                                        standard.claim == Claim::Reals ? SpelledOut : AsAKernel);
    Validation validation =
        refinement({before, *after, standard, any_order, joint, usable_by_target(after_program, joint)});
    if (validation.verdict == Verdict::Holds || !is_any(joint)) return validation;
    // The target may be right without the values that the source does not vouch for.
    early_refutation_ = validation;
    for (const Assumptions assumed : {own, Assumptions{}}) {
      const Pair pair{before, *after, standard, any_order, assumed, {}};
      if (Validation plain = refinement(pair); plain.verdict == Verdict::Holds) return plain;
      early_refutation_ = validation;
    }
    return validation;
  }

 private:
  struct Pair {
    Subject& before;
    Subject& after;
    const Standard& standard;
    AnyOrder* any_order;    ///< Unless the claim is about bits.
    Assumptions of_source;  ///< What each is walked under.
    Assumptions of_target;
  };

  /// A walk by induction that shows the program safe, if there is one.
  const Walk* induction_of(Subject& subject, Assumptions assumed) {
    if (subject.loops.empty()) return nullptr;
    for (const Unrolling induction : kInductions) {
      if (const Walk& walk = walks_.of(subject, induction, assumed); !walk.failure) return &walk;
    }
    return nullptr;
  }

  Validation refinement(const Pair& pair) {
    const bool has_same_loops = pair.before.loops == pair.after.loops;
    if (has_same_loops && !pair.before.loops.empty()) {
      for (const Unrolling induction : kInductions) {
        if (auto validation = refinement_by_induction(pair, induction)) return std::move(*validation);
      }
      // A witness is replayed on a source that is taken to be safe.
      const bool is_graph = std::holds_alternative<Graph>(pair.before.program);
      if (is_worth_cutting_short(pair.after) && (is_graph || induction_of(pair.before, pair.of_source) != nullptr)) {
        keep_in_reserve(refinement(pair, kFirstTrips));
      }
    }
    Validation validation = refinement(pair, {});
    // Placement puts stale values where there was junk, and kernels then make new values of them. A walk by induction
    // reads what another buffer left as junk again, with or without a loop.
    if (validation.failure && validation.failure->obligation == obligation::kFinite && pair.before.loops.empty() &&
        has_same_loops)
      return refinement_by_induction(pair, kInductions[0]).value_or(validation);
    return validation;
  }

  static OutputLabels in_any_order(const Pair& pair, OutputLabels outputs) {
    for (auto& [name, labels] : outputs) labels = pair.any_order->of(labels);
    return outputs;
  }

  bool agree_by_induction(const Pair& pair, const Walk& source, const Walk& target) {
    if (source.outputs == target.outputs && agree(source.recurrences, target.recurrences)) return true;
    if (pair.any_order == nullptr) return false;
    const auto form = [&](const Labels& labels) { return pair.any_order->of(labels); };
    std::array<Recurrences, 2> mapped;
    for (const Walk* walk : {&source, &target}) {
      for (const auto& [loop, recurrence] : walk->recurrences) {
        auto in_form = recurrence.mapped(form, walks_.budget());
        if (!in_form) return false;
        mapped.at(walk == &source ? 0 : 1)[loop] = std::move(*in_form);
      }
    }
    const OutputLabels expected = in_any_order(pair, source.outputs);
    return expected == in_any_order(pair, target.outputs) && agree(mapped[0], mapped[1]);
  }

  std::optional<Validation> refinement_by_induction(const Pair& pair, Unrolling induction) {
    const Walk& source = walks_.of(pair.before, induction, pair.of_source);
    if (source.failure) return std::nullopt;
    const Walk& target = walks_.of(pair.after, induction, pair.of_target);
    if (target.failure || !agree_by_induction(pair, source, target)) return std::nullopt;
    Validation validation = compare(pair, induction, source, target);
    validation.by_induction = !pair.before.loops.empty();
    return validation.verdict == Verdict::Holds ? std::optional(std::move(validation)) : std::nullopt;
  }

  bool is_worth_cutting_short(Subject& subject) {
    return std::ranges::any_of(subject.loops, [](std::int64_t trips) { return trips >= kManyTrips; }) &&
           !walks_.rules_of(subject).failure;
  }

  /// A fault in a loop's body nearly always shows in its first trips. Only the walk of every trip is about the program
  /// as it is, so that still has the last word if it can be had soon.
  void keep_in_reserve(Validation of_first_trips) {
    if (of_first_trips.verdict != Verdict::Refuted || of_first_trips.failure->in_source) return;
    const std::string note = fmt::format(", if each loop ends after {} trips", kFirstTrips.trips);
    of_first_trips.reason += note;
    of_first_trips.failure->message += note;
    early_refutation_ = std::move(of_first_trips);
    walks_.budget().shorten(options_.timeout / kPartsOfTimeLimit);
  }

  Validation safety(Subject& subject, Unrolling unrolling, Assumptions assumed) {
    const Walk& walk = walks_.of(subject, unrolling, assumed);
    Validation validation{Verdict::Holds, kSafe};
    if (walk.failure) validation = refuted(*walk.failure, candidate_witnesses(subject.interface, is_any(assumed)));
    validation.obligations = walk.obligations;
    return validation;
  }

  Validation refinement(const Pair& pair, Unrolling unrolling) {
    const Walk& source = walks_.of(pair.before, unrolling, pair.of_source);
    if (source.failure) {
      Failure failure = *source.failure;
      failure.in_source = true;
      return refuted(std::move(failure), candidate_witnesses(pair.before.interface, is_any(pair.of_source)));
    }
    const Walk& target = walks_.of(pair.after, unrolling, pair.of_target);
    return target.failure ? safety(pair.after, unrolling, pair.of_target) : compare(pair, unrolling, source, target);
  }

  /// The failure, if the target takes a value for finite that the source does not make.
  std::optional<Failure> find_open_reliance(const Pair& pair, Unrolling unrolling, const Walk& source,
                                            const Walk& target) {
    Reliance reliance(target.finite_values, source.finite_values, pair.of_source, walks_.store(), pair.any_order);
    if (const auto* graph = std::get_if<Graph>(&pair.before.program); graph != nullptr && reliance.open()) {
      walk_graph(
          *graph, unrolling, finite_under(pair.of_source), walks_.store(),
          [&](const Labels& values, Format format, Phase phase) { reliance.account_for(values, format, phase); });
    }
    const auto open = reliance.open();
    if (!open) return std::nullopt;
    const Buffer& operand = std::get<TileProgram>(pair.after.program)[open->buffer];
    return Failure{.obligation = obligation::kFinite,
                   .message = "a GEMM takes this value for finite, and the source never makes it",
                   .tile = operand.tile,
                   .buffer = operand.name,
                   .byte = open->byte};
  }

  /// The first element whose labels differ, and inputs that may show it.
  Validation difference(const Pair& pair, const Walk& target, const OutputLabels& expected, const OutputLabels& found) {
    const Interface& interface = pair.before.interface;
    const bool finite = is_any(pair.of_source);
    const auto& [name, port] = *std::ranges::find_if(
        interface.outputs, [&](const auto& output) { return expected.at(output.first) != found.at(output.first); });
    const auto telling = finite ? std::nullopt : find_telling_input(walks_.store(), expected.at(name), found.at(name));
    return refuted(blame_difference(pair.after.program, target, walks_.store(), name, port.type, expected.at(name),
                                    found.at(name)),
                   candidate_witnesses(interface, finite, telling));
  }

  Validation compare_outputs(const Pair& pair, Unrolling unrolling, const Walk& source, const Walk& target) {
    const Standard& standard = pair.standard;
    Validation holds{Verdict::Holds, standard.claim == Claim::Bits ? kSameBits : kSameReals};
    if (source.outputs == target.outputs) return holds;
    const OutputLabels expected = pair.any_order != nullptr ? in_any_order(pair, source.outputs) : source.outputs;
    const OutputLabels found = pair.any_order != nullptr ? in_any_order(pair, target.outputs) : target.outputs;
    if (expected == found) return holds;
    Validation refutation = difference(pair, target, expected, found);
    refutation.outputs_differ = true;
    const bool goes_on = standard.claim == Claim::Reals || (standard.claim == Claim::Bits && standard.decides_values);
    if (!goes_on || unrolling.kind != Unrolling::EveryTrip) return refutation;
    early_refutation_ = refutation;
    const std::vector<ElementPair> pairs = differences(pair.before.interface, expected, found);
    if (standard.claim == Claim::Reals) {
      holds.to_rounding = standard.constants_are_rounded;
      const Coefficients coefficients = holds.to_rounding ? Coefficients::ToRounding : Coefficients::Exact;
      return have_same_reals(pairs, walks_.store(), coefficients) ? holds : refutation;
    }
    const BitsAnswer answer = have_same_bits(pairs, walks_.store(), pair.of_source, options_);
    for (Witness& witness : refutation.witnesses) assign(witness, answer.telling);
    return answer.same ? holds : refutation;
  }

  Validation compare(const Pair& pair, Unrolling unrolling, const Walk& source, const Walk& target) {
    Validation validation = compare_outputs(pair, unrolling, source, target);
    const bool are_same = validation.verdict == Verdict::Holds;
    if (auto failure = are_same ? find_open_reliance(pair, unrolling, source, target) : std::nullopt)
      validation = refuted(std::move(*failure), candidate_witnesses(pair.before.interface, is_any(pair.of_source)));
    validation.obligations = target.obligations;
    if (are_same && !source.outputs.empty())
      validation.obligations[obligation::kRefinement] += std::ssize(source.outputs);
    return validation;
  }

  Options options_;
  Walks walks_;
  std::optional<Validation> early_refutation_;  ///< The answer of this call, if it gives up.
};

Validator::Validator(Options options, Loops loops) : state_(std::make_unique<State>(std::move(options), loops)) {}
Validator::~Validator() = default;

Validation Validator::safety(const TileProgram& program) {
  return state_->call(program, {}, [&](Subject& subject) { return state_->safety(subject); });
}

Validation Validator::refinement(const Program& before, const Program& after, const Standard& standard) {
  return state_->call(before, standard.constants,
                      [&](Subject& subject) { return state_->refinement(subject, after, standard); });
}

}  // namespace tileproof::smt
