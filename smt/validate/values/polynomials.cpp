#include "smt/validate/values/polynomials.h"

#include <algorithm>
#include <array>

namespace tileproof::smt {
namespace {

constexpr std::size_t kMostTerms = 1 << 21;
constexpr std::size_t kHighestDegree = 1 << 12;

/// Begins the key of an atom that is a sum. No operator has this number.
constexpr std::uint32_t kWholeSum = ~0U;

}  // namespace

Polynomials::Polynomials(Budget& budget, bool expands, Rational tolerance)
    : budget_(budget),
      expands_(expands),
      tolerance_(std::move(tolerance)),
      atoms_(budget),
      monomials_(budget),
      shapes_(budget) {
  monomials_.intern({});
}

Sum Polynomials::constant(const Rational& value) { return value == 0 ? Sum{} : Sum{{{0, value}}}; }

Sum Polynomials::atom(const Key& key) { return Sum{{{monomials_.intern(std::array{atoms_.intern(key)}), 1}}}; }

std::vector<std::uint32_t> Polynomials::factors_of(std::uint32_t monomial) {
  Key atoms(monomials_.key(monomial).begin(), monomials_.key(monomial).end());
  for (std::uint32_t& atom : atoms) atom = monomials_.intern(std::array{atom});
  return atoms;
}

void Polynomials::accumulate(Sum& sum, const Sum& more, const Rational& factor) {
  budget_.tick(8 * more.terms.size());
  if (sum.terms.size() > kMostTerms) throw GaveUp("a polynomial has too many terms");
  sum.is_wide = sum.is_wide || more.is_wide;
  const bool is_plain = factor == 1;
  for (const Summand& term : more.terms)
    sum.terms.push_back({term.monomial, is_plain ? term.coefficient : term.coefficient * factor});
}

Sum Polynomials::collect(Sum sum) {
  if (!std::ranges::is_sorted(sum.terms, {}, &Summand::monomial)) std::ranges::sort(sum.terms, {}, &Summand::monomial);
  std::vector<Summand> terms;
  for (Summand& term : sum.terms) {
    if (!terms.empty() && terms.back().monomial == term.monomial) {
      terms.back().coefficient += term.coefficient;
    } else {
      terms.push_back(std::move(term));
    }
  }
  std::erase_if(terms, [](const Summand& term) { return term.coefficient.is_zero(); });
  sum.terms = std::move(terms);
  return sum;
}

Sum Polynomials::add(Sum a, const Sum& b, const Rational& factor) {
  accumulate(a, b, factor);
  return collect(std::move(a));
}

std::uint32_t Polynomials::product(std::uint32_t a, std::uint32_t b) {
  if (a == 0 || b == 0) return a + b;
  Key atoms;
  std::ranges::merge(monomials_.key(a), monomials_.key(b), std::back_inserter(atoms));
  if (atoms.size() > kHighestDegree) throw GaveUp("a product has too many factors");
  return monomials_.intern(atoms);
}

Summand Polynomials::factored(const Sum& sum) {
  if (sum.terms.size() == 1) return sum.terms[0];
  const Rational& lead = sum.terms[0].coefficient;
  return {atom({kWholeSum, number_of(lead == 1 ? sum : add({}, sum, 1 / lead))}).terms[0].monomial, lead};
}

Sum Polynomials::multiply(const Sum& a, const Sum& b) {
  Sum result{.is_wide = a.is_wide || b.is_wide};
  if (!expands_ && !a.is_constant() && !b.is_constant()) {
    const Summand first = factored(a);
    const Summand second = factored(b);
    result.terms.push_back({product(first.monomial, second.monomial), first.coefficient * second.coefficient});
    return result;
  }
  if (a.terms.size() * b.terms.size() > kMostTerms) throw GaveUp("a polynomial has too many terms");
  for (const Summand& first : a.terms) {
    budget_.tick(8 * b.terms.size());
    for (const Summand& second : b.terms)
      result.terms.push_back({product(first.monomial, second.monomial), first.coefficient * second.coefficient});
  }
  return collect(std::move(result));
}

std::uint32_t Polynomials::number_of(const Sum& sum) {
  budget_.tick(4 * sum.terms.size());
  Key shape;
  std::size_t hash = 0;
  for (const Summand& term : sum.terms) {
    shape.push_back(term.monomial);
    if (tolerance_.is_zero()) hash = 31 * hash + hash_value(term.coefficient);
  }
  shape.push_back(word(hash ^ hash >> 32));
  const std::uint32_t number = shapes_.intern(shape);
  if (number == by_shape_.size()) by_shape_.emplace_back();
  const auto agree = [&](const Summand& a, const Summand& b) {
    return a.coefficient == b.coefficient || abs(a.coefficient - b.coefficient) <= tolerance_ * abs(a.coefficient);
  };
  for (const auto& [terms, known] : by_shape_[number]) {
    budget_.tick(8);
    if (std::ranges::equal(terms, sum.terms, agree)) return known;
  }
  budget_.keep(sum.terms.size() * sizeof(Summand));
  return by_shape_[number].emplace_back(sum.terms, numbered_++).second;
}

}  // namespace tileproof::smt
