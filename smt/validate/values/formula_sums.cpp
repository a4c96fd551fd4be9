#include "smt/validate/values/any_order.h"

namespace tileproof::smt {
namespace {

/// Whether it is the sum of its parameters, each taken once.
bool only_adds(const Formula& formula) {
  const auto is_plain = [](const FormulaNode& node) { return node.op == Scalar::Parameter || node.op == Scalar::Add; };
  if (formula.fold.value_or(Scalar::Add) != Scalar::Add || !std::ranges::all_of(formula.nodes, is_plain)) return false;
  const auto number = [](float value) { return static_cast<double>(value); };
  const auto add = [](Scalar, const std::vector<double>& operands) { return operands[0] + operands[1]; };
  for (std::size_t parameter = 0; parameter < formula.parameters; ++parameter) {
    std::vector<double> unit(formula.parameters);
    unit[parameter] = 1;
    if (evaluate_formula(formula, unit, number, add) != 1) return false;
  }
  return true;
}

/// Appends the operands of the run, if it is of a formula that only adds, and takes and gives only this type.
bool append_addends(Store& store, const Run& run, ElementType type, std::vector<Run>& addends) {
  const Label label = run.at(0);
  const Expression parts = store.terms().expression(label);
  if (parts.op != Operator::Formula && parts.op != Operator::Fold) return false;
  const bool folds = parts.op == Operator::Fold;
  const FormulaUse& use = store.terms().formula_use(folds ? store.rows().setting_of(label) : parts.detail);
  if (use.result != type || std::ranges::count(use.operands, type) != std::ssize(use.operands) ||
      !only_adds(*use.kernel.formula))
    return false;
  // A fold has one result, so its run repeats that.
  for (const Label operand : folds ? listed(store.rows().row_of(label)) : store.terms().formula_operands(parts))
    addends.push_back(folds ? repeated(operand, run.count) : run_like(run, operand));
  return true;
}

}  // namespace

std::optional<std::vector<Run>> terms_of_formula_sum(Store& store, const Run& run) {
  // A sum that is added to itself, again and again, has more terms than could be listed.
  constexpr std::size_t kMostVisits = 1 << 22;
  Terms& terms = store.terms();
  std::vector<Run> found;
  if (append_addends(store, run, kF16, found)) return found;
  const Expression narrowing = terms.expression(run.at(0));
  if (narrowing.op != Operator::Cast || cast_source(narrowing) != kF32 || cast_target(narrowing) != kF16)
    return std::nullopt;
  std::vector<Run> wide;
  if (!append_addends(store, run_like(run, narrowing.first), kF32, wide)) return std::nullopt;
  for (std::size_t visits = 0; !wide.empty(); ++visits) {
    if (visits == kMostVisits) return std::nullopt;
    store.budget().tick();
    const Run next = wide.back();
    wide.pop_back();
    if (next.term == Term::Zero || append_addends(store, next, kF32, wide)) continue;
    // An exact cast to F16, followed by one to F32, is labelled as one cast.
    const Expression widening = terms.expression(next.at(0));
    if (widening.op != Operator::Cast || cast_target(widening) != kF32) return std::nullopt;
    const ElementType from = cast_source(widening);
    if (from != kF16 && !keeps_every_value(from, kF16)) return std::nullopt;
    found.push_back(run_like(next, terms.cast(from, kF16, widening.first)));
  }
  return found;
}

}  // namespace tileproof::smt
