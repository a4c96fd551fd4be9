#include "compiler/io/mlir/outline.h"

#include "compiler/ir/formula.h"

namespace tileproof::mlir {
namespace {

std::optional<std::string> operation_named(Scalar op) {
  switch (op) {
    case Scalar::Parameter: return "";
    case Scalar::Negate: return "negf";
    case Scalar::Add: return "addf";
    case Scalar::Sub: return "subf";
    case Scalar::Mul: return "mulf";
    case Scalar::Div: return "divf";
    case Scalar::Max: return "maximumf";
    case Scalar::Min: return "minimumf";
    default: return std::nullopt;
  }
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
