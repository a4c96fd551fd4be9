#include "compiler/io/mlir/outline.h"

#include "compiler/io/mlir/terms.h"
#include "compiler/ir/formula.h"

namespace tileproof::mlir {
namespace {

std::optional<std::string> operation_named(Scalar op) {
  if (op == Scalar::Parameter) return "";
  const bool is_of_arith = op >= Scalar::Negate && op <= Scalar::Min;
  return is_of_arith ? std::optional<std::string>(word_of(op, Format::F32)) : std::nullopt;
}

}  // namespace

std::optional<std::string> single_operation(const Formula& formula) {
  const FormulaNode& last = formula.nodes.back();
  if (std::max<std::size_t>(last.operands.size(), 1) != formula.parameters) return std::nullopt;
  for (const std::size_t operand : last.operands) {
    if (formula.nodes[operand].op != Scalar::Parameter) return std::nullopt;
  }
  return operation_named(last.op);
}

std::string fold_operation(const Formula& formula) {
  return formula.fold ? operation_named(*formula.fold).value_or("addf") : "";
}

std::int64_t work_of(const Outline& outline) {
  std::int64_t work = 0;
  for (const Array& array : outline.arrays) work += element_count(array.shape);
  Shape trips;
  for (const Statement& statement : outline.statements) {
    if (statement.kind == Statement::Kind::Repeat) trips.push_back(statement.extents[0]);
    if (statement.kind == Statement::Kind::End) trips.pop_back();
    if (statement.kind == Statement::Kind::Compute) work += element_count(trips) * element_count(statement.extents);
  }
  return work;
}

}  // namespace tileproof::mlir
