#include "smt/rules/float_identities.h"

#include <fmt/format.h>

#include <set>

#include "compiler/ir/lists.h"
#include "smt/floats.h"

namespace tileproof::smt::rules {
namespace {

using Kind = Term::Kind;

class Translation {
 public:
  Translation(z3::context& context, const std::map<const Term*, std::size_t>& unknowns)
      : context_(context), unknowns_(unknowns) {}

  z3::expr of(const Value& value, ElementType type) {
    const std::pair key{value.get(), type.format};
    if (const auto found = made_.find(key); found != made_.end()) return found->second;
    return made_.emplace(key, translate(*value, type)).first->second;
  }

 private:
  z3::expr translate(const Term& term, ElementType type) {
    const Bytes size = element_bytes(type);
    if (term.kind == Kind::Zero) return float_number(context_, 0, size);
    if (!is_float_operation(term))
      return context_.constant(fmt::format("x{}_{}", unknowns_.at(&term), size).c_str(), float_sort(context_, size));
    if (term.kind == Kind::Convert) return round_to(of(term.operands[0], term.from), size);
    if (term.scalar == Scalar::Number) return float_number(context_, term.number, size);
    auto operands = map_each(term.operands, [&](const Value& operand) { return round_to(of(operand, type), 4); });
    const bool commutes = term.scalar == Scalar::Add || term.scalar == Scalar::Mul || term.scalar == Scalar::Max ||
                          term.scalar == Scalar::Min;
    if (commutes && operands.front().hash() > operands.back().hash()) std::swap(operands.front(), operands.back());
    // F32 has more than twice the digits of F16, so rounding twice changes nothing. It is what a formula would do.
    return round_to(float_operation(term.scalar, operands), size);
  }

  z3::context& context_;
  const std::map<const Term*, std::size_t>& unknowns_;
  std::map<std::pair<const Term*, Format>, z3::expr> made_;
};

}  // namespace

bool is_float_operation(const Term& term) {
  if (term.kind == Kind::Convert) return term.from.format != Format::F8 && term.to.format != Format::F8;
  return term.kind == Kind::Zero ||
         (term.kind == Kind::Operation && term.scalar != Scalar::Exp && term.scalar != Scalar::Tanh);
}

std::vector<FloatLeaf> float_leaves(const Value& value) {
  std::vector<FloatLeaf> leaves;
  std::set<const Term*> seen;
  const std::function<void(const Value&, Format)> visit = [&](const Value& next, Format format) {
    if (!seen.insert(next.get()).second) return;
    if (!is_float_operation(*next)) return leaves.push_back({next, format});
    for (const Value& operand : next->operands)
      visit(operand, (next->kind == Kind::Convert ? next->from : next->to).format);
  };
  visit(value, value->to.format);
  return leaves;
}

bool FloatIdentities::holds(const Value& a, const Value& b, const std::map<const Term*, std::size_t>& unknowns,
                            bool may_ask) {
  constexpr std::chrono::milliseconds kPatience{8000};
  const ElementType type = (a->kind == Kind::Zero ? b : a)->to;
  Translation translation(proof_.context(), unknowns);
  const z3::expr first = translation.of(a, type);
  const z3::expr second = translation.of(b, type);
  if (z3::eq(first, second)) return true;
  if (!may_ask) return false;
  const z3::expr differ = first != second;
  auto known = answers_.find(differ.id());
  if (known == answers_.end()) {
    const bool same = proof_.ask("arithmetic", differ, {.limit = kPatience, .alone = true}).unsat();
    known = answers_.emplace(differ.id(), std::pair{differ, same}).first;
  }
  return known->second.second;
}

}  // namespace tileproof::smt::rules
