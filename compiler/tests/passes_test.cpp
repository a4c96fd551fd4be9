// Each pass on small programs: where it fires, and where it must not.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "compiler/driver/pipeline.h"
#include "compiler/ir/text.h"
#include "compiler/target/memory_rules.h"

namespace tileproof {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TileProgram program_of(const std::string& body) { return parse_tile_program("program p\n" + body); }

/// The pass, and the declarations of the programs that it is given.
struct TilePass {
  std::string name;
  std::string declarations;

  void rewrites(const std::string& before, const std::string& after) const {
    EXPECT_EQ(to_text(compile(program_of(declarations + before), {.passes = {{name}}})),
              to_text(program_of(declarations + after)));
  }
  void keeps(const std::string& steps) const { rewrites(steps, steps); }
};

constexpr const char* kBuffers = R"(buffer x tile=0 f16[16384]
buffer y tile=0 f16[16384]
buffer z tile=0 f16[16384]
buffer far tile=1 f16[16384]
view alias of=y offset=64 f16[32]
input x
)";

TilePass merge_fills() { return {"merge-fills", kBuffers}; }
TilePass coalesce_copies() { return {"coalesce-copies", kBuffers}; }
TilePass drop_clears() { return {"drop-clears", kBuffers}; }

TEST(MergeFills, JoinsEvenlySpacedClearsInAnyOrder) {
  merge_fills().rewrites("fill y[64:72]\nfill y[0:8]\nfill y[32:40]", "fill y[0:8, rows=3, pitch=32]");
  merge_fills().rewrites("fill y[0:8, rows=2, pitch=32]\nfill y[64:72]", "fill y[0:8, rows=3, pitch=32]");
  merge_fills().rewrites("fill y[0:8]\nfill y[8:16]", "fill y[0:16]");
}

TEST(MergeFills, JoinsAndPassesOnlyEqualValues) {
  merge_fills().rewrites("fill y[0:8] value=1\nfill y[8:16] value=1", "fill y[0:16] value=1");
  merge_fills().keeps("fill y[0:8] value=1\nfill y[8:16]");
  merge_fills().keeps("fill y[56:64]\nfill alias[0:8] value=1\nfill y[64:72]");
  merge_fills().keeps("fill y[0:8]\ncall f z <- y[8:10]\nfill y[8:16]");
}

TEST(MergeFills, LeavesEveryGapByteUntouched) {
  merge_fills().keeps("fill y[0:8]\nfill y[32:48]");
  merge_fills().keeps("fill y[0:16]\nfill y[8:24]");
  merge_fills().keeps("fill y[0:8, rows=2, pitch=32]\nfill y[72:80]");
  merge_fills().keeps("fill y[0:8, rows=2, pitch=32]\nfill y[64:72, rows=2, pitch=16]");
}

TEST(MergeFills, FiresExactlyWhenOneCallIsCheaper) {
  merge_fills().rewrites("fill y[0:3584]\nfill y[4608:8192]\nfill y[9216:12800]", "fill y[0:3584, rows=3, pitch=4608]");
  // Rows fall to the workers in sixes, so a 25th costs a whole round.
  merge_fills().keeps("fill y[0:512, rows=24, pitch=1024]\nfill y[24576:25088]");
}

TEST(MergeFills, MovesAClearOnlyPastStepsThatLeaveItsBytesAlone) {
  merge_fills().rewrites("fill y[0:8]\ncopy y[8:64] <- x[8:64]\nfill y[64:72]",
                         "fill y[0:8, rows=2, pitch=64]\ncopy y[8:64] <- x[8:64]");
  merge_fills().keeps("fill y[0:8]\ncopy y[70:72] <- x[0:2]\nfill y[64:72]");
  merge_fills().keeps("fill y[0:8]\ncopy z[0:2] <- y[70:72]\nfill y[64:72]");
  merge_fills().keeps("fill y[0:8]\ncopy alias[0:2] <- x[0:2]\nfill y[64:72]");
  merge_fills().keeps("fill y[0:8]\nrepeat 2 {\nfill y[64:72]\n}");
}

TEST(MergeFills, SeesThroughTheAddressesOfAPlacedProgram) {
  const TilePass placed{"merge-fills", "buffer y tile=0 f16[64] at=0x80000\nbuffer t tile=0 f16[8] at=0x80040\n"};
  placed.keeps("fill y[0:8]\ncopy t[0:8] <- y[16:24]\nfill y[64:72]");
}

