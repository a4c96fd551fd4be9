// Casts, packs and GEMMs with an FP8 side.
#include <gmock/gmock.h>

#include "interp/tests/support.h"

namespace tileproof::interp {
namespace {

using testing::ElementsAre;

std::string xy(const std::string& x, const std::string& y, const std::string& rest = "cast y <- x") {
  return fmt::format("buffer x tile=0 {}\nbuffer y tile=0 {}\n{}\n", x, y, rest);
}

Execution cast(const HostTensor& x, const std::string& y, const std::string& x_storage = "") {
  const std::string body = xy(to_text(x.type) + x_storage, y, "input x\ncast y <- x\noutput y");
  Execution execution = interpret(program_of(body), {{"x", x}}, kNanJunk, true);
  EXPECT_FALSE(execution.fault) << body;
  return execution;
}

/// By the definition of the format, in doubles, which hold it exactly. The code 0x80 gives the next power of two.
double midpoint_above(int code, int scale) {
  const auto value = [](int of) { return of < 8 ? std::ldexp(of, -10) : std::ldexp(8 + of % 8, of / 8 - 11); };
  return std::ldexp(value(code) + value(code + 1), scale - 1);
}

TEST(CastToF8, RoundsEveryF16CodeToNearestEvenAtEveryScale) {
  const HostTensor x = every_f16_code();
  const std::vector<double> values = to_doubles(x);
  for (int scale = -32; scale <= 31; ++scale) {
    std::vector<std::uint8_t> expected(0x10000, 0x80);
    std::int64_t saturated = 0;
    int nearest = 0;
    double tie = midpoint_above(0, scale);
    for (int code = 0; code <= kF16Infinity; ++code) {
      const double value = values[code];
      while (nearest < 0x80 && (value > tie || (value == tie && nearest % 2 == 1)))
        tie = midpoint_above(++nearest, scale);
      saturated += nearest == 0x80 ? 2 : 0;
      expected[code] = std::min(nearest, 0x7F);
      expected[code | kF16Sign] = nearest == 0 ? 0 : 0x80 | expected[code];
    }
    const Execution execution = cast(x, fmt::format("f8[65536] scale={}", scale));
    ASSERT_TRUE(execution.outputs.at("y").bytes == expected) << scale;
    ASSERT_EQ(execution.saturated, saturated) << scale;
  }
}

TEST(CastToF8, RoundsF32ValuesBesideEachMidpointOnce) {
  for (int scale = -32; scale <= 31; ++scale) {
    std::vector<double> values;
    std::vector<std::uint8_t> expected;
    for (int code = 0; code < 0x7F; ++code) {
      const auto tie = static_cast<float>(midpoint_above(code, scale));
      const std::array beside{std::nextafter(tie, 0.0F), tie, std::nextafter(tie, 2 * tie)};
      const std::array codes{code, code + code % 2, code + 1};
      for (std::size_t i = 0; i < 3; ++i) {
        values.insert(values.end(), {beside[i], -beside[i]});
        expected.push_back(codes[i]);
        expected.push_back(codes[i] == 0 ? 0 : 0x80 | codes[i]);
      }
    }
    const HostTensor x = from_doubles({kF32, {std::ssize(values)}}, values);
    ASSERT_EQ(cast(x, fmt::format("f8[{}] scale={}", values.size(), scale)).outputs.at("y").bytes, expected) << scale;
  }
}

TEST(CastFromF8, RoundsOnceAndWritesOneNan) {
  const HostTensor x{{{Format::F8, 9}, {4}}, {0x80, 0x7F, 0x81, 0x41}};
  EXPECT_THAT(cast(x, "f16[4]").outputs.at("y").bytes, ElementsAre(0, 0x7E, 0, 0x7C, 0, 0xB8, 0x80, 0x60));
  EXPECT_THAT(cast(x, "f8[4] scale=10").outputs.at("y").bytes, ElementsAre(0x80, 0x77, 0, 0x39));
  EXPECT_EQ(cast(x, "f8[4] scale=8").saturated, 1);
  EXPECT_EQ(to_doubles(cast(x, "f32[4]").outputs.at("y"))[1], 240 * 512);
}

TEST(Saturation, CountsLogicalElementsOfTheResultJunkOrNot) {
  EXPECT_FALSE(saturates(kF8, std::nextafter(248, 0)) || saturates(kF8, std::nan("")) || saturates(kF16, 1e9));
  EXPECT_TRUE(saturates({Format::F8, -2}, -62));
  const auto count = [](const std::string& y, const std::string& steps) {
    return interpret(program_of(xy("f16[2,4] pad=[2,8]", y, steps)), {}, 0x7BFF7BFF7E007C00).saturated;
  };
  EXPECT_EQ(count("f8[1,3] pad=[2,8]", "cast y <- x"), 2);
  EXPECT_EQ(count("f8[2,4] pad=[2,32] order=amp_left", "repeat 2 {\ncast y <- x\n}"), 12);
  EXPECT_EQ(count("f8[2,4] pad=[2,8]", "gelu y <- x"), 6);
  EXPECT_EQ(count("f8[2,4] pad=[2,8] scale=9", "gelu y <- x"), 2);
}

TEST(PanelCast, JoinsTwoF16PanelsIntoOneAndZeroesTheRest) {
  constexpr std::size_t kRows = 3;
  const Execution execution =
      cast(varied_tensor({kF16, {kRows, 48}}), "f8[3,48] pad=[3,64] order=amp_left", " order=amp_left");
  const std::vector<std::uint8_t>& x = execution.final_bytes[0];
  std::vector<std::uint8_t> expected(kRows * 64);
  for (std::size_t panel = 0; panel < 3; ++panel) {
    for (std::size_t row = 0; row < kRows; ++row) {
      for (std::size_t lane = 0; lane < 16; ++lane) {
        encode(kF8, decode(kF16, &x[32 * kRows * panel + 32 * row + 2 * lane]),
               &expected[32 * kRows * (panel / 2) + 32 * row + 16 * (panel % 2) + lane]);
      }
    }
  }
  EXPECT_EQ(execution.final_bytes[1], expected);
}

TEST(PanelCast, GivesTheSameValuesInEveryOrderAndReadsNoPadding) {
  const HostTensor x = varied_tensor({kF16, {35, 20}});
  for (const auto& [from, to] : {std::pair{"linear", "amp_left"},
                                 {"amp_right", "amp_right"},
                                 {"block_major block=[16,32]", "block_major block=[64,16]"}}) {
    const std::string body = xy(fmt::format("f16[35,20] pad=[48,32] order={}", from),
                                fmt::format("f8[35,20] scale=-2 pad=[64,32] order={}", to), "input x\ncast y <- x");
    EXPECT_EQ(output_y(body, {{"x", x}}), to_doubles(tensor_y({{"x", x}}, "y = cast x to=f8 scale=-2")));
    EXPECT_EQ(verdict(body + "output y padding=zero", kNanJunk), "safe");
  }
}

TEST(Casts, TakeOnlyTheirOwnOperands) {
  const std::string x = "operands step=0 tile=0 x[0]";
  const std::string left = "f8[2,32] order=amp_left";
  expect_twins(xy("f8[4] scale=<<1|2>>", "f8[4] scale=1"), x);
  expect_twins(xy("f16[2,32] <<order=amp_left|>>", "f8[2,32]"), x);
  expect_twins(xy("f8[2,32]", "f16[2,32] <<order=amp_left|>>"), "operands step=0 tile=0 y[0]");
  expect_twins(xy("<<f32|f16>>[2,32] order=amp_left", left), x);
  expect_twins(xy("<<f8[2,32] scale=1|f16[2,32]>> order=amp_left", left), x);
  expect_twins(xy("f16[<<3|2>>,32] pad=[3,32]", left), x);
  expect_twins(xy("f16[2,32] pad=[16,32] order=<<amp_right|amp_left>>", left), x);
  expect_twins(xy("f16[32,16] order=<<linear|amp_right>>", "f8[32,16] order=amp_right"), x);
  expect_twins(xy("f16[2,6] pad=[2,16] order=<<linear|amp_left>>", "f8[2,6] pad=[2,32] order=amp_left"), x);
  expect_twins(
      "buffer x tile=0 f16[2,16]\n<<view y of=x|buffer y tile=0>> f8[2,16] pad=[2,32] order=amp_left\ncast y <- x",
      "overlap step=0 tile=0 y[0]");
}

TEST(Casts, CarryJunkElementByElement) {
  expect_twins(xy("f16[3] pad=[4]", "f8[<<4|3>>] pad=[4]", "input x\ncast y <- x\noutput y"), "junk tile=0 y[3]");
  expect_twins(xy("f16[3] pad=[4]", "f8[3] pad=[4]", "input x <<|padding=zero>>\ncast y <- x\noutput y padding=zero"),
               "padding tile=0 y[3]");
  expect_twins(xy("f8[3] pad=[4]", "f16[<<4|3>>] pad=[4]", "input x\ncast y <- x\noutput y"), "junk tile=0 y[6]");
  const std::string panels =
      xy("f16[2,20]", "f8[2,20] pad=[2,32] order=amp_left", "fill x[0:<<72|80>>]\ncast y <- x\noutput y");
  expect_twins(panels, "junk tile=0 y[48]");
  EXPECT_EQ(story(xy("f16[2,4]", "f8[2,4] pad=[2,32] order=amp_left", "fill x[0:8]\ncast y <- x\noutput y"), 33),
            "1:y[33]<-x[10] nothing x[10] ....####");
}

TEST(Pack, KeepsF8BitsAndZeroesPadding) {
  const std::string body = xy("f8[3,5] pad=[3,7]", "f8[3,5] pad=[32,16] order=amp_right", "input x\npack y <- x");
  const HostTensor x = varied_tensor({kF8, {3, 5}});
  EXPECT_EQ(output_y(body, {{"x", x}}), to_doubles(x));
  EXPECT_EQ(verdict(body + "output y padding=zero", kNanJunk), "safe");
}

std::string gemm(const std::string& ports) {
  return "buffer a tile=0 f8[2,71] scale=-2 pad=[2,96] order=amp_left\n"
         "buffer w tile=0 f8[71,16] scale=3 pad=[96,16] order=amp_right\nbuffer y tile=0 f16[2,16] order=amp_left\n" +
         ports + "\ngemm y <- a, w\n";
}

TEST(F8Gemm, RoundsAfterEach32ValuesOfKInProgramsAndGraphs) {
  const Tensors inputs = varied_inputs(program_of(gemm("param a\nparam w")));
  const std::vector<double> a = to_doubles(inputs.at("a"));
  const std::vector<double> w = to_doubles(inputs.at("w"));
  std::vector<double> expected;
  for (std::size_t i = 0; i < 32; ++i) {
    float sum = 0;
    for (std::size_t k = 0; k < 71; ++k) {
      sum += static_cast<float>(a[i / 16 * 71 + k] * w[k * 16 + i % 16]);
      if (k % 32 == 31 || k == 70) sum = f16_to_float(round_to_f16(sum));
    }
    expected.push_back(sum);
  }
  EXPECT_EQ(output_y(gemm("param a\nparam w"), inputs), expected);
  EXPECT_EQ(to_doubles(tensor_y(inputs, "y = matmul a, w")), expected);
}

TEST(F8Gemm, ReadsEveryByteOfItsKTails) {
  expect_twins(gemm("input a <<|padding=zero>>\nparam w") + "output y", "junk tile=0 y[0]");
  expect_twins(gemm("param a\ninput w <<|padding=zero>>") + "output y", "junk tile=0 y[0]");
  EXPECT_THAT(story(gemm("input a\nparam w") + "output y", 32), testing::StartsWith("0:y[32]<-a[167] nothing"));
}

TEST(F8Gemm, TakesTwoF8OperandsAndWritesF16) {
  const auto types = [](const std::string& y, const std::string& a, const std::string& w) {
    return fmt::format(
        "buffer y tile=0 {}[1,32] order=amp_left\nbuffer a tile=0 {}[1,32] order=amp_left\n"
        "buffer w tile=0 {}[32,32] order=amp_right\ngemm y <- a, w",
        y, a, w);
  };
  expect_twins(types("<<f8|f16>>", "f8", "f8"), "operands step=0 tile=0 y[0]");
  expect_twins(types("f16", "f8", "<<f16|f8>>"), "operands step=0 tile=0 w[0]");
  expect_twins(types("f16", "f16", "<<f8|f16>>"), "operands step=0 tile=0 w[0]");
}

}  // namespace
}  // namespace tileproof::interp
