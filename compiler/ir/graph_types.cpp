// The type rule of each operation.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/ir/attempt.h"
#include "compiler/ir/formula.h"
#include "compiler/ir/graph.h"
#include "compiler/ir/text.h"

namespace tileproof {
namespace {

void require_f16(const Graph& graph, const Op& op) {
  for (const ValueId operand : op.operands) {
    require(graph[operand].type.element == kF16, "{} computes in f16, and '{}' is not: cast it first", op_word(op.kind),
            graph[operand].name);
  }
}

void require_axis(const Op& op, const Shape& shape) {
  require(op.axis >= 0 && op.axis < std::ssize(shape), "there is no axis {} in a tensor of rank {}", op.axis,
          shape.size());
}

/// Whether both are stacks of matrices, with the same leading extents.
bool same_batch(const Shape& a, const Shape& b) {
  return a.size() >= 2 && a.size() == b.size() && std::equal(a.begin(), a.end() - 2, b.begin());
}

Shape matmul_shape(const Shape& left, const Shape& right) {
  require(left.size() >= 2 && (right.size() == 2 || same_batch(left, right)),
          "matmul takes [...,M,K], and [K,N] or [...,K,N] with the same leading extents, not [{}] and [{}]",
          fmt::join(left, ","), fmt::join(right, ","));
  const std::int64_t k = right[right.size() - 2];
  require(left.back() == k, "matmul's operands disagree on K: {} and {}", left.back(), k);
  Shape shape = left;
  shape.back() = right.back();
  return shape;
}

Shape attention_shape(const Op& op, Shape queries, const Shape& keys, const Shape& values) {
  require(same_batch(queries, keys) && same_batch(keys, values) && queries.back() == keys.back() &&
              keys[keys.size() - 2] == values[keys.size() - 2],
          "attention takes [...,Q,D], [...,K,D] and [...,K,V], not [{}], [{}] and [{}]", fmt::join(queries, ","),
          fmt::join(keys, ","), fmt::join(values, ","));
  require(op.heads >= 1 && keys.back() % op.heads == 0 && values.back() % op.heads == 0,
          "{} heads do not divide both {} and {} columns", op.heads, keys.back(), values.back());
  queries.back() = values.back();
  return queries;
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape shape = a.size() < b.size() ? b : a;
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    std::int64_t& extent = shape[shape.size() - shorter.size() + axis];
    require(extent == shorter[axis] || extent == 1 || shorter[axis] == 1, "[{}] and [{}] do not broadcast",
            fmt::join(a, ","), fmt::join(b, ","));
    extent = std::max(extent, shorter[axis]);
  }
  return shape;
}

Shape transpose_shape(const Op& op, const Shape& from) {
  require(std::ranges::is_permutation(op.perm, numbers_from(0, std::ssize(from))),
          "perm= must name each of the axes 0 to {} once", from.size() - 1);
  return map_each(op.perm, [&](std::int64_t axis) { return from[axis]; });
}

void check_slice(const Op& op, const Shape& from) {
  require(op.start.size() == from.size() && op.step.size() == from.size() && op.type.shape.size() == from.size(),
          "start=, stop= and step= need one entry for each of the {} axes", from.size());
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    const auto inside = [&](std::int64_t index) { return index >= 0 && index < from[axis]; };
    const std::int64_t step = op.step[axis];
    require(step != 0 && step >= -kMaxElements && step <= kMaxElements, "{} is no step for a slice", step);
    require(inside(op.start[axis]) && inside(op.start[axis] + (op.type.shape[axis] - 1) * step),
            "the slice reaches outside axis {}, whose extent is {}", axis, from[axis]);
  }
}

void check_pad(const Op& op, const Shape& from) {
  require(op.before.size() == from.size() && op.type.shape.size() == from.size(),
          "before= and after= need one entry for each of the {} axes", from.size());
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    require(op.before[axis] >= 0 && op.before[axis] <= op.type.shape[axis] - from[axis],
            "the padding of axis {} is negative", axis);
  }
}

Shape concat_shape(const Graph& graph, const Op& op) {
  const TensorType& first = graph[op.operands[0]].type;
  require_axis(op, first.shape);
  Shape shape = first.shape;
  shape[op.axis] = 0;
  for (const ValueId operand : op.operands) {
    TensorType other = graph[operand].type;
    if (other.shape.size() == shape.size()) {
      shape[op.axis] += other.shape[op.axis];
      other.shape[op.axis] = first.shape[op.axis];
    }
    if (other != first) {
      throw InputError(
          fmt::format("cannot concat {} and {} on axis {}", to_text(first), to_text(graph[operand].type), op.axis));
    }
  }
  return shape;
}

