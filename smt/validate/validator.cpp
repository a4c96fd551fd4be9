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
// keeps
//    the invariant of 2, and labels are compared only if both walks carry each value forward alike (induction.h). Such
//    a walk only ever gives Holds; anything else is settled by walking every trip.
// 6. The walk answers each question of bounds, overlap, placement and survival by its own arithmetic, and Z3 answers it
//    again from the spans (prover.h). No verdict is given until they have agreed on all.
//
// The converse is not claimed: different labels may be equal values. So Refuted carries witnesses, to be replayed.
#include "smt/validate/validator.h"

#include <fmt/format.h>

#include <array>
#include <list>

#include "smt/validate/blame.h"
#include "smt/validate/graph_labels.h"
#include "smt/validate/interface.h"
#include "smt/validate/static_rules.h"
#include "smt/validate/tile_walk.h"
#include "smt/validate/witnesses.h"

namespace tileproof::smt {
namespace {

/// A call needs its two programs. The next often has one of them: a pipeline the second, and a shrinker the first.
constexpr std::size_t kRememberedPrograms = 2;

/// The labels that earlier calls have left are dropped beyond this size.
constexpr std::size_t kMaxInheritedBytes = kMemoryLimit / 3;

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

/// A program, and what has been found out about it.
struct Entry {
  Program program;
  Interface interface;
  std::vector<std::int64_t> loops{};  ///< The trips of those that induction may take.
  std::optional<Walk> rules{};
  std::map<std::tuple<Unrolling, Sums, Finite>, Walk> walks{};
};
using Subject = std::shared_ptr<Entry>;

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
  State(Options options, Loops loops)
      : timeout_(options.timeout), loops_(loops), prover_(std::move(options), budget_) {}

  /// Runs one call under its own budget. A call that is cut short leaves half-made labels, which are all dropped.
  Validation call(const Program& first, const std::function<Validation(const Subject&)>& validate) {
    budget_ = Budget(timeout_);
    early_refutation_.reset();
    Subject subject = find(first);
    if (!subject || inherited_bytes_ > kMaxInheritedBytes) {
      forget();
      subject = add(first);
    }
    try {
      if (!store_) store_ = std::make_unique<Store>(budget_);
      budget_.check_time();
      Validation validation = validate(subject);
      inherited_bytes_ += budget_.kept();
      return validation;
    } catch (const GaveUp& cause) {
      forget();
      return std::move(early_refutation_).value_or(Validation{.reason = cause.what()});
    } catch (...) {
      forget();
      throw;
    }
  }

  Validation safety(Entry& entry) {
    if (const Walk* safe = induction_of(entry)) {
      return {.verdict = Verdict::Holds, .reason = kSafe, .obligations = safe->obligations, .by_induction = true};
    }
    if (is_worth_cutting_short(entry)) keep_in_reserve(safety(entry, kFirstTrips));
    return safety(entry, {});
  }

  Validation refinement(Entry& before, const Program& after_program) {
    if (const auto difference = interface_difference(before.interface, interface_of(after_program))) {
      return {.reason = "the interfaces differ: " + *difference};
    }
    Subject after = find(after_program);
    if (!after) after = add(after_program);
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
    Entry& before;
    Entry& after;
    Sums sums;
  };

  void forget() {
    entries_.clear();
    store_.reset();
    prover_.abandon();
    inherited_bytes_ = 0;
  }

  Subject find(const Program& program) {
    const auto entry = std::ranges::find_if(entries_, [&](const Subject& known) { return known->program == program; });
    if (entry == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, entry);
    return entries_.front();
  }

  Subject add(const Program& program) {
    if (entries_.size() == kRememberedPrograms) entries_.pop_back();
    Entry entry{program, interface_of(program)};
    if (loops_ == Loops::ByInduction) entry.loops = uniform_loops(program);
    return entries_.emplace_front(std::make_shared<Entry>(std::move(entry)));
  }

