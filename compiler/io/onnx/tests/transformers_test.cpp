// Attention in each spelling, and whole layers, through the passes that restructure them.
#include "compiler/io/onnx/import.h"
#include "compiler/io/onnx/tests/support.h"
#include "compiler/passes/source/restructuring.h"

namespace tileproof::onnx {
namespace {

using Name = std::string;

enum class Spelling { Dynamo, TorchScript, Eager, Operator };

constexpr std::int64_t kRows = 5;
constexpr std::int64_t kHeads = 2;
constexpr std::int64_t kDepth = 6;
constexpr std::int64_t kWidth = kHeads * kDepth;

Imported restructured(Imported model) {
  for (const Pass& pass : builtin_passes()) {
    if (restructures(pass)) model.graph = std::get<Graph>(pass.run(model.graph, {}));
  }
  join_weights(model.graph, model.attached.weights);
  return model;
}

class OnnxTransformers : public testing::Test {
 protected:
  Name input(const Shape& shape) { return net.input(scattered(shape, 1, 0, ++seed)); }
  Name weight(const Shape& shape) { return net.constant(scattered(shape, 0.5, 0, ++seed)); }
  Name reshape(const Name& x, const Shape& shape) { return net("Reshape", {x, net.list(shape)}); }
  Name transpose(const Name& x, const Shape& perm) { return net("Transpose", {x}, {{"perm", perm}}); }
  Name times(const Name& x, double factor) { return net("Mul", {x, net.scalar(factor)}); }
  Name linear(const Name& x) { return net("Add", {weight({kWidth}), net("MatMul", {x, weight({kWidth, kWidth})})}); }

  /// The operands are [batch, rows, heads, depth], and the result is [batch, heads, rows, depth].
  Name attention(Spelling spelling, const Name& q, const Name& k, const Name& v) {
    const auto heads = [&](const Name& x) { return transpose(x, {0, 2, 1, 3}); };
    if (spelling == Spelling::Operator) return net("Attention", {heads(q), heads(k), heads(v)});
    const Name across =
        spelling == Spelling::Dynamo
            ? reshape(transpose(reshape(heads(k), {-1, kRows, kDepth}), {0, 2, 1}), {-1, kHeads, kDepth, kRows})
            : transpose(k, {0, 2, 3, 1});
    const double share = std::pow(kDepth, -0.25);
    const Name scores = spelling == Spelling::Eager
                            ? net("Div", {net("MatMul", {heads(q), across}), net.scalar(std::sqrt(kDepth))})
                            : net("MatMul", {times(heads(q), share), times(across, share)});
    const Name p = net("Softmax", {scores});
    return net("MatMul", {net("Where", {net("IsNaN", {p}), net.scalar(0), p}), heads(v)});
  }

  Name encoder(Spelling spelling, std::int64_t batch, int layers) {
    seed = 0;
    Name x = linear(input({batch, kRows, kWidth}));
    for (int layer = 0; layer < layers; ++layer) {
      const Name normed = net("LayerNormalization", {x, weight({kWidth}), weight({kWidth})});
      const auto project = [&] { return reshape(linear(normed), {batch, kRows, kHeads, kDepth}); };
      const Names parts{project(), project(), project()};
      const Name heads = attention(spelling, parts[0], parts[1], parts[2]);
      x = net("Add", {x, linear(reshape(transpose(heads, {0, 2, 1, 3}), {batch, kRows, kWidth}))});
    }
    return x;
  }

  Net net{24};
  std::uint32_t seed = 0;
};

TEST_F(OnnxTransformers, EverySpellingBecomesOneLoopWithOneAttentionAndKeepsItsValues) {
  for (const std::int64_t batch : {1, 2}) {
    for (const Spelling spelling : {Spelling::Dynamo, Spelling::TorchScript, Spelling::Eager, Spelling::Operator}) {
      net = Net(24);
      const Name y = encoder(spelling, batch, 4);
      const Imported model = restructured(imported(net, y));
      SCOPED_TRACE(to_text(model.graph));
      EXPECT_THAT(steps_of(model.graph), AllOf(Contains("attention").Times(1), Contains("matmul").Times(3),
                                               Not(Contains("transpose")), Not(Contains("concat"))));
      const auto repeat = std::ranges::find(model.graph.ops, OpKind::Repeat, &Op::kind);
      ASSERT_NE(repeat, model.graph.ops.end());
      EXPECT_EQ(repeat->trips, 4);
      EXPECT_EQ(std::ranges::count(model.graph.ops, OpKind::Param, &Op::kind), std::ssize(model.attached.weights));
      expect_near(execute(model, net.options).at(y), result(net, y), 0.01);
    }
  }
}

TEST_F(OnnxTransformers, AnotherScaleIsNotTakenForThatOfAttention) {
  const Name scores = net("MatMul", {input({3, 4}), input({4, 3})});
  const Name y = net("MatMul", {net("Softmax", {times(scores, 0.502)}), input({3, 4})});
  EXPECT_THAT(steps_of(restructured(imported(net, y)).graph), ElementsAre("matmul", "mul", "softmax", "matmul"));
}

TEST_F(OnnxTransformers, AttentionSharesHeadsOfKeysAndSeesOnlyItsPastAndWhatItsMaskShows) {
  // The scores are all 0, so each result is the mean of the values that its query sees.
  const Name queries = net.input(tensor({1, 2, 4}, Numbers(8)));
  const Name values = net.input(tensor({1, 2, 2}, {4, 40, 6, 60}));
  const Name past = net.input(tensor({1, 2, 1, 1}, {2, 20}));
  const auto attend = [&](const Name& mask, int is_causal) {
    return net("Attention", {queries, values, values, mask, past, past},
               {{"q_num_heads", 4}, {"kv_num_heads", 2}, {"is_causal", is_causal}});
  };
  expect_near(result(net, attend("", 1)), tensor({1, 2, 4}, {3, 3, 30, 30, 4, 4, 40, 40}));
  const Name shown = net.constant(tensor({2, 3}, {0, 0, 0, 1, 0, 0}, DataType::Bool));
  expect_near(result(net, attend(shown, 0)), tensor({1, 2, 4}, {0, 0, 0, 0, 2, 2, 20, 20}));
}

TEST_F(OnnxTransformers, RotaryEmbeddingTurnsHalvesOrNeighbours) {
  const Names operands{net.input(tensor({1, 1, 1, 6}, {1, 2, 3, 4, 5, 6})), net.constant(tensor({2, 2}, {9, 9, 0, 1})),
                       net.constant(tensor({2, 2}, {9, 9, 1, 0})), net.constant(tensor({1, 1}, {1}, DataType::Int64))};
  const auto turned = [&](int interleaved) {
    return net("RotaryEmbedding", operands, {{"rotary_embedding_dim", 4}, {"interleaved", interleaved}});
  };
  expect_result(net, turned(0), {1, 1, 1, 6}, {-3, 2, 1, 4, 5, 6});
  expect_result(net, turned(1), {1, 1, 1, 6}, {-2, 1, 3, 4, 5, 6});
}

}  // namespace
}  // namespace tileproof::onnx
