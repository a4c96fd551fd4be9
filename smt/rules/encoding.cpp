#include "smt/rules/encoding.h"

#include <algorithm>

#include "compiler/ir/limits.h"

namespace tileproof::smt::rules {
namespace {

using Op = RuleExpr::Op;

/// Whether the condition is known to be `wanted`.
z3::expr is(const Encoding& encoding, bool wanted, const RuleExpr& condition) {
  const std::vector<RuleExpr>& operands = condition.operands;
  if (condition.op == Op::Not) return is(encoding, !wanted, operands[0]);
  if (condition.op == Op::And || condition.op == Op::Or) {
    const z3::expr first = is(encoding, wanted, operands[0]);
    const z3::expr second = is(encoding, wanted, operands[1]);
    return (condition.op == Op::And) == wanted ? first && second : first || second;
  }
  Arithmetic& math = encoding.math();
  z3::expr defined = math.truth(true);
  const Polynomial a = encoding.integer(operands[0], defined);
  const Polynomial b = encoding.integer(operands[1], defined);
  const z3::expr comparison = [&] {
    switch (condition.op) {
      case Op::Equal: return math.equal(a, b);
      case Op::Unequal: return !math.equal(a, b);
      case Op::Less: return math.less(a, b);
      case Op::AtMost: return math.at_most(a, b);
      case Op::Greater: return math.less(b, a);
      case Op::AtLeast: return math.at_most(b, a);
      default: throw InternalError("an integer stands where a condition must");
    }
  }();
  return defined && (wanted ? comparison : !comparison);
}

bool has_equation(const RuleExpr& condition) {
  return condition.op == Op::Equal || std::ranges::any_of(condition.operands, has_equation);
}

/// The variables that the requirements equate to something. Writing that in their place leaves to algebra what the
/// solver would have to find by products of equations. Each side of an `or` is a path of its own.
class Definitions {
 public:
  explicit Definitions(const Encoding& encoding) : in_(encoding) {
    for (const RuleExpr& condition : encoding.rule.requirements) collect(condition);
  }

  std::map<std::int64_t, const RuleExpr*> found;

 private:
  void collect(const RuleExpr& condition) {
    const std::vector<RuleExpr>& sides = condition.operands;
    if (condition.op == Op::And) {
      for (const RuleExpr& side : sides) collect(side);
    } else if (condition.op == Op::Or && has_equation(condition) && splits_left_-- > 0) {
      collect(sides[in_.paths.decide(is(in_, true, sides[0])) ? 0 : 1]);
    } else if (condition.op == Op::Equal && !define(sides[0], sides[1])) {
      define(sides[1], sides[0]);
    }
  }

  bool define(const RuleExpr& variable, const RuleExpr& value) {
    return variable.op == Op::Variable && is_free_of(value, variable.value) &&
           found.emplace(variable.value, &value).second;
  }

  /// And of divisions.
  bool is_free_of(const RuleExpr& expression, std::int64_t variable) const {
    in_.paths.check_time();
    if (expression.op == Op::Variable)
      return expression.value != variable &&
             (!found.contains(expression.value) || is_free_of(*found.at(expression.value), variable));
    return expression.op != Op::Divide && expression.op != Op::Remainder &&
           std::ranges::all_of(expression.operands, [&](const RuleExpr& each) { return is_free_of(each, variable); });
  }

  const Encoding& in_;
  int splits_left_ = 4;
};

}  // namespace

Encoding::Encoding(Paths& paths, const Rule& rule, const Algebra& algebra)
    : paths(paths), rule(rule), algebra(algebra) {
  for (const std::string& name : rule.variables) {
    variables.push_back(math().unknown(is_name(name) ? name : "tile"));
    paths.assume(math().at_most(0, variables.back()));
  }
  const Polynomials unknowns = variables;
  const Definitions definitions(*this);
  z3::expr defined = truth(true);
  // They have no cycle, so this many rounds settle them all.
  for (std::size_t round = 0; round < definitions.found.size(); ++round) {
    for (const auto& [variable, value] : definitions.found) variables[variable] = integer(*value, defined);
  }
  for (std::size_t index = 0; index < variables.size(); ++index) {
    if (variables[index] != unknowns[index]) paths.assume(math().term(variables[index] - unknowns[index]) == 0);
    weight = weight + unknowns[index];
  }
  for (const RuleExpr& condition : rule.requirements) paths.assume(is(*this, true, condition));
}

Polynomial Encoding::integer(const RuleExpr& expression, z3::expr& defined) const {
  if (expression.op == Op::Number) return expression.value;
  if (expression.op == Op::Variable) return variables[expression.value];
  const Polynomial a = integer(expression.operands[0], defined);
  if (expression.op == Op::Negate) return a * -1;
  const Polynomial b = integer(expression.operands[1], defined);
  switch (expression.op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return a * b;
    case Op::Divide:
    case Op::Remainder: {
      defined = defined && !math().equal(b, 0);
      const Polynomial quotient = paths.divide(a, b).quotient;
      return expression.op == Op::Divide ? quotient : a - quotient * b;
    }
    default: throw InternalError("a condition stands where an integer must");
  }
}

Polynomials Encoding::integers(const RuleShape& shape, z3::expr& defined) const {
  return map_each(shape, [&](const RuleExpr& expression) { return integer(expression, defined); });
}

z3::expr Encoding::equal(const Polynomials& a, const Polynomials& b) const {
  z3::expr all = truth(a.size() == b.size());
  for (std::size_t axis = 0; axis < std::min(a.size(), b.size()); ++axis) all = all && math().equal(a[axis], b[axis]);
  return all;
}

z3::expr Encoding::positive(const Polynomials& extents) const {
  z3::expr all = truth(true);
  for (const Polynomial& extent : extents) all = all && math().less(0, extent);
  return all;
}

void Encoding::need(const Obligation& obligation, const z3::expr& condition) const {
  if (demand) {
    demand(obligation, [&] {
      paths.assume(!condition);
      return false;
    });
  }
  paths.assume(condition);
}

void Encoding::need(const Obligation& obligation, bool condition) const {
  if (condition) return;
  if (on_ill_formed) on_ill_formed(obligation);
  need(obligation, truth(false));
  throw Unreachable{};
}

Polynomial Encoding::from_digits(const Polynomials& digits, const Polynomials& radices) const {
  Polynomial place = 0;
  Polynomial places = 1;
  for (std::size_t index = 0; index < digits.size(); ++index) {
    const Polynomial& radix = radices[index];
    // These show that the place is in range, which nearly every proof needs.
    if (!radix.is_constant() && !places.is_constant()) math().assume({{{place, radix}, {places - 1 - place, radix}}});
    place = place * radix + digits[index];
    places = places * radix;
  }
  return place;
}

Polynomials Encoding::to_digits(Polynomial place, const Polynomials& radices) const {
  Polynomials digits(radices.size());
  for (std::size_t index = radices.size() - 1; index > 0; --index) {
    const Division division = paths.divide(place, radices[index]);
    digits[index] = division.remainder;
    place = division.quotient;
  }
  digits[0] = place;
  return digits;
}

}  // namespace tileproof::smt::rules