  /// What the static rules say, which is the same however loops are walked.
  const Walk& rules_of(Entry& entry) {
    if (entry.rules) return *entry.rules;
    Obligations obligations(prover_);
    const auto* tiles = std::get_if<TileProgram>(&entry.program);
    auto failure = tiles != nullptr ? find_static_failure(*tiles, obligations, budget_) : std::nullopt;
    prover_.settle();
    return entry.rules.emplace(Walk{.failure = std::move(failure), .obligations = obligations.met()});
  }

  const Walk& walk_of(Entry& entry, Unrolling unrolling, Sums sums = Sums::AsRecorded,
                      Finite if_assumed = Finite::Everything) {
    const Walk& rules = rules_of(entry);
    if (rules.failure) return rules;
    const Finite finite = entry.interface.assumptions.finite_scratch ? if_assumed : Finite::Nothing;
    const std::tuple manner(unrolling, sums, finite);
    if (const auto known = entry.walks.find(manner); known != entry.walks.end()) return known->second;
    const auto* tiles = std::get_if<TileProgram>(&entry.program);
    Walk walk = tiles != nullptr ? walk_tiles(*tiles, finite, unrolling, *store_, prover_)
                                 : walk_graph(std::get<Graph>(entry.program), sums, unrolling, *store_);
    for (const auto& [name, count] : rules.obligations) walk.obligations[name] += count;
    return entry.walks[manner] = std::move(walk);
  }

  /// A walk by induction that shows the program safe, if there is one.
  const Walk* induction_of(Entry& entry) {
    if (entry.loops.empty()) return nullptr;
    for (const Unrolling induction : kInductions) {
      if (const Walk& walk = walk_of(entry, induction); !walk.failure) return &walk;
    }
    return nullptr;
  }

  /// The promise of finite values is about the source's, so a tile program that is safe without it may be walked with
  /// it.
  std::optional<Entry> with_finite_values_of(const Entry& after, Entry& before) {
    if (!after.interface.assumptions.finite_values || before.interface.assumptions.finite_values ||
        std::holds_alternative<Graph>(before.program) ||
        (induction_of(before) == nullptr && walk_of(before, {}).failure)) {
      return std::nullopt;
    }
    Entry assuming{before.program, before.interface, before.loops, before.rules};
    std::get<TileProgram>(assuming.program).assumptions.finite_values = assuming.interface.assumptions.finite_values =
        true;
    return assuming;
  }

  std::optional<Validation> refinement_by_induction(const Pair& pair, Unrolling induction) {
    for (const Finite finite : {Finite::Everything, Finite::Junk, Finite::Tails}) {
      // See reconciled(). Labels that rest on different recurrences cannot be mixed, so each walk is taken whole.
      if (finite != Finite::Everything && pair.before.interface.assumptions == pair.after.interface.assumptions) break;
      const Walk& source = walk_of(pair.before, induction, pair.sums, finite);
      if (source.failure) continue;
      const Walk& target = walk_of(pair.after, induction, pair.sums, finite);
      if (target.failure || source.outputs != target.outputs || !agree(source.recurrences, target.recurrences))
        continue;
      Validation validation = compare(pair, source, target);
      if (validation.verdict != Verdict::Holds) continue;
      validation.by_induction = true;
      return validation;
    }
    return std::nullopt;
  }

  bool is_worth_cutting_short(Entry& entry) {
    return std::ranges::any_of(entry.loops, [](std::int64_t trips) { return trips >= kManyTrips; }) &&
           !rules_of(entry).failure;
  }

  /// A fault in a loop's body nearly always shows in its first trips. Only the walk of every trip is about the program
  /// as it is, so that still has the last word if it can be had soon.
  void keep_in_reserve(Validation of_first_trips) {
    if (of_first_trips.verdict != Verdict::Refuted || of_first_trips.failure->in_source) return;
    const std::string note = fmt::format(", if each loop ends after {} trips", kFirstTrips.trips);
    of_first_trips.reason += note;
    of_first_trips.failure->message += note;
    early_refutation_ = std::move(of_first_trips);
    budget_.shorten(timeout_ / kPartsOfTimeLimit);
  }