TEST(CoalesceCopies, JoinsCopiesThatContinueEachOther) {
  coalesce_copies().rewrites("copy y[8:16] <- x[40:48]\ncopy y[0:8] <- x[32:40]", "copy y[0:16] <- x[32:48]");
  coalesce_copies().rewrites("copy y[0:64] <- x[0:64]\ncopy y[128:192] <- x[64:128]",
                             "copy y[0:64, rows=2, pitch=128] <- x[0:64, rows=2, pitch=64]");
}

TEST(CoalesceCopies, JoinsSendsToTheSameReceivers) {
  coalesce_copies().rewrites("exchange {\nsend far[0:8] <- x[0:8]\nsend far[8:16] <- x[8:16]\n}",
                             "exchange {\nsend far[0:16] <- x[0:16]\n}");
  coalesce_copies().keeps("exchange {\nsend far[0:8], y[0:8] <- x[0:8]\nsend far[8:16] <- x[8:16]\n}");
  coalesce_copies().keeps("exchange {\nsend far[0:8] <- x[0:8]\n}\nexchange {\nsend far[8:16] <- x[8:16]\n}");
}

TEST(CoalesceCopies, KeepsCopiesThatCrossOrAreCheaperApart) {
  coalesce_copies().keeps("copy y[0:8] <- x[8:16]\ncopy y[8:16] <- x[0:8]");
  coalesce_copies().keeps("copy y[0:4] <- x[0:4]\ncopy y[16:20] <- x[16:20]");
}

TEST(CoalesceCopies, KeepsCopiesWhoseOrderMatters) {
  for (const char* between : {"fill x[8:16]", "fill y[8:16]", "copy z[0:8] <- y[8:16]", "repeat 2 {\n}"})
    coalesce_copies().keeps(fmt::format("copy y[0:8] <- x[0:8]\n{}\ncopy y[8:16] <- x[8:16]", between));
  coalesce_copies().keeps("copy x[8:16] <- x[0:8]\ncopy x[16:24] <- x[8:16]");
}

TEST(DropClears, DropsAClearThatIsOverwrittenOrNeverRead) {
  drop_clears().rewrites("fill y[0:8]\ngelu y <- x\noutput y", "gelu y <- x\noutput y");
  drop_clears().rewrites("fill y[0:8]\ncopy z[0:8] <- y[8:16]", "copy z[0:8] <- y[8:16]");
}

TEST(DropClears, KeepsAClearOfWhichOneByteIsRead) {
  drop_clears().keeps("fill y[0:8]\ncopy y[0:6] <- x[0:6]\ncopy z[0:8] <- y[0:8]");
  drop_clears().keeps("fill y[0:8]\nexchange {\nsend far[0:4] <- y[4:8]\n}");
  drop_clears().keeps("fill y[64:72]\ncopy z[0:2] <- alias[0:2]");
  drop_clears().keeps("fill y[0:8]\ngelu y <- y");
  drop_clears().keeps("repeat 2 {\ncopy z[0:8] <- y[0:8]\nfill y[0:8]\n}");
}

TEST(DropClears, KeepsAClearThatTheHostSees) {
  const TilePass pass{"drop-clears", "buffer y tile=0 f16[4] pad=[8]\n"};
  pass.keeps("fill y[0:8]\noutput y");
  pass.keeps("fill y[8:16]\noutput y padding=zero");
  pass.keeps("param y\ncopy y[8:16] <- y[0:8]\nfill y[8:16]");
  pass.rewrites("fill y[8:16]\noutput y", "output y");
}

TEST(DropClears, KnowsThatAPackReadsNoPadding) {
  const TilePass pass{"drop-clears", "buffer x tile=0 f16[4] pad=[8]\nbuffer y tile=0 f16[4] pad=[8]\ninput x\n"};
  pass.rewrites("fill x[8:16]\npack y <- x", "pack y <- x");
  pass.keeps("fill x[8:16]\ngelu y <- x");
}

/// A GEMM whose activation has a cleared K tail. Each test changes one part.
struct KTail {
  std::string activation = "f16[1,12] pad=[1,16]";
  std::string clear = "a[24:32]";
  std::string weights = "f16[12,16] pad=[16,16]";
  std::string feeding = "param w";
  std::string result = "f16[1,16]";
  bool finite_scratch = true;

