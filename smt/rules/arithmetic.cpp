#include "smt/rules/arithmetic.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <tuple>

namespace tileproof::smt {

z3::expr sign_axiom(const z3::expr& a, const z3::expr& b, const z3::expr& product) {
  return z3::implies((a >= 0 && b >= 0) || (a <= 0 && b <= 0), product >= 0) &&
         z3::implies((a >= 0 && b <= 0) || (a <= 0 && b >= 0), product <= 0);
}

z3::expr residue_axiom(const z3::expr& a, const z3::expr& b, const z3::expr& product, const z3::expr& modulus,
                       const z3::expr& residue, const z3::expr& quotient, const z3::expr& multiple) {
  return z3::implies(a == modulus * quotient + residue, product == modulus * multiple + residue * b);
}

Arithmetic::Arithmetic(Proof& proof) : proof_(proof) { proof_.push(); }

Arithmetic::Arithmetic(const Arithmetic* outer)
    : proof_(outer->proof_),
      names_(outer->names_),
      constants_(outer->constants_),
      quotients_(outer->quotients_),
      vocabulary_(outer->vocabulary_),
      written_(outer->written_),
      multiplied_(outer->multiplied_) {
  proof_.push();
}

Arithmetic::~Arithmetic() { proof_.pop(); }  // NOLINT(bugprone-exception-escape): this scope is open

Polynomial Arithmetic::unknown(std::string_view name) {
  const Atom atom = static_cast<Atom>(names_.size());
  // The number keeps names apart from each other and from SMT-LIB's own, whatever a rule calls its variables.
  names_.push_back(fmt::format("{}!{}", name, atom));
  constant_for({atom});
  return Polynomial::of({atom});
}

z3::expr Arithmetic::constant_for(const Monomial& monomial) {
  constexpr std::size_t kMaxMonomials = 2000;
  if (const auto found = constants_.find(monomial); found != constants_.end()) return found->second;
  if (constants_.size() >= kMaxMonomials) throw BeyondProver("the rule has too many different products");
  std::string name;
  for (const Atom atom : monomial) name += (name.empty() ? "" : "*") + names_[atom];
  const z3::expr constant = proof_.context().int_const(name.c_str());
  constants_.emplace(monomial, constant);
  // Axioms reach a product of many atoms one factor at a time.
  if (monomial.size() > 2) {
    for (const Atom atom : monomial) constant_for(without(monomial, atom));
  }
  return constant;
}

z3::expr Arithmetic::term(const Polynomial& polynomial) {
  z3::context& context = proof_.context();
  z3::expr_vector terms(context);
  for (const auto& [monomial, coefficient] : polynomial.terms()) {
    const z3::expr number = context.int_val(coefficient);
    terms.push_back(monomial.empty() ? number
                                     : (coefficient == 1 ? constant_for(monomial) : number * constant_for(monomial)));
  }
  if (terms.empty()) return context.int_val(0);
  return terms.size() == 1 ? terms[0] : z3::sum(terms);
}

z3::expr Arithmetic::compared(const Polynomial& difference) {
  vocabulary_.compared.insert(difference.up_to_sign());
  for (const auto& [monomial, coefficient] : difference.terms()) {
    if (monomial.size() > 1) written_.insert(monomial);
  }
  return term(difference);
}

z3::expr Arithmetic::divisible(const Polynomial& a, std::int64_t modulus) {
  vocabulary_.moduli.insert(modulus);
  return z3::mod(term(a), proof_.context().int_val(modulus)) == 0;
}

Polynomial Arithmetic::quotient(const Polynomial& dividend, const Polynomial& divisor) {
  if (const auto found = quotients_.find({dividend, divisor}); found != quotients_.end()) return found->second;
  Polynomial result = unknown("quotient");
  const Polynomial remainder = dividend - result * divisor;
  const z3::expr natural = at_most(0, remainder);
  proof_.assume(z3::implies(less(0, divisor), natural && less(remainder, divisor)));
  proof_.assume(z3::implies(less(divisor, 0), natural && term(remainder + divisor) < 0));
  vocabulary_.divisors.insert(divisor.up_to_sign());
  if (divisor.is_constant() && divisor != 0) vocabulary_.moduli.insert(divisor.up_to_sign().terms().begin()->second);
  quotients_.emplace(std::pair{dividend, divisor}, result);
  return result;
}

// Over unbounded integers Z3's branching now and then runs away on a question that another start settles at once.
Answer Arithmetic::ask(std::string_view name, const z3::expr& formula, std::chrono::milliseconds patience) {
  for (std::chrono::milliseconds limit{250};; limit *= 2) {
    for (const bool from_scratch : {false, true}) {
      Answer answer = proof_.ask(name, formula, {limit, from_scratch});
      patience -= limit;
      if (answer.satisfiable != Satisfiable::Unknown || proof_.out_of_time() || patience.count() <= 0) return answer;
    }
  }
}

std::optional<MonomialValues> Arithmetic::values_in(const Answer& answer) const {
  MonomialValues values{{{}, 1}};
  for (const auto& [monomial, constant] : constants_) {
    const auto value = answer.integer(constant);
    if (!value) return std::nullopt;
    values.emplace(monomial, *value);
  }
  return values;
}

bool Arithmetic::assume(const Instances& instances) {
  z3::context& context = proof_.context();
  for (const auto& [a, b] : instances.signs) proof_.assume(sign_axiom(term(a), term(b), term(a * b)));
  for (const auto& [a, b, modulus, residue] : instances.residues) {
    const z3::expr multiple(context, Z3_mk_fresh_const(context, "multiple", context.int_sort()));
    proof_.assume(residue_axiom(term(a), term(b), term(a * b), context.int_val(modulus), context.int_val(residue),
                                term(a) / context.int_val(modulus), multiple));
  }
  assumed_.signs.insert(assumed_.signs.end(), instances.signs.begin(), instances.signs.end());
  assumed_.residues.insert(assumed_.residues.end(), instances.residues.begin(), instances.residues.end());
  return !instances.empty();
}

// Where `p == 2*w`, rows `i*p` and `j*w` can be compared only by way of `i*w`, which the question does not have.
bool Arithmetic::multiply_equations(const MonomialValues& model) {
  constexpr std::size_t kMostTerms = 3;
  Instances found;
  for (const Polynomial& difference : vocabulary_.compared) {
    if (difference.terms().size() > kMostTerms) continue;
    long double value = 0;
    for (const auto& [monomial, coefficient] : difference.terms()) {
      value += static_cast<long double>(coefficient) * static_cast<long double>(model.at(monomial));
    }
    if (value != 0) continue;
    for (const Monomial& product : written_) {
      if (multiplies_rightly(model, product)) continue;
      for (const Atom atom : product) {
        if (difference.terms().contains(without(product, atom)) && multiplied_.emplace(difference, atom).second) {
          found.signs.push_back({difference, Polynomial::of({atom})});
        }
      }
    }
  }
  return assume(found);
}

bool Arithmetic::refine(const MonomialValues& model) {
  return assume(general_instances(vocabulary_, model)) || multiply_equations(model);
}

bool Arithmetic::exclude(const MonomialValues& model) { return assume(tangent_instances(model)); }

z3::expr Arithmetic::pinned(const MonomialValues& model) {
  // Later atoms are row numbers and addresses, which are best left free; pinning a pitch serves many products.
  std::set<Atom> held;
  std::vector<Monomial> products;
  for (const Monomial& monomial : std::views::keys(model)) {
    if (monomial.size() > 1) products.push_back(monomial);
  }
  std::ranges::sort(products, std::greater{},
                    [](const Monomial& product) { return std::tie(product.back(), product); });
  z3::expr all = truth(true);
  for (const Monomial& product : products) {
    Monomial free = product;
    std::erase_if(free, [&](Atom atom) { return held.contains(atom); });
    if (!free.empty()) held.insert(free.begin(), free.end() - 1);
    Polynomial linear = 1;
    for (const Atom atom : product) linear = linear * (held.contains(atom) ? model.at({atom}) : Polynomial::of({atom}));
    all = all && constant_for(product) == term(linear);
  }
  for (const Atom atom : held) all = all && constant_for({atom}) == proof_.context().int_val(model.at({atom}));
  return all;
}

}  // namespace tileproof::smt
