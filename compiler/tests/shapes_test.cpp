// Ordinary shapes fit, and compile to programs whose size follows the tiles and not the elements.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "compiler/cost/timeline.h"
#include "compiler/driver/pipeline.h"
#include "compiler/driver/planning.h"
#include "compiler/ir/formula.h"
#include "compiler/ir/text.h"
#include "compiler/passes/graph/widen_sums.h"
#include "testing/properties.h"

namespace tileproof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::ThrowsMessage;

Graph graph_of(const std::string& body) { return parse_graph("graph g\n" + body + "\noutput y\n"); }

bool fits(const Graph& graph) {
  try {
    compile(graph, {.level = 1});
    return true;
  } catch (const DoesNotFit&) {
    return false;
  }
}

Graph matmul(Tile tiles, std::int64_t m, std::int64_t k, std::int64_t n) {
  return graph_of(
      fmt::format("machine tiles={0}\ninput x f16[{1},{2}]\nparam w f16[{2},{3}]\ny = matmul x, w", tiles, m, k, n));
}

const Op& matmul_of(const Graph& graph) { return *std::ranges::find(graph.ops, OpKind::Matmul, &Op::kind); }

std::optional<Grid> grid_that_fits(Graph graph) {
  const Tile tiles = graph.machine.tiles;
  for (std::int64_t rows = 1; rows <= tiles; ++rows) {
    for (std::int64_t columns = 1; rows * columns <= tiles; ++columns) {
      for (std::int64_t k = 1; rows * columns * k <= tiles; ++k) {
        graph.ops[2].grid = Grid{rows, columns, k};
        if (fits(graph)) return Grid{rows, columns, k};
      }
    }
  }
  return std::nullopt;
}

TEST(Matmuls, CountWeightsThatAreReadInPlaceOnce) {
  const Graph planned = plan(matmul(16, 480, 768, 768));
  EXPECT_FALSE(runs_in_rounds(planned, matmul_of(planned)));
  EXPECT_TRUE(fits(planned));
}

TEST(Matmuls, RunInRoundsWhereNoGridFits) {
  const Graph source = matmul(16, 900, 768, 768);
  ASSERT_FALSE(grid_that_fits(source));
  const Graph planned = plan(source);
  EXPECT_TRUE(runs_in_rounds(planned, matmul_of(planned)));
  EXPECT_TRUE(fits(parse_graph(to_text(planned))));
}

TEST(Matmuls, FitWhereOnlyPlacementCanTellWhichGridDoes) {
  Graph graph = matmul(12, 78, 76, 2536);
  // Little is left of region 1, where partial sums must lie.
  graph.machine.banks->region1 = 0xE0000;
  EXPECT_TRUE(fits(graph));
}

TEST(Matmuls, MayPinNoMoreBlocksThanThereAreTiles) {
  EXPECT_THAT([] { graph_of("machine tiles=4\ninput x f16[16,16]\ny = matmul x, x grid=8x1x1"); },
              ThrowsMessage<InputError>(HasSubstr("the grid needs 8 tiles")));
}

/// Its three tensors take from a tenth of SRAM to all of it.
Graph large_matmul() {
  const Bytes sram = Machine{}.sram_end - Machine{}.sram_begin;
  while (true) {
    const auto tiles = static_cast<Tile>(1 + below(24));
    Shape extents(3);
    for (std::int64_t& extent : extents) extent = 1 + below(std::uint64_t{128} << below(6));
    const Bytes bytes = 2 * (extents[0] * extents[1] + extents[1] * extents[2] + extents[0] * extents[2]);
    if (bytes >= tiles * sram / 10 && bytes <= tiles * sram) return matmul(tiles, extents[0], extents[1], extents[2]);
  }
}

/// TILEPROOF_MATMULS sets how many there are.
TEST(Matmuls, ThatSomePinnedGridFitsAreNeverRefused) {
  const std::uint64_t count = number_from("TILEPROOF_MATMULS", 100);
  int refused = 0;
  check_property(count, [&] {
    const Graph graph = large_matmul();
    if (fits(graph)) return;
    ++refused;
    if (const std::optional<Grid> grid = grid_that_fits(graph))
      RC_FAIL(to_text(graph) + fmt::format("fits with grid={}x{}x{}", grid->rows, grid->columns, grid->k));
  });
  fmt::print("{} of {} matmuls are refused\n", refused, count);
}

