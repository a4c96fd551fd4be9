// Why Holds can be believed.
//
// 1. The static rules (static_rules.h) keep every span and view inside its buffer on every trip, and keep what a step
//    writes apart from what else it touches. So each step is a function of the bytes that it reads, and the transfers
//    of an exchange can run in any order.
// 2. The walk (tile_walk.h) runs every trip of every step on labels in place of bytes. Its invariant: a byte's label
//    is junk, or else an expression over the inputs whose value is that byte, for all inputs and all junk that meet
//    the program's assumptions. The host's writes establish it. Fills and copies keep it, because they move labels as
//    the machine moves bytes. A kernel keeps it, because its result is junk if a byte of an operand is, and otherwise
//    names the operation and the labels of all its operands, in order. A graph is labelled by the same operations.
// 3. Labels are hash-consed with whole keys compared, so equal labels are the same expression, up to the identities
//    listed in terms.cpp, dots.h and rows.h, each of which holds bit for bit. Only a program that assumes finite
//    scratch or finite values (finite_values.h) has a product with a known zero dropped.
// 4. So a program is safe if no label of an output holds junk, promised padding has its pattern, kept bytes end as
//    zeros, and parameters end with the labels that they began with. Two safe programs whose outputs have equal labels
//    give equal bits.
// 5. A loop that writes the same places on each trip may be walked once, on a generic trip. Induction on the trips
//    keeps the invariant of 2, and labels are compared only if both walks carry each value forward alike
//    (induction.h). Such a walk only ever gives Holds; anything else is settled by walking every trip.
// 6. The walk answers each question of bounds, overlap, placement and survival by its own arithmetic, and Z3 answers it
//    again from the spans (prover.h). No verdict is given until they have agreed on all.
//
// The converse is not claimed: different labels may be equal values. So Refuted carries witnesses, to be replayed.
#include "smt/validate/validator.h"

#include <fmt/format.h>

#include <array>

#include "smt/validate/blame.h"
#include "smt/validate/walks.h"
#include "smt/validate/witnesses.h"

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
constexpr const char* kSameReals =
    "each output is the same real-valued expression, with each term of a sum exactly once; the recorded orders may "
    "round differently";

std::ptrdiff_t count_sums(const Graph& graph, bool recorded) {
  return std::ranges::count_if(graph.ops, [&](const Op& op) {
    if (op.kind == OpKind::Attention) return op.grid.has_value() == recorded;
    return (op.kind == OpKind::Matmul || op.kind == OpKind::Sum) && op.sum_order.has_value() == recorded;
  });
}

/// Whether `after` records the order of a sum that `before` left open.
bool chooses_sum_orders(const Program& before, const Program& after) {
  const auto* source = std::get_if<Graph>(&before);
  const auto* planned = std::get_if<Graph>(&after);
  return source != nullptr && planned != nullptr && count_sums(*planned, true) > 0 &&
         count_sums(*planned, false) < count_sums(*source, false);
}

/// An Inf or NaN in a witness would break either assumption.
bool assumes_anything(const Interface& interface) { return interface.assumptions != Assumptions{}; }

Validation refuted(Failure failure, std::vector<Witness> witnesses) {
  return {.verdict = Verdict::Refuted,
          .reason = fmt::format("{}: {}", failure.obligation, failure.message),
          .failure = std::move(failure),
          .witnesses = std::move(witnesses)};
}

}  // namespace

class Validator::State {
 public:
  State(Options options, Loops loops) : timeout_(options.timeout), walks_(std::move(options), loops) {}

