#include "smt/rules/polynomial.h"

#include <algorithm>

namespace tileproof::smt {
namespace {

constexpr std::size_t kMaxTerms = 256;
constexpr const char* kOverflow = "a constant in the rule's arithmetic does not fit in 64 bits";

Monomial times(const Monomial& a, const Monomial& b) {
  Monomial product(a.size() + b.size());
  std::ranges::merge(a, b, product.begin());
  return product;
}

}  // namespace

Monomial without(Monomial monomial, Atom atom) {
  monomial.erase(std::ranges::find(monomial, atom));
  return monomial;
}

Polynomial Polynomial::of(const Monomial& monomial) {
  Polynomial result;
  result.add(monomial, 1);
  return result;
}

void Polynomial::add(const Monomial& monomial, std::int64_t coefficient) {
  std::int64_t& sum = terms_[monomial];
  if (__builtin_add_overflow(sum, coefficient, &sum)) throw BeyondProver(kOverflow);
  if (sum == 0) terms_.erase(monomial);
  if (terms_.size() > kMaxTerms) throw BeyondProver("an expression of the rule multiplies out to too many terms");
}

Polynomial Polynomial::cofactor(Atom atom) const {
  Polynomial result;
  for (const auto& [monomial, coefficient] : terms_) {
    if (std::ranges::binary_search(monomial, atom)) result.add(without(monomial, atom), coefficient);
  }
  return result;
}

Polynomial Polynomial::up_to_sign() const { return terms_.empty() || terms_.rbegin()->second > 0 ? *this : *this * -1; }

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (const auto& [monomial, coefficient] : b.terms_) a.add(monomial, coefficient);
  return a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const auto& [left, left_coefficient] : a.terms_) {
    for (const auto& [right, right_coefficient] : b.terms_) {
      std::int64_t coefficient = 0;
      if (__builtin_mul_overflow(left_coefficient, right_coefficient, &coefficient)) throw BeyondProver(kOverflow);
      product.add(times(left, right), coefficient);
    }
  }
  return product;
}

Division divide_terms(const Polynomial& dividend, const Polynomial& divisor) {
  if (divisor == 0) return {0, dividend};
  const auto largest = [](const Polynomial& polynomial) {
    return *std::ranges::max_element(polynomial.terms(), {},
                                     [](const auto& term) { return std::pair{term.first.size(), term.first}; });
  };
  const auto [lead, unit] = largest(divisor);
  Division result;
  for (Polynomial left = dividend; left != 0;) {
    const auto [monomial, coefficient] = largest(left);
    if (unit > 0 && std::ranges::includes(monomial, lead) && (coefficient % unit == 0 || monomial.empty())) {
      Monomial rest;
      std::ranges::set_difference(monomial, lead, std::back_inserter(rest));
      const Polynomial part = Polynomial::of(rest) * (coefficient / unit - (coefficient % unit < 0 ? 1 : 0));
      result.quotient = result.quotient + part;
      left = left - part * divisor;
      if (monomial.empty()) return {result.quotient, result.remainder + left};
    } else {
      result.remainder = result.remainder + Polynomial::of(monomial) * coefficient;
      left = left - Polynomial::of(monomial) * coefficient;
    }
  }
  return result;
}

Polynomial product_of(const Polynomials& factors) {
  Polynomial product = 1;
  for (const Polynomial& factor : factors) product = product * factor;
  return product;
}

}  // namespace tileproof::smt
