// FP8, fusion and the copies around a reduction: where each pass fires, and where it must not.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "compiler/driver/pipeline.h"
#include "compiler/driver/planning.h"
#include "compiler/driver/pricing.h"
#include "compiler/ir/text.h"
#include "compiler/kernels/costs.h"
#include "compiler/passes/graph/fuse_output.h"
#include "compiler/plan/plan.h"
#include "compiler/plan/quantize.h"

namespace tileproof {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Graph graph_of(const std::string& body) { return parse_graph("graph g\nmachine tiles=8\n" + body); }

struct Fused {
  Graph before;
  Graph after;
  std::string explanation;
};

Fused fuse(const std::string& pass, const std::string& body) {
  Fused fused{plan(graph_of(body)), {}, {}};
  const PassContext context{.listener = [&](const std::string& line) { fused.explanation += line + '\n'; }};
  fused.after = std::get<Graph>(find_pass(pass).run(fused.before, context));
  return fused;
}

void expect_refused(const std::string& body, const std::string& reason) {
  const Fused fused = fuse("fuse-output", body);
  EXPECT_TRUE(fused.after == fused.before) << fused.explanation;
  EXPECT_THAT(fused.explanation, HasSubstr(reason));
}

void expect_taken(const std::string& body, const std::string& place) {
  const Fused fused = fuse("fuse-output", body);
  EXPECT_THAT(fused.explanation, HasSubstr("taken " + place));
  EXPECT_THAT(to_text(fused.after), Not(HasSubstr("= cast")));
  EXPECT_LT(price_graph(fused.after), price_graph(fused.before));
}

TEST(Producers, CostWhatTheHardwareMeasured) {
  EXPECT_EQ(producer_cycles(Kernel::BiasGelu, dense_storage(kF8, {1, 1152})), 7152);
  EXPECT_EQ(producer_cycles(Kernel::BiasGelu, dense_storage(kF8, {1, 2152})), 13776);
  EXPECT_EQ(producer_cycles(Kernel::BiasGelu, dense_storage(kF16, {3, 2152})), 25206);
}

TEST(Quantize, RetypesWhatOnlyMatmulsReadAndCastsTheRest) {
  const Graph graph =
      graph_of("input x f16[2,32]\nparam w f16[32,32]\nh = matmul x, w\ns = add h, x\ny = matmul s, w\noutput y\n");
  EXPECT_THAT(to_text(quantize(graph, -2)),
              AllOf(HasSubstr("input x f16"), HasSubstr("param w f8[32,32] scale=-2"),
                    HasSubstr("x_f8 = cast x to=f8 scale=-2"), HasSubstr("y = matmul s_f8, w")));
}

TEST(FuseAddGelu, TakesOnlyARowThatNothingElseSeesAdded) {
  const auto fires = [](const std::string& bias, const std::string& more = "") {
    const Fused fused =
        fuse("fuse-add-gelu", "input x f16[4,4]\nparam b f16" + bias + "\ns = add b, x\ny = gelu s\noutput y\n" + more);
    return to_text(fused.after).find("y = bias_gelu x, b") != std::string::npos;
  };
  EXPECT_TRUE(fires("[4]"));
  EXPECT_TRUE(fires("[1,4]"));
  EXPECT_FALSE(fires("[4,1]"));
  EXPECT_FALSE(fires("[4,4]"));
  EXPECT_FALSE(fires("[4]", "output s\n"));
}

TEST(FuseAddGelu, CountsTheCopyOfTheBiasOfASingleRow) {
  int fused = 0;
  for (int columns = 1; columns <= 130; ++columns) {
    const Graph graph = graph_of(fmt::format("input x f16[{}]\ns = add x, x\ny = gelu s\noutput y\n", columns));
    const Cycles with = price_of(compile(graph, {.level = 1})).cycles;
    const Cycles without = price_of(compile(graph, {.level = 1, .without = {"fuse-add-gelu"}})).cycles;
    EXPECT_LE(with, without) << columns;
    fused += with < without ? 1 : 0;
  }
  EXPECT_GT(fused, 0);
}

TEST(FuseOutput, StaysWithTheProducerWhenItsRowsAreSpreadOut) {
  expect_taken("input x f16[4,384] split=[4,1]\ng = gelu x\nc = copy g tiles=[7]\nq = cast c to=f8\noutput q\n",
               "at-producer");
}

TEST(FuseOutput, MovesTheProducerAndItsBiasWhenTheConsumersRowsAre) {
  expect_taken(
      "input x f16[4,384] tiles=[7]\nparam b f16[384]\ng = bias_gelu x, b\nq = cast g to=f8 order=amp_left "
      "split=[4,1]\noutput q\n",
      "at-consumer");
}

TEST(FuseOutput, PricesOnlyTheNeighbourhoodOfEachCastInALargeGraph) {
  const auto work_for = [](int casts) {
    std::string body;
    for (int index = 0; index < casts; ++index) {
      body += fmt::format(
          "input x{0} f16[4,384] tiles=[7]\ng{0} = gelu x{0}\nq{0} = cast g{0} to=f8 order=amp_left "
          "split=[4,1]\noutput q{0}\n",
          index);
    }
    const Graph planned = plan(graph_of(body));
    std::size_t largest = 0;
    const Graph fused = fuse_output(planned, [&](const Graph& priced) {
      largest = std::max(largest, priced.ops.size());
      return Cycles{std::ranges::count(priced.ops, OpKind::Cast, &Op::kind)};
    });
    EXPECT_FALSE(find_defect(fused) || find_plan_gap(fused));
    EXPECT_THAT(to_text(fused), Not(HasSubstr("= cast")));
    return largest;
  };
  EXPECT_EQ(work_for(70), work_for(140));
}

TEST(FuseOutput, ComposesWithFuseAddGelu) {
  const Graph graph = graph_of(
      "input x f16[4,384] tiles=[7]\nparam b f16[384]\ns = add x, b\ng = gelu s\n"
      "q = cast g to=f8 order=amp_left split=[4,1]\noutput q\n");
  EXPECT_THAT(to_text(compile(graph)), AllOf(HasSubstr("bias_gelu q_0 <- x"), Not(HasSubstr("cast"))));
}

TEST(FuseOutput, SaysWhyItRefuses) {
  const std::string producer = "input x f16[4,4]\ng = gelu x\n";
  expect_refused(producer + "q = cast g to=f8\noutput q\noutput g\n", "another user");
  expect_refused(producer + "t = transpose g\nq = cast t to=f8\noutput q\n", "changes coordinates");
  expect_refused(producer + "repeat 2 {\nc = carry x\nnext c <- c\n}\nq = cast g to=f8\noutput q\n", "a loop");
  expect_refused("input x f16[4,6]\ng = gelu x\nq = cast g to=f8\noutput q\n", "whole groups");
  expect_refused(producer + "q = cast g to=f8\noutput q\n", "no place is faster");
}

TEST(FuseOutput, NeverSplitsTheRowsOfALayerNorm) {
  const Fused fused =
      fuse("fuse-output",
           "input x f16[2,64]\nparam s f16[64]\nn = layernorm x, s, s\nq = cast n to=f8 split=[1,2]\noutput q\n");
  EXPECT_THAT(fused.explanation, HasSubstr("at-consumer  impossible: the kernel needs complete rows"));
}

constexpr const char* kReduction = R"(program p
buffer partial tile=0 f16[32]
buffer stack tile=0 f16[8]
buffer seed tile=0 f16[8]
buffer sum tile=0 f16[8]
buffer y tile=0 f16[32]
buffer wide tile=0 f32[16]
input partial
input stack
input y
input wide
output y
output wide
)";

TEST(SeedInPlace, KeepsThePartialLiveUntilTheReduction) {
  const TileProgram placed = compile(parse_tile_program(
      std::string(kReduction) + "copy seed[0:16] <- partial[0:16]\nreduce sum <- seed, stack\noutput sum\n"));
  const auto address = [&](const char* name) {
    return *std::ranges::find(placed.buffers, name, &Buffer::name)->address;
  };
  EXPECT_THAT(to_text(placed), HasSubstr("reduce sum <- partial_at0, stack"));
  EXPECT_TRUE(address("sum") >= address("partial") + 64 || address("sum") + 16 <= address("partial"));
}

}  // namespace
}  // namespace tileproof
