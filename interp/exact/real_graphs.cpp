// A graph over the reals. Layouts and the orders of sums mean nothing here.
#include <cmath>
#include <cstring>
#include <numeric>

#include "interp/exact/reals.h"
#include "interp/graph/graph_ops.h"

namespace tileproof::interp {
namespace {

class RealGraph {
 public:
  RealGraph(const Graph& graph, Reals& reals) : graph_(graph), reals_(reals), values_(graph.ops.size()) {}

  RealOutputs run() && {
    run_from(0, 0, 0);
    return std::move(outputs_);
  }

 private:
  /// Runs one trip of a loop's body, or the whole graph. Gives the index of its end.
  std::size_t run_from(std::size_t index, std::int64_t trip, int depth) {
    std::vector<std::pair<ValueId, RealRow>> next;
    for (; index < graph_.ops.size() && graph_.ops[index].kind != OpKind::End; ++index) {
      const Op& op = graph_.ops[index];
      if (op.kind == OpKind::Repeat) {
        const std::size_t body = index + 1;
        for (std::int64_t each = 0; each < op.trips; ++each) {
          if (depth == 0) outer_trip_ = each;
          index = run_from(body, each, depth + 1);
        }
      } else if (op.kind == OpKind::Next) {
        next.emplace_back(op.operands[0], operand(op, 1));
      } else if (op.kind == OpKind::Output) {
        outputs_[graph_[op.operands[0]].name] = operand(op, 0);
      } else if (op.kind != OpKind::Carry || trip == 0) {
        values_[index] = value_of(op);
        for (Real& value : values_[index]) value = is_source(op.kind) ? value : Reals::stored(value, op.type.element);
      }
    }
    for (auto& [carried, value] : next) values_[index_of(carried)] = std::move(value);
    return index;
  }

  const RealRow& operand(const Op& op, std::size_t which) const { return values_[index_of(op.operands[which])]; }
  const Shape& shape(const Op& op, std::size_t which) const { return graph_[op.operands[which]].type.shape; }

  RealRow value_of(const Op& op) {
    if (is_source(op.kind)) return reals_.input(op.name, op.type);
    if (is_move(op.kind)) return moved(op);
    const std::int64_t count = element_count(op.type.shape);
    switch (op.kind) {
      case OpKind::Carry:
      case OpKind::Cast: return operand(op, 0);
      case OpKind::Each: return strided(operand(op, 0), outer_trip_ * count, 1, count);
      case OpKind::Matmul: return matmul(op);
      case OpKind::Sum: return sum(op);
      case OpKind::Attention: return attention(op);
      case OpKind::Fold: return reals_.formula(*formula_of(graph_.machine, op.kernel), {operand(op, 0)}, count);
      case OpKind::Call: return reals_.formula(*formula_of(graph_.machine, op.kernel), broadcast(op), count);
      default: return is_binary(op.kind) ? binary(op) : by_rows(op);
    }
  }

  /// The machine's own move, on the numbers of the elements. What it pads with is number 0.
  RealRow moved(Op op) const {
    RealRow elements(1);
    std::vector<HostTensor> numbers;
    for (const ValueId id : op.operands) {
      const RealRow& values = values_[index_of(id)];
      std::vector<std::uint32_t> each(values.size());
      std::iota(each.begin(), each.end(), elements.size());
      elements.insert(elements.end(), values.begin(), values.end());
      numbers.push_back({{kF32, graph_[id].type.shape}, std::vector<std::uint8_t>(each.size() * sizeof each[0])});
      std::memcpy(numbers.back().bytes.data(), each.data(), numbers.back().bytes.size());
    }
    std::vector<const HostTensor*> operands(numbers.size());
    std::iota(operands.begin(), operands.end(), numbers.data());
    op.type.element = kF32;
    const HostTensor result = evaluate_move(op, operands);
    RealRow row(element_count(op.type.shape));
    for (std::size_t at = 0; at < row.size(); ++at) {
      std::uint32_t number = 0;
      std::memcpy(&number, &result.bytes[at * sizeof number], sizeof number);
      row[at] = elements[number];
    }
    return row;
  }

  std::vector<RealRow> broadcast(const Op& op) const {
    return map_each(op.operands, [&](ValueId id) {
      if (graph_[id].type.shape == op.type.shape) return values_[index_of(id)];
      return moved({.kind = OpKind::Broadcast, .type = op.type, .operands = {id}});
    });
  }

  RealRow binary(const Op& op) {
    auto apply = op.kind == OpKind::Add ? &Reals::add : &Reals::sub;
    if (op.kind == OpKind::Mul || op.kind == OpKind::Div) apply = op.kind == OpKind::Mul ? &Reals::mul : &Reals::div;
    std::vector<RealRow> operands = broadcast(op);
    for (std::size_t at = 0; at < operands[0].size(); ++at)
      operands[0][at] = (reals_.*apply)(operands[0][at], operands[1][at]);
    return std::move(operands[0]);
  }

