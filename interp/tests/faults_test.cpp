// Each way of being unsafe, beside a safe twin.
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "interp/tests/support.h"

namespace tileproof::interp {
namespace {

std::string abc(const std::string& steps) {
  return "buffer a tile=1 f16[31]\nbuffer b tile=1 f16[32]\nbuffer c tile=2 f16[32]\n" + steps;
}

std::string exchange(const std::string& sends) { return abc("exchange {\n" + sends + "\n}"); }

TEST(Spans, StayInsideTheAllocatedSize) {
  expect_twins(abc("fill b[0:8]\nfill a[56:<<72|64>>]"), "bounds step=1 tile=1 a[64]");
  expect_twins(abc("fill a[<<-8|0>>:8]"), "bounds step=0 tile=1 a[-8]");
  expect_twins(abc("fill a[8:16, rows=<<5|4>>, pitch=16]"), "bounds step=0 tile=1 a[64]");
  expect_twins(abc("copy a[0:8] <- b[<<58:66|56:64>>]"), "bounds step=0 tile=1 b[64]");
  expect_twins(exchange("send c[0:8], c[<<60:68|56:64>>] <- a[0:8]"), "bounds step=0 tile=2 c[64]");
}

TEST(Spans, AreExemptWhenEmptyButNeverNegative) {
  expect_twins(abc("fill a[1001:<<993|1001>>]"), "bounds step=0 tile=1 a[1001]");
  expect_twins(abc("fill a[3:3, rows=<<-1|9>>, pitch=-5]"), "bounds step=0 tile=1 a[3]");
  expect_twins(abc("copy a[0:0] <- b[0:<<2, rows=0, pitch=2|0>>]"), "operands step=0 tile=1 a[0]");
}

TEST(Spans, CannotOverflowIntoSafety) {
  constexpr Bytes kMax = std::numeric_limits<Bytes>::max();
  const std::vector<Bytes> values{-kMax - 1, -8, 1, 5, 8, Bytes{1} << 62, kMax - 7, kMax};
  TileProgram program = program_of(abc("fill a[0:8]"));
  Shape pick(4, 0);
  do {
    const Span span{buffer_id(0), values[pick[0]], values[pick[1]], values[pick[2]], values[pick[3]]};
    program.steps[0] = Fill{span};
    const bool pitch_fits = span.rows == 1 ? span.pitch >= 8 && span.pitch % 8 == 0 : span.pitch == 8;
    const bool safe = span.offset == 8 && span.width == 8 && span.rows >= 1 && span.rows <= 5 && pitch_fits;
    ASSERT_EQ(!interpret(program, {}, 0).fault, safe) << fmt::format("{}", fmt::join(pick, " "));
  } while (advance(pick, Shape(4, std::ssize(values))));
}

TEST(Spans, AreWholeWordsOfTheirStep) {
  expect_twins(abc("fill a[<<4:12|8:16>>]"), "alignment step=0 tile=1 a[4]");
  expect_twins(abc("fill a[0:8, rows=1, pitch=<<12|16>>]"), "alignment step=0 tile=1 a[0]");
  expect_twins(abc("copy a[0:2] <- b[<<1:3|2:4>>]"), "alignment step=0 tile=1 b[1]");
  expect_twins(exchange("send <<c[0:2] <- a[0:2]|c[0:4] <- a[0:4]>>"), "alignment step=0 tile=1 a[0]");
}

TEST(Spans, HaveAPitchOfAtLeastTheirWidth) {
  expect_twins(abc("fill a[0:16, rows=2, pitch=<<8|16>>]"), "overlap step=0 tile=1 a[0]");
  expect_twins(abc("fill a[0:16, rows=1, pitch=<<8|16>>]"), "overlap step=0 tile=1 a[0]");
}

TEST(Transfers, HaveEqualSidesOnTheRightTiles) {
  expect_twins(abc("copy a[0:8] <- b[0:<<4, rows=2, pitch=4|8>>]"), "operands step=0 tile=1 a[0]");
  expect_twins(abc("copy a[0:8] <- <<c|b>>[0:8]"), "operands step=0 tile=1 a[0]");
  expect_twins(exchange("send c[0:<<4|8>>] <- a[0:8]"), "operands step=0 tile=2 c[0]");
  expect_twins(exchange("send b[0:8]<<|, c[0:8]>> <- a[0:8]"), "operands step=0 tile=1 a[0]");
}

TEST(Transfers, MayInterleaveButShareNoWrittenByte) {
  expect_twins(abc("copy a[0:4, rows=3, pitch=8] <- a[4:8, rows=3, pitch=<<6|8>>]"), "overlap step=0 tile=1 a[10]");
  expect_twins(exchange("send c[0:8] <- a[0:8]\nsend c[<<4:12|8:16>>] <- a[0:8]"), "overlap step=0 tile=2 c[4]");
  expect_twins(exchange("send c[0:8] <- a[0:8]\nsend b[0:8] <- c[<<4:12|8:16>>]"), "overlap step=0 tile=2 c[4]");
  expect_twins(exchange("send c[0:8], a[<<0:8|8:16>>] <- a[0:8]"), "overlap step=0 tile=1 a[0]");
}

TEST(Overlap, IsJudgedOnRealBytesOnEachTrip) {
  expect_twins(
      "buffer a tile=0 f16[8] at=0x90000\nbuffer b tile=0 f16[8] at=<<0x90008|0x90010>>\ncopy b[0:16] <- a[0:16]",
      "overlap step=0 tile=0 b[0]");
  expect_twins(abc("view v of=b offset=8 step=8 f16[4]\nrepeat <<4|3>> {\ncopy v[0:8] <- b[32:40]\n}"),
               "overlap step=1 tile=1 v[0]");
}

TEST(Views, AreAlignedAndInsideEveryParentWhenUsed) {
  expect_twins(abc("view v of=a offset=<<4|8>> f16[4]"), "alignment tile=1 v[0]");
  expect_twins(abc("view v of=a step=<<4|8>> f16[4]"), "alignment tile=1 v[0]");
  expect_twins(abc("view v of=a offset=56 f16[<<5|4>>]"), "bounds tile=1 v[8]");
  const std::string views = "view u of=b step=16 f16[16]\nview v of=u f16[4]\n";
  expect_twins(abc(views + "repeat <<4|3>> {\nrepeat 9 {\nfill v[0:8]\n}\n}"), "bounds step=2 tile=1 u[16]");
  expect_twins(abc(views + "repeat 4 {\n<<gelu v <- v|fill v[0:0]>>\n}\nfill v[0:8]"), "bounds step=1 tile=1 u[16]");
}

TEST(Kernels, TakeOnlyTheirOwnOperands) {
  const auto call = [](const std::string& step, const std::string& y, const std::string& a,
                       const std::string& b = "f16[1]") {
    return fmt::format("buffer y tile=0 {}\nbuffer a tile=0 {}\nbuffer b tile=0 {}\n{}", y, a, b, step);
  };
  const std::string y = "operands step=0 tile=0 y[0]";
  const std::string a = "operands step=0 tile=0 a[0]";
  const std::string b = "operands step=0 tile=0 b[0]";
  const std::string left = "f16[2,16] order=amp_left";
  const std::string right = "f16[16,16] order=amp_right";
  expect_twins(call("gemm y <- a, b", "f16[2,16] order=<<linear|amp_left>>", left, right), y);
  expect_twins(call("gemm y <- a, b", "f16[<<3|2>>,1,16] order=amp_left", left, right), y);
  expect_twins(call("gemm y <- a, b", "f16[2,<<32|16>>] order=amp_left", left, right), y);
  expect_twins(call("gemm y <- a, b", left, "f16[2,16] order=<<linear|amp_left>>", right), a);
  expect_twins(call("gemm y <- a, b", left, "<<f32|f16>>[2,16] order=amp_left", right), a);
  expect_twins(call("gemm y <- a, b", left, left, "f16[<<32|16>>,16] order=amp_right"), b);
  expect_twins(call("gemm y <- a, b", left, left, "f16[<<16,|>>16,16] order=amp_right"), b);
  expect_twins(call("gemm y <- a, b", left, left, "f16[16,16] order=<<amp_left|amp_right>>"), b);
  expect_twins(call("reduce y <- a, b", "f16[4] <<|pad=[8]>>", "f16[8]", "f16[16]"), y);
  expect_twins(call("reduce y <- a, b", "f16[8]", "f16[<<16|2,4>>]", "f16[16]"), a);
  expect_twins(call("reduce y <- a, b", "f16[8]", "f16[8]", "f16[<<12|24>>]"), b);
  expect_twins(call("add y <- a, b", "f16[2,3]", "f16[<<3,2|2,3>>]"), a);
  expect_twins(call("add y <- a, b", "f16[2,3]", "f16[2,3]", "f16[<<2,1|1,1,3>>]"), b);
  expect_twins(call("mul y <- a, b", left, left, "<<f16[16]|f16[2,16] order=amp_left>>"), b);
  expect_twins(call("gelu y <- y", "f16[<<3|2>>]", "f16[1]"), y);
  expect_twins(call("gelu y <- a", left, "f16[2,16] order=<<linear|amp_left>>"), a);
  expect_twins(call("cast y <- a", "f16[4]", "<<f16|f32>>[4]"), a);
  expect_twins(call("cast y <- a", "f16[4]", "f32[4] <<pad=[6]|>>"), a);
  expect_twins(call("cast y <- a", "f16[2,16] <<order=amp_left|>>", "f32[2,16]"), y);
  expect_twins(call("pack y <- a", "f8[4] scale=1", "f8[4] scale=<<2|1>>"), a);
  expect_twins(call("pack y <- a", "f16[4]", "<<f32|f16>>[4]"), a);
  expect_twins(call("pack y <- a", left, "f16[2,<<15|16>>] pad=[3,16]"), a);
  expect_twins(abc("gelu b <- <<c|b>>"), "operands step=0 tile=2 c[0]");
}

TEST(Kernels, WorkInPlaceOnlyOnExactlyTheAllowedBytes) {
  expect_twins(abc("view u of=b f16[8]\nview v of=b offset=<<8|0>> f16[8]\ngelu u <- v"), "overlap step=0 tile=1 u[8]");
  expect_twins(abc("view v of=b f16[<<1|32>>]\nadd b <- b, v"), "overlap step=0 tile=1 b[0]");
  expect_twins(abc("buffer s tile=1 f16[32]\nreduce b <- <<s, b|b, s>>"), "overlap step=0 tile=1 b[0]");
  expect_twins(abc("buffer s tile=1 f16[32]\npack b <- <<b|s>>"), "overlap step=0 tile=1 b[0]");
}

TEST(MemoryRules, HoldForBuffersInputsAndGemms) {
  expect_twins("buffer a tile=3 f16[5] at=<<0xe7ba8|0xe7ba0>>", "memory tile=3 a[0]");
  expect_twins("buffer a tile=3 f16[4] at=<<0x90004|0x90008>>", "memory tile=3 a[0]");
  expect_twins("buffer a tile=0 f16[8] at=0x90000\nbuffer b tile=<<0|1>> f16[8] at=0x90008\ninput a\nparam b",
               "memory tile=0 b[0]");
  expect_twins(abc("view u of=b f16[4] pad=[<<5|4>>]\nview v of=b offset=8 f16[4]\ninput u\ninput v"),
               "memory tile=1 v[0]");
  expect_twins(abc("input x f16[32] {\nb origin=[0]\n<<b|c>> origin=[0]\n}"), "memory tile=1 b[0]");
  const auto gemm = [](const std::string& y, const std::string& a, const std::string& mode = "") {
    return fmt::format(
        "buffer y tile=0 f16[1,16] order=amp_left at={}\nbuffer a tile=0 f16[1,16] order=amp_left at={}\n"
        "buffer w tile=0 f16[16,16] order=amp_right at=0xa0000\ngemm y <- a, w {}",
        y, a, mode);
  };
  expect_twins(gemm("0x90000", "<<0x98010|0x98020>>"), "memory step=0 tile=0 a[0]");
  expect_twins(gemm("0x90000", "<<0x97fe0|0x98000>>"), "memory step=0 tile=0 y[0]");
  expect_twins(gemm("0x78000", "0x98000", "<<accumulate|>>"), "memory step=0 tile=0 y[0]");
  expect_twins("machine sram=0x80000:<<0xb0020|0xb0030>>\n" + gemm("0x90000", "0xb0000"), "memory step=0 tile=0 a[0]");
}

std::string xy(const std::string& rest) {
  return "buffer x tile=4 f16[6] pad=[8]\nbuffer y tile=4 f16[6] pad=[8]\n" + rest;
}

TEST(Outputs, HoldNoJunkEvenIfItLooksLikeZero) {
  expect_twins(xy("input x\ncopy <<y[0:10] <- x[0:10]|y[0:16] <- x[0:16]>>\noutput y"), "junk tile=4 y[10]");
  expect_twins(xy("input x <<|padding=zero>>\ncopy y[0:12] <- x[4:16]\noutput y"), "junk tile=4 y[8]");
  expect_twins(xy("fill x[0:16]\n<<|fill y[0:16]>>\nmul y <- y, x\noutput y"), "junk tile=4 y[0]");
  expect_twins(
      "buffer x tile=0 f32[2]\nbuffer y tile=0 f16[2]\nbuffer z tile=0 f16[4]\ninput z\n"
      "copy <<x[0:6] <- z[0:6]|x[0:8] <- z[0:8]>>\ncast y <- x\noutput y",
      "junk tile=0 y[2]");
}

TEST(Outputs, KeepTheirPromiseOfZeroPadding) {
  expect_twins(xy("<<input|param>> x\ncopy y[0:16] <- x[0:16]\noutput y padding=zero"), "padding tile=4 y[12]");
  expect_twins(xy("input x\npack y <- x\n<<copy y[14:16] <- x[0:2]|>>\noutput y padding=zero"), "padding tile=4 y[14]");
  expect_twins("buffer y tile=0 f16[1] <<pad=[2]|>>\ninput y\noutput y padding=zero", "padding tile=0 y[2]");
}

TEST(Parameters, EndAsTheyBegan) {
  expect_twins(xy("param x\ncopy y[0:8] <- x[0:8]\nfill x[0:8]\n<<|copy x[0:8] <- y[0:8]>>"), "parameter tile=4 x[0]");
  expect_twins(xy("param x\n<<|fill y[0:8]>>\ncopy x[12:14] <- y[0:2]"), "parameter tile=4 x[12]");
  expect_twins("buffer x tile=0 f16[1] <<pad=[2]|>>\nparam x\ncopy x[2:4] <- x[4:6]", "parameter tile=0 x[2]");
}

}  // namespace
}  // namespace tileproof::interp
