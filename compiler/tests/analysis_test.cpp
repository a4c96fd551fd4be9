// The analyses that passes stand on.
#include <gmock/gmock.h>

#include <numeric>

#include "compiler/analysis/fill_readers.h"
#include "compiler/analysis/k_tails.h"
#include "compiler/analysis/occupancy.h"
#include "compiler/ir/lists.h"
#include "compiler/ir/text.h"
#include "compiler/lower/hash_index.h"
#include "testing/properties.h"

namespace tileproof {
namespace {

using testing::ElementsAre;
using testing::Pair;

constexpr BufferId kX = buffer_id(0);
constexpr BufferId kY = buffer_id(1);

TileProgram with_steps(const std::string& steps) {
  return parse_tile_program(
      "program p\nbuffer x tile=0 f16[24] pad=[32]\nbuffer y tile=0 f16[32]\nview half of=y offset=32 f16[16]\ninput "
      "x\n" +
      steps);
}

ByteSet range(Bytes begin, Bytes end) { return ByteSet({{begin, end}}); }

TEST(Footprints, MeetThroughViewsAndAddressesAndNotInGaps) {
  const TileProgram program = with_steps("");
  EXPECT_TRUE(may_overlap(program, plain_span(buffer_id(2), 0, 2), plain_span(kY, 32, 2)));
  EXPECT_FALSE(may_overlap(program, plain_span(kX, 0, 8), plain_span(kY, 0, 8)));
  EXPECT_FALSE(may_overlap(program, Span{kY, 0, 8, 2, 16}, Span{kY, 8, 8, 2, 16}));
  const TileProgram placed =
      parse_tile_program("program p\nbuffer x tile=0 f16[8] at=0x90000\nbuffer y tile=0 f16[8] at=0x90008");
  EXPECT_TRUE(may_overlap(placed, plain_span(kX, 8, 2), plain_span(kY, 0, 2)));
  EXPECT_FALSE(may_overlap(placed, plain_span(kX, 6, 2), plain_span(kY, 0, 2)));
}

TEST(TouchIndex, AnswersAlikeWhicheverBuffersWereLikely) {
  const TileProgram program = with_steps("fill y[0:8]\ncopy half[0:8] <- x[0:8]\nfill x[0:8]");
  for (const std::vector<BufferId>& likely : {std::vector<BufferId>{}, {kX}, {buffer_id(2)}, {kY, kX}}) {
    const TouchIndex index(program, likely);
    const auto touches_of = [&](MemoryId memory) {
      return map_each(index.of(memory), [](const Touch& touch) { return std::pair(touch.step, touch.is_write); });
    };
    EXPECT_THAT(touches_of(0), ElementsAre(Pair(1, false), Pair(2, true)));
    EXPECT_THAT(touches_of(1), ElementsAre(Pair(0, true), Pair(1, true)));
  }
}

TEST(HashIndex, TellsApartThingsWithOneHashAsItGrows) {
  HashIndex index;
  for (const bool is_new : {true, false}) {
    for (std::size_t thing = 0; thing < 500; ++thing)
      EXPECT_THAT(index.insert(thing / 3, [&](std::size_t number) { return number == thing; }), Pair(thing, is_new));
  }
}

/// The steps that read the program's first fill, with their first K; and then -1 if the host sees it.
std::vector<std::pair<int, std::optional<std::int64_t>>> readers_of(const TileProgram& program) {
  const auto fill = std::ranges::find_if(program.steps, [](const Step& step) { return step_word(step) == "fill"; });
  std::vector<std::pair<int, std::optional<std::int64_t>>> readers;
  const auto note = [&](const FillRead& read) {
    readers.emplace_back(read.reader.step, read.first_k);
    return true;
  };
  if (!FillReaders(program).all_spare(fill - program.steps.begin(), {}, note)) readers.emplace_back(-1, std::nullopt);
  return readers;
}

TEST(FillReaders, FollowBytesUntilTheyAreOverwritten) {
  const auto only = [](int step) { return ElementsAre(Pair(step, std::nullopt)); };
  EXPECT_THAT(readers_of(with_steps("fill y[32:40]\ncopy y[32:38] <- x[0:6]\ncopy x[0:8] <- half[0:8]")), only(2));
  EXPECT_THAT(readers_of(with_steps("fill y[32:40]\ncopy half[0:8] <- x[0:8]\ncopy x[0:8] <- y[32:40]")),
              ElementsAre());
  EXPECT_THAT(readers_of(with_steps("repeat 2 {\ncopy x[0:8] <- y[0:8]\nfill y[0:8]\n}")), only(1));
}

TEST(FillReaders, KnowWhatTheHostSees) {
  EXPECT_THAT(readers_of(with_steps("fill x[48:64]\noutput x")), ElementsAre());
  EXPECT_THAT(readers_of(with_steps("fill x[48:64]\noutput x padding=zero")), ElementsAre(Pair(-1, std::nullopt)));
}

TileProgram gemm_after(const std::string& steps) {
  return parse_tile_program(R"(program p
    buffer a tile=0 f16[1,28] pad=[1,32] order=amp_left
    buffer w tile=0 f16[28,16] pad=[32,16] order=amp_right
    buffer y tile=0 f16[1,16] order=amp_left
    input a
    )" + steps + "\ngemm y <- a, w\noutput y");
}

TEST(FillReaders, GiveTheFirstKThatAGemmReads) {
  EXPECT_THAT(readers_of(gemm_after("param w\nfill a[56:64]")), ElementsAre(Pair(1, 28)));
  EXPECT_THAT(readers_of(gemm_after("param w\nfill a[24:40]")), ElementsAre(Pair(1, 12)));
  EXPECT_THAT(readers_of(gemm_after("input w\nfill w[0:8]")), ElementsAre(Pair(1, std::nullopt)));
}

TEST(TailClears, AreThoseOfKPaddingAgainstZeroWeights) {
  const std::vector<TailClear> clears = find_tail_clears(gemm_after("param w\nfill a[56:64]"), {});
  ASSERT_EQ(clears.size(), 1);
  EXPECT_EQ(clears[0].reads.at(0).stale, kJunkBytes);
  EXPECT_TRUE(find_tail_clears(gemm_after("input w\nfill a[56:64]"), {}).empty());
  EXPECT_TRUE(find_tail_clears(gemm_after("param w\nfill a[48:64]"), {}).empty());
}

MayHold finally_in_y(const std::string& steps, const ByteSet& bytes) {
  const TileProgram program = with_steps(steps);
  KnownBytes known(program);
  known.run([](std::size_t) { return true; });
  return known.in(kY, bytes);
}

TEST(KnownBytes, MoveWithStridedCopies) {
  const std::string steps = "fill y[0:16]\ncopy y[8:16, rows=2, pitch=16] <- x[40:48, rows=2, pitch=8]";
  EXPECT_EQ(finally_in_y(steps, range(0, 8)), kOnlyZero);
  EXPECT_EQ(finally_in_y(steps, range(8, 16)), values_of(Format::F16));
  EXPECT_EQ(finally_in_y(steps, range(24, 32)), kJunkBytes);
}

TEST(KnownBytes, TakeAnIterationToPassEachCopyOfALoop) {
  const std::string body = " {\ncopy y[16:24] <- y[8:16]\ncopy y[8:16] <- y[0:8]\ncopy y[0:8] <- x[0:8]\n}";
  EXPECT_EQ(finally_in_y("fill y[0:24]\nrepeat 2" + body, range(16, 24)), kOnlyZero);
  EXPECT_EQ(finally_in_y("fill y[0:24]\nrepeat 3" + body, range(16, 24)), values_of(Format::F16));
}

TEST(Lifetimes, RunFromTheHostOrTheFirstWriteToTheLastUse) {
  const std::vector<Lifetime> lives =
      find_lifetimes(with_steps("fill x[0:8]\ncopy half[0:8] <- x[0:8]\nfill y[0:8]\nfill y[8:16]"));
  EXPECT_THAT(std::pair(lives[0].first, lives[0].last), Pair(-1, 1));
  EXPECT_THAT(std::pair(lives[1].first, lives[1].last), Pair(1, 3));
}

TEST(Occupancy, CoversTheAddressesThatAListOfBuffersDoes) {
  check_property(200, [] {
    std::vector<std::int64_t> steps(1 + below(100));
    std::iota(steps.begin(), steps.end(), 0);
    const auto any_lifetime = [&] {
      const std::int64_t first = below(steps.size());
      return Lifetime{first, first + below(8)};
    };
    Occupancy occupancy(steps);
    const Lifetime asked = any_lifetime();
    std::vector<ByteRange> expected;
    for (std::int64_t buffers = below(100); buffers > 0; --buffers) {
      const Lifetime lifetime = any_lifetime();
      const Bytes begin = below(200);
      const Bytes end = begin + 1 + below(8);
      occupancy.add(lifetime, {begin, end});
      if (overlap(lifetime, asked)) expected.push_back({begin, end});
    }
    std::vector<AddressRange> taken;
    occupancy.collect(asked, taken);
    std::vector<ByteRange> found(taken.size());
    std::ranges::transform(taken, found.begin(), [](AddressRange each) { return ByteRange{each.begin, each.end}; });
    RC_ASSERT(ByteSet(found) == ByteSet(expected));
  });
}

}  // namespace
}  // namespace tileproof
