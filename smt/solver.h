// The one place where Z3 is asked a question.
//
//   Solver solver;                      // costs milliseconds: keep it for many proofs
//   Proof proof(solver, options);       // starts the clock
//   z3::expr x = solver.context().int_const("x");
//   proof.assume(x > 0);
//   Answer answer = proof.ask("bounds", x + 8 < 0);
//
// Z3's own time limit is not honoured by all of its engines, so a watchdog thread interrupts it from outside. The
// thread lives only as long as its Proof: a process may fork whenever no Proof exists.
#pragma once

#include <z3++.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "smt/running_clock.h"
#include "smt/verdict.h"

namespace tileproof::smt {

enum class Satisfiable { Yes, No, Unknown };

struct Answer {
  Satisfiable satisfiable = Satisfiable::Unknown;
  std::optional<z3::model> model{};  ///< Present if the answer is Yes.
  std::string reason{};              ///< Why the answer is Unknown.

  bool sat() const { return satisfiable == Satisfiable::Yes; }
  bool unsat() const { return satisfiable == Satisfiable::No; }
  /// The value of an integer term in the model; nothing if it does not fit in 64 bits.
  std::optional<std::int64_t> integer(const z3::expr& term) const;
};

/// What the incremental queries of a solver may hold. Z3 has a faster engine for those that multiply no two variables.
enum class Logic { Any, Linear };

/// A context and an incremental solver, for one thread and one Proof at a time.
class Solver {
 public:
  explicit Solver(Logic logic = Logic::Any);
  z3::context& context() { return context_; }

 private:
  friend class Proof;
  z3::context context_;
  z3::solver incremental_;
};

/// How one query is to be answered.
struct Effort {
  /// Give up on this query sooner than on the proof.
  std::optional<std::chrono::milliseconds> limit{};
  /// Use a new solver with Z3's full preprocessing. That costs milliseconds, and pays for nonlinear arithmetic and
  /// floating point.
  bool from_scratch = false;
  /// From scratch, and without the premises.
  bool alone = false;
  /// See whether rewriting makes the formula false. That has no time limit, so it is for arithmetic on numbers.
  bool simplify_first = false;
  /// The formula leaves Z3 next to nothing to search, so it needs no watchdog, whose thread would cost more than it.
  bool is_tiny = false;
};

/// Queries that share premises and a deadline. It leaves its Solver as it found it.
class Proof {
 public:
  Proof(Solver& solver, const Options& options);
  Proof(const Proof&) = delete;
  Proof& operator=(const Proof&) = delete;
  ~Proof();

  z3::context& context() { return solver_.context(); }
  bool out_of_time() const { return RunningClock::now() >= deadline_; }

  /// Brings the deadline forward, if it is further off than this.
  void allow_at_most(std::chrono::milliseconds time) { deadline_ = std::min(deadline_, RunningClock::after(time)); }

  /// Adds a premise to every later query, until the pop() that matches the last push().
  void assume(const z3::expr& premise);
  void push();
  void pop();

  /// Can the premises and `formula` hold together? `name` goes into the name of the query's SMT-LIB file.
  /// Throws InputError if that file cannot be written.
  Answer ask(std::string_view name, const z3::expr& formula, const Effort& effort = {});

 private:
  class Watchdog;

  Solver& solver_;
  std::filesystem::path smt2_dir_;
  RunningClock::time_point deadline_;
  z3::expr_vector premises_;
  std::vector<unsigned> scopes_;  ///< How many premises there were at each push().
  bool has_own_scope_ = false;    ///< For the premises below every push(). Many proofs have none.
  std::unique_ptr<Watchdog> watchdog_;
};

}  // namespace tileproof::smt