  /// Running out of time or memory, at any depth, ends here.
  Validation call(const Program& first, const std::function<Validation(Subject&)>& validate) {
    early_refutation_.reset();
    try {
      Validation validation = validate(*walks_.begin_call(first, timeout_));
      walks_.end_call();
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
    if (const Walk* safe = induction_of(subject)) {
      return {.verdict = Verdict::Holds, .reason = kSafe, .obligations = safe->obligations, .by_induction = true};
    }
    if (is_worth_cutting_short(subject)) keep_in_reserve(safety(subject, kFirstTrips));
    return safety(subject, {});
  }

  Validation refinement(Subject& before, const Program& after_program) {
    if (const auto difference = interface_difference(before.interface, interface_of(after_program))) {
      return {.reason = "the interfaces differ: " + *difference};
    }
    const std::shared_ptr<Subject> after = walks_.subject(after_program);
    if (auto assuming = with_finite_values_of(*after, before)) return refinement(*assuming, after_program);
    const Pair pair{before, *after,
                    chooses_sum_orders(before.program, after_program) ? Sums::Sorted : Sums::AsRecorded};
    if (!before.loops.empty() && before.loops == after->loops) {
      for (const Unrolling induction : kInductions) {
        if (auto validation = refinement_by_induction(pair, induction)) return std::move(*validation);
      }
      // A witness is replayed on a source that is taken to be safe.
      const bool is_graph = std::holds_alternative<Graph>(before.program);
      if (is_worth_cutting_short(*after) && (is_graph || induction_of(before) != nullptr)) {
        keep_in_reserve(refinement(pair, kFirstTrips));
      }
    }
    return refinement(pair, {});
  }

 private:
  struct Pair {
    Subject& before;
    Subject& after;
    Sums sums;
  };

  /// A walk by induction that shows the program safe, if there is one.
  const Walk* induction_of(Subject& subject) {
    if (subject.loops.empty()) return nullptr;
    for (const Unrolling induction : kInductions) {
      if (const Walk& walk = walks_.of(subject, induction); !walk.failure) return &walk;
    }
    return nullptr;
  }

  /// The promise of finite values is about those of the source, so a tile program that is safe without the promise
  /// may be walked with it.
  std::optional<Subject> with_finite_values_of(const Subject& after, Subject& before) {
    if (!after.interface.assumptions.finite_values || before.interface.assumptions.finite_values ||
        std::holds_alternative<Graph>(before.program) ||
        (induction_of(before) == nullptr && walks_.of(before, {}).failure)) {
      return std::nullopt;
    }
    Subject assuming{before.program, before.interface, before.loops, before.rules};
    assuming.interface.assumptions.finite_values = true;
    std::get<TileProgram>(assuming.program).assumptions = assuming.interface.assumptions;
    return assuming;
  }

  std::optional<Validation> refinement_by_induction(const Pair& pair, Unrolling induction) {
    for (const Finite finite : {Finite::Everything, Finite::Junk, Finite::Tails}) {
      // See reconciled(). Labels that rest on different recurrences cannot be mixed, so each walk is taken whole.
      if (finite != Finite::Everything && pair.before.interface.assumptions == pair.after.interface.assumptions) break;
      const Walk& source = walks_.of(pair.before, induction, pair.sums, finite);
      if (source.failure) continue;
      const Walk& target = walks_.of(pair.after, induction, pair.sums, finite);
      if (target.failure || source.outputs != target.outputs || !agree(source.recurrences, target.recurrences))
        continue;
      Validation validation = compare(pair, source, target);
      if (validation.verdict != Verdict::Holds) continue;
      validation.by_induction = true;
      return validation;
    }
    return std::nullopt;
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
    walks_.budget().shorten(timeout_ / kPartsOfTimeLimit);
  }

  Validation safety(Subject& subject, Unrolling unrolling) {
    const Walk& walk = walks_.of(subject, unrolling);
    Validation validation{Verdict::Holds, kSafe};
    if (walk.failure) {
      validation = refuted(*walk.failure, candidate_witnesses(subject.interface, assumes_anything(subject.interface)));
    }
    validation.obligations = walk.obligations;
    return validation;
  }

  Validation refinement(const Pair& pair, Unrolling unrolling) {
    const Interface& was = pair.before.interface;
    const Walk& source = walks_.of(pair.before, unrolling, pair.sums);
    if (source.failure) {
      Failure failure = *source.failure;
      failure.in_source = true;
      return refuted(std::move(failure), candidate_witnesses(was, assumes_anything(was)));
    }
    const Walk& target = walks_.of(pair.after, unrolling, pair.sums);
    if (target.failure) return safety(pair.after, unrolling);

    if (was.assumptions == pair.after.interface.assumptions || source.outputs == target.outputs) {
      return compare(pair, source, target);
    }
    if (was.assumptions.finite_scratch) return compare(pair, reconciled(pair.before, unrolling, target), target);
    return compare(pair, source, reconciled(pair.after, unrolling, source));
  }

  /// If only one program assumes finite scratch, only its walk has dropped the products of values and zeros that both
  /// programs may have. Walks that keep them are as true of it, so each element may take its label from any.
  Walk reconciled(Subject& finite, Unrolling unrolling, const Walk& other) {
    Walk walk = walks_.of(finite, unrolling);
    for (const Finite manner : {Finite::Junk, Finite::Tails}) {
      if (walk.outputs == other.outputs) break;
      const Walk& cautious = walks_.of(finite, unrolling, Sums::AsRecorded, manner);
      for (const auto& output : cautious.failure ? OutputLabels{} : cautious.outputs) {
        Labels& labels = walk.outputs.at(output.first);
        Labels chosen;
        zip(labels, other.outputs.at(output.first), [&](Run own, Run wanted, std::int64_t position) {
          if (own == wanted) chosen.append(own);
          if (own != wanted) chosen.append(output.second, position, own.count);
        });
        labels = std::move(chosen);
      }
    }
    return walk;
  }

  Validation compare(const Pair& pair, const Walk& source, const Walk& target) {
    const Interface& interface = pair.before.interface;
    Validation validation{Verdict::Holds, pair.sums == Sums::Sorted ? kSameReals : kSameBits};
    std::map<std::string, std::int64_t> met = target.obligations;
    for (const auto& [name, port] : interface.outputs) {
      const Labels& expected = source.outputs.at(name);
      const Labels& found = target.outputs.at(name);
      if (expected != found) {
        const bool finite = assumes_anything(interface) || assumes_anything(pair.after.interface);
        const auto telling = finite ? std::nullopt : find_telling_input(walks_.store(), expected, found);
        validation =
            refuted(blame_difference(pair.after.program, target, walks_.store(), name, port.type, expected, found),
                    candidate_witnesses(interface, finite, telling));
        break;
      }
      ++met[obligation::kRefinement];
    }
    if (validation.verdict == Verdict::Holds && std::holds_alternative<TileProgram>(pair.before.program) &&
        !target.finite_values.trusts_only(source.finite_values, walks_.store())) {
      return {.reason = "the target relies on a value being finite that is no logical value of the source"};
    }
    validation.obligations = std::move(met);
    return validation;
  }

  std::chrono::milliseconds timeout_;
  Walks walks_;
  std::optional<Validation> early_refutation_;  ///< The answer of this call, if it gives up.
};

Validator::Validator(Options options, Loops loops) : state_(std::make_unique<State>(std::move(options), loops)) {}
Validator::Validator(Validator&&) noexcept = default;
Validator& Validator::operator=(Validator&&) noexcept = default;
Validator::~Validator() = default;

Validation Validator::safety(const TileProgram& program) {
  return state_->call(program, [&](Subject& subject) { return state_->safety(subject); });
}

Validation Validator::refinement(const Program& before, const Program& after) {
  return state_->call(before, [&](Subject& subject) { return state_->refinement(subject, after); });
}

}  // namespace tileproof::smt
