// The simulator against the interpreter, on every byte of every buffer.
#include "sim/tests/agreement.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "compiler/driver/pipeline.h"
#include "compiler/ir/text.h"
#include "compiler/plan/quantize.h"
#include "sim/kernels/vector_kernels.h"
#include "testing/properties.h"

namespace tileproof::sim {
namespace {

TEST(Agreement, GemmAtEveryEdgeOfARegisterBlock) {
  for (const int rows : {1, 2, 5, 6, 7, 8, 9, 17}) {
    for (const auto [k, columns] : {std::pair{16, 16}, {32, 32}, {48, 48}, {16, 64}, {32, 80}, {16, 112}}) {
      expect_agreement(gemm_program(rows, k, columns, kF16, kF16));
    }
  }
}

TEST(Agreement, GemmWhoseWeightsTakeSeveralStrips) {
  static_assert(strip_columns({.k = 544, .columns = 112}) == 48);
  for (const ElementType type : {kF16, ElementType{Format::F8, -3}}) {
    const TileProgram program = placed(gemm_program(9, 544, 112, type, type));
    expect_agreement(program, draw_inputs(program, Values::Moderate));
  }
}

TEST(Agreement, GemmOnJunkPaddingAndFoldedRows) {
  expect_agreement(R"(
    buffer a tile=3 f16[2,3,21] pad=[2,4,32] order=amp_left
    buffer w tile=3 f16[21,9] pad=[32,16] order=amp_right
    buffer y tile=3 f16[8,9] pad=[8,16] order=amp_left
    buffer z tile=3 f16[8,16] order=amp_left
    input a
    param w
    gemm y <- a, w
    gemm z <- a, w accumulate
    output y)");
}

TEST(Agreement, ReduceInPlaceAndApart) {
  for (const int elements : {8, 16, 24, 56}) {
    for (const int partials : {1, 2, 14}) {
      expect_agreement(fmt::format(R"(
        buffer y tile=0 f16[{0}]
        buffer seed tile=0 f16[{0}]
        buffer stack tile=0 f16[{1},{0}]
        input seed
        input stack
        reduce y <- seed, stack
        reduce seed <- seed, stack
        output y)",
                                   elements, partials));
    }
  }
}

TEST(Agreement, ElementwiseKernelsWithEveryLengthOfTail) {
  for (int width = 1; width <= 33; ++width) {
    expect_agreement(fmt::format(R"(
      buffer sum tile=0 f16[3,{0}]
      buffer product tile=0 f16[3,{0}]
      buffer wide tile=0 f32[3,{0}]
      buffer narrow tile=0 f16[3,{0}]
      buffer a tile=0 f16[3,{0}]
      buffer b tile=0 f16[3,{0}]
      buffer row tile=0 f16[1,{0}]
      buffer f tile=0 f32[3,{0}]
      buffer g tile=1 f16[2,{0}]
      input a
      input b
      input row
      input f
      input g
      add sum <- a, row
      mul product <- a, b
      cast wide <- a
      cast narrow <- f
      add b <- a, b
      mul a <- a, row
      gelu g <- g
      output sum)",
                                 width));
  }
}

TEST(Agreement, GeluAndWideningOnEveryF16Code) {
  expect_agreement(placed(R"(
    buffer x tile=0 f16[65536]
    buffer y tile=0 f16[65536]
    buffer wide tile=0 f32[65536]
    buffer back tile=0 f16[65536]
    input x
    gelu y <- x
    cast wide <- x
    cast back <- wide
    output y)"),
                   {{"x", every_code<std::uint16_t>(kF16)}});
}

TEST(Agreement, NarrowingAtAndBesideEveryTie) {
  // Each F16 value and each tie between two has no bit below 0x1000 as an F32.
  std::vector<std::uint32_t> codes;
  for (std::uint32_t tie = std::bit_cast<std::uint32_t>(0x1p-27F); tie <= std::bit_cast<std::uint32_t>(0x1p17F);
       tie += 0x1000) {
    for (const std::uint32_t code : {tie - 1, tie, tie + 1}) codes.push_back(code | (tie >> 14 << 31));
  }
  codes.insert(codes.end(), {0, 1, 0x80000000, 0x807FFFFF, 0x7F7FFFFF, 0x7F800000, 0xFF800000, 0x7F800001, 0xFFFFFFFF});
  expect_agreement(
      placed(fmt::format("buffer x tile=0 f32[{0}]\nbuffer y tile=0 f16[{0}]\ninput x\ncast y <- x\noutput y",
                         codes.size())),
      {{"x", tensor_of(kF32, codes)}});
}