  Validation safety(Entry& entry, Unrolling unrolling) {
    const Walk& walk = walk_of(entry, unrolling);
    Validation validation{Verdict::Holds, kSafe};
    if (walk.failure) {
      validation = refuted(*walk.failure, candidate_witnesses(entry.interface, assumes_anything(entry.interface)));
    }
    validation.obligations = walk.obligations;
    return validation;
  }

  Validation refinement(const Pair& pair, Unrolling unrolling) {
    const Interface& was = pair.before.interface;
    const Walk& source = walk_of(pair.before, unrolling, pair.sums);
    if (source.failure) {
      Failure failure = *source.failure;
      failure.in_source = true;
      return refuted(std::move(failure), candidate_witnesses(was, assumes_anything(was)));
    }
    const Walk& target = walk_of(pair.after, unrolling, pair.sums);
    if (target.failure) return safety(pair.after, unrolling);

    if (was.assumptions == pair.after.interface.assumptions || source.outputs == target.outputs) {
      return compare(pair, source, target);
    }
    if (was.assumptions.finite_scratch) return compare(pair, reconciled(pair.before, unrolling, target), target);
    return compare(pair, source, reconciled(pair.after, unrolling, source));
  }

  /// If only one program assumes finite scratch, only its walk has dropped the products of values and zeros that both
  /// programs may have. Walks that keep them are as true of it, so each element may take its label from any.
  Walk reconciled(Entry& finite, Unrolling unrolling, const Walk& other) {
    Walk walk = walk_of(finite, unrolling);
    for (const Finite manner : {Finite::Junk, Finite::Tails}) {
      if (walk.outputs == other.outputs) break;
      const Walk& cautious = walk_of(finite, unrolling, Sums::AsRecorded, manner);
      for (const auto& entry : cautious.failure ? OutputLabels{} : cautious.outputs) {
        Labels& labels = walk.outputs.at(entry.first);
        Labels chosen;
        zip(labels, other.outputs.at(entry.first), [&](Run own, Run wanted, std::int64_t position) {
          if (own == wanted) chosen.append(own);
          if (own != wanted) chosen.append(entry.second, position, own.count);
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
        const auto telling = finite ? std::nullopt : find_telling_input(*store_, expected, found);
        validation = refuted(blame_difference(pair.after.program, target, *store_, name, port.type, expected, found),
                             candidate_witnesses(interface, finite, telling));
        break;
      }
      ++met[obligation::kRefinement];
    }
    if (validation.verdict == Verdict::Holds && std::holds_alternative<TileProgram>(pair.before.program) &&
        !target.finite_values.trusts_only(source.finite_values, *store_)) {
      return {.reason = "the target relies on a value being finite that is no logical value of the source"};
    }
    validation.obligations = std::move(met);
    return validation;
  }

  std::chrono::milliseconds timeout_;
  Loops loops_;
  Budget budget_;
  Prover prover_;
  std::unique_ptr<Store> store_;
  std::size_t inherited_bytes_ = 0;
  std::list<Subject> entries_;                  ///< The most recently used first. Their labels are those of `store_`.
  std::optional<Validation> early_refutation_;  ///< The answer of this call, if it gives up.
};

Validator::Validator(Options options, Loops loops) : state_(std::make_unique<State>(std::move(options), loops)) {}
Validator::Validator(Validator&&) noexcept = default;
Validator& Validator::operator=(Validator&&) noexcept = default;
Validator::~Validator() = default;

Validation Validator::safety(const TileProgram& program) {
  return state_->call(program, [&](const Subject& subject) { return state_->safety(*subject); });
}

Validation Validator::refinement(const Program& before, const Program& after) {
  return state_->call(before, [&](const Subject& subject) { return state_->refinement(*subject, after); });
}

}  // namespace tileproof::smt
