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
//    scratch has a product with a known zero dropped.
// 4. So a program is safe if no label of an output holds junk, promised padding has its pattern, and parameters end
//    with the labels that they began with. Two safe programs whose outputs have equal labels give equal bits.
// 5. The walk answers each question of bounds, overlap, placement and survival by its own arithmetic, and Z3 answers it
//    again from the spans (prover.h). No verdict is given until they have agreed on all.
//
// The converse is not claimed: different labels may be equal values. So Refuted carries witnesses, to be replayed.
#include "smt/validate/validator.h"

#include <fmt/format.h>

#include <list>

#include "smt/validate/blame.h"
#include "smt/validate/interface.h"
#include "smt/validate/tile_walk.h"
#include "smt/validate/witnesses.h"

namespace tileproof::smt {
namespace {

/// A call needs its two programs. The next often has one of them: a pipeline the second, and a shrinker the first.
constexpr std::size_t kRememberedWalks = 2;

/// The labels that earlier calls have left are dropped beyond this size.
constexpr std::size_t kMaxInheritedBytes = kMemoryLimit / 2;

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

Validation refuted(Failure failure, std::vector<Witness> witnesses) {
  return {.verdict = Verdict::Refuted,
          .reason = fmt::format("{}: {}", failure.obligation, failure.message),
          .failure = std::move(failure),
          .witnesses = std::move(witnesses)};
}

}  // namespace

class Validator::State {
 public:
  explicit State(Options options) : timeout_(options.timeout), prover_(std::move(options), budget_) {}

  /// Runs one call under its own budget. A call that is cut short leaves half-made labels, which are all dropped.
  Validation call(const Program& first, const std::function<Validation()>& validate) {
    budget_ = Budget(timeout_);
    if (inherited_bytes_ > kMaxInheritedBytes || std::ranges::find(walks_, first, &Entry::program) == walks_.end()) {
      forget();
    }
    try {
      if (!store_) store_ = std::make_unique<Store>(budget_);
      budget_.check_time();
      Validation validation = validate();
      inherited_bytes_ += budget_.kept();
      return validation;
    } catch (const GaveUp& cause) {
      forget();
      return {.reason = cause.what()};
    } catch (...) {
      forget();
      throw;
    }
  }

  Validation safety(const Program& program) {
    const std::shared_ptr<const Walk> walk = remembered_walk(program);
    const Interface interface = interface_of(program);
    Validation validation{Verdict::Holds, "safe for every input and all junk"};
    if (walk->failure) {
      validation = refuted(*walk->failure, candidate_witnesses(interface, interface.assumptions.finite_scratch));
    }
    validation.obligations = walk->obligations;
    return validation;
  }

  Validation refinement(const Program& before, const Program& after) {
    const Interface was = interface_of(before);
    const Interface is = interface_of(after);
    if (const auto difference = interface_difference(was, is)) {
      return {.reason = "the interfaces differ: " + *difference};
    }
    if (chooses_sum_orders(before, after)) {
      const auto sorted = [&](const Program& graph) {
        return Walk{.outputs = label_graph(*store_, std::get<Graph>(graph), Sums::Sorted)};
      };
      const Walk source = sorted(before);
      return compare(source, after, sorted(after), was,
                     "each output is the same real-valued expression, with each term of a sum exactly once; the "
                     "recorded orders may round differently");
    }

    std::shared_ptr<const Walk> source = remembered_walk(before);
    if (source->failure) {
      Failure failure = *source->failure;
      failure.in_source = true;
      return refuted(std::move(failure), candidate_witnesses(was, was.assumptions.finite_scratch));
    }
    std::shared_ptr<const Walk> target = remembered_walk(after);
    if (target->failure) return safety(after);

    if (was.assumptions != is.assumptions && source->outputs != target->outputs) {
      if (was.assumptions.finite_scratch) source = reconciled(std::get<TileProgram>(before), *source, *target);
      if (is.assumptions.finite_scratch) target = reconciled(std::get<TileProgram>(after), *target, *source);
    }
    return compare(*source, after, *target, was,
                   "safe, with the same outputs bit for bit, for every input and all junk");
  }