TEST(Agreement, PackAndTheHostBetweenEveryPairOfOrders) {
  const char* const storages[] = {"", "pad=[3,20,19]", "pad=[2,18,32] order=amp_left", "pad=[3,32,32] order=amp_right",
                                  "pad=[2,32,20] order=block_major block=[16,5]"};
  for (const char* type : {"f16", "f32"}) {
    for (const char* from : storages) {
      for (const char* to : storages) {
        const TileProgram program = placed(fmt::format(
            "buffer y tile=0 {0}[2,17,19] {1}\nbuffer x tile=0 {0}[2,17,19] {2}\ninput x\npack y <- x\noutput y", type,
            to, from));
        expect_agreement(program, draw_inputs(program, Values::AnyBits));
      }
    }
  }
}

TEST(Agreement, ShardsThatRepeatOmitAndStraddlePanels) {
  expect_agreement(R"(
    buffer a tile=0 f16[3,18] pad=[4,32] order=amp_left
    buffer b tile=1 f16[2,18] pad=[16,32] order=amp_right
    buffer c tile=1471 f16[5,3]
    buffer v tile=2 f16[3] pad=[5]
    input x f16[6,21] padding=zero {
      a origin=[0,3]
      b origin=[3,3]
      c origin=[1,1]
    }
    param v
    output y f16[5,21] {
      a origin=[2,0]
      b origin=[0,0]
      c origin=[0,18]
    })");
}

TEST(Agreement, NestedLoopsStepViewsByTheOutermostTrip) {
  expect_agreement(R"(
    buffer layers tile=0 f16[3,16]
    buffer trail tile=1 f16[3,24]
    buffer got tile=1 f16[16]
    buffer total tile=1 f16[16]
    view layer of=layers offset=0 step=32 f16[16]
    view slot of=trail offset=0 step=40 f16[20]
    view inner of=slot offset=0 step=0 f16[16]
    param layers
    input total
    repeat 3 {
      fill slot[32:40]
      repeat 2 {
        exchange {
          send got[0:32] <- layer[0:32]
        }
        add total <- total, got
      }
      gelu inner <- total
    }
    repeat 2 {
      mul inner <- inner, total
    }
    copy slot[34:38] <- total[2:6]
    output trail)");
}

/// Tiles that swap halves of a buffer, with arithmetic and strided moves between the exchanges.
std::string random_traffic() {
  constexpr std::uint64_t kTiles = 7;
  std::string text;
  for (std::uint64_t tile = 0; tile < kTiles; ++tile) {
    text += fmt::format("buffer p{0} tile={0} f16[512]\nbuffer q{0} tile={0} f16[512]\ninput p{0}\n", tile);
  }
  const auto span = [&](char buffer, std::uint64_t tile, std::uint64_t word, std::uint64_t words, std::uint64_t rows) {
    const std::uint64_t offset = word * (below(8));
    return fmt::format("{}{}[{}:{}, rows={}, pitch={}]", buffer, tile, offset, offset + word * words, rows,
                       word * (words + below(2)));
  };
  text += "repeat 2 {\n";
  for (int round = 0; round < 5; ++round) {
    const char from = "pq"[round % 2];
    const char to = "qp"[round % 2];
    text += "exchange {\n";
    for (std::uint64_t tile = 0; tile < kTiles;) {
      const std::uint64_t words = below(9);
      const std::uint64_t rows = below(12);
      const std::uint64_t receivers = std::min<std::uint64_t>(1 + below(3), kTiles - tile);
      const std::uint64_t sender = (tile + 1 + below(kTiles - 1)) % kTiles;
      for (std::uint64_t at = 0; at < receivers; ++at) {
        text += at == 0 ? "send " : ", ";
        text += span(to, tile++, 4, words, rows);
      }
      text += " <- " + span(from, sender, 4, words, rows) + "\n";
    }
    text += "}\n";
    for (std::uint64_t steps = below(12); steps > 0; --steps) {
      const std::uint64_t tile = below(kTiles);
      const std::uint64_t words = below(9);
      const std::uint64_t rows = below(12);
      switch (below(3)) {
        case 0: text += "fill " + span(from, tile, 8, words, rows); break;
        case 1: text += fmt::format("add {0}{2} <- {0}{2}, {1}{2}", from, to, tile); break;
        default: text += "copy " + span(from, tile, 2, words, rows); text += " <- " + span(to, tile, 2, words, rows);
      }
      text += '\n';
    }
  }
  return text + "}\noutput p0";
}

