// Walks programs on demand, and remembers the walks of the last two from one call of the validator to the next.
// Nothing that is remembered changes an answer.
#pragma once

#include <list>

#include "smt/validate/interface.h"
#include "smt/validate/obligations/solver_check.h"
#include "smt/validate/values/any_order.h"
#include "smt/validate/walk/walk.h"

namespace tileproof::smt {

/// Told of each value of a graph: the results of its operations, their partial sums, and the scores and weights inside
/// an attention.
using OnValue = std::function<void(const Labels&, Format, Phase)>;

/// The labels of a graph's outputs. `finite` is about the factors of its F16 matmuls.
Walk walk_graph(const Graph& graph, Unrolling unrolling, Finite finite, Store& store, const OnValue& on_value = {});

/// A program, and what has been found out about it.
struct Subject {
  Program program;
  Interface interface;
  std::vector<std::int64_t> loops{};  ///< The trips of those that induction may take.
  std::optional<Walk> rules{};
  std::map<std::tuple<Unrolling, bool, bool>, Walk> walks{};  ///< The last two are its assumptions.
};

class Walks {
 public:
  Walks(Options options, Loops loops) : loops_(loops), solver_check_(std::move(options), budget_) {}

  /// Starts a call, with a budget of its own. Labels are kept only if its first program is remembered.
  std::shared_ptr<Subject> begin_call(const Program& first, std::chrono::milliseconds limit, const Tensors& constants);
  void end_call() { inherited_bytes_ += budget_.kept(); }
  /// A call that is cut short leaves half-made labels, and so must end with this instead.
  void forget();

  /// The second program of a call.
  std::shared_ptr<Subject> subject(const Program& program);

  /// What the static rules say, which is the same however loops are walked.
  const Walk& rules_of(Subject& subject);
  /// Under `assumed` in place of its own assumptions.
  const Walk& of(Subject& subject, Unrolling unrolling, Assumptions assumed);

  /// Whether no run keeps the assumption of a program that this call has walked.
  bool is_vacuous() const { return is_vacuous_; }

  Budget& budget() { return budget_; }
  /// It holds the labels of all the walks of this call.
  Store& store() { return *store_; }
  /// It keeps the forms that it has found from one call to the next, until a call begins with a tile program.
  AnyOrder& any_order(AnyOrder::Sums sums, AnyOrder::Attention attention);

 private:
  std::shared_ptr<Subject> find(const Program& program);

  Loops loops_;
  Budget budget_;
  SolverCheck solver_check_;
  Tensors constants_;
  std::unique_ptr<Store> store_;
  std::optional<AnyOrder> any_order_;
  std::size_t inherited_bytes_ = 0;
  bool is_vacuous_ = false;
  std::list<std::shared_ptr<Subject>> subjects_;  ///< The most recently used first.
};

/// Runs a tile program on labels.
/// The program must have passed the static rules. Z3 has confirmed every obligation by the time that it returns.
/// `assumed` takes the place of its own assumptions.
Walk walk_tiles(const TileProgram& program, Assumptions assumed, Unrolling unrolling, Store& store,
                SolverCheck& solver_check);

}  // namespace tileproof::smt
