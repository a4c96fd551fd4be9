#include <fmt/format.h>

#include <cmath>

#include "compiler/ir/declared_kernels.h"
#include "props/generators/draw.h"
#include "props/generators/graph_builder.h"
#include "props/generators/graphs.h"
#include "props/generators/tensor_types.h"

namespace tileproof {
namespace {

/// How one layer differs from the others.
enum class Oddity { None, Attribute, Wiring, Carried, Shared, Shown };

struct Style {
  std::int64_t batch = draw::percent(25) ? 2 : 1;
  std::int64_t rows = draw::between(2, 4);
  std::int64_t heads = draw::between(1, 3);
  std::int64_t depth = draw::count(1, 5);
  bool attends = draw::percent(60);
  bool is_gated = draw::percent(40);    ///< If it does not attend. The other layers are thin, and shrink well.
  bool is_fused = draw::percent(20);    ///< One matmul gives the queries, keys and values.
  bool is_crossed = draw::percent(20);  ///< The keys and values come from another input.
  bool is_in_f8 = draw::percent(6);     ///< The product of queries and keys is.
  bool shares_weights = draw::percent(15);
  bool has_bias = draw::percent(70);
  bool has_scalar_bias = draw::percent(12);
  OpKind bias = draw::percent(88) ? OpKind::Add : OpKind::Mul;
  Shape back = draw::percent(90) ? Shape{0, 2, 1, 3} : Shape{0, 3, 1, 2};  ///< The order in which heads are joined.

  std::int64_t width() const { return heads * depth; }
};

class Exporter {
 public:
  Exporter(const Machine& machine, Style style, std::string scaling)
      : builder_("exported", machine), style_(std::move(style)), scaling_(std::move(scaling)) {}

  Graph layers(std::int64_t count) && {
    const TensorType tokens{kF16, {style_.batch * style_.rows, style_.width()}};
    ValueId x = add({.kind = OpKind::Input, .type = tokens});
    other_ = add({.kind = OpKind::Input, .type = tokens});
    scale_ = parameter({style_.width()});
    if (style_.shares_weights) shared_ = parameter({style_.width(), style_.width()});
    const std::int64_t odd_layer = draw::between(0, count - 1);
    const Oddity oddity =
        draw::percent(55)
            ? Oddity::None
            : draw::one_of({Oddity::Attribute, Oddity::Wiring, Oddity::Carried, Oddity::Shared, Oddity::Shown});
    for (std::int64_t at = 0; at < count; ++at) x = layer(x, at == odd_layer ? oddity : Oddity::None);
    return std::move(*this).finish(draw::percent(20) ? shuffled(x) : x);
  }

  Graph shuffle() && {
    const ValueId x = add({.kind = OpKind::Input, .type = {kF16, draw_shape(draw::between(2, 4), 200)}});
    return std::move(*this).finish(shuffled(x));
  }

 private:
  ValueId add(Op op) { return builder_.append(std::move(op), false); }
  ValueId add(OpKind kind, std::vector<ValueId> operands) {
    return add({.kind = kind, .operands = std::move(operands)});
  }
  ValueId parameter(const Shape& shape) { return add({.kind = OpKind::Param, .type = {kF16, shape}}); }

  ValueId reshape(ValueId x, const Shape& shape) {
    return add({.kind = OpKind::Reshape, .type = {kF16, shape}, .operands = {x}});
  }

  ValueId transpose(ValueId x, const Shape& perm) {
    return add({.kind = OpKind::Transpose, .operands = {x}, .perm = perm});
  }

  Graph finish(ValueId last) && {
    shown_.insert(last);
    for (const ValueId value : shown_) add(OpKind::Output, {value});
    return std::move(builder_).so_far();
  }

  ValueId project(ValueId x, std::int64_t columns) {
    const ValueId product = add(OpKind::Matmul, {x, parameter({style_.width(), columns})});
    return style_.has_bias ? add(style_.bias, {product, parameter({style_.has_scalar_bias ? 1 : columns})}) : product;
  }

