// The formula that a counterexample to a question satisfies.
#pragma once

#include <functional>

#include "smt/solver.h"
#include "smt/validate/obligations/questions.h"

namespace tileproof::smt {

/// Whether its formula leaves Z3 a byte to search for. Nearly all the others are arithmetic on numbers.
bool needs_search(const Question& question);

Effort effort_for(const Question& question);

/// Gives a formula that is satisfiable if one of the questions has a counterexample.
using Counterexamples = std::function<z3::expr(std::span<const Question* const>)>;

/// The context must outlive the result.
Counterexamples counterexamples_in(z3::context& context);

}  // namespace tileproof::smt
