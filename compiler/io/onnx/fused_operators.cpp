// ONNX Runtime's own operators, which its optimiser writes in place of several of ONNX's. Each is imported as the nodes
// that it replaces would be, so that a model and its optimised form give graphs that are alike.
#include <algorithm>

#include "compiler/io/onnx/call.h"

namespace tileproof::onnx {
namespace {

/// An input with one element for each column of `x`.
Value row_input(Call& call, std::size_t position, std::string_view role, const Value& x) {
  Value row = call.input(position);
  require_same_type(x, row);
  if (x.rank() == 0 || row.shape != Shape{x.shape.back()})
    refuse("its {} is {}, for an input of {}", role, shape_text(row.shape), shape_text(x.shape));
  return row;
}

std::optional<Value> optional_row_input(Call& call, std::size_t position, std::string_view role, const Value& x) {
  return call.optional_input(position) ? std::optional(row_input(call, position, role, x)) : std::nullopt;
}

Value plus(Call& call, const Value& value, const std::optional<Value>& term) {
  return term ? call.idioms.arithmetic(OpKind::Add, value, *term) : value;
}

/// `transBatch` turns [r, b0, b1, c] into [b0, b1, r, c], and `trans` then swaps r and c. A vector is its own
/// transpose.
Value import_fused_matmul(Call& call) {
  const Value a = call.input(0);
  const Value b = call.input(1);
  require_same_type(a, b);
  const auto arranged = [&](const Value& value, std::string_view trans, std::string_view trans_batch) {
    Shape perm = numbers_from(0, value.rank());
    if (call.integer(trans_batch, 0) != 0) {
      require(a.rank() == b.rank() && a.rank() > 2, "{} needs operands of one rank, 3 or more, and they have {} and {}",
              trans_batch, a.rank(), b.rank());
      std::rotate(perm.begin(), perm.begin() + 1, perm.end() - 1);
    }
    if (call.integer(trans, 0) != 0 && value.rank() > 1) std::swap(perm.end()[-2], perm.back());
    return transpose(call.builder, value, perm);
  };
  const Value left = arranged(a, "transA", "transBatchA");
  const Value right = arranged(b, "transB", "transBatchB");
  return scaled(call.builder, matmul(call.builder, left, right), call.attribute<double>("alpha").value_or(1));
}

bool is_product(const Builder& builder, const Value& value) {
  return !value.is_constant() && builder.op(value.id).kind == OpKind::Matmul;
}

/// The node replaces `(input + bias) + skip` or `input + (skip + bias)`, and does not say which. A bias follows a
/// matmul, so it goes to the operand that is one.
Value import_skip_layer_norm(Call& call) {
  Builder& builder = call.builder;
  const Value x = call.input(0);
  const Value skip = call.input(1);
  require_same_type(x, skip);
  require(x.rank() == 2 || x.rank() == 3, "its input has rank {}, and must have 2 or 3", x.rank());
  if (skip.rank() < 2 ||
      extents(skip.shape, skip.rank() - 2, skip.rank()) != extents(x.shape, x.rank() - 2, x.rank()) ||
      broadcast_shape(skip.shape, x.shape) != x.shape) {
    refuse("its skip is {}, for an input of {}", shape_text(skip.shape), shape_text(x.shape));
  }
  const Value gamma = row_input(call, 2, "gamma", x);
  const auto beta = optional_row_input(call, 3, "beta", x);
  const auto bias = optional_row_input(call, 4, "bias", x);
  const Value sum = is_product(builder, skip) && !is_product(builder, x) ? plus(call, x, plus(call, skip, bias))
                                                                         : plus(call, plus(call, x, bias), skip);
  const Shape axes{x.rank() - 1};
  Value y = layer_norm(builder, {sum, axes, call.attribute<double>("epsilon").value_or(1e-12F), gamma, beta});
  if (call.node.outputs.size() > 1) {
    const Value statistic = builder.impossible(builder.zeros(DataType::Float, collapsed(x.shape, axes)),
                                               "its mean and inv_std_var are for training, and are not supported");
    call.more_outputs = {statistic, statistic, sum};
  }
  return y;
}

Value import_erf_gelu(Call& call) { return gelu(call.builder, call.input(0), true); }

Value import_bias_gelu(Call& call) {
  const Value x = call.input(0);
  return gelu(call.builder, plus(call, x, row_input(call, 1, "bias", x)), true);
}

Value import_fast_gelu(Call& call) {
  const Value x = call.input(0);
  return gelu(call.builder, plus(call, x, optional_row_input(call, 1, "bias", x)), false);
}

Value import_quick_gelu(Call& call) {
  const Value x = call.input(0);
  const Value steeper = scaled(call.builder, x, call.attribute<double>("alpha").value_or(1.702F));
  return elementwise(call.builder, OpKind::Mul, x, activate(call, "Sigmoid", steeper, ""));
}

/// ONNX Runtime fuses a Gemm with Relu, Sigmoid, Tanh and their like, but never with a GeLU.
Value import_fused_gemm(Call& call) {
  const auto activation = call.attribute<std::string>("activation");
  if (!activation) refuse("it lacks the attribute 'activation'");
  return activate(call, *activation, math_operators().at("Gemm").import(call), "activation_");
}

}  // namespace

Operators fused_operators() {
  return {
      {"com.microsoft.BiasGelu", {import_bias_gelu}},
      {"com.microsoft.FastGelu", {import_fast_gelu}},
      {"com.microsoft.FusedGemm", {import_fused_gemm}},
      {"com.microsoft.FusedMatMul", {import_fused_matmul}},
      {"com.microsoft.Gelu", {import_erf_gelu}},
      {"com.microsoft.QuickGelu", {import_quick_gelu}},
      {"com.microsoft.SkipLayerNormalization", {import_skip_layer_norm}},
  };
}

}  // namespace tileproof::onnx