  bool is_dropped() const {
    const TileProgram before =
        program_of(fmt::format("buffer a tile=0 {} order=amp_left\nbuffer w tile=0 {} order=amp_right\n"
                               "buffer y tile=0 {} order=amp_left\ninput a\n{}\nfill {}\ngemm y <- a, w\noutput y",
                               activation, weights, result, feeding, clear));
    const TileProgram after = compile(before, {.passes = {{"drop-clears"}}, .allowed = {finite_scratch}});
    const bool dropped = after.steps.size() < before.steps.size();
    EXPECT_EQ(after.assumptions.finite_scratch, dropped);
    return dropped;
  }
};

TEST(DropClears, DropsAKTailOnlyUnderFiniteScratchInF16) {
  EXPECT_TRUE(KTail{}.is_dropped());
  EXPECT_FALSE(KTail{.finite_scratch = false}.is_dropped());
  EXPECT_FALSE(KTail{.feeding = "param w\nbuffer other tile=1 f32[2]"}.is_dropped());
}

TEST(DropClears, DropsAKTailOnlyPastBothLogicalEndsOnLogicalRows) {
  EXPECT_FALSE(KTail{.activation = "f16[1,13] pad=[1,16]"}.is_dropped());
  EXPECT_FALSE(KTail{.weights = "f16[13,16] pad=[16,16]"}.is_dropped());
  EXPECT_TRUE(KTail{.weights = "f16[11,16] pad=[16,16]"}.is_dropped());
  KTail padded{.activation = "f16[1,12] pad=[2,16]", .result = "f16[1,16] pad=[2,16]"};
  EXPECT_TRUE(padded.is_dropped());
  padded.clear = "a[24:32, rows=2, pitch=32]";
  EXPECT_FALSE(padded.is_dropped());
}

TEST(DropClears, TrustsOnlyParametersAndTheirCompleteCopies) {
  const auto through = [](std::string_view source, std::string_view role, std::string_view steps) {
    return KTail{.feeding = fmt::format("buffer p tile=1 {} order=amp_right\n{} p\n{}", source, role, steps)}
        .is_dropped();
  };
  const std::string same = KTail{}.weights;
  const std::string whole = "exchange {\nsend w[0:512] <- p[0:512]\n}\n";
  EXPECT_TRUE(through(same, "param", whole));
  EXPECT_FALSE(through(same, "input", whole));
  EXPECT_FALSE(through("f16[16,16]", "param", whole));
  EXPECT_FALSE(through(same, "param", "exchange {\nsend w[0:256] <- p[0:256]\n}"));
  EXPECT_FALSE(through(same, "param", whole + "copy w[24:26] <- w[0:2]"));
  EXPECT_FALSE(through(same, "param", "copy p[24:26] <- p[0:2]\n" + whole));
  EXPECT_FALSE(KTail{.feeding = "input w"}.is_dropped());
}

/// The words of the moves that are left.
std::vector<std::string_view> composed(const std::string& body) {
  const Program planned = parse_graph("graph g\nmachine tiles=4\ninput x f16[4,6,8]\n" + body);
  const Program result = run_pipeline(planned, {find_pass("plan"), find_pass("compose-copies")}, {});
  std::vector<std::string_view> words;
  for (const Op& op : std::get<Graph>(result).ops) {
    if (is_move(op.kind)) words.push_back(op_word(op.kind));
  }
  return words;
}

TEST(ComposeCopies, MakesOneMoveOfTwo) {
  EXPECT_THAT(composed("a = copy x order=amp_left\ny = copy a split=[2,1,1]\noutput y"), ElementsAre("copy"));
  EXPECT_THAT(composed("a = transpose x\ny = copy a split=[2,1,1]\noutput y"), ElementsAre("transpose"));
  EXPECT_THAT(composed("a = transpose x perm=[1,2,0]\ny = transpose a\noutput y"), ElementsAre("transpose"));
  EXPECT_THAT(composed("a = reshape x shape=[192]\ny = reshape a shape=[2,96]\noutput y"), ElementsAre("reshape"));
  EXPECT_THAT(composed("a = slice x step=[1,2,1]\ny = slice a start=[1,1,1]\noutput y"), ElementsAre("slice"));
}

