// FP8 conversions on every code and beside every tie, FP8 GEMMs, and the count of saturated values.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "sim/simulator.h"
#include "sim/tests/agreement.h"

namespace tileproof::sim {
namespace {

using testing::ElementsAre;

constexpr int kLowestScale = -32;
constexpr int kHighestScale = 31;

TileProgram cast_program(const std::string& from, std::size_t count, int scale) {
  return placed(
      fmt::format("buffer x tile=0 {0}[{1}]\nbuffer y tile=0 f8[{1}] scale={2}\ninput x\ncast y <- x\noutput y", from,
                  count, scale));
}

TEST(Fp8, EveryF16CodeAtEveryScale) {
  const Tensors inputs{{"x", every_code<std::uint16_t>(kF16)}};
  for (int scale = kLowestScale; scale <= kHighestScale; ++scale) {
    expect_agreement(cast_program("f16", 65536, scale), inputs);
  }
}

TEST(Fp8, F32AtAndBesideEveryTieAtEveryScale) {
  for (int scale = kLowestScale; scale <= kHighestScale; ++scale) {
    std::vector<std::uint32_t> codes{0, 1, 0x80000000, 0x807FFFFF, 0x7F7FFFFF, 0xFF800000, 0x7F800001, 0xFFFFFFFF};
    // Each FP8 value and each tie between two has no bit below 0x80000 as an F32.
    const auto end = std::bit_cast<std::uint32_t>(std::ldexp(1.0F, scale + 9));
    for (auto tie = std::bit_cast<std::uint32_t>(std::ldexp(1.0F, scale - 13)); tie < end; tie += 0x80000) {
      for (const std::uint32_t code : {tie - 1, tie, tie + 1}) codes.insert(codes.end(), {code, code | 0x80000000});
    }
    expect_agreement(cast_program("f32", codes.size(), scale), {{"x", tensor_of(kF32, codes)}});
  }
}

TEST(Fp8, EveryFp8CodeWidensAndChangesScale) {
  for (int scale = kLowestScale; scale <= kHighestScale; ++scale) {
    std::string text = fmt::format(R"(
      buffer x tile=0 f8[256] scale={}
      buffer half tile=0 f16[256]
      buffer wide tile=0 f32[256]
      input x
      cast half <- x
      cast wide <- x
      )",
                                   scale);
    for (const int other : {kLowestScale, -3, 0, kHighestScale}) {
      if (other == scale) continue;
      text += fmt::format("buffer y{0} tile=0 f8[256] scale={1}\ncast y{0} <- x\n", other - kLowestScale, other);
    }
    expect_agreement(placed(text + "output wide"), {{"x", every_code<std::uint8_t>({Format::F8, scale})}});
  }
}

TEST(Fp8, ThePublishedVectorsAndTheEdgeOfSaturation) {
  const TileProgram program = cast_program("f32", 8, 0);
  Simulator simulator(program, {});
  simulator.load({{"x", tensor_of<float>(kF32, {-0x1p-11F, -0x3p-11F, 1000, -1000, 247.99F, 248, -HUGE_VALF, NAN})}});
  simulator.run();
  EXPECT_THAT(simulator.outputs().at("y").bytes, ElementsAre(0, 0x82, 0x7F, 0xFF, 0x7F, 0x7F, 0xFF, 0x80));
  EXPECT_EQ(simulator.saturated(), 4);
}

TEST(Fp8, SaturationIsCountedOverTilesAndTripsOfTheLastRunOnly) {
  std::string text;
  std::string calls;
  for (int tile = 0; tile < 7; ++tile) {
    text += fmt::format("buffer x{0} tile={0} f16[5] pad=[8]\nbuffer y{0} tile={0} f8[5] pad=[8]\n", tile);
    calls += fmt::format("cast y{0} <- x{0}\n", tile);
  }
  const TileProgram program = placed(text + "repeat 3 {\n" + calls + "}\noutput y0");
  for (const int threads : {1, 4}) {
    Simulator simulator(program, {threads, 0x7C00'7C00'7C00'7C00});
    EXPECT_EQ(simulator.saturated(), 0);
    for (int run = 0; run < 2; ++run) {
      simulator.run();
      EXPECT_EQ(simulator.saturated(), 7 * 3 * 5);
    }
  }
}

TEST(Fp8, GemmAtEveryEdgeOfARegisterBlock) {
  for (const int rows : {1, 2, 5, 6, 7, 8, 9, 17}) {
    for (const auto [k, columns] : {std::pair{32, 16}, {64, 32}, {96, 48}, {32, 64}, {64, 80}, {32, 112}, {33, 9}}) {
      expect_agreement(gemm_program(rows, k, columns, {Format::F8, -2}, {Format::F8, 1}));
    }
  }
}

TEST(Fp8, GemmAtScalesThatOverflowVanishAndCancel) {
  for (const int left : {kLowestScale, -16, -9, 0, 5, 15, kHighestScale}) {
    for (const int right : {kLowestScale, -16, -9, 0, 5, 15, kHighestScale}) {
      expect_agreement(gemm_program(3, 64, 16, {Format::F8, left}, {Format::F8, right}));
    }
  }
}

}  // namespace
}  // namespace tileproof::sim
