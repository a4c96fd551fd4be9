#include "smt/rules/instances.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace tileproof::smt {
namespace {

/// Exact up to 2^64 and merely rounded above, which is all that a search needs.
using Real = long double;

constexpr std::size_t kMostAtOnce = 12;
constexpr std::size_t kMostTerms = 3;       ///< Of a compared polynomial that is tried as a factor.
constexpr std::size_t kMostCofactors = 40;  ///< Sums of three of them are enumerated.

/// What the model takes `polynomial` to be, if the query has all its monomials.
std::optional<Real> value_of(const MonomialValues& model, const Polynomial& polynomial) {
  Real sum = 0;
  for (const auto& [monomial, coefficient] : polynomial.terms()) {
    const auto found = model.find(monomial);
    if (found == model.end()) return std::nullopt;
    sum += static_cast<Real>(coefficient) * static_cast<Real>(found->second);
  }
  return sum;
}

/// A polynomial that the query multiplies by some factor, with the model's values for it and for that product.
struct Cofactor {
  const Polynomial* polynomial;
  Real value, product;
};

struct Factor {
  Polynomial polynomial;
  Real value;
  std::vector<Cofactor> cofactors;
};

/// Each factor, with all that the query multiplies it by. `candidates` keeps the cofactors alive.
std::vector<Factor> factors_of(const Vocabulary& vocabulary, const MonomialValues& model,
                               std::set<Polynomial>& candidates) {
  std::set<Polynomial> factors = vocabulary.divisors;
  std::set<Atom> multiplied;
  for (const auto& [monomial, value] : model) {
    if (monomial.size() < 2) continue;
    for (const Atom atom : monomial) {
      multiplied.insert(atom);
      factors.insert(Polynomial::of({atom}));
      candidates.insert(Polynomial::of(without(monomial, atom)));
    }
  }
  for (const Polynomial& compared : vocabulary.compared) {
    for (const Atom atom : multiplied) candidates.insert(compared.cofactor(atom).up_to_sign());
    if (compared.terms().size() > kMostTerms) continue;
    factors.insert(compared);
    candidates.insert(compared);
  }

  std::vector<Factor> found;
  for (const Polynomial& polynomial : factors) {
    const auto value = value_of(model, polynomial);
    if (!value || polynomial.is_constant()) continue;
    Factor& factor = found.emplace_back(Factor{polynomial, *value, {}});
    for (const Polynomial& candidate : candidates) {
      if (candidate.is_constant() || factor.cofactors.size() == kMostCofactors) continue;
      const auto own = value_of(model, candidate);
      const auto product = own ? value_of(model, candidate * polynomial) : std::nullopt;
      if (product) factor.cofactors.push_back({&candidate, *own, *product});
    }
  }
  return found;
}

bool breaks_sign(Real a, Real b, Real product) { return (a * b >= 0 && product < 0) || (a * b <= 0 && product > 0); }

/// Tries `(sum - k) * factor` for small k and each sum of `count` cofactors, added or subtracted. The difference of
/// two row numbers times a pitch is the usual find: rows that differ lie at least a pitch apart.
class SumSearch {
 public:
  SumSearch(const Factor& factor, std::vector<SignFact>& found) : factor_(factor), found_(found) {}

  void run(std::size_t count, std::size_t first = 0, Real value = 0, Real product = 0) {
    if (count == 0) return try_constants(value, product);
    for (std::size_t index = first; index < factor_.cofactors.size() && found_.size() < kMostAtOnce; ++index) {
      const Cofactor& next = factor_.cofactors[index];
      for (const int sign : {1, -1}) {
        if (sign < 0 && chosen_.empty()) continue;
        chosen_.emplace_back(sign, next.polynomial);
        run(count - 1, index + 1, value + sign * next.value, product + sign * next.product);
        chosen_.pop_back();
      }
    }
  }

 private:
  void try_constants(Real value, Real product) {
    for (const int k : {0, 1, -1, 2, -2}) {
      if (!breaks_sign(value - k, factor_.value, product - k * factor_.value)) continue;
      Polynomial sum = -k;
      for (const auto& [sign, polynomial] : chosen_) sum = sum + *polynomial * sign;
      sum = sum.up_to_sign();
      const auto same = [&](const SignFact& fact) { return fact.a == sum && fact.b == factor_.polynomial; };
      if (std::ranges::none_of(found_, same)) found_.push_back({sum, factor_.polynomial});
      return;
    }
  }

  const Factor& factor_;
  std::vector<SignFact>& found_;
  std::vector<std::pair<int, const Polynomial*>> chosen_;
};

/// Calls `visit(a, value of a, b, value of b, value of the product)` for each way to split one atom off a product.
void for_each_split(const MonomialValues& model, const auto& visit) {
  for (const auto& [monomial, product] : model) {
    if (monomial.size() < 2) continue;
    for (const Atom atom : std::set(monomial.begin(), monomial.end())) {
      const Monomial rest = without(monomial, atom);
      if (!model.contains(rest)) continue;
      visit(Polynomial::of({atom}), model.at({atom}), Polynomial::of(rest), model.at(rest), product);
    }
  }
}

/// "A multiple of an aligned pitch is aligned" is nearly always the fact about residues that is wanted.
std::vector<ResidueFact> broken_multiples(const Vocabulary& vocabulary, const std::vector<Factor>& factors) {
  std::vector<ResidueFact> found;
  for (const std::int64_t modulus : vocabulary.moduli) {
    const auto divides = [&](Real value) { return std::fmod(value, static_cast<Real>(modulus)) == 0; };
    for (const Factor& factor : factors) {
      for (const Cofactor& cofactor : factor.cofactors) {
        if (divides(factor.value) && !divides(cofactor.product) && found.size() < kMostAtOnce) {
          found.push_back({factor.polynomial, *cofactor.polynomial, modulus, 0});
        }
      }
    }
  }
  return found;
}

std::vector<ResidueFact> broken_residues(const Vocabulary& vocabulary, const MonomialValues& model) {
  std::vector<ResidueFact> found;
  for_each_split(model, [&](const Polynomial& a, __int128_t x, const Polynomial& b, __int128_t y, __int128_t product) {
    for (const std::int64_t modulus : vocabulary.moduli) {
      if ((product - x * y) % modulus == 0) continue;
      found.push_back({a, b, modulus, static_cast<std::int64_t>((x % modulus + modulus) % modulus)});
    }
  });
  return found;
}

}  // namespace

bool multiplies_rightly(const MonomialValues& model, const Monomial& monomial) {
  std::int64_t product = 1;
  for (const Atom atom : monomial) {
    if (__builtin_mul_overflow(product, model.at({atom}), &product)) return false;
  }
  return product == model.at(monomial);
}

Instances general_instances(const Vocabulary& vocabulary, const MonomialValues& model) {
  std::set<Polynomial> candidates;
  const std::vector<Factor> factors = factors_of(vocabulary, model, candidates);
  Instances found;
  for (std::size_t count = 1; count <= 3 && found.empty(); ++count) {
    for (const Factor& factor : factors) SumSearch(factor, found.signs).run(count);
  }
  if (found.empty()) found.residues = broken_multiples(vocabulary, factors);
  if (found.empty()) found.residues = broken_residues(vocabulary, model);
  return found;
}

Instances tangent_instances(const MonomialValues& model) {
  Instances found;
  for_each_split(model, [&](const Polynomial& a, std::int64_t x, const Polynomial& b, std::int64_t y, Real product) {
    if (static_cast<Real>(x) * static_cast<Real>(y) != product) found.signs.push_back({a - x, b - y});
  });
  return found;
}

}  // namespace tileproof::smt