TEST(ComposeCopies, KeepsMovesThatDifferOrHaveOtherReaders) {
  EXPECT_THAT(composed("a = transpose x\ny = reshape a shape=[192]\noutput y"), ElementsAre("transpose", "reshape"));
  EXPECT_THAT(composed("a = transpose x\ny = transpose a\noutput y\noutput a"), ElementsAre("transpose", "transpose"));
}

TEST(Plan, KeepsAPinnedGridAndRecordsItsKBlocks) {
  const Program source =
      parse_graph("graph g\ninput x f16[5,70]\nparam w f16[70,20]\ny = matmul x, w grid=2x1x4\noutput y");
  const Graph planned = std::get<Graph>(find_pass("plan").run(source, {}));
  for (const Op& op : planned.ops) EXPECT_EQ(op.layout.has_value(), has_value(op.kind)) << op.name;
  const Op& matmul = *std::ranges::find(planned.ops, OpKind::Matmul, &Op::kind);
  EXPECT_EQ(matmul.grid, (Grid{2, 1, 4}));
  EXPECT_EQ(matmul.sum_order->k_block, 32);
  EXPECT_EQ(contributor_count(planned, matmul), 3);
}

TEST(Lower, ClearsPaddingBeforeTheValuesArriveAndPromisesIt) {
  const TileProgram lowered = compile(
      parse_graph("graph g\ninput x f16[1,6] tiles=[0]\ny = copy x align=[1,16] tiles=[1]\noutput y"), {.level = 0});
  ASSERT_EQ(lowered.steps.size(), 2);
  EXPECT_THAT(to_text(lowered, lowered.steps[0]), testing::MatchesRegex(R"(fill .*\[8:32\])"));
  EXPECT_EQ(step_word(lowered.steps[1]), "exchange");
  EXPECT_TRUE(lowered.outputs[0].zero_padding);
}

TileProgram placed(const std::string& body) { return compile(program_of(body), {.passes = {{"place"}}}); }

/// Whether `a` and `c` share memory, on a machine with room for all three.
bool reuses(const std::string& steps) {
  const TileProgram program =
      placed("buffer a tile=0 f16[8]\nbuffer b tile=0 f16[8]\nbuffer c tile=0 f16[8]\n" + steps);
  return program.buffers[0].address == program.buffers[2].address;
}

TEST(Place, ReusesMemoryExactlyWhenLifetimesDoNotMeet) {
  EXPECT_TRUE(reuses("input a\ngelu b <- a\ngelu c <- b\noutput c"));
  EXPECT_FALSE(reuses("param a\ngelu b <- a\ngelu c <- b\noutput c"));
  EXPECT_FALSE(reuses("input a\ngelu b <- a\ngelu c <- b\noutput a"));
  EXPECT_FALSE(reuses("input a\ngelu b <- a\nadd c <- a, b\noutput c"));
  EXPECT_FALSE(reuses("input c\nfill a[0:16]\ngelu b <- a\nadd b <- b, c\noutput b"));
}

TEST(Place, KeepsAliveWhatTheNextTripReads) {
  EXPECT_TRUE(reuses("repeat 2 {\nfill a[0:16]\ngelu b <- a\ngelu c <- b\n}"));
  EXPECT_FALSE(reuses("input a\nrepeat 2 {\ngelu b <- a\ngelu c <- b\n}"));
  EXPECT_FALSE(reuses("repeat 2 {\ngelu b <- a\nfill a[0:16]\ngelu c <- b\n}"));
}

constexpr const char* kGemm = R"(buffer odd tile=0 f16[1028]
buffer a tile=0 f16[2,32] order=amp_left
buffer w tile=0 f16[32,16] order=amp_right
buffer y tile=0 f16[2,16] order=amp_left
param odd
input a
param w
gemm y <- a, w
output y
)";

TEST(Place, ObeysTheRulesOfAGemm) {
  const TileProgram program = placed(kGemm);
  const Bytes left = *program.buffers[1].address;
  const Bytes output = *program.buffers[3].address;
  EXPECT_EQ((left | *program.buffers[2].address | output) % 32, 0);
  EXPECT_GE(output, 0x80000);
  EXPECT_NE(element_at({}, left).begin, element_at({}, output).begin);
}

