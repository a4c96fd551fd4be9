// What the files that state lemmas share.
#pragma once

#include <functional>

#include "smt/solver.h"

namespace tileproof::smt {

struct Lemma {
  std::string name, claim;
  std::function<Verdict(Proof&, const std::string& name)> prove;
  bool expected_to_hold = true;
};

using Ask = std::function<Satisfiable(const std::string& name, const z3::expr& formula)>;

/// Whether all the conclusions follow from the premises; each is proved with the help of those before it. Premises
/// that nothing meets would imply anything, so they make the verdict unknown.
Verdict follows(const Ask& ask, const std::string& name, z3::expr premises, const std::vector<z3::expr>& conclusions);

void add_order_lemmas(std::vector<Lemma>& lemmas);

}  // namespace tileproof::smt