  RealRow by_rows(const Op& op) {
    RealRow values = operand(op, 0);
    const std::size_t width = op.type.shape.back();
    for (std::size_t first = 0; first < values.size(); first += width) {
      const std::span<Real> row(&values[first], width);
      switch (op.kind) {
        case OpKind::Gelu: reals_.bias_gelu(row, RealRow(width)); break;
        case OpKind::BiasGelu: reals_.bias_gelu(row, operand(op, 1)); break;
        case OpKind::LayerNorm: reals_.layernorm(row, operand(op, 1), operand(op, 2), op.epsilon); break;
        case OpKind::Softmax: reals_.softmax(row); break;
        default: throw InternalError("an operation has no value over the reals");
      }
    }
    return values;
  }

  RealRow matmul(const Op& op) {
    const std::int64_t depth = shape(op, 0).back();
    const std::int64_t columns = op.type.shape.back();
    const std::int64_t matrices = std::ssize(operand(op, 1)) / (depth * columns);
    RealRow result(element_count(op.type.shape));
    const std::int64_t rows = std::ssize(result) / columns / matrices;
    for (std::int64_t matrix = 0; matrix < matrices; ++matrix) {
      for (std::int64_t n = 0; n < columns; ++n) {
        const RealRow column = strided(operand(op, 1), matrix * depth * columns + n, columns, depth);
        for (std::int64_t row = matrix * rows; row < (matrix + 1) * rows; ++row)
          result[row * columns + n] = reals_.dot(std::span(operand(op, 0)).subspan(row * depth, depth), column);
      }
    }
    return result;
  }

  RealRow sum(const Op& op) {
    RealRow result(element_count(op.type.shape));
    for (std::int64_t element = 0; element < std::ssize(result); ++element) {
      const SumTerms terms = sum_terms(shape(op, 0), op.axis, element);
      for (const Real term : strided(operand(op, 0), terms.first, terms.stride, terms.count))
        result[element] = reals_.add(result[element], term);
    }
    return result;
  }

  RealRow attention(const Op& op) {
    const std::int64_t queries = op.type.shape.end()[-2];
    const std::int64_t keys = shape(op, 1).end()[-2];
    const std::int64_t depth = shape(op, 0).back() / op.heads;
    const std::int64_t width = op.type.shape.back() / op.heads;
    RealRow result(element_count(op.type.shape));
    RealRow weights(keys);
    // A share is the part of one row that belongs to one head.
    for (std::int64_t share = 0; share < std::ssize(result) / width; ++share) {
      const std::int64_t first_key = share / op.heads / queries * keys * op.heads + share % op.heads;
      for (std::int64_t key = 0; key < keys; ++key) {
        weights[key] = reals_.dot(std::span(operand(op, 0)).subspan(share * depth, depth),
                                  std::span(operand(op, 1)).subspan((first_key + key * op.heads) * depth, depth));
      }
      reals_.softmax(weights, static_cast<float>(1 / std::sqrt(static_cast<double>(depth))));
      for (std::int64_t column = 0; column < width; ++column) {
        result[share * width + column] =
            reals_.dot(weights, strided(operand(op, 2), first_key * width + column, op.heads * width, keys));
      }
    }
    return result;
  }

  const Graph& graph_;
  Reals& reals_;
  std::vector<RealRow> values_;
  std::int64_t outer_trip_ = 0;
  RealOutputs outputs_;
};

}  // namespace

RealOutputs real_outputs(const Graph& graph, Reals& reals) { return RealGraph(graph, reals).run(); }

RealWork real_work(const Graph& graph) {
  RealWork work;
  std::vector<double> trips{1};
  for (const Op& op : graph.ops) {
    if (op.kind == OpKind::Repeat) trips.push_back(trips.back() * static_cast<double>(op.trips));
    if (op.kind == OpKind::End) trips.pop_back();
    if (!has_value(op.kind)) continue;
    const double elements = trips.back() * static_cast<double>(element_count(op.type.shape));
    work.numbers += elements;
    if (op.kind == OpKind::Matmul)
      work.products += elements * static_cast<double>(graph[op.operands[0]].type.shape.back());
    if (op.kind != OpKind::Attention) continue;
    const auto keys = static_cast<double>(graph[op.operands[1]].type.shape.end()[-2]);
    work.products += 2 * elements * keys;
    work.numbers += 2 * elements * keys * static_cast<double>(op.heads) / static_cast<double>(op.type.shape.back());
  }
  return work;
}

}  // namespace tileproof::interp
