// Attention and RotaryEmbedding, spelled out as exporters spell them for older opsets. So one pass recognises both.
#include <cmath>

#include "compiler/io/onnx/call.h"
#include "compiler/io/onnx/formulas.h"

namespace tileproof::onnx {
namespace {

/// As [batch, heads, sequence, depth], from that or from [batch, sequence, heads * depth].
Value by_heads(Call& call, const Value& x, std::string_view attribute) {
  const std::int64_t heads = call.integer(attribute, 0);
  require(x.rank() == 3 || x.rank() == 4, "an input has rank {}, and must have 3 or 4", x.rank());
  require(x.count() > 0, "it computes on an empty tensor");
  if (x.rank() == 4) return x;
  require(heads > 0 && x.shape[2] % heads == 0, "its {} is {}, for {} columns", attribute, heads, x.shape[2]);
  return transpose(call.builder, reshape(x, {x.shape[0], x.shape[1], heads, x.shape[2] / heads}), {0, 2, 1, 3});
}

/// The reverse, if `like` has rank 3.
Value as_given(Builder& builder, const Value& x, const Value& like) {
  if (like.rank() == 4) return x;
  return reshape(transpose(builder, x, {0, 2, 1, 3}), {x.shape[0], x.shape[2], x.shape[1] * x.shape[3]});
}

/// Each head of keys or values serves a run of the queries' heads.
Value for_each_head(Builder& builder, const Value& x, std::int64_t heads) {
  const Shape& shape = x.shape;
  require(heads % shape[1] == 0, "it has {} heads of queries, and {} of keys or values", heads, shape[1]);
  const Value repeated = broadcast(builder, reshape(x, {shape[0], shape[1], 1, shape[2], shape[3]}),
                                   {shape[0], shape[1], heads / shape[1], shape[2], shape[3]});
  return reshape(repeated, {shape[0], heads, shape[2], shape[3]});
}

/// The sum of the masks for scores of this shape, in which the first `past` keys come from the cache.
std::optional<Value> mask_of(Call& call, DataType type, const Shape& scores, std::int64_t past) {
  Builder& builder = call.builder;
  const Value hidden = builder.filled(type, {}, -HUGE_VAL);
  const std::int64_t keys = scores[3];
  std::optional<Value> mask = call.optional_input(3);
  if (mask) {
    if (mask->type == DataType::Bool) mask = where(builder, *mask, builder.zeros(type, {}), hidden);
    require_same_type(*mask, hidden);
    require(mask->rank() > 0 && mask->shape.back() <= keys, "its mask is {}", shape_text(mask->shape));
    Shape after(mask->shape.size(), 0);
    if (call.opset >= 24) after.back() = keys - mask->shape.back();
    mask = pad(builder, *mask, Shape(after.size(), 0), after, hidden);
    require_broadcast(mask->shape, scores);
  }
  const auto show_only = [&](const Shape& shape, const auto& keys_of_row) {
    Value term = builder.zeros(type, shape);
    for (std::int64_t index = term.count(); index-- > 0;)
      term.set_real(index, index % keys < keys_of_row(index / keys) ? 0 : -HUGE_VAL);
    mask = mask ? elementwise(builder, OpKind::Add, *mask, term) : term;
  };
  const bool is_causal = call.flag("is_causal", false);
  if (is_causal) show_only({scores[2], keys}, [&](std::int64_t query) { return past + query + 1; });
  if (const auto lengths = call.opset >= 24 ? call.optional_integers(6, "nonpad_kv_seqlen") : std::nullopt) {
    require(!is_causal, "is_causal with nonpad_kv_seqlen is ambiguous");
    require(std::ssize(*lengths) == scores[0], "it has {} lengths for a batch of {}", lengths->size(), scores[0]);
    show_only({scores[0], 1, 1, keys}, [&](std::int64_t entry) { return (*lengths)[entry]; });
  }
  return mask;
}

Value import_attention(Call& call) {
  Builder& builder = call.builder;
  const Value queries = by_heads(call, call.input(0), "q_num_heads");
  const auto with_past = [&](std::size_t position) {
    const Value own = by_heads(call, call.input(position), "kv_num_heads");
    require(own.shape[0] == queries.shape[0], "its inputs differ in their batch");
    const auto past = call.optional_input(position + 3);
    require(!past || past->rank() == 4, "its past keys and values must have rank 4");
    return past ? concat(builder, {*past, own}, 2) : own;
  };
  const Value keys = with_past(1);
  const Value values = with_past(2);
  require_same_type(queries, keys);
  const std::int64_t heads = queries.shape[1];
  const double scale = call.attribute<double>("scale").value_or(1 / std::sqrt(static_cast<double>(queries.shape[3])));
  const Value product = matmul(builder, scaled(builder, queries, scale),
                               transpose(builder, for_each_head(builder, keys, heads), {0, 1, 3, 2}));

  const auto past = call.optional_input(4);
  const auto mask = mask_of(call, product.type, product.shape, past ? past->shape[2] : 0);
  const Value masked = mask ? call.idioms.arithmetic(OpKind::Add, product, *mask) : product;
  const double cap = call.attribute<double>("softcap").value_or(0);
  // The specification caps the masked scores, which would show what a mask hides. ONNX Runtime caps them first.
  require(cap <= 0 || !mask, "softcap with a mask is ambiguous");
  const Value capped =
      cap > 0 ? apply(builder, {"softcap", "$1 * tanh($0 / $1)"}, {masked, builder.filled(DataType::Float, {}, cap)})
              : masked;
  // The kernel's precision is fixed.
  call.integer("softmax_precision", 0);
  Value weights = call.idioms.softmax(capped, {3});
  // A query that sees no key gives zeros.
  if (mask) {
    const Value zero = builder.zeros(weights.type, {});
    const Value is_nan = call.idioms.is_nan(weights);
    weights = call.idioms.unguarded(is_nan, zero, weights).value_or(where(builder, is_nan, zero, weights));
  }
  const std::int64_t shown = call.integer("qk_matmul_output_mode", 0);
  require(shown >= 0 && shown <= 3, "there is no qk_matmul_output_mode {}", shown);
  call.more_outputs = {keys, values, std::array{product, masked, capped, weights}.at(shown)};
  return as_given(builder, matmul(builder, weights, for_each_head(builder, values, heads)), call.input(0));
}

Value import_rotary_embedding(Call& call) {
  Builder& builder = call.builder;
  const Value x = by_heads(call, call.input(0), "num_heads");
  const std::int64_t depth = x.shape[3];
  const std::int64_t asked = call.integer("rotary_embedding_dim", 0);
  const std::int64_t turned = asked == 0 ? depth : asked;
  require(turned > 0 && turned <= depth && turned % 2 == 0, "it turns {} of {} columns", turned, depth);
  const std::int64_t half = turned / 2;
  const auto table = [&](std::size_t position) {
    Value angles = call.input(position);
    require_same_type(x, angles);
    if (auto rows = call.optional_integers(3, "position_ids")) {
      require(angles.rank() == 2, "with position_ids, its caches must have rank 2");
      for (std::int64_t& row : *rows) row = index_in(row, angles.shape[0]);
      angles = reshape(take(builder, angles, 0, *rows), joined(call.input(3).shape, {angles.shape[1]}));
    }
    if (angles.rank() != 3 || (angles.shape[0] != 1 && angles.shape[0] != x.shape[0]) ||
        extents(angles.shape, 1, 3) != Shape{x.shape[2], half}) {
      refuse("its angles are {}, for an input of {}", shape_text(angles.shape), shape_text(x.shape));
    }
    return reshape(angles, {angles.shape[0], 1, x.shape[2], half});
  };
  const Value cosines = table(1);
  const Value sines = table(2);
  const bool interleaved = call.flag("interleaved", false);
  const Value first = slice_axis(builder, x, 3, 0, half, interleaved ? 2 : 1);
  const Value second = slice_axis(builder, x, 3, interleaved ? 1 : half, half, interleaved ? 2 : 1);
  const auto turn = [&](OpKind kind, const Value& along, const Value& across) {
    const Value near = elementwise(builder, OpKind::Mul, along, cosines);
    const Value sum = elementwise(builder, kind, near, elementwise(builder, OpKind::Mul, across, sines));
    return interleaved ? reshape(sum, joined(sum.shape, {1})) : sum;
  };
  const Value pairs =
      concat(builder, {turn(OpKind::Sub, first, second), turn(OpKind::Add, second, first)}, interleaved ? 4 : 3);
  const Value y = concat(
      builder,
      {reshape(pairs, joined(extents(x.shape, 0, 3), {turned})), slice_axis(builder, x, 3, turned, depth - turned)}, 3);
  return as_given(builder, y, call.input(0));
}

}  // namespace

Operators attention_operators() {
  return {
      {"Attention", {import_attention, 23}},
      {"RotaryEmbedding", {import_rotary_embedding, 23}},
  };
}

}  // namespace tileproof::onnx
