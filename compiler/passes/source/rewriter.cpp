#include "compiler/passes/source/rewriter.h"

namespace tileproof {

Rewriter::Rewriter(const Graph& old) : old_(old), graph_{old.name, old.machine}, names_(old), renamed_(old.ops.size()) {
  for (std::size_t index = 0; index < old.ops.size(); ++index) {
    const Op& op = old.ops[index];
    if (is_source(op.kind)) renamed_[index] = add_op(graph_, op);
    if (op.kind == OpKind::Output) outputs_.insert(op.operands[0]);
  }
}

void Rewriter::keep(ValueId old) {
  if (is_source(old_[old].kind)) return;
  keep(old, map_each(old_[old].operands, [&](ValueId operand) { return now(operand); }));
}

ValueId Rewriter::keep(ValueId old, std::vector<ValueId> operands) {
  Op op = old_[old];
  op.operands = std::move(operands);
  return renamed_[index_of(old)] = add_op(graph_, std::move(op));
}

void Rewriter::replace(ValueId old, ValueId value) {
  has_replaced_ = true;
  // An output goes by the name of its value.
  if (outputs_.contains(old) && !made_up_.contains(value))
    value = add({.kind = OpKind::Copy, .operands = {value}}, "y");
  if (made_up_.erase(value) > 0) graph_[value].name = old_[old].name;
  renamed_[index_of(old)] = value;
}

ValueId Rewriter::add(Op op, const std::string& hint) {
  if (has_value(op.kind)) op.name = names_.like(hint);
  return *made_up_.insert(add_op(graph_, std::move(op))).first;
}

ValueId Rewriter::reshaped(ValueId id, const Shape& shape) {
  if (shape == this->shape(id)) return id;
  return add({.kind = OpKind::Reshape, .type = {{}, shape}, .operands = {id}}, graph_[id].name + "_shaped");
}

ValueId Rewriter::sliced(ValueId id, const Shape& start, const Shape& shape) {
  if (shape == this->shape(id)) return id;
  return add(
      {.kind = OpKind::Slice, .type = {{}, shape}, .operands = {id}, .start = start, .step = Shape(shape.size(), 1)},
      graph_[id].name + "_part");
}

Graph Rewriter::finish() && {
  if (!has_replaced_) return old_;
  std::vector<bool> doomed =
      map_each(graph_.ops, [](const Op& op) { return has_value(op.kind) && !is_source(op.kind); });
  spare_operands(graph_, doomed);
  remove_ops(graph_, doomed);
  return std::move(graph_);
}

}  // namespace tileproof
