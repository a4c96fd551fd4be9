// The loopback rule, the host's budget and the exchange tables: how each is counted, and how the compiler obeys it.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "compiler/cost/exchange_tables.h"
#include "compiler/cost/resources.h"
#include "compiler/driver/pipeline.h"
#include "compiler/driver/planning.h"
#include "compiler/ir/text.h"
#include "compiler/lower/lower.h"
#include "compiler/passes/tile/place.h"
#include "compiler/plan/host_budget.h"
#include "compiler/target/loopback.h"

namespace tileproof {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TileProgram program_of(const std::string& body) { return parse_tile_program("program p\n" + body); }
Graph graph_of(const std::string& body) { return std::get<Graph>(parse_program("graph g\n" + body)); }
const std::vector<Send>& sends_of(const TileProgram& program) { return std::get<Exchange>(program.steps[0]).sends; }

TEST(Loopback, IsBrokenJustWhenAnElementHoldsBytesOfBothEnds) {
  const TileProgram program = program_of("machine sram=0:1024 banks=16:32 region1=64\nbuffer x tile=0 f16[512] at=0\n");
  const auto elements = [](const Span& span) {
    std::set<Bytes> touched;
    for (std::int64_t row = 0; row < span.rows; ++row) {
      for (Bytes byte = 0; byte < span.width; ++byte) {
        const Bytes address = span.offset + row * span.pitch + byte;
        touched.insert(address < 64 ? address / 16 : 4 + (address - 64) / 32);
      }
    }
    return touched;
  };
  for (const auto& [width, rows] : {std::pair(4, 1), {20, 1}, {4, 3}, {12, 2}}) {
    std::vector<Span> spans;
    for (Bytes offset = 0; offset < 112; offset += 4) {
      for (const Bytes gap : {0, 20, 68}) spans.push_back({{}, offset, width, rows, width + gap});
    }
    for (const Span& to : spans) {
      for (const Span& from : spans) {
        const std::set<Bytes> read = elements(from);
        const bool shares = std::ranges::any_of(elements(to), [&](Bytes element) { return read.contains(element); });
        ASSERT_EQ(loopback_breach(program, to, from, 0).has_value(), shares);
        ASSERT_EQ(first_breaching_trip(program, to, from, 1).has_value(), shares);
      }
    }
  }
}

TileProgram placed_loopback(const std::string& machine, const std::string& near) {
  return place(
      program_of(fmt::format("machine {}\nbuffer x tile=0 f16[64]\n{}\nbuffer far tile=1 f16[32]\ninput x\n"
                             "exchange {{\nsend near[0:64], far[0:64] <- x[0:64]\n}}\noutput near\noutput far\n",
                             machine, near)));
}

constexpr const char* kOwnBuffer = "buffer near tile=0 f16[32]";

TEST(Loopback, IsPlacedInTwoElements) {
  const TileProgram program = placed_loopback("tiles=2", kOwnBuffer);
  EXPECT_EQ(sends_of(program)[0].to.size(), 2);
  EXPECT_TRUE(obeys_loopback_rule(program, sends_of(program)[0], 1));
}

TEST(Loopback, IsPackedCloseWhereTheRuleIsLifted) {
  for (const char* machine : {"loopback=any", "banks=none"}) {
    const TileProgram program = placed_loopback(machine, kOwnBuffer);
    EXPECT_EQ(*program.buffers[1].address, *program.buffers[0].address + 128);
    EXPECT_EQ(program.steps.size(), 1);
  }
}

TEST(Loopback, BecomesACopyWhereItsEndsCannotBeParted) {
  for (const TileProgram& program : {placed_loopback("tiles=2", "view near of=x offset=64 f16[32]"),
                                     placed_loopback("sram=0x80000:0x81000", kOwnBuffer)}) {
    EXPECT_THAT(to_text(program), HasSubstr("send far[0:64] <- x[0:64]\n}\ncopy near[0:64] <- x[0:64]\n"));
  }
}

TEST(Loopback, IsNotJoinedToOneThatReadsTheElementThatItWrites) {
  const auto sends_left = [](const char* address) {
    const TileProgram program = program_of(fmt::format(
        "buffer x tile=0 f16[32] at=0x87fe0\nbuffer near tile=0 f16[32] at={}\nbuffer far tile=1 f16[32] at=0x80000\n"
        "input x\nexchange {{\nsend near[0:32], far[0:32] <- x[0:32]\nsend near[32:64], far[32:64] <- x[32:64]\n}}\n"
        "output near\n",
        address));
    return sends_of(compile(program, {.passes = {{"coalesce-copies"}}})).size();
  };
  EXPECT_EQ(sends_left("0x8ffe0"), 2);
  EXPECT_EQ(sends_left("0x97fe0"), 1);
}

TEST(HostBytes, CountReplicasAndPaddingButNoParameter) {
  const Graph planned = plan(graph_of("input x f16[4,20]\nparam w f16[20,48]\ny = matmul x, w grid=1x3x1\noutput y\n"));
  EXPECT_EQ(host_bytes(planned), 3 * 4 * 32 * 2);
  EXPECT_EQ(host_bytes(lower(planned)), 3 * 4 * 32 * 2);
}

constexpr Bytes kOneCopy = Bytes{2} * 32 * 64;

TEST(HostBytes, StayWithinOneBudgetForAllInputs) {
  const Graph graph = graph_of(
      "machine tiles=16\ninput a f16[32,64]\ninput b f16[32,64]\ninput q f16[32,64]\nparam v f16[64,512]\n"
      "param w f16[64,512]\nparam k f16[256,64]\nc = matmul a, v\nd = matmul b, w\ne = attention q, k, k\n"
      "output c\noutput d\noutput e\n");
  for (const auto planner : {plan, plan_jointly}) {
    ASSERT_GT(host_bytes(planner(graph, {})), 20 * kOneCopy);
    for (const Bytes copies : {0, 3, 7, 20}) {
      EXPECT_LE(host_bytes(lower(planner(graph, {.host_bytes = copies * kOneCopy}))),
                std::max<Bytes>(copies, 3) * kOneCopy);
    }
  }
}

TEST(HostBytes, GiveWayToAPinnedGridAndLeaveTheOthersTheRest) {
  const Graph graph = graph_of(
      "machine tiles=16\ninput a f16[32,64]\ninput b f16[32,64]\nparam v f16[64,512]\nparam w f16[64,512]\n"
      "c = matmul a, v\nd = matmul b, w grid=1x16x1\noutput c\noutput d\n");
  for (const auto planner : {plan, plan_jointly}) {
    for (const Bytes copies : {0, 17})
      EXPECT_EQ(host_bytes(planner(graph, {.host_bytes = copies * kOneCopy})), 17 * kOneCopy);
  }
}

Bytes tables_of(const std::string& steps) {
  return table_bytes(program_of(
      "buffer x tile=0 f32[9000]\nbuffer y tile=1 f32[9000]\nbuffer z tile=2 f32[9000]\nbuffer w tile=3 f32[9000]\n" +
      steps));
}

TEST(Tables, FollowThePublishedEstimate) {
  const auto exchange = [](const std::string& sends) { return "exchange {\n" + sends + "\n}\n"; };
  // The receiver: a phase, a fragment and a pointer, rounded up.
  EXPECT_EQ(tables_of(exchange("send y[0:4] <- x[0:4]")), 24);
  EXPECT_EQ(tables_of(exchange("send y[0:4, rows=10, pitch=8] <- x[0:4, rows=10, pitch=4]")), 8 + 10 * 12);
  EXPECT_EQ(tables_of(exchange("send y[0:4, rows=10, pitch=4] <- x[0:4, rows=10, pitch=8]")), 8 + 10 * 8 + 8);
  EXPECT_EQ(tables_of(exchange("send y[0:4] <- x[0:4]\nsend y[4:8] <- z[0:4]\nsend y[8:12] <- w[0:4]")), 8 + 3 * 8 + 8);
  // The sender: a multicast counts once, and more than 64 words take 12.
  EXPECT_EQ(tables_of(exchange("send y[0:260, rows=10, pitch=260], z[0:260, rows=10, pitch=260] <- "
                               "x[0:260, rows=10, pitch=512]")),
            8 + 10 * 12);
  EXPECT_EQ(tables_of(exchange("send y[0:36000] <- x[0:36000]")), 8 + 3 * 12 + 4);
  EXPECT_EQ(tables_of("repeat 9 {\n" + exchange("send y[0:4] <- x[0:4]") + "}\n" + exchange("send w[0:4] <- z[0:4]")),
            24 + 8);
}

/// Its tables take 8 + 12 * 5000 = 60,008 bytes, and its buffer on tile 1 takes 40,000.
TileProgram scattering(Bytes sram) {
  return program_of(fmt::format(
      "machine sram=0x1000:{}\nbuffer x tile=0 f32[5000]\nbuffer y tile=1 f32[10000]\ninput x\nfill y[0:40000]\n"
      "exchange {{\nsend y[0:4, rows=5000, pitch=8] <- x[0:4, rows=5000, pitch=4]\n}}\noutput y\n",
      0x1000 + sram));
}

TEST(Tables, TakeWhatExceedsTheirReservationFromBuffers) {
  constexpr Bytes kExcess = 60'008 - 49'152;
  for (const Buffer& buffer : place(scattering(40'000 + kExcess)).buffers) EXPECT_EQ(buffer.address, 0x1000 + kExcess);
  EXPECT_THAT([] { place(scattering(40'000 + kExcess - 8)); },
              ThrowsMessage<DoesNotFit>(HasSubstr("exchange tables have taken 10856")));
}

/// Each softmax leaves whole rows, which reach the matmul panel by panel.
Graph layers(int count, const std::string& pin) {
  std::string body = "machine tiles=64\ninput x0 f16[128,256]\n";
  for (int layer = 1; layer <= count; ++layer) {
    body += fmt::format("param w{0} f16[256,256]\ns{0} = softmax x{1}\nx{0} = matmul s{0}, w{0} {2}\n", layer,
                        layer - 1, pin);
  }
  return graph_of(body + fmt::format("output x{}\n", count));
}

TEST(Tables, OfAPlanStayUnderTheCapUnlessItIsPinned) {
  const Graph few = plan(layers(12, ""));
  const Grid fastest = *std::ranges::find(few.ops, OpKind::Matmul, &Op::kind)->grid;
  const Graph pinned = layers(28, fmt::format("grid={}x{}x{}", fastest.rows, fastest.columns, fastest.k));
  EXPECT_GT(table_bytes(compile(pinned)), kTableCapBytes);
  for (const int level : {0, 1, 2}) EXPECT_LE(table_bytes(compile(layers(28, ""), {.level = level})), kTableCapBytes);
}

TEST(PeakBytes, CountEachLiveAddressOnce) {
  const auto peak = [](const char* address) {
    return peak_bytes(program_of(fmt::format(
        "buffer x tile=0 f16[64] at=0x80000\nbuffer t tile=0 f16[64] at={}\nbuffer y tile=0 f16[32] at=0x90000\n"
        "buffer idle tile=0 f16[512] at=0xa0000\ninput x\ngelu t <- x\ncopy y[0:64] <- t[0:64]\noutput y\n",
        address)));
  };
  EXPECT_EQ(peak("0x88000"), 256);
  EXPECT_EQ(peak("0x80000"), 192);
}

}  // namespace
}  // namespace tileproof
