#include "sim/simulator.h"

#include <gmock/gmock.h>

#include <cstring>
#include <filesystem>

#include "compiler/ir/text.h"
#include "sim/fill_fixture.h"

namespace tileproof::sim {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::uint16_t kOne = 0x3C00;
constexpr std::uint16_t kTwo = 0x4000;
constexpr std::uint16_t kJunk = 0xFFFF;

TileProgram parse(const std::string& text) { return parse_tile_program("program test\n" + text); }

HostTensor filled(std::int64_t count, std::uint16_t code) {
  HostTensor tensor{{kF16, {count}}, std::vector<std::uint8_t>(2 * count)};
  for (std::int64_t at = 0; at < count; ++at) std::memcpy(&tensor.bytes[2 * at], &code, 2);
  return tensor;
}

std::vector<std::uint16_t> halves(const Simulator& simulator, std::size_t buffer) {
  const std::span<const std::uint8_t> bytes = simulator.bytes(buffer_id(buffer));
  std::vector<std::uint16_t> codes(bytes.size() / 2);
  std::memcpy(codes.data(), bytes.data(), bytes.size());
  return codes;
}

TEST(Simulator, JunkRepeatsFromAddressZeroAndIsFiniteWhenAssumed) {
  const std::string buffer = "buffer x tile=5 f16[3] at=0x80008\n";
  const Options options{.junk = 0xFC00'7BFF'7E01'0102};
  const TileProgram plain = parse(buffer);
  EXPECT_THAT(halves(Simulator(plain, options), 0), ElementsAre(0x0102, 0x7E01, 0x7BFF, 0xFC00));
  const TileProgram finite = parse("assume finite_scratch\n" + buffer);
  EXPECT_THAT(halves(Simulator(finite, options), 0), ElementsAre(0x0102, 0x3E01, 0x7BFF, 0xBC00));
}

TEST(Simulator, LoadZeroesOnlyThePaddingThatTheHostOwes) {
  const TileProgram program = parse(R"(
    buffer plain tile=0 f16[1] pad=[3] at=0x80000
    buffer zeroed tile=0 f16[1] pad=[3] at=0x80008
    buffer weight tile=0 f16[1] pad=[3] at=0x80010
    buffer absent tile=0 f16[1] pad=[3] at=0x80018
    input plain
    input zeroed padding=zero
    param weight
    param absent)");
  Simulator simulator(program, {});
  simulator.load({{"plain", filled(1, kOne)}, {"zeroed", filled(1, kOne)}, {"weight", filled(1, kOne)}});
  EXPECT_THAT(halves(simulator, 0), ElementsAre(kOne, kJunk, kJunk, kJunk));
  EXPECT_THAT(halves(simulator, 1), ElementsAre(kOne, 0, 0, kJunk));
  EXPECT_THAT(halves(simulator, 2), ElementsAre(kOne, 0, 0, kJunk));
  EXPECT_THAT(halves(simulator, 3), ElementsAre(kJunk, kJunk, kJunk, kJunk));
}

constexpr const char* kAddOnTwoTiles = R"(
  buffer x tile=0 f16[4] at=0x80000
  buffer w tile=0 f16[4] at=0x80008
  buffer other tile=1 f16[4] at=0x80000
  input x
  param w
  add x <- x, w
  fill other[0:8]
  output x)";

TEST(Simulator, ParametersStayResidentBetweenRuns) {
  const TileProgram program = parse(kAddOnTwoTiles);
  Simulator simulator(program, {.threads = 2});
  simulator.load({{"x", filled(4, kOne)}, {"w", filled(4, kOne)}});
  simulator.run();
  EXPECT_EQ(simulator.outputs().at("x"), filled(4, kTwo));
  simulator.load({{"x", filled(4, 0)}});
  simulator.run();
  EXPECT_EQ(simulator.outputs().at("x"), filled(4, kOne));
}

TEST(Simulator, LoadWritesNothingIfATensorIsWrong) {
  const TileProgram program = parse(kAddOnTwoTiles);
  Simulator simulator(program, {});
  HostTensor truncated = filled(4, kOne);
  truncated.bytes.pop_back();
  EXPECT_THROW(simulator.load({{"x", filled(4, kOne)}, {"w", filled(5, kOne)}}), InputError);
  EXPECT_THROW(simulator.load({{"x", filled(4, kOne)}, {"w", truncated}}), InputError);
  EXPECT_THAT(halves(simulator, 0), testing::Each(kJunk));
}

#ifdef __linux__
TEST(Simulator, OneThreadStartsNoOther) {
  const auto threads = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); };
  const TileProgram program = parse(kAddOnTwoTiles);
  const auto before = threads();
  Simulator alone(program, {.threads = 1});
  alone.run();
  EXPECT_LE(threads(), before);
  const Simulator helped(program, {.threads = 2});
  EXPECT_GT(threads(), 1);
}
#endif

