// The formula that a counterexample to a question satisfies.
#pragma once

#include "smt/solver.h"
#include "smt/validate/obligations/questions.h"

namespace tileproof::smt {

/// Whether its formula leaves Z3 a byte to search for. Nearly all the others are arithmetic on numbers.
bool needs_search(const Question& question);

Effort effort_for(const Question& question);

/// The context must outlive it.
class Counterexamples {
 public:
  explicit Counterexamples(z3::context& context);
  Counterexamples(const Counterexamples&) = delete;
  Counterexamples& operator=(const Counterexamples&) = delete;
  ~Counterexamples();

  /// Satisfiable if one of the questions has a counterexample.
  z3::expr to_any(std::span<const Question* const> questions);

 private:
  class Encoder;
  z3::context& context_;
  std::unique_ptr<Encoder> encoder_;
};

}  // namespace tileproof::smt