  /// Each as [batch, heads, rows, depth].
  std::vector<ValueId> projections(ValueId x) {
    const Shape apart{style_.batch, style_.heads, style_.rows, style_.depth};
    std::vector<ValueId> parts;
    if (style_.is_fused) {
      const ValueId all =
          transpose(reshape(project(x, 3 * style_.width()), {style_.batch, style_.rows, 3, style_.heads, style_.depth}),
                    {2, 0, 3, 1, 4});
      for (std::int64_t part = 0; part < 3; ++part) {
        Op slice{.kind = OpKind::Slice, .type = builder_.type(all), .operands = {all}, .start = {part, 0, 0, 0, 0}};
        slice.type.shape[0] = 1;
        slice.step = Shape(slice.start.size(), 1);
        parts.push_back(reshape(add(std::move(slice)), apart));
      }
      return parts;
    }
    for (const ValueId from : {x, style_.is_crossed ? other_ : x, style_.is_crossed ? other_ : x}) {
      const ValueId rows = project(from, style_.width());
      parts.push_back(transpose(reshape(rows, {style_.batch, style_.rows, style_.heads, style_.depth}), {0, 2, 1, 3}));
    }
    return parts;
  }

  ValueId attention(ValueId x) {
    const std::vector<ValueId> parts = projections(x);
    std::vector factors{parts[0], transpose(parts[1], {0, 1, 3, 2})};
    for (ValueId& factor : factors) {
      if (style_.is_in_f8) factor = add({.kind = OpKind::Cast, .type = {kF8}, .operands = {factor}});
    }
    ValueId scores = add(OpKind::Matmul, factors);
    if (!scaling_.empty()) scores = add({.kind = OpKind::Call, .operands = {scores}, .kernel = scaling_});
    const ValueId weighed = add(OpKind::Matmul, {add(OpKind::Softmax, {scores}), parts[2]});
    return reshape(transpose(weighed, style_.back), Shape(builder_.type(x).shape));
  }

  ValueId feed_forward(ValueId x) {
    if (!style_.is_gated) return project(x, style_.width());
    const ValueId gate = add(OpKind::Gelu, {project(x, style_.width())});
    return add(OpKind::Mul, {gate, project(style_.is_crossed ? other_ : x, style_.width())});
  }

  ValueId layer(ValueId x, Oddity oddity) {
    const Shape row{style_.width()};
    const ValueId normed = add({.kind = OpKind::LayerNorm,
                                .operands = {x, oddity == Oddity::Shared ? parameter(row) : scale_, parameter(row)},
                                .epsilon = oddity == Oddity::Attribute ? 0.25F : kUsualEpsilon});
    const ValueId mixed = style_.attends ? attention(normed) : feed_forward(normed);
    if (oddity == Oddity::Shown) shown_.insert(draw::percent(50) ? mixed : x);
    const ValueId last = oddity == Oddity::Wiring ? normed : mixed;
    const ValueId change = shared_ ? add(OpKind::Matmul, {last, *shared_}) : add(OpKind::Gelu, {last});
    return add(OpKind::Add, {oddity == Oddity::Carried ? other_ : x, change});
  }

  /// A transpose, mostly its inverse too, and reshapes and slices around them.
  ValueId shuffled(ValueId x) {
    const auto stir = [&](std::int64_t moves) {
      for (; moves > 0; --moves) {
        x = builder_.of_kind(draw::one_of({OpKind::Reshape, OpKind::Slice}), x);
        if (draw::percent(90)) builder_.pin(x, std::nullopt);
      }
    };
    stir(draw::between(0, 1));
    const Shape perm = draw_permutation(builder_.type(x).shape.size());
    x = transpose(x, perm);
    if (draw::percent(70)) x = transpose(x, inverse_permutation(perm));
    stir(draw::between(0, 3));
    return x;
  }

  GraphBuilder builder_;
  Style style_;
  std::string scaling_;  ///< The kernel that scales the scores, if there is one.
  ValueId other_{};
  ValueId scale_{};
  std::optional<ValueId> shared_;
  std::set<ValueId> shown_;
};

}  // namespace

Graph draw_exported_graph(const Machine& machine) {
  const Style style;
  if (draw::percent(15)) return Exporter(machine, style, "").shuffle();
  Machine declaring = machine;
  std::string scaling;
  if (style.attends && draw::percent(style.depth == 1 ? 30 : 94)) {
    const auto usual = static_cast<float>(1 / std::sqrt(static_cast<double>(style.depth)));
    const float factor = draw::percent(92) ? usual : draw::one_of({usual / 2, std::nextafter(usual, 0.0F)});
    const std::string definition = fmt::format("(x) = x {} {}", draw::percent(92) ? '*' : '/', formula_number(factor));
    scaling = declare_kernel(declaring, "scale", definition).name;
  }
  const std::int64_t layers = draw::percent(style.attends ? 80 : 10) ? 1 : draw::one_of({2, 3, 3, 3, 4, 4, 5});
  return Exporter(declaring, style, scaling).layers(layers);
}

}  // namespace tileproof
