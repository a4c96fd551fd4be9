#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "interp/tests/support.h"

namespace tileproof::interp {
namespace {

using testing::ElementsAre;

/// A GEMM with a K tail on each side. `ports` says what the host writes.
std::string k_tail(const std::string& ports) {
  return "buffer a tile=0 f16[2,12] pad=[3,16] order=amp_left\nbuffer w tile=0 f16[12,16] pad=[16,16] order=amp_right\n"
         "buffer y tile=0 f16[2,16] pad=[3,16] order=amp_left\n" +
         ports + "\ngemm y <- a, w\noutput y\n";
}

std::string finite(const std::string& body) { return "assume finite_scratch\n" + body; }

TEST(Gemm, FollowsTheScalarDefinitionBitForBit) {
  constexpr std::size_t kRows = 6;
  constexpr std::size_t kDepth = 40;
  constexpr std::size_t kColumns = 20;
  const std::string body =
      "buffer a tile=0 f16[2,3,40] pad=[2,3,48] order=amp_left\nbuffer w tile=0 f16[40,20] pad=[48,32] "
      "order=amp_right\n"
      "buffer y tile=0 f16[6,20] pad=[6,32] order=amp_left\nparam a\nparam w\ninput y\ngemm y <- a, w accumulate";
  const Tensors inputs = varied_inputs(program_of(body));
  const std::vector<double> a = to_doubles(inputs.at("a"));
  const std::vector<double> w = to_doubles(inputs.at("w"));
  std::vector<double> expected = to_doubles(inputs.at("y"));
  for (std::size_t i = 0; i < kRows * kColumns; ++i) {
    auto sum = static_cast<float>(expected[i]);
    for (std::size_t k = 0; k < kDepth; ++k) {
      sum += static_cast<float>(a[i / kColumns * kDepth + k] * w[k * kColumns + i % kColumns]);
      if (k % 16 == 15 || k == kDepth - 1) sum = f16_to_float(round_to_f16(sum));
    }
    expected[i] = sum;
  }
  EXPECT_EQ(output_y(body, inputs), expected);
}

TEST(Gemm, WritesOneZeroAndOneNan) {
  const TileProgram program = program_of(k_tail("param a\nparam w"));
  std::vector<double> a(24, -0x1p-24);
  a[12] = -std::nan("");
  const Tensors inputs{{"a", f16_tensor({2, 12}, a)}, {"w", f16_tensor({12, 16}, std::vector(192, 0x1p-24))}};
  const HostTensor y = interpret(program, inputs, 0).outputs.at("y");
  EXPECT_EQ(load16(&y.bytes[0]), 0);
  EXPECT_EQ(load16(&y.bytes[32]), kF16Nan);
}

TEST(Gemm, SpreadsJunkAlongItsRowAndColumnOnly) {
  const std::string clear_row = "input a\nparam w\nfill a[24:32]";
  EXPECT_EQ(verdict(k_tail(clear_row)), "junk tile=0 y[32]");
  EXPECT_EQ(verdict(k_tail(clear_row + "\nfill a[56:64]")), "safe");
  EXPECT_EQ(verdict(k_tail("param a\ninput w\nfill w[24:32, rows=5, pitch=32]")), "junk tile=0 y[10]");
  EXPECT_EQ(verdict(k_tail("param a\nparam w") + "fill y[0:8]\ngemm y <- a, w accumulate"), "safe");
  EXPECT_EQ(
      verdict(k_tail("param a\nparam w") + "buffer j tile=0 f16[1]\ncopy y[6:8] <- j[0:2]\ngemm y <- a, w accumulate"),
      "junk tile=0 y[6]");
}

TEST(Kernels, ComputeInOrderAndInPlace) {
  std::vector<double> stack(16, 1);
  stack[1] = stack[9] = 2;
  EXPECT_THAT(output_y("buffer y tile=0 f16[2] pad=[8]\nbuffer s tile=0 f16[16]\ninput y\ninput s\nreduce y <- y, s",
                       {{"y", f16_tensor({2}, {2048, 2048})}, {"s", f16_tensor({16}, stack)}}),
              ElementsAre(2048, 2052));
  EXPECT_THAT(output_y("buffer y tile=0 f16[2,2]\nbuffer b tile=0 f16[2]\ninput y\ninput b\nadd y <- y, b\nmul y <- y, "
                       "y\ngelu y <- y",
                       {{"y", f16_tensor({2, 2}, {-2, 1, 3, 4})}, {"b", f16_tensor({2}, {2, 3})}}),
              ElementsAre(0, 16, 25, 49));
  EXPECT_THAT(output_y("buffer x tile=0 f32[2]\nbuffer y tile=0 f16[2]\ninput x\ncast y <- x",
                       {{"x", from_doubles({kF32, {2}}, std::vector{2049.0, 2051.0})}}),
              ElementsAre(2048, 2052));
}

TEST(Loops, StepViewsWithTheOutermostTripOnly) {
  const std::string body =
      "buffer x tile=0 f16[3,4]\nview row of=x step=8 f16[4]\nbuffer y tile=0 f16[4]\ninput x\nfill y[0:8]\n"
      "repeat 3 {\nrepeat 2 {\nadd y <- y, row\n}\n}\nadd y <- y, row";
  EXPECT_THAT(output_y(body, {{"x", f16_tensor({3, 4}, {1, 0, 0, 1, 0, 1, 0, 1, 0, 0, 1, 1})}}),
              ElementsAre(3, 2, 2, 7));
}

TEST(Ports, ScatterAndGatherShardsOfAnyTypeAndOrder) {
  const std::string shards = " f8[3,5] scale=-2 {\nb origin=[1,0]\na origin=[0,0]\n}\n";
  const TileProgram program = program_of(
      "buffer a tile=0 f8[1,5] scale=-2\nbuffer b tile=1 f8[2,5] scale=-2 pad=[32,16] order=amp_right\ninput x" +
      shards + "output y" + shards);
  const Tensors inputs = varied_inputs(program);
  EXPECT_EQ(interpret(program, inputs, 0).outputs.at("y"), inputs.at("x"));
  EXPECT_THROW(interpret(program, {}, 0), InputError);
  EXPECT_THROW(interpret(program, {{"x", varied_tensor({kF16, {3, 5}})}}, 0), InputError);
}

TEST(FinalBytes, ShowTheJunkPatternAndWhatKernelsMadeOfIt) {
  const TileProgram program = program_of(
      "buffer a tile=0 f16[6] at=0x90000\nbuffer b tile=0 f16[1] at=0x90008\nview v of=a f16[1]\nadd b <- b, b");
  EXPECT_THAT(interpret(program, {}, 0x0807060504033C00, true).final_bytes,
              ElementsAre(ElementsAre(0, 0x3C, 3, 4, 5, 6, 7, 8, 0, 0x40, 3, 4, 5, 6, 7, 8),
                          ElementsAre(0, 0x40, 3, 4, 5, 6, 7, 8), ElementsAre()));
}

TEST(HostMemory, IsBoundedAndCoversOnlyWhatBuffersDo) {
  const TileProgram huge = program_of("buffer a tile=0 f32[0x80000000]");
  EXPECT_FALSE(find_static_fault(huge));
  EXPECT_THROW(interpret(huge, {}, 0), InputError);
  std::string sparse = "machine sram=0:0x100000000\n";
  for (int tile = 0; tile < 64; ++tile)
    sparse += fmt::format("buffer a{0} tile={0} f16[4] at=0\nbuffer b{0} tile={0} f16[4] at=0xfffffff8\n", tile);
  EXPECT_EQ(verdict(sparse), "safe");
}

TEST(FiniteScratch, ExcusesOnlyJunkTimesAKnownZeroInAGemm) {
  EXPECT_EQ(verdict(k_tail("input a\nparam w")), "junk tile=0 y[0]");
  EXPECT_EQ(verdict(finite(k_tail("input a\nparam w")), kNanJunk), "safe");
  EXPECT_EQ(verdict(finite(k_tail("param a\ninput w")), kNanJunk), "safe");
  EXPECT_EQ(verdict(finite(k_tail("input a\ninput w"))), "junk tile=0 y[0]");
  EXPECT_EQ(verdict(finite(k_tail("input a\ninput w padding=zero\ncopy w[56:58] <- w[0:2]"))), "junk tile=0 y[2]");
  EXPECT_EQ(verdict(finite("buffer y tile=0 f16[4]\nbuffer z tile=0 f16[4]\nfill z[0:8]\nmul y <- y, z\noutput y")),
            "junk tile=0 y[0]");
}

TEST(FiniteScratch, MakesTheJunkFinite) {
  EXPECT_THAT(interpret(program_of(finite("buffer a tile=0 f16[4]")), {}, 0x7BFF00017C00FFFF, true).final_bytes[0],
              ElementsAre(0xFF, 0xBF, 0, 0x3C, 1, 0, 0xFF, 0x7B));
}

TEST(FiniteScratch, IsBrokenByInfOrNanUnlessAStaticFaultComesFirst) {
  const std::string square = finite("buffer y tile=0 f16[1]\nmul y <- y, y\noutput y\n");
  EXPECT_EQ(verdict(square, 0x7BFF), "broke");
  EXPECT_EQ(verdict(square, 0x3C00), "junk tile=0 y[0]");
  EXPECT_EQ(verdict(square + "fill y[0:16]", 0x7BFF), "bounds step=1 tile=0 y[8]");
  const TileProgram program = program_of(finite("buffer x tile=0 f16[1]\ninput x"));
  EXPECT_TRUE(interpret(program, {{"x", f16_tensor({1}, {1e9})}}, 0).broke_assumption);
}

TEST(Trace, FollowsCopiesBackToTheHostAFillOrNothing) {
  const std::string body =
      "buffer x tile=0 f16[3] pad=[4]\nbuffer t tile=1 f16[8]\nbuffer y tile=1 f16[12]\ninput x\nfill t[8:16]\n"
      "exchange {\nsend t[0:4, rows=2, pitch=8] <- x[0:4, rows=2, pitch=4]\n}\ncopy y[0:16] <- t[0:16]\nfill "
      "t[0:16]\nfill x[0:8]\noutput y";
  EXPECT_EQ(story(body, 9), "2:y[9]<-t[9] 1:t[9]<-x[5] host x[5] ...#");
  EXPECT_EQ(story(body, 10), "2:y[10]<-t[10] 1:t[10]<-x[6] nothing x[6] ...#");
  EXPECT_EQ(story(body, 12), "2:y[12]<-t[12] 0:t[12] step t[12] ..##.#..");
  EXPECT_EQ(story(body, 16), "nothing y[16] ..##.#..####");
}

TEST(Trace, FollowsOnlyTheJunkThatCountsThroughKernels) {
  EXPECT_EQ(story(k_tail("input a\nparam w"), 35), "0:y[35]<-a[56] nothing a[56] ............####");
  EXPECT_EQ(story(k_tail("param a\nparam w"), 35), "0:y[35] step y[35] ................");
  EXPECT_EQ(story(finite(k_tail("input a\ninput w padding=zero\ncopy w[60:62] <- w[0:2]")), 2),
            "1:y[2]<-a[28] nothing a[28] ............####");
  EXPECT_EQ(story("buffer x tile=0 f32[8]\nbuffer h tile=0 f16[8]\nbuffer s tile=0 f16[2,8]\nview top of=s offset=16 "
                  "f16[8]\nbuffer y tile=0 f16[8]\n"
                  "fill x[0:24]\nfill s[0:32]\nfill y[0:16]\ncast h <- x\npack top <- h\nreduce y <- y, s\ngelu y <- "
                  "y\noutput y",
                  15),
            "6:y[15]<-y[14] 5:y[14]<-s[30] 4:top[14]<-h[14] 3:h[14]<-x[28] nothing x[28] ............####");
}

TEST(Trace, NamesBytesOfAViewOnTheTripThatReadThem) {
  EXPECT_EQ(
      story(
          "buffer x tile=0 f16[9] pad=[12]\nview row of=x step=8 f16[4]\nbuffer y tile=0 f16[4]\ninput x\nfill y[0:8]\n"
          "repeat 3 {\nadd y <- y, row\n}\noutput y",
          2),
      "2:y[2]<-row[2] nothing row[2] .###");
}

TEST(Examples, AreAsSafeAsTheirCommentsSay) {
  int seen = 0;
  for (const auto& entry : std::filesystem::directory_iterator(TILEPROOF_SOURCE_DIR "/examples")) {
    if (entry.path().extension() != ".tile") continue;
    std::stringstream file;
    file << std::ifstream(entry.path()).rdbuf();
    const std::string text = file.str();
    const bool safe = text.starts_with("# Safe");
    ASSERT_TRUE(safe || text.starts_with("# Not safe")) << entry.path();
    const TileProgram program = parse_tile_program(text);
    for (const JunkPattern junk : {JunkPattern{0}, kNanJunk}) {
      EXPECT_EQ(!interpret(program, varied_inputs(program), junk).fault, safe) << entry.path();
    }
    ++seen;
  }
  EXPECT_GT(seen, 0);
}

}  // namespace
}  // namespace tileproof::interp
