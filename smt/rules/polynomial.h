// Integer polynomials in normal form, so that the ring laws never have to be left to the solver.
#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <vector>

namespace tileproof::smt {

/// The rule is beyond what the prover can write down. Its verdict is unknown.
struct BeyondProver : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An unknown integer, by number.
using Atom = int;

/// A product of atoms, in ascending order. The empty one is 1.
using Monomial = std::vector<Atom>;

/// `monomial` with one factor `atom` less. It must have one.
Monomial without(Monomial monomial, Atom atom);

/// Arithmetic is exact, or throws BeyondProver.
class Polynomial {
 public:
  Polynomial(std::int64_t constant = 0) { add({}, constant); }
  static Polynomial of(const Monomial& monomial);

  /// No coefficient is zero.
  const std::map<Monomial, std::int64_t>& terms() const { return terms_; }
  bool is_constant() const { return terms_.empty() || terms_.rbegin()->first.empty(); }

  /// The terms that have the factor `atom`, divided by it.
  Polynomial cofactor(Atom atom) const;

  /// This or its negative: the same for both.
  Polynomial up_to_sign() const;

  friend Polynomial operator+(Polynomial a, const Polynomial& b);
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + b * -1; }
  auto operator<=>(const Polynomial&) const = default;

 private:
  void add(const Monomial& monomial, std::int64_t coefficient);

  std::map<Monomial, std::int64_t> terms_;
};

struct Division {
  Polynomial quotient, remainder;
};

/// Long division. `dividend == quotient * divisor + remainder` at all values, but the remainder need not be small.
Division divide_terms(const Polynomial& dividend, const Polynomial& divisor);

using Polynomials = std::vector<Polynomial>;

Polynomial product_of(const Polynomials& factors);

}  // namespace tileproof::smt
