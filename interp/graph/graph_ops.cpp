// The operations in which each element of the result comes from one element of each operand.
#include "interp/graph/graph_ops.h"

#include "interp/host.h"
#include "interp/numbers/arithmetic.h"
#include "interp/numbers/numbers.h"
#include "interp/offset_table.h"

namespace tileproof::interp {
namespace {

OffsetTable all_offsets(const TensorType& type) { return strided_offsets(type.shape, 0, host_strides(type)); }

/// The tensor of `type` that is met by walking through `from` with these strides.
HostTensor gather(const TensorType& type, const HostTensor& from, Bytes first, const Shape& strides) {
  HostTensor result = zero_tensor(type);
  copy_elements(type.element, result.bytes.data(), all_offsets(type), from.bytes.data(),
                strided_offsets(type.shape, first, strides));
  return result;
}

void insert(HostTensor& whole, const Shape& origin, const HostTensor& part) {
  copy_elements(whole.type.element, whole.bytes.data(), host_offsets(whole.type, origin, part.type.shape),
                part.bytes.data(), all_offsets(part.type));
}

HostTensor transpose(const Op& op, const HostTensor& from) {
  const Shape from_strides = host_strides(from.type);
  return gather(op.type, from, 0, map_each(op.perm, [&](std::int64_t axis) { return from_strides[axis]; }));
}

HostTensor slice(const Op& op, const HostTensor& from) {
  Shape strides = host_strides(from.type);
  Bytes first = 0;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    first += op.start[axis] * strides[axis];
    // An axis with one index may have any step, however large.
    strides[axis] *= op.type.shape[axis] == 1 ? 0 : op.step[axis];
  }
  return gather(op.type, from, first, strides);
}

HostTensor concat(const Op& op, Operands operands) {
  HostTensor result = zero_tensor(op.type);
  Shape origin(op.type.shape.size(), 0);
  for (const HostTensor* part : operands) {
    insert(result, origin, *part);
    origin[op.axis] += part->type.shape[op.axis];
  }
  return result;
}

HostTensor pad(const Op& op, const HostTensor& from) {
  HostTensor result = zero_tensor(op.type);
  insert(result, op.before, from);
  return result;
}

HostTensor broadcast(const TensorType& type, const HostTensor& from) {
  const Shape from_strides = host_strides(from.type);
  Shape strides(type.shape.size(), 0);
  const std::size_t missing = strides.size() - from_strides.size();
  for (std::size_t axis = 0; axis < from_strides.size(); ++axis) {
    if (from.type.shape[axis] != 1) strides[missing + axis] = from_strides[axis];
  }
  return gather(type, from, 0, strides);
}

double binary_value(OpKind kind, double a, double b) {
  switch (kind) {
    case OpKind::Add: return a + b;
    case OpKind::Sub: return a - b;
    case OpKind::Mul: return a * b;
    default: return a / b;
  }
}

/// A double holds a sum or product of two F16 values exactly, and enough of a quotient, so this is correctly rounded.
HostTensor binary(const Op& op, Operands operands) {
  HostTensor result = broadcast(op.type, *operands[0]);
  const HostTensor second = broadcast(op.type, *operands[1]);
  const ElementType type = op.type.element;
  for (Bytes at = 0; at < std::ssize(result.bytes); at += element_bytes(type)) {
    const double a = decode(type, &result.bytes[at]);
    const double b = decode(type, &second.bytes[at]);
    encode(type, binary_value(op.kind, a, b), &result.bytes[at]);
  }
  return result;
}

}  // namespace

HostTensor evaluate_move(const Op& op, Operands operands) {
  switch (op.kind) {
    case OpKind::Copy:
    case OpKind::Reshape: return {op.type, operands[0]->bytes};
    case OpKind::Transpose: return transpose(op, *operands[0]);
    case OpKind::Slice: return slice(op, *operands[0]);
    case OpKind::Concat: return concat(op, operands);
    case OpKind::Broadcast: return broadcast(op.type, *operands[0]);
    case OpKind::Pad: return pad(op, *operands[0]);
    default: throw InternalError("this operation is not a move");
  }
}

HostTensor convert(HostTensor tensor, ElementType element) {
  if (tensor.type.element == element) return tensor;
  HostTensor converted = zero_tensor({element, tensor.type.shape});
  const std::int64_t count = element_count(tensor.type.shape);
  for (std::int64_t index = 0; index < count; ++index) set_element(converted, index, element_at(tensor, index));
  return converted;
}

HostTensor evaluate_call(const Op& op, const Formula& formula, Operands operands) {
  std::vector<std::vector<float>> values;
  for (const HostTensor* operand : operands) {
    const std::vector<double> wide = to_doubles(formula.fold ? *operand : broadcast(op.type, *operand));
    values.emplace_back(wide.begin(), wide.end());
  }
  const std::vector<float> results = formula_values(formula, values, element_count(op.type.shape));
  return from_doubles(op.type, std::vector<double>(results.begin(), results.end()));
}

HostTensor evaluate_elementwise(const Op& op, Operands operands) {
  if (is_binary(op.kind)) return binary(op, operands);
  if (op.kind != OpKind::Cast) throw InternalError("this operation is not elementwise");
  return convert(*operands[0], op.type.element);
}

}  // namespace tileproof::interp