TEST(Agreement, ExchangesAmongLocalStepsThatOverwriteTheirSources) {
  check_property(20, [] {
    const TileProgram program = placed(random_traffic());
    const auto junk = *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
    const std::string difference = disagreement(program, draw_inputs(program, Values::Moderate), junk);
    if (!difference.empty()) RC_FAIL(difference);
  });
}

TEST(Agreement, ReceiversGetWhatTheSourceHeldWhateverWritesToItNext) {
  // Tile 0 runs before tile 1, so a receiver that read the source itself would see the write.
  const std::string buffers = R"(
    buffer source tile=0 f16[16] at=0x100
    buffer low tile=0 f16[8] at=0xf8
    buffer high tile=0 f16[8] at=0x118
    buffer around tile=0 f16[64] at=0xe0
    buffer other tile=0 f16[16] at=0x200
    buffer got tile=1 f16[16] at=0x100
    buffer back tile=2 f16[16] at=0x100
    view half of=source offset=0 step=16 f16[8]
    input source
    input other
    input back
  )";
  const std::string exchange = "exchange {\nsend got[0:32] <- source[0:32]\n}\n";
  for (const char* write : {"", "fill other[0:8]", "fill source[8:16]", "fill low[8:16]", "fill high[0:8]",
                            "fill low[0:8]\nfill around[56:64]", "copy source[30:32] <- other[0:2]",
                            "add source <- source, other", "call scan other, source[0:2] <- other",
                            "repeat 2 {\nfill half[0:8]\n}", "exchange {\nsend source[0:32] <- back[0:32]\n}"}) {
    expect_agreement(buffers + exchange + write + "\noutput got");
  }
  expect_agreement(buffers + "repeat 2 {\nadd source <- source, other\n" + exchange + "}\noutput got");
  expect_agreement(buffers +
                   "repeat 2 {\nexchange {\nsend got[0:16] <- half[0:16]\n}\nfill source[16:32]\n}\noutput got");
}

TEST(Agreement, ACompiledMlpOnAHundredTilesInF16AndFp8) {
  const Graph graph = parse_graph(R"(graph mlp
    input x f16[37,70]
    param w0 f16[70,100]
    param w1 f16[100,40]
    h = matmul x, w0 grid=5x7x3
    g = gelu h
    y = matmul g, w1 grid=2x3x4
    output y)");
  for (const int level : {0, 2}) {
    for (const Graph& source : {graph, quantize(graph, -2)}) {
      const TileProgram program = compile(source, {.level = level});
      expect_agreement(program, draw_inputs(program, Values::Moderate));
    }
  }
}

TEST(Agreement, OverlappingBuffersShareTheirBytes) {
  expect_agreement(R"(
    buffer x tile=0 f16[20] at=0x108
    buffer after tile=0 f16[50] at=0x128
    buffer around tile=0 f32[30] at=0xd8
    buffer beside tile=0 f16[3] at=0x190
    buffer far tile=0 f16[50] at=0xfff018
    buffer elsewhere tile=1 f16[20] at=0x108
    input x
    gelu far <- after
    copy after[2:14] <- x[0:12]
    fill around[40:56]
    output x)");
}

TEST(Agreement, PatternsAndOpaqueCalls) {
  expect_agreement(R"(
    buffer x tile=0 f16[2,5] pad=[2,8]
    buffer w tile=0 f32[3] pad=[5]
    buffer q tile=0 f8[64]
    buffer y tile=0 f16[32]
    view row of=y offset=0 step=16 f16[8]
    input x padding=-inf
    param w padding=1.5
    fill q[8:16, rows=3, pitch=16] value=nan
    call seed y
    repeat 3 {
      call scan row, q[1:4, rows=2, pitch=5] <- x, w, row, q[0:0]
    }
    output y)");
}

}  // namespace
}  // namespace tileproof::sim
