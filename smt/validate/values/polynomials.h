// Sums of products of atoms, with exact coefficients. An atom is whatever its key says: a variable, or a function of
// polynomials.
#pragma once

#include <boost/multiprecision/cpp_int.hpp>

#include <deque>

#include "smt/validate/labels/interner.h"

namespace tileproof::smt {

using Rational =
    boost::multiprecision::number<boost::multiprecision::cpp_rational_backend, boost::multiprecision::et_off>;

struct Summand {
  std::uint32_t monomial = 0;  ///< 0 is the empty product.
  Rational coefficient{};
};

struct Sum {
  std::vector<Summand> terms{};  ///< By monomial, and none is zero.
  bool is_wide = false;          ///< Some F32 input reaches it unrounded.
  bool is_infinite = false;      ///< It is made of an Inf or NaN, so no law holds of it.

  bool is_constant() const { return terms.empty() || (terms.size() == 1 && terms[0].monomial == 0); }
};

class Polynomials {
 public:
  /// Unless it `expands`, a sum that is a factor becomes an atom. With `tolerance`, two polynomials are one if no two
  /// coefficients differ by more than that part of either.
  Polynomials(Budget& budget, bool expands, Rational tolerance);

  static Sum constant(const Rational& value);
  Sum atom(const Key& key);

  /// The atoms of a monomial, each as the monomial of itself alone.
  std::vector<std::uint32_t> factors_of(std::uint32_t monomial);

  /// Adds `factor` times `more`, and leaves the terms for `collect` to sort.
  void accumulate(Sum& sum, const Sum& more, const Rational& factor = 1);
  static Sum collect(Sum sum);

  Sum add(Sum a, const Sum& b, const Rational& factor = 1);
  Sum multiply(const Sum& a, const Sum& b);

  /// A polynomial that is not zero, as a coefficient times one monomial.
  Summand factored(const Sum& sum);

  /// The same for equal polynomials.
  std::uint32_t number_of(const Sum& sum);

 private:
  std::uint32_t product(std::uint32_t a, std::uint32_t b);

  Budget& budget_;
  bool expands_;
  Rational tolerance_;
  Interner atoms_;
  Interner monomials_;
  Interner shapes_;  ///< The monomials of a polynomial and, with no tolerance, a hash of its coefficients.
  std::deque<std::vector<std::pair<std::vector<Summand>, std::uint32_t>>> by_shape_;
  std::uint32_t numbered_ = 0;
};

}  // namespace tileproof::smt