TEST(Simulator, RefusesStepsThatWouldLeaveTheirBuffers) {
  const std::string buffers = R"(
    buffer a tile=0 f16[16] at=0x80000
    buffer b tile=0 f16[8] at=0x80020
    buffer c tile=1 f16[16] at=0x80000
    view walks of=a offset=0 step=16 f16[8]
    view outside of=a offset=24 f16[8]
  )";
  for (const char* step :
       {"fill a[8:40]", "fill a[4:12]", "fill a[0:8, rows=4611686018427387905, pitch=8]", "copy b[0:32] <- a[0:32]",
        "copy b[0:8] <- a[0:16]", "copy a[0:8] <- c[0:8]", "copy b[0:0] <- a[0:8]", "gelu b <- a", "gelu outside <- b",
        "gemm a <- b, b", "repeat 3 {\ngelu b <- walks\n}", "exchange {\nsend b[0:32] <- c[0:32]\n}",
        "exchange {\nsend a[0:32] <- c[0:4]\n}", "exchange {\nsend a[0:8] <- c[28:36]\n}"}) {
    const TileProgram program = parse(buffers + step);
    EXPECT_THROW(Simulator(program, {}), InternalError) << step;
  }
  const TileProgram fitting = parse(buffers + "repeat 2 {\ngelu b <- walks\n}\nfill a[800:800]");
  EXPECT_NO_THROW(Simulator(fitting, {}).run());
  const TileProgram unplaced = parse("buffer a tile=0 f16[16]");
  EXPECT_THROW(Simulator(unplaced, {}), InternalError);
}

TEST(Simulator, RunsAnEmptyProgram) {
  const TileProgram program;
  Simulator simulator(program, {.threads = 3});
  simulator.run();
  EXPECT_THAT(simulator.outputs(), IsEmpty());
}

TEST(SimdTargets, OnlyListedOnesCanBeChosen) {
  ASSERT_FALSE(simd_targets().empty());
  EXPECT_THROW(use_simd_target("MMX"), InputError);
}

TEST(FillFixture, BothArrangementsClearExactlyTheirRows) {
  const std::vector<FillFixtureResult> results = run_fill_fixture();
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].arrangement, Arrangement::RowsPerWorker);
  EXPECT_EQ(results[1].arrangement, Arrangement::SharedRows);
  for (const FillFixtureResult& result : results) {
    EXPECT_GE(result.shapes, 77);
    EXPECT_THAT(result.failures, IsEmpty());
  }
}

TEST(FillFixture, NoticesAMissedWordAGapAndEitherGuard) {
  const auto failures_with = [](void (*tamper)(std::uint8_t*&, FillCall&)) {
    const auto results = run_fill_fixture([&](std::uint8_t* first, FillCall call) {
      if (call.arrangement == Arrangement::SharedRows) tamper(first, call);
      fill(first, call);
    });
    EXPECT_THAT(results[0].failures, IsEmpty());
    return results[1].failures;
  };
  EXPECT_THAT(failures_with([](std::uint8_t*&, FillCall& call) { call.words -= call.words % kWorkers; }),
              Contains("1 x 56 B at pitch 56: byte 48 was not cleared"));
  EXPECT_THAT(failures_with([](std::uint8_t*&, FillCall& call) { ++call.words; }),
              testing::AllOf(Contains("2 x 8 B at pitch 16: gap byte 8 was changed"),
                             Contains("73 x 3584 B at pitch 3584: guard byte 261632 was changed")));
  EXPECT_THAT(failures_with([](std::uint8_t*& first, FillCall&) { first[-1] = 0; }),
              Contains(HasSubstr("guard byte -1 was changed")));
}

}  // namespace
}  // namespace tileproof::sim