TEST(Moves, TakeAFewStepsForEachTile) {
  constexpr std::size_t kTiles = 64;
  for (const char* body : {
           "input x f16[1]\ny = broadcast x shape=[512,512]",
           "input x f8[511,1]\ny = broadcast x shape=[511,511]",
           "input x f16[2]\ny = broadcast x shape=[100000,2]",
           "input x f16[512,1]\ninput m f16[1,512]\ny = add x, m",
           "input x f16[512,512]\ny = transpose x",
           "input x f16[64,64,64]\ny = transpose x",
           "input x f16[512,512,2]\ny = transpose x perm=[1,0,2]",
           "input x f16[512,512]\ny = sum x axis=1",
           "input x f16[16384,16]\ny = sum x axis=1",
       }) {
    const TileProgram program = compile(graph_of(fmt::format("machine tiles={}\n{}", kTiles, body)), {.level = 0});
    EXPECT_LT(count_steps(program), 80 * kTiles) << body;
  }
}

TEST(Moves, LeaveRowSumsOnTheirTilesWhenTheirAxisIsGivenBack) {
  const TileProgram program = compile(
      graph_of("machine tiles=64\ninput x f16[512,512]\ns = sum x axis=1\nr = reshape s shape=[512,1]\ny = sub x, r"));
  EXPECT_THAT(to_text(program), testing::Not(HasSubstr("exchange")));
}

TEST(PlanJointly, AddsABiasInLongRowsWhereThatIsFaster) {
  const auto cycles = [](const std::string& pin) {
    return model_cycles(compile(
        graph_of("machine tiles=64\ninput x f16[64,16]\nparam w f16[16,1024]\nparam b f16[1024]\nparam v f16[1024,16]\n"
                 "h = matmul x, w grid=1x64x1\na = add h, b" +
                 pin + "\ng = gelu a\ny = matmul g, v grid=64x1x1")));
  };
  EXPECT_LE(cycles(""), cycles(" split=[64,1]"));
}

TEST(WidenSums, LeavesShortSumsAndPinnedOrders) {
  for (const char* body : {"input x f16[32,8]\ny = sum x axis=0", "input x f16[100,8]\ny = sum x axis=0 stage=9",
                           "input x f16[100]\ny = sum x axis=0 seeds=[3] tiles=[0]"})
    EXPECT_TRUE(widen_sums(graph_of(body)) == graph_of(body)) << body;
}

TEST(WidenSums, KeepsTheUsersKernelOfTheSameName) {
  const Graph graph = widen_sums(graph_of("kernel add_row(x) = fold(max, x)\ninput x f16[100]\ny = sum x axis=0"));
  EXPECT_EQ(formula_of(graph.machine, "add_row")->fold, Scalar::Max);
  EXPECT_EQ(formula_of(graph.machine, graph.ops[1].kernel)->fold, Scalar::Add);
}

TEST(WidenSums, StillFitsATensorThatFillsMuchOfSram) {
  for (const int rows : {500, 1000, 2000, 4000})
    EXPECT_TRUE(fits(graph_of(fmt::format("machine tiles=4\ninput x f16[{},128]\ny = sum x axis=0", rows)))) << rows;
}

TEST(OperationCycles, AreNamedAfterTheValuesAndAddUpToTheTotal) {
  const TileProgram program =
      compile(graph_of("machine tiles=4\ninput x f16[8,64]\nparam w f16[64,32]\nh = matmul x, w grid=1x2x2\nh_sum_7 = "
                       "gelu h\ny = gelu h_sum_7"));
  const Timeline timeline = model_timeline(program);
  const auto shares = critical_cycles_by_operation(program, timeline);
  EXPECT_THAT(shares, ElementsAre(Key("h"), Key("h_sum_7"), Key("y")));
  Cycles total = 0;
  for (const auto& [name, cycles] : shares) total += cycles;
  EXPECT_EQ(total, timeline.cycles);
}

}  // namespace
}  // namespace tileproof