 private:
  struct Entry {
    Program program;
    std::shared_ptr<const Walk> walk;
  };

  void forget() {
    walks_.clear();
    store_.reset();
    prover_.abandon();
    inherited_bytes_ = 0;
  }

  Walk fresh_walk(const Program& program) {
    const auto* tiles = std::get_if<TileProgram>(&program);
    if (tiles == nullptr) return {.outputs = label_graph(*store_, std::get<Graph>(program), Sums::AsRecorded)};
    return walk_tiles(*tiles, tiles->assumptions.finite_scratch ? Finite::Everything : Finite::Nothing, *store_,
                      prover_);
  }

  std::shared_ptr<const Walk> remembered_walk(const Program& program) {
    if (const auto entry = std::ranges::find(walks_, program, &Entry::program); entry != walks_.end()) {
      walks_.splice(walks_.begin(), walks_, entry);
    } else {
      if (walks_.size() == kRememberedWalks) walks_.pop_back();
      walks_.push_front({program, std::make_shared<const Walk>(fresh_walk(program))});
    }
    return walks_.front().walk;
  }

  /// If only one program assumes finite scratch, only its walk has dropped the products of values and zeros that both
  /// programs may have. A walk that keeps them is as true of it, so each element may take its label from either.
  std::shared_ptr<const Walk> reconciled(const TileProgram& program, Walk walk, const Walk& other) {
    const Walk cautious = walk_tiles(program, Finite::Junk, *store_, prover_);
    for (const auto& entry : cautious.failure ? OutputLabels{} : cautious.outputs) {
      Labels& labels = walk.outputs.at(entry.first);
      Labels chosen;
      zip(labels, other.outputs.at(entry.first), [&](Run own, Run wanted, std::int64_t position) {
        if (own == wanted) chosen.append(own);
        if (own != wanted) chosen.append(entry.second, position, own.count);
      });
      labels = std::move(chosen);
    }
    return std::make_shared<const Walk>(std::move(walk));
  }

  Validation compare(const Walk& source, const Program& after, const Walk& target, const Interface& interface,
                     const char* claim) {
    Validation validation{Verdict::Holds, claim};
    std::map<std::string, std::int64_t> met = target.obligations;
    for (const auto& [name, port] : interface.outputs) {
      const Labels& expected = source.outputs.at(name);
      const Labels& found = target.outputs.at(name);
      if (expected != found) {
        const bool finite = interface.assumptions.finite_scratch || interface_of(after).assumptions.finite_scratch;
        const auto telling = finite ? std::nullopt : find_telling_input(*store_, expected, found);
        validation = refuted(blame_difference(after, target, *store_, name, port.type, expected, found),
                             candidate_witnesses(interface, finite, telling));
        break;
      }
      ++met[obligation::kRefinement];
    }
    validation.obligations = std::move(met);
    return validation;
  }

  std::chrono::milliseconds timeout_;
  Budget budget_;
  Prover prover_;
  std::unique_ptr<Store> store_;
  std::size_t inherited_bytes_ = 0;
  std::list<Entry> walks_;  ///< The most recently used first. Their labels are those of `store_`.
};

Validator::Validator(Options options) : state_(std::make_unique<State>(std::move(options))) {}
Validator::Validator(Validator&&) noexcept = default;
Validator& Validator::operator=(Validator&&) noexcept = default;
Validator::~Validator() = default;

Validation Validator::safety(const TileProgram& program) {
  const Program whole = program;
  return state_->call(whole, [&] { return state_->safety(whole); });
}

Validation Validator::refinement(const Program& before, const Program& after) {
  return state_->call(before, [&] { return state_->refinement(before, after); });
}

}  // namespace tileproof::smt
