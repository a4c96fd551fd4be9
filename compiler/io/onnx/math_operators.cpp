// The operators that the built-in kernels compute.
#include <algorithm>

#include "compiler/io/onnx/call.h"
#include "compiler/io/onnx/folding.h"
#include "compiler/io/onnx/formulas.h"

namespace tileproof::onnx {
namespace {

template <OpKind kind>
Value import_arithmetic(Call& call) {
  const Value a = call.input(0);
  const Value b = call.input(1);
  require_same_type(a, b);
  return call.idioms.arithmetic(kind, a, b);
}

Value import_matmul(Call& call) {
  require_same_type(call.input(0), call.input(1));
  return matmul(call.builder, call.input(0), call.input(1));
}

Value import_gemm(Call& call) {
  Builder& builder = call.builder;
  const auto matrix = [&](std::size_t position, std::string_view attribute) {
    const Value value = call.input(position);
    require(value.rank() == 2, "input {} has rank {}, and is no matrix", position, value.rank());
    return call.integer(attribute, 0) != 0 ? transpose(builder, value, {1, 0}) : value;
  };
  const Value a = matrix(0, "transA");
  const Value b = matrix(1, "transB");
  const auto c = call.optional_input(2);
  const double beta = call.attribute<double>("beta").value_or(1);
  require_same_type(a, b);
  Value product = scaled(builder, matmul(builder, a, b), call.attribute<double>("alpha").value_or(1));
  if (!c) return product;
  require_same_type(a, *c);
  require_broadcast(c->shape, product.shape);
  // As in BLAS and ONNX Runtime, a beta of 0 leaves C unread, NaNs and all.
  return beta == 0 ? product : elementwise(builder, OpKind::Add, product, scaled(builder, *c, beta));
}

/// The zeros in front of each spatial axis, and then those behind each.
Shape conv_pads(Call& call, const Shape& image, const Shape& kernel) {
  const std::string mode = call.attribute<std::string>("auto_pad").value_or("NOTSET");
  const Shape none(2 * image.size(), 0);
  Shape pads = call.attribute<Shape>("pads").value_or(none);
  const auto is_sane = [](std::int64_t amount) { return amount >= 0 && amount <= kMaxElements; };
  if (pads.size() != none.size() || !std::ranges::all_of(pads, is_sane)) refuse("its pads are {}", shape_text(pads));
  require(mode == "NOTSET" || pads == none, "it has both pads and auto_pad");
  if (mode == "NOTSET" || mode == "VALID") return pads;
  require(mode == "SAME_UPPER" || mode == "SAME_LOWER", "there is no auto_pad '{}'", printable(mode));
  for (std::size_t axis = 0; axis < image.size(); ++axis) {
    const std::int64_t total = round_up(image[axis], kernel[axis]) - image[axis];
    pads[axis] = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
    pads[axis + image.size()] = total - pads[axis];
  }
  return pads;
}

/// Patches that do not overlap are a transpose of the image, and then the convolution is a matmul.
Value import_conv(Call& call) {
  Builder& builder = call.builder;
  Value x = call.input(0);
  const Value w = call.input(1);
  const std::int64_t rank = x.rank();
  if (rank < 3 || w.rank() != rank) refuse("it convolves {} with {}", shape_text(x.shape), shape_text(w.shape));
  require(x.count() > 0 && w.count() > 0, "it computes on an empty tensor");
  require_same_type(x, w);
  const Shape kernel = extents(w.shape, 2, rank);
  const Shape ones(kernel.size(), 1);
  require(call.attribute<Shape>("kernel_shape").value_or(kernel) == kernel, "its kernel_shape is not its weights'");
  require(call.integer("group", 1) == 1 && call.attribute<Shape>("strides").value_or(ones) == kernel &&
              call.attribute<Shape>("dilations").value_or(ones) == ones,
          "it is supported only as a patch embedding: strides equal to the kernel, one group and no dilation");
  require(w.shape[1] == x.shape[1], "it has weights for {} channels, and an image of {}", w.shape[1], x.shape[1]);
  const Shape pads = conv_pads(call, extents(x.shape, 2, rank), kernel);
  x = pad(builder, x, joined({0, 0}, extents(pads, 0, rank - 2)),
          joined({0, 0}, extents(pads, rank - 2, std::ssize(pads))), builder.zeros(x.type, {}));

  Shape grid;
  Shape covered = extents(x.shape, 0, 2);
  Shape cut = covered;
  Shape outer{0};
  Shape inner{1};
  for (std::int64_t axis = 0; axis < rank - 2; ++axis) {
    grid.push_back(x.shape[axis + 2] / kernel[axis]);
    require(grid.back() > 0, "its kernel is larger than its image");
    covered.push_back(grid.back() * kernel[axis]);
    cut.insert(cut.end(), {grid.back(), kernel[axis]});
    outer.push_back(2 * axis + 2);
    inner.push_back(2 * axis + 3);
  }
  x = slice(builder, x, Shape(rank, 0), Shape(rank, 1), covered);
  const std::int64_t features = w.shape[0];
  const std::int64_t k = w.count() / features;
  const Value patches =
      reshape(transpose(builder, reshape(x, cut), joined(outer, inner)), {x.shape[0], element_count(grid), k});
  Value y = matmul(builder, patches, transpose(builder, reshape(w, {features, k}), {1, 0}));
  if (const auto bias = call.optional_input(2)) {
    if (bias->shape != Shape{features}) refuse("its bias is {}, for {} features", shape_text(bias->shape), features);
    require_same_type(x, *bias);
    y = elementwise(builder, OpKind::Add, y, *bias);
  }
  return reshape(transpose(builder, y, {0, 2, 1}), joined({x.shape[0], features}, grid));
}

Value import_gelu(Call& call) {
  const std::string form = call.attribute<std::string>("approximate").value_or("none");
  require(form == "none" || form == "tanh", "there is no approximation '{}'", printable(form));
  return gelu(call.builder, call.input(0), form == "none");
}

Value import_softmax(Call& call) {
  const Value x = call.input(0);
  // Before opset 13, the input is a matrix whose rows are all the axes from `axis` on.
  const bool flattens = call.opset < 13;
  const std::int64_t axis = axis_in(call.integer("axis", flattens ? 1 : -1), x.rank());
  return call.idioms.softmax(x, numbers_from(axis, flattens ? x.rank() : axis + 1));
}

Value import_layer_norm(Call& call) {
  const Value x = call.input(0);
  require(call.integer("stash_type", 1) == 1, "its stash_type must be float, as the kernel's is");
  const Normalisation norm{x, numbers_from(axis_in(call.integer("axis", -1), x.rank()), x.rank()),
                           call.attribute<double>("epsilon").value_or(1e-5F), call.input(1), call.optional_input(2)};
  Value y = layer_norm(call.builder, norm);
  if (call.node.outputs.size() > 1) {
    call.more_outputs = {reduce(call.builder, x, norm.axes, true), inverse_deviation(call.builder, norm)};
    for (Value& statistic : call.more_outputs) {
      if (!statistic.is_constant()) statistic.type = DataType::Float;
    }
  }
  return y;
}

Value cast(Call& call, DataType type) {
  Value x = call.input(0);
  // These bear only on 8-bit floats, which are refused.
  call.flag("saturate", true, 19);
  call.attribute<std::string>("round_mode", 24);
  if (x.is_constant()) return fold_cast(call.builder, x, type);
  if (type == DataType::Bool && x.type != type) {
    x = apply(call.builder, {"holds", "$0 != 0", Range::Bounded}, {x});
  } else if (type != DataType::Bool && (!is_float(type) || type == DataType::Bfloat16)) {
    refuse("a cast from {} to {} is supported only on constants", type_name(x.type), type_name(type));
  }
  x.type = type;
  return x;
}

Value import_cast(Call& call) {
  const std::int64_t type = call.required_integer("to");
  require(type == static_cast<std::int32_t>(type), "there is no type {}", type);
  return cast(call, static_cast<DataType>(type));
}

Value import_cast_like(Call& call) { return cast(call, call.input(1).type); }

}  // namespace

Operators math_operators() {
  return {
      {"Add", {import_arithmetic<OpKind::Add>}},
      {"Cast", {import_cast}},
      {"CastLike", {import_cast_like, 15}},
      {"Conv", {import_conv}},
      {"Div", {import_arithmetic<OpKind::Div>}},
      {"Gelu", {import_gelu, 20}},
      {"Gemm", {import_gemm}},
      // ONNX has it from opset 17, but ONNX Runtime writes it into older models too.
      {"LayerNormalization", {import_layer_norm}},
      {"MatMul", {import_matmul}},
      {"Mul", {import_arithmetic<OpKind::Mul>}},
      {"Softmax", {import_softmax}},
      {"Sub", {import_arithmetic<OpKind::Sub>}},
  };
}

}  // namespace tileproof::onnx
