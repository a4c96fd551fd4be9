// Which facts about multiplication would rule out a model that multiplies wrongly.
//
// This is search, and not part of any proof: a fact is true whichever polynomials it is stated for, so a bad choice
// here can cost a verdict but never make one wrong.
#pragma once

#include <set>

#include "smt/rules/polynomial.h"

namespace tileproof::smt {

/// The value that a model gives each monomial, which need not be the product of the values of its atoms.
using MonomialValues = std::map<Monomial, std::int64_t>;

/// Stands for: the sign of `a * b` follows from those of `a` and `b`.
struct SignFact {
  Polynomial a, b;
};

/// Stands for: if `a` leaves `residue` modulo `modulus`, then `a * b` is congruent to `residue * b`.
struct ResidueFact {
  Polynomial a, b;
  std::int64_t modulus, residue;
};

struct Instances {
  std::vector<SignFact> signs{};
  std::vector<ResidueFact> residues{};
  bool empty() const { return signs.empty() && residues.empty(); }
};

/// What a query is about.
struct Vocabulary {
  std::set<Polynomial> compared{};  ///< With zero, and up to sign.
  std::set<Polynomial> divisors{};
  std::set<std::int64_t> moduli{};
};

bool multiplies_rightly(const MonomialValues& model, const Monomial& monomial);

/// The simplest facts that the model breaks, among finitely many whose constants are small or the rule's own. These
/// are what a proof for all sizes is made of.
Instances general_instances(const Vocabulary& vocabulary, const MonomialValues& model);

/// Facts that tie each wrong product to its factors' present values. They always rule the model out, but say little
/// about other sizes.
Instances tangent_instances(const MonomialValues& model);

}  // namespace tileproof::smt
