#include "interp/graph/graph_evaluator.h"

#include "compiler/ir/formula.h"
#include "interp/graph/graph_ops.h"
#include "interp/host.h"
#include "interp/numbers/numbers.h"

namespace tileproof::interp {
namespace {

/// Every computed value is kept to the end, beside the working space of one operation: offset tables, or floats and
/// partial sums.
Bytes evaluation_host_bytes(const Graph& graph) {
  constexpr Bytes kWorkingBytesPerElement = 20;
  Bytes values = 0;
  std::int64_t largest = 0;
  for (const Op& op : graph.ops) {
    if (!has_value(op.kind) || is_source(op.kind)) continue;
    values += host_bytes(op.type);
    largest = std::max(largest, element_count(op.type.shape));
    if (op.kind != OpKind::Matmul) continue;
    const Shape& right = graph[op.operands[1]].type.shape;
    const std::int64_t rows = element_count(op.type.shape) / right.back();
    largest = std::max(largest, round_up(right[right.size() - 2], panel_lanes(kF8)) * std::max(rows, right.back()));
  }
  return values + kWorkingBytesPerElement * largest;
}

class Evaluator {
 public:
  Evaluator(const Graph& graph, const Tensors& inputs, Arithmetic arithmetic)
      : graph_(graph), inputs_(inputs), arithmetic_(arithmetic), values_(graph.ops.size()) {
    require_host_memory(graph.name, evaluation_host_bytes(graph));
  }

  Tensors run(const Observer& observer) {
    Tensors outputs;
    std::vector<const HostTensor*> operands;
    for (std::size_t index = 0; index < graph_.ops.size(); ++index) {
      const Op& op = graph_.ops[index];
      operands.clear();
      for (const ValueId operand : op.operands) operands.push_back(&value(operand));
      if (has_value(op.kind)) {
        if (!is_source(op.kind)) values_[index] = value_of(index, operands);
        const HostTensor& result = value(value_id(index));
        if (observer) observer(op, operands, result);
      } else if (op.kind == OpKind::Repeat) {
        loops_.push_back({index});
      } else if (op.kind == OpKind::Next) {
        next_values_.emplace_back(op.operands[0], *operands[1]);
      } else if (op.kind == OpKind::End) {
        index = end_trip(index);
      } else {
        outputs.emplace(graph_[op.operands[0]].name, *operands[0]);
      }
    }
    return outputs;
  }

 private:
  struct Loop {
    std::size_t start = 0;
    std::int64_t trip = 0;
  };

  const HostTensor& value(ValueId id) const {
    const Op& op = graph_[id];
    return is_source(op.kind) ? fed_tensor(inputs_, op.name, op.type) : values_[index_of(id)];
  }

  HostTensor value_of(std::size_t index, Operands operands) const {
    const Op& op = graph_.ops[index];
    if (is_move(op.kind)) return evaluate_move(op, operands);
    switch (op.kind) {
      case OpKind::Matmul: return evaluate_matmul(op, *operands[0], *operands[1], arithmetic_);
      case OpKind::Sum: return evaluate_sum(op, *operands[0], arithmetic_);
      case OpKind::Attention: return evaluate_attention(op, operands, arithmetic_);
      case OpKind::Call:
      case OpKind::Fold: return evaluate_call(op, *formula_of(graph_.machine, op.kernel), operands);
      case OpKind::Carry: return loops_.back().trip == 0 ? *operands[0] : values_[index];
      case OpKind::Each: {
        const auto entry = operands[0]->bytes.begin() + loops_.front().trip * host_bytes(op.type);
        return {op.type, {entry, entry + host_bytes(op.type)}};
      }
      case OpKind::Gelu:
      case OpKind::BiasGelu:
      case OpKind::LayerNorm:
      case OpKind::Softmax: return evaluate_rows(op, operands, arithmetic_);
      default: return evaluate_elementwise(op, operands);
    }
  }

  /// Returns the index of the operation to go on after.
  std::size_t end_trip(std::size_t end) {
    for (auto& [carried, value] : next_values_) values_[index_of(carried)] = std::move(value);
    next_values_.clear();
    Loop& loop = loops_.back();
    if (++loop.trip < graph_.ops[loop.start].trips) return loop.start;
    loops_.pop_back();
    return end;
  }

  const Graph& graph_;
  const Tensors& inputs_;
  Arithmetic arithmetic_;
  std::vector<HostTensor> values_;
  std::vector<Loop> loops_;
  std::vector<std::pair<ValueId, HostTensor>> next_values_;  ///< They take effect together, at the end of the trip.
};

}  // namespace

Tensors evaluate(const Graph& graph, const Tensors& inputs, const Observer& observer) {
  return Evaluator(graph, inputs, Arithmetic::Machine).run(observer);
}

std::map<std::string, std::vector<float>> evaluate_reference(const Graph& graph, const Tensors& inputs) {
  std::map<std::string, std::vector<float>> outputs;
  for (const auto& [name, tensor] : Evaluator(graph, inputs, Arithmetic::Reference).run({})) {
    const std::vector<double> values = to_doubles(tensor);
    outputs[name].assign(values.begin(), values.end());
  }
  return outputs;
}

std::map<std::string, std::vector<float>> evaluate_unrounded(const Graph& graph, const Tensors& inputs) {
  // Once every value is F32, the reference has nothing to round to, and each cast is a copy.
  Graph wide = graph;
  for (Op& op : wide.ops) op.type.element = kF32;
  require_host_memory(graph.name, evaluation_host_bytes(wide));
  Tensors wide_inputs;
  for (const Op& op : graph.ops) {
    if (is_source(op.kind)) wide_inputs.emplace(op.name, convert(fed_tensor(inputs, op.name, op.type), kF32));
  }
  return evaluate_reference(wide, wide_inputs);
}

}  // namespace tileproof::interp