TensorType producer_type(const Graph& graph, const Op& op) {
  require_f16(graph, op);
  const Shape& shape = graph[op.operands[0]].type.shape;
  for (std::size_t position = 1; position < op.operands.size(); ++position) {
    const Op& row = graph[op.operands[position]];
    require(row.type.shape.size() <= shape.size() && row.type.shape.back() == shape.back() &&
                element_count(row.type.shape) == shape.back(),
            "'{}' must hold one value for each of the {} columns", row.name, shape.back());
  }
  require(op.type.element.format != Format::F32, "{} writes f16 or f8", op_word(op.kind));
  const std::int64_t granule = op.type.element.format == Format::F8 ? 4 : (op.kind == OpKind::BiasGelu ? 2 : 1);
  require(shape.back() % granule == 0, "this {} needs a multiple of {} columns, not {}", op_word(op.kind), granule,
          shape.back());
  return {op.type.element, shape};
}

TensorType call_type(const Graph& graph, const Op& op) {
  const Formula* formula = formula_of(graph.machine, op.kernel);
  require(formula != nullptr && formula->fold.has_value() == (op.kind == OpKind::Fold),
          "there is no such kernel as '{}'", op.kernel);
  require(op.operands.size() == formula->parameters, "{} takes {} operand{}, not {}", op.kernel, formula->parameters,
          formula->parameters == 1 ? "" : "s", op.operands.size());
  TensorType type = graph[op.operands[0]].type;
  for (const ValueId operand : op.operands) {
    require(graph[operand].type.element == type.element && type.element.format != Format::F8,
            "a call takes operands that are all f16 or all f32: cast '{}' first", graph[operand].name);
    type.shape = broadcast_shape(type.shape, graph[operand].type.shape);
  }
  if (formula->fold) type.shape.pop_back();
  if (type.shape.empty()) type.shape = {1};
  return type;
}

TensorType unchecked_type(const Graph& graph, const Op& op) {
  if (is_source(op.kind)) return op.type;
  TensorType type = graph[op.operands[0]].type;
  Shape& shape = type.shape;
  if (op.kind == OpKind::Reshape || op.kind == OpKind::Slice || op.kind == OpKind::Broadcast ||
      op.kind == OpKind::Pad) {
    if (auto cause = type_defect({type.element, op.type.shape})) throw InputError(*cause);
  }
  switch (op.kind) {
    case OpKind::Matmul:
      require(type.element.format != Format::F32 && type.element.format == graph[op.operands[1]].type.element.format,
              "matmul takes two f16 operands or two f8 ones: cast '{}' or '{}' first", graph[op.operands[0]].name,
              graph[op.operands[1]].name);
      return {kF16, matmul_shape(shape, graph[op.operands[1]].type.shape)};
    case OpKind::Sum:
      require_f16(graph, op);
      require_axis(op, shape);
      shape.erase(shape.begin() + op.axis);
      if (shape.empty()) shape = {1};
      return type;
    case OpKind::Attention:
      require_f16(graph, op);
      return {kF16, attention_shape(op, shape, graph[op.operands[1]].type.shape, graph[op.operands[2]].type.shape)};
    case OpKind::Broadcast:
      require(broadcast_shape(shape, op.type.shape) == op.type.shape, "[{}] does not broadcast to [{}]",
              fmt::join(shape, ","), fmt::join(op.type.shape, ","));
      return {type.element, op.type.shape};
    case OpKind::Softmax: require_f16(graph, op); return type;
    case OpKind::Gelu:
    case OpKind::BiasGelu:
    case OpKind::LayerNorm: return producer_type(graph, op);
    case OpKind::Add:
    case OpKind::Sub:
    case OpKind::Mul:
    case OpKind::Div: require_f16(graph, op); return {kF16, broadcast_shape(shape, graph[op.operands[1]].type.shape)};
    case OpKind::Call:
    case OpKind::Fold: return call_type(graph, op);
    case OpKind::Cast: return {op.type.element, shape};
    case OpKind::Transpose: return {type.element, transpose_shape(op, shape)};
    case OpKind::Reshape:
      require(element_count(op.type.shape) == element_count(shape), "cannot reshape {} elements into {}",
              element_count(shape), element_count(op.type.shape));
      return {type.element, op.type.shape};
    case OpKind::Slice: check_slice(op, shape); return {type.element, op.type.shape};
    case OpKind::Pad: check_pad(op, shape); return {type.element, op.type.shape};
    case OpKind::Concat: return {type.element, concat_shape(graph, op)};
    case OpKind::Each:
      require(shape.size() >= 2, "each needs a tensor of rank 2 or more, with one entry a trip on axis 0");
      shape.erase(shape.begin());
      return type;
    default: return type;
  }
}

}  // namespace

TensorType infer_type(const Graph& graph, const Op& op) {
  const OpDescription& syntax = description_of(op.kind);
  const int wanted = std::abs(syntax.operands);
  require(syntax.operands < 0 ? !op.operands.empty() : std::ssize(op.operands) == wanted,
          "{} takes {} operand{}, not {}", syntax.word, wanted, wanted == 1 ? "" : "s", op.operands.size());
  if (!has_value(op.kind)) return {};
  TensorType type = unchecked_type(graph, op);
  if (auto cause = type_defect(type)) throw InputError(*cause);
  return type;
}

}  // namespace tileproof