TEST(Place, LeavesAPlacedProgramAsItIs) {
  TilePass{"place", "buffer a tile=0 f16[8] at=0x90000\nbuffer b tile=0 f16[8] at=0x90008\n"}.keeps(
      "input a\noutput b");
}

TEST(Place, FillsSramToItsLastByteAndThenSaysWhatDoesNotFit) {
  const auto with_elements = [](int count) {
    return placed(fmt::format("buffer big tile=7 f16[{}]\nbuffer small tile=7 f16[4]\ninput big\ninput small", count));
  };
  EXPECT_NO_THROW(with_elements(240572));
  EXPECT_THAT([&] { with_elements(240576); },
              ThrowsMessage<DoesNotFit>(AllOf(HasSubstr("tile 7 needs 481160 bytes"), HasSubstr("has 481152"),
                                              HasSubstr("481152 bytes  big"), HasSubstr("8 bytes  small"))));
}

TEST(Place, SaysWhenOnlyTheRulesStandInTheWay) {
  EXPECT_THAT([] { placed(std::string("machine sram=0x80000:0x88000\n") + kGemm); },
              ThrowsMessage<DoesNotFit>(HasSubstr("element and region rules")));
}

std::vector<std::string> names_of(const CompileOptions& options, bool for_graph) {
  std::vector<std::string> names;
  for (const Pass& pass : choose_pipeline(options, for_graph)) names.push_back(pass.name);
  return names;
}

TEST(Pipeline, AlwaysPlansLowersAndPlacesAGraph) {
  EXPECT_THAT(names_of({.level = 0}, true), ElementsAre("plan", "lower", "place"));
  EXPECT_THAT(names_of({.passes = {{"merge-fills"}}}, true), ElementsAre("plan", "lower", "merge-fills", "place"));
  EXPECT_THAT(names_of({.passes = {{"merge-fills"}}}, false), ElementsAre("merge-fills"));
  EXPECT_THAT(names_of({.without = {"merge-fills"}}, true), testing::Not(testing::Contains("merge-fills")));
  EXPECT_THROW(names_of({.without = {"lower"}}, true), InputError);
  EXPECT_THROW(names_of({.passes = {{"plan"}}}, false), InputError);
}

TEST(JoinExchanges, MovesUpOnlyWhatDependsOnNothingBetween) {
  const TilePass pass{"join-exchanges", kBuffers};
  const std::string first = "exchange {\nsend far[0:8] <- x[0:8]\n";
  pass.rewrites(first + "}\nfill z[0:8]\nexchange {\nsend far[8:16] <- x[8:16]\n}",
                first + "send far[8:16] <- x[8:16]\n}\nfill z[0:8]");
  pass.keeps(first + "}\nexchange {\nsend y[0:8] <- far[0:8]\n}");
  pass.keeps(first + "}\nfill far[8:16]\nexchange {\nsend far[8:12] <- x[8:12]\n}");
  pass.keeps(first + "}\ncopy z[0:8] <- alias[0:8]\nexchange {\nsend y[64:72] <- far[64:72]\n}");
}

TEST(WorkInPlace, OverwritesOnlyWhatIsDead) {
  const auto shares = [](const std::string& steps) {
    const TileProgram program = program_of("buffer x tile=0 f16[8]\nbuffer y tile=0 f16[8]\n" + steps + "\noutput y");
    return compile(program, {.passes = {{"work-in-place"}}}).buffers[1].view.has_value();
  };
  EXPECT_TRUE(shares("input x\ngelu y <- x"));
  EXPECT_FALSE(shares("param x\ngelu y <- x"));
  EXPECT_FALSE(shares("input x\ngelu y <- x\nadd y <- y, x"));
  EXPECT_FALSE(shares("input x\nrepeat 2 {\ngelu y <- x\n}"));
}

TEST(FuseReduce, WritesFp8PanelsFromTheLastStage) {
  const auto compiled = [](const std::string& more) {
    return to_text(compile(parse_graph(
        "graph g\ninput x f16[4,64]\nparam w f16[64,96]\nh = matmul x, w grid=1x1x2\ny = cast h to=f8\noutput y\n" +
        more)));
  };
  EXPECT_THAT(compiled(""), AllOf(HasSubstr("reduce_pack y"), testing::Not(HasSubstr("cast "))));
  EXPECT_THAT(compiled("output h\n"), HasSubstr("cast y"));
}

}  // namespace
}  // namespace tileproof
