#include <gmock/gmock.h>

#include "interp/graph/graph_evaluator.h"
#include "interp/numbers/exact.h"
#include "interp/tests/support.h"
#include "testing/properties.h"

namespace tileproof::interp {
namespace {

using testing::ElementsAre;

std::vector<double> y_of(const std::string& body, const HostTensor& x = f16_tensor({2, 3}, {1, 2, 3, 4, 5, 6})) {
  return to_doubles(tensor_y({{"x", x}}, body));
}

/// Each column of the product has three panels, which sum to 2048, 1 and 1.
Tensors three_panels() {
  std::vector<double> a(33, 0);
  a[0] = 2048;
  a[16] = a[32] = 1;
  return {{"a", f16_tensor({1, 33}, a)}, {"w", f16_tensor({33, 2}, std::vector(66, 1.0))}};
}

TEST(Evaluator, MovesElements) {
  EXPECT_THAT(y_of("y = copy x split=[2,1]"), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(y_of("y = transpose x"), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(y_of("c = concat x, x axis=0\nr = reshape c shape=[2,2,3]\ny = transpose r perm=[1,2,0]"),
              ElementsAre(1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6));
  EXPECT_THAT(y_of("y = slice x start=[1,0] stop=[-1,3] step=[-1,2]"), ElementsAre(4, 6, 1, 3));
  EXPECT_THAT(y_of("s = slice x stop=[2,1]\ny = concat s, x axis=1"), ElementsAre(1, 1, 2, 3, 4, 4, 5, 6));
  EXPECT_THAT(y_of("y = pad x before=[0,1] after=[1,0]"), ElementsAre(0, 1, 2, 3, 0, 4, 5, 6, 0, 0, 0, 0));
}

TEST(Evaluator, ComputesAndBroadcasts) {
  EXPECT_THAT(y_of("y = sum x axis=0"), ElementsAre(5, 7, 9));
  EXPECT_THAT(y_of("r = reshape x shape=[6]\ny = sum r axis=0"), ElementsAre(21));
  EXPECT_THAT(y_of("t = transpose x\nb = reshape x shape=[2,1,3]\ny = matmul b, t"), ElementsAre(14, 32, 32, 77));
  EXPECT_THAT(y_of("r = sum x axis=0\nc = slice x stop=[2,1]\ny = mul r, c"), ElementsAre(5, 7, 9, 20, 28, 36));
  EXPECT_THAT(y_of("y = add x, x"), ElementsAre(2, 4, 6, 8, 10, 12));
  EXPECT_THAT(y_of("y = gelu x", f16_tensor({3}, {-9, 1, 9})), ElementsAre(0, testing::DoubleNear(0.8412, 0.001), 9));
  EXPECT_THAT(y_of("y = cast x to=f16", from_doubles({kF32, {2}}, std::vector{2049.0, 2049.5})),
              ElementsAre(2048, 2050));
}

TEST(Evaluator, KeepsBitsUnlessItComputes) {
  const HostTensor odd{{kF16, {1, 2}}, {0x01, 0xFC, 0x00, 0x80}};  // A NaN with a payload, and -0.
  EXPECT_EQ(tensor_y({{"x", odd}}, "y = cast x to=f16").bytes, odd.bytes);
  EXPECT_EQ(tensor_y({{"x", odd}}, "y = sum x axis=0").bytes, odd.bytes);
  EXPECT_THAT(tensor_y({{"x", odd}}, "y = add x, x").bytes, ElementsAre(0, 0x7E, 0, 0x80));
  EXPECT_THAT(tensor_y({{"x", odd}}, "y = cast x to=f32").bytes, ElementsAre(0, 0, 0xC0, 0x7F, 0, 0, 0, 0x80));
}

TEST(Evaluator, StartsEachPartOfASumFromItsSeed) {
  const HostTensor x = f16_tensor({3, 2}, {1, 1, 1, 1, 2048, 2048});
  EXPECT_THAT(y_of("y = sum x axis=0", x), ElementsAre(2050, 2050));
  EXPECT_THAT(y_of("y = sum x axis=0 parts=[1+1] seeds=[2,1]", x), ElementsAre(2048, 2050));
}

TEST(Evaluator, MakesEachKBlockItsOwnGemm) {
  Tensors inputs = three_panels();
  EXPECT_THAT(to_doubles(tensor_y(inputs, "y = matmul a, w")), ElementsAre(2048, 2048));
  std::vector<double> a = to_doubles(inputs["a"]);
  std::ranges::reverse(a);
  inputs["a"] = f16_tensor({1, 33}, a);
  EXPECT_THAT(to_doubles(tensor_y(inputs, "y = matmul a, w grid=1x1x3 kblock=16 parts=[1,1+1] seeds=[0,2]")),
              ElementsAre(2050, 2048));
  EXPECT_THAT(to_doubles(tensor_y(inputs, "y = matmul a, w grid=1x1x2 kblock=32 parts=[1,2] seeds=[1]")),
              ElementsAre(2050, 2050));
}

TEST(Evaluator, CarriesValuesTogetherThroughNestedLoops) {
  EXPECT_THAT(y_of("z = sum x axis=0\nrepeat 2 {\ny = carry z\nrow = each x\nrepeat 3 {\nh = carry y\nt = add h, "
                   "row\nnext h <- t\n}\nnext y <- h\n}"),
              ElementsAre(20, 28, 36));
  EXPECT_THAT(y_of("d = add x, x\nrepeat 3 {\np = carry x\ny = carry d\nnext p <- y\nnext y <- p\n}"),
              ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Evaluator, ShowsEachValueToTheObserverAndRejectsBadInput) {
  const Tensors inputs{{"x", f16_tensor({1}, {1})}};
  const Graph graph = graph_of(inputs, "repeat 2 {\ny = carry x\nt = add y, y\nnext y <- t\n}");
  std::string seen;
  evaluate(graph, inputs, [&](const Op& op, std::span<const HostTensor* const> operands, const HostTensor& result) {
    seen += fmt::format("{}/{}={:g} ", op.name, operands.size(), to_doubles(result)[0]);
  });
  EXPECT_EQ(seen, "x/0=1 y/1=1 t/2=2 y/1=2 t/2=4 ");
  EXPECT_THROW(evaluate(graph, {}), InputError);
  EXPECT_THROW(y_of("y = pad x after=[40000,40000]"), InputError);
}

TEST(Reference, RoundsOnlyTheResultOfEachOperation) {
  const auto reference = [](const Tensors& inputs, const std::string& body) {
    return evaluate_reference(graph_of(inputs, body), inputs).at("y");
  };
  EXPECT_THAT(reference(three_panels(), "y = matmul a, w grid=1x1x3 kblock=16 parts=[1,2] seeds=[0]"),
              ElementsAre(2050, 2050));
  EXPECT_THAT(reference(three_panels(), "y = sum a axis=1"), ElementsAre(2050));
  EXPECT_THAT(reference({{"x", f16_tensor({1}, {-4})}}, "y = gelu x"),
              ElementsAre(testing::FloatNear(-7.0246e-5F, 6e-8F)));
}

TEST(Reference, ComputesTheRealFunctionsOfRows) {
  const Tensors inputs{{"x", f16_tensor({2, 2}, {1, 3, 2048, 2048})}, {"p", f16_tensor({2}, {-2, 0.5})}};
  const auto reference = [&](const std::string& body) {
    return evaluate_reference(graph_of(inputs, body), inputs).at("y");
  };
  const auto h = [](double value) { return f16_to_float(round_to_f16(value)); };
  EXPECT_THAT(reference("y = bias_gelu x, p"), ElementsAre(h(-0.158808), h(3.499384), 2046, 2048));
  EXPECT_THAT(reference("y = layernorm x, p, p"), ElementsAre(h(-1e-6), 1, -2, 0.5));
  EXPECT_THAT(reference("y = softmax x"), ElementsAre(h(0.119203), h(0.880797), 0.5, 0.5));
}

TEST(Unrounded, NeitherRoundsNorSaturates) {
  const Tensors inputs{{"x", f16_tensor({1, 4}, {2048, 1, 300, 17})},
                       {"w", from_doubles({kF8, {4, 1}}, std::vector{64.0, 1.0, 1.0, 0.0})}};
  const auto unrounded = [&](const std::string& body) {
    return evaluate_unrounded(graph_of(inputs, body), inputs).at("y");
  };
  EXPECT_THAT(unrounded("a = cast x to=f8\ny = matmul a, w grid=1x1x1 kblock=32 parts=[1,1] seeds=[0]"),
              ElementsAre(131373));
  EXPECT_THAT(unrounded("s = mul x, x\nt = add s, x\ny = sum t axis=1"), ElementsAre(4286960));
  EXPECT_THAT(unrounded("y = bias_gelu x, x to=f8"), ElementsAre(4096, testing::FloatEq(1.9545977F), 600, 34));
  EXPECT_THAT(unrounded("repeat 1 {\ny = carry x\nr = each x\nt = add y, r\nnext y <- t\n}"),
              ElementsAre(4096, 2, 600, 34));
  EXPECT_THROW(evaluate_unrounded(graph_of(inputs, "y = copy x"), {}), InputError);
}

/// How many elements of the graph's last value the bound rejects, and for how many it would reject a NaN.
std::pair<int, int> rejected_and_bounded(const Tensors& inputs, const std::string& body) {
  std::pair<int, int> counts;
  evaluate(graph_of(inputs, body), inputs,
           [&](const Op& op, std::span<const HostTensor* const> operands, const HostTensor& result) {
             const HostTensor nans = from_doubles(op.type, std::vector(element_count(op.type.shape), std::nan("")));
             for (std::int64_t element = 0; element < element_count(op.type.shape); ++element) {
               counts.first += check_sum_error(op, operands, result, element) ? 1 : 0;
               counts.second += check_sum_error(op, operands, nans, element) ? 1 : 0;
             }
           });
  return counts;
}

TEST(ErrorBound, AcceptsEveryOrderAtEveryMagnitude) {
  for (int exponent = 0; exponent < 17; ++exponent) {
    for (const bool mixed_signs : {false, true}) {
      const auto draw = [&](const Shape& shape) {
        HostTensor tensor = varied_tensor({kF16, shape});
        for (std::size_t at = 0; at < tensor.bytes.size(); at += 2) {
          const std::int64_t magnitude = below(0x1000) + (exponent << 10);
          store16(&tensor.bytes[at], mixed_signs && one_in(2) ? magnitude + 0x8000 : magnitude);
        }
        return tensor;
      };
      check_property(1, [&] {
        const Tensors inputs{{"a", draw({4, 60})}, {"w", draw({60, 4})}};
        for (const char* order :
             {"", "grid=1x1x2 kblock=32 parts=[4,4] seeds=[1]", "grid=1x1x4 kblock=16 parts=[4,4] seeds=[2]"}) {
          RC_ASSERT(rejected_and_bounded(inputs, std::string("y = matmul a, w ") + order) == std::pair(0, 16));
        }
        RC_ASSERT(rejected_and_bounded(inputs, "y = sum a axis=0 parts=[60] seeds=[3]") == std::pair(0, 60));
      });
    }
  }
}

TEST(ErrorBound, AcceptsF8MatmulsOfAnyScalesAndRejectsADroppedPanel) {
  const auto draw = [](int scale, const Shape& shape) {
    HostTensor tensor = varied_tensor({{Format::F8, scale}, shape});
    for (std::uint8_t& code : tensor.bytes) {
      code = static_cast<std::uint8_t>(1 + below(0x7F));
      if (one_in(2)) code |= kF8Sign;
    }
    return tensor;
  };
  for (int left = -32; left <= 31; ++left) {
    check_property(1, [&] {
      for (const int right : {-32, -9, 0, 31}) {
        const Tensors inputs{{"a", draw(left, {2, 70})}, {"w", draw(right, {70, 2})}};
        const auto [rejected, bounded] =
            rejected_and_bounded(inputs, "y = matmul a, w grid=1x1x2 kblock=64 parts=[2,2] seeds=[1]");
        RC_ASSERT(rejected == 0);
        if (left + right <= -7) RC_ASSERT(bounded == 4);
        if (left + right >= 8) RC_ASSERT(bounded == 0);
      }
    });
  }
  const HostTensor a = from_doubles({{Format::F8, -32}, {1, 96}}, std::vector(96, 0x1p-32));
  const HostTensor w = from_doubles({{Format::F8, 31}, {96, 1}}, std::vector(96, 0x1p32));
  EXPECT_FALSE(check_sum_error({.kind = OpKind::Matmul}, std::array{&a, &w}, f16_tensor({1, 1}, {96}), 0));
  EXPECT_TRUE(check_sum_error({.kind = OpKind::Matmul}, std::array{&a, &w}, f16_tensor({1, 1}, {64}), 0));
}

TEST(ErrorBound, RejectsADroppedTermAndANan) {
  const HostTensor a = f16_tensor({1, 48}, std::vector(48, 1.0));
  const HostTensor w = f16_tensor({48, 1}, std::vector(48, 1.0));
  const std::array operands{&a, &w};
  for (const Op& op : {Op{.kind = OpKind::Matmul, .name = "y"}, Op{.kind = OpKind::Sum, .name = "y", .axis = 1}}) {
    EXPECT_FALSE(check_sum_error(op, operands, f16_tensor({1}, {48}), 0));
    EXPECT_TRUE(check_sum_error(op, operands, f16_tensor({1}, {std::nan("")}), 0));
  }
  EXPECT_THAT(
      check_sum_error({.kind = OpKind::Matmul, .name = "y"}, operands, f16_tensor({1, 1}, {47}), 0).value_or(""),
      testing::StartsWith("y[0,0] is 47, but the exact matmul is 48"));
  const HostTensor tiny = f16_tensor({3}, {0x1p-24, 0x1p-24, 0x1p-24});
  EXPECT_TRUE(check_sum_error({.kind = OpKind::Sum}, std::array{&tiny}, f16_tensor({1}, {0x1p-23}), 0));
}

TEST(ErrorBound, ClaimsNothingOfInfinitiesOrPossibleOverflow) {
  EXPECT_EQ(rejected_and_bounded({{"x", f16_tensor({3}, {60000, -60000, 60000})}}, "y = sum x axis=0"),
            std::pair(0, 0));
  EXPECT_EQ(rejected_and_bounded({{"x", f16_tensor({2, 2}, {1, 1e9, 1, 1})}}, "y = sum x axis=0"), std::pair(0, 1));
}

TEST(ExactSum, KeepsBitsThatADoubleWouldLose) {
  const HostTensor a = f16_tensor({1, 3}, {128, 0x1p-24, -128});
  const HostTensor w = f16_tensor({3, 1}, {128, 0x1p-24, 128});
  EXPECT_THAT(check_sum_error({.kind = OpKind::Matmul}, std::array{&a, &w}, f16_tensor({1, 1}, {1000}), 0).value_or(""),
              testing::HasSubstr("the exact matmul is 3.552713678800501e-15,"));  // 2^-48
}

}  // namespace
}  // namespace tileproof::interp
