#include <gmock/gmock.h>

#include <numeric>

#include "smt/validate/tests/replay.h"

namespace tileproof::smt {
namespace {

using testing::HasSubstr;

void expect_holds(const Program& before, const Program& after) { expect_verdict(Verdict::Holds, before, after); }
Failure expect_refuted(const Program& before, const Program& after) {
  return expect_verdict(Verdict::Refuted, before, after);
}

void expect_equal_twins(const std::string& text) { expect_holds(twin(text, false), twin(text, true)); }
Failure expect_different_twins(const std::string& text) { return expect_refuted(twin(text, false), twin(text, true)); }

TEST(Refinement, GivesEachPairOfSamplesItsStatedVerdict) {
  const auto sample = [](const char* name) { return parse_program(example(name)); };
  expect_holds(sample("k_tail.tile"), sample("k_tail.tile"));
  EXPECT_FALSE(expect_refuted(sample("k_tail.tile"), sample("k_tail_uncleared.tile")).in_source);
  EXPECT_TRUE(expect_refuted(sample("k_tail_uncleared.tile"), sample("k_tail.tile")).in_source);
  const Failure late = expect_refuted(sample("widened_clear.tile"), sample("widened_clear_late.tile"));
  EXPECT_EQ(late.message, "y[0,4] was x[0,4], and is 0");
  EXPECT_EQ(std::tie(late.obligation, late.step, late.buffer, late.byte), std::tuple("refinement", 1U, "y", 8));
  for (const char* name : {"mlp.graph", "mlp_k_tail.graph", "mlp_published.graph"}) {
    EXPECT_EQ(Validator({}).refinement(sample(name), sample(name)).verdict, Verdict::Holds);
  }
}

TEST(Refinement, IsUnknownIfTheInterfaceChanges) {
  for (const char* ports : {"{input|param} x\noutput x", "input x {|padding=zero}\noutput x", "input x\n{output x|}",
                            "param x\noutput x {padding=zero|}", "input x\n{|output x}"}) {
    const std::string text = std::string("program p\nbuffer x tile=0 f16[2] pad=[4]\n") + ports;
    EXPECT_EQ(Validator({}).refinement(twin(text, false), twin(text, true)).verdict, Verdict::Unknown) << ports;
  }
}

std::string graph(const std::string& body) {
  return "graph g\ninput a f16[4,4]\ninput b f16[4,4]\nparam w f16[3,4,4]\n"
         "one = slice a stop=[1,1]\nframe = pad one before=[1,1] after=[0,0]\nzero = slice frame stop=[1,1]\n"
         "row = slice b stop=[1,4]\n" +
         body + "\noutput y";
}

TEST(Refinement, KnowsTheIdentitiesThatHoldForEveryBit) {
  for (const char* body : {
           "y = add {a, b|b, a}",
           "t = transpose b\ny = mul {a, t|t, a}",
           "y = {copy zero|gelu zero}",
           "t = mul zero, zero\ny = cast {zero|t} to=f32",
           "t = matmul a, b\ny = {copy t|add t, zero}",
           "t = add a, {zero|b}\ny = add t, {b|zero}",
           "t = gelu a\nu = cast t to=f32\ny = cast {t|u} to=f16",
           "t = cast a to=f32\nu = cast t to=f16\ny = gelu {a|u}",
           "t = add a, zero\ny = matmul {a|t}, b",
           "p = pad a before=[0,3] after=[0,30]\nq = pad b before=[3,0] after=[30,0]\ny = matmul {a, b|p, q}",
           "t = gelu a\ny = {cast t|gelu a} to=f8 scale=-2",
           "t = bias_gelu a, row\ny = {cast t|bias_gelu a, row} to=f8 scale=-2",
           "t = layernorm a, row, row\ny = {cast t|layernorm a, row, row} to=f8 scale=-2",
           "t = cast a to=f32\ny = cast {a|t} to=f8",
           "t = add a, zero\ny = cast {a|t} to=f8",
           "t = concat zero, zero, zero axis=1\nu = softmax t\ny = softmax {t|u}",
           "y = {copy zero|layernorm zero, zero, zero}",
           "t = concat zero, zero axis=1\ny = {copy t|bias_gelu t, t}",
       }) {
    expect_equal_twins(graph(body));
  }
}

TEST(Refinement, ReordersASumOverTheRowsOfAnEarlierProduct) {
  const auto verdict = [](const std::string& lower_half) {
    const std::string text =
        graph("t = matmul b, b\nl = slice a stop=[4,2]\nr = slice a start=[0,2]\nu = slice t stop=[2,4]\nd = slice t " +
              lower_half + "\np = matmul l, u\nq = matmul r, d\ny = {matmul a, t|add q, p}");
    return Validator({}).refinement(twin(text, false), twin(text, true), {Claim::Reordered}).verdict;
  };
  EXPECT_EQ(verdict("start=[2,0]"), Verdict::Holds);
  EXPECT_EQ(verdict("start=[1,0] stop=[3,4]"), Verdict::Refuted);
}

TEST(Refinement, RefutesIdentitiesThatFailForSomeBits) {
  for (const char* body : {
           "y = {copy a|add a, zero}",
           "t = mul a, b\ny = {copy t|add t, zero}",
           "y = mul {zero|one}, zero",
           "t = cast a to=f32\ny = cast {a|t} to=f16",
           "t = add a, {b|one}\ny = add t, {one|b}",
           "y = matmul {a, b|b, a}",
           // The same products, but a panel's edge now falls among them.
           "p = pad a before=[0,14] after=[0,0]\nq = pad b before=[14,0] after=[0,0]\ny = matmul {a, b|p, q}",
           "p = concat a, b axis=1\nq = pad b before=[0,0] after=[4,0]\ny = matmul {a, b|p, q}",
           "t = cast a to=f8\ny = cast {a|t} to=f16",
           "t = cast a to=f8 scale={-6|0}\ny = cast t to=f8",
           "t = cast a to=f8 scale=9\nu = cast t to=f16\ny = cast {t|u} to=f32",
           "t = add a, row\ny = {gelu t|bias_gelu a, row}",
           "y = {copy|softmax} zero",
       }) {
    expect_different_twins(graph(body));
  }
}

TEST(Refinement, FollowsEveryElementThroughMovesAndLoops) {
  expect_equal_twins(graph("t = transpose w perm=[1,2,0]\nu = transpose t perm=[2,0,1]\ny = copy {w|u}"));
  expect_equal_twins(
      graph("t = slice a start=[3,0] stop=[-1,4] step=[-1,1]\n"
            "u = slice t start=[3,0] stop=[-1,4] step=[-1,1]\ny = gelu {a|u}"));
  expect_equal_twins(graph("t = slice a stop=[4,1]\nu = slice a start=[0,1]\ny = {copy a|concat t, u axis=1}"));
  expect_equal_twins(graph("t = transpose a\ny = sum {a axis=0|t axis=1}"));
  expect_different_twins(graph("y = {transpose a|reshape a shape=[4,4]}"));

  const std::string loop = "repeat 3 {\ny = carry a\ne = each w\nt = mul y, e\nnext y <- t\n}";
  const std::string unrolled = R"(w0 = slice w stop=[1,4,4]
    w1 = slice w start=[1,0,0] stop=[2,4,4]
    w2 = slice w start=[2,0,0]
    t0 = mul a, w0
    t1 = mul t0, {w1|w2}
    t2 = mul t1, {w2|w1}
    y = reshape t2 shape=[4,4])";
  expect_holds(parse_program(graph(loop)), twin(graph(unrolled), false));
  expect_refuted(parse_program(graph(loop)), twin(graph(unrolled), true));
  expect_holds(parse_program(graph("y = copy b")),
               parse_program(graph("repeat 3 {\ny = carry a\nz = carry b\nnext y <- z\nnext z <- y\n}")));
}

const std::string kPlanned = R"(graph g
  input x f16[2,40]
  param w f16[40,16]
  y = matmul x, w grid=1x1x3 kblock=16 seeds=[1] order=amp_left
  output y)";

/// A lowering of it, with one edit.
Program lowered(const std::string& from = "program", const std::string& to = "program") {
  std::string text = R"(program g
    buffer a tile=0 f16[2,40] pad=[2,48] order=amp_left
    buffer w tile=0 f16[40,16] pad=[48,16] order=amp_right
    buffer x tile=1 f16[2,40]
    view block of=a offset=0 step=64 f16[2,16] order=amp_left
    view panel of=w offset=0 step=512 f16[16,16] order=amp_right
    buffer partials tile=0 f16[3,32]
    view partial of=partials offset=0 step=64 f16[2,16] order=amp_left
    view seed of=partials offset=64 f16[32]
    buffer stack tile=0 f16[2,32]
    buffer y tile=0 f16[2,16] order=amp_left
    input x
    param w
    fill a[144:160, rows=2, pitch=32]
    exchange {
      send a[0:32, rows=2, pitch=64] <- x[0:32, rows=2, pitch=32]
      send a[32:64, rows=2, pitch=64] <- x[80:112, rows=2, pitch=32]
      send a[128:144, rows=2, pitch=32] <- x[64:80, rows=2, pitch=80]
    }
    repeat 3 {
      gemm partial <- block, panel
    }
    copy stack[0:64] <- partials[0:64]
    copy stack[64:128] <- partials[128:192]
    reduce y <- seed, stack
    output y)";
  return parse_program(text.replace(text.find(from), from.size(), to));
}

TEST(Lowering, MustMatchTheRecordedOrderBitForBit) {
  const Program planned = parse_program(kPlanned);
  expect_holds(planned, lowered());
  const Program twice = lowered("partials[128:192]", "partials[0:64]");
  const Program missing = lowered("copy stack[64:128] <- partials[128:192]", "fill stack[64:128]");
  const Program permuted =
      lowered("reduce", "copy stack[2:4] <- partials[4:6]\ncopy stack[4:6] <- partials[2:4]\nreduce");
  const Program reordered = lowered("reduce",
                                    "copy stack[0:64] <- partials[128:192]\n"
                                    "copy stack[64:128] <- partials[0:64]\nreduce");
  for (const Program& wrong : {twice, missing, permuted, reordered}) {
    EXPECT_EQ(expect_refuted(planned, wrong).obligation, "refinement");
  }
}

TEST(Lowering, MaySplitAGemmIntoAccumulatedPanels) {
  const Program one_block = parse_program("graph g\ninput x f16[2,40]\nparam w f16[40,16]\ny = matmul x, w\noutput y");
  const std::string reduce = "reduce y <- seed, stack";
  const std::string panels = "repeat 3 {\ngemm y <- block, panel accumulate\n}";
  expect_holds(one_block, lowered(reduce, "gemm y <- a, w"));
  expect_holds(one_block, lowered(reduce, "fill y[0:64]\n" + panels));
  expect_holds(lowered(reduce, reduce + "\ngemm y <- a, w accumulate"), lowered(reduce, reduce + "\n" + panels));
  expect_refuted(one_block, lowered(reduce, "gemm y <- block, panel\n" + panels));
  expect_refuted(one_block, lowered());
}

TEST(Planning, KeepsTheRealValuedExpressionAndSaysSo) {
  const std::string source =
      "graph g\ninput x f16[2,40]\nparam w f16[40,16]\nv = slice w {|start=[39,0] stop=[-1,16] "
      "step=[-1,1]}\ny = matmul x, v\noutput y";
  const Validation validation =
      Validator({}).refinement(twin(source, false), parse_program(kPlanned), {Claim::Reordered});
  EXPECT_EQ(validation.verdict, Verdict::Holds);
  EXPECT_THAT(validation.reason, HasSubstr("over the reals"));
  EXPECT_EQ(Validator({}).refinement(twin(source, true), parse_program(kPlanned), {Claim::Reordered}).verdict,
            Verdict::Refuted);
  expect_refuted(twin(source, true), parse_program(kPlanned));
}

TEST(Planning, IsTheOnlyPassThatMayChooseAnOrder) {
  expect_equal_twins(graph("y = sum w axis=0 seeds=[{0|1}] order=linear"));
  expect_different_twins(graph("y = sum w axis=0 seeds=[0,{0|2}] split=[1,2]"));
}

TEST(Refinement, FollowsBytesThroughOtherTypes) {
  const std::string halves = R"(program p
    buffer x tile=0 f32[4]
    buffer apart tile=0 f16[8]
    buffer t tile=0 f32[4]
    buffer y tile=0 f16[4]
    buffer packed tile=0 f16[8]
    input x
    copy apart[0:2, rows=4, pitch=2] <- x[0:2, rows=4, pitch=4]
    copy apart[8:10, rows=4, pitch=2] <- x[2:4, rows=4, pitch=4]
    pack packed <- apart
    copy t[0:2, rows=4, pitch=4] <- packed[0:2, rows=4, pitch=2]
    copy t[2:4, rows=4, pitch=4] <- packed[8:10, rows=4, pitch=2]
    output y
  )";
  expect_equal_twins(halves + "cast y <- {x|t}");
  EXPECT_EQ(expect_different_twins(halves + "{|copy t[4:6] <- x[0:2]}\ncopy y[0:8] <- t[0:8]").byte, 4);
}

TEST(Fp8, APanelJoinsTwoF16PanelsInTheirOrder) {
  const Program source = parse_program(
      "graph g\ninput x f16[2,40]\nparam w f8[40,16]\na = cast x to=f8 scale=-2\ny = matmul a, w\noutput y");
  const std::string lowering = R"(program g
    buffer x tile=0 f16[2,40] pad=[2,48] order=amp_left
    buffer t tile=0 f16[2,40] pad=[2,48] order=amp_left
    buffer a tile=0 f8[2,40] scale=-2 pad=[2,64] order=amp_left
    buffer w tile=0 f8[40,16] pad=[64,16] order=amp_right
    buffer y tile=0 f16[2,16] order=amp_left
    input x
    param w
    copy t[0:64] <- x[{0:64|64:128}]
    copy t[64:128] <- x[{64:128|0:64}]
    copy t[128:192] <- x[128:192]
    cast a <- t
    gemm y <- a, w
    output y)";
  expect_holds(source, twin(lowering, false));
  expect_refuted(source, twin(lowering, true));
}

TEST(Fp8, TheSameBytesAtAnotherScaleAreAnotherValue) {
  const std::string buffers = R"(program p
    buffer a tile=0 f8[2,32] scale=-2 order=amp_left
    buffer w tile=0 f8[32,16] scale=-2 order=amp_right
    buffer y tile=0 f16[2,16] order=amp_left
    view left of=a offset=0 f8[2,32] scale={-2|-1} order=amp_left
    view right of=w offset=0 f8[32,16] scale={-2|-1} order=amp_right
    view flat of=a offset=0 f8[32] scale={-2|-1}
    view result of=y offset=0 f16[32]
    input a
    param w
    output y
  )";
  for (const char* steps : {"gemm y <- left, w", "gemm y <- a, right", "cast result <- flat",
                            "gemm y <- a, w\ngemm y <- left, w accumulate"}) {
    expect_different_twins(buffers + steps);
  }
  expect_equal_twins(buffers + "copy y[0:64] <- left[0:64]");
}

TEST(Fp8, AGemmRoundsAfterEvery32Products) {
  const auto shifted = [](const std::string& zeros) {
    return "graph g\ninput a f8[4,24]\nparam w f8[24,16]\np = pad a before=[0," + zeros +
           "] after=[0,0]\nq = pad w before=[" + zeros + ",0] after=[0,0]\ny = matmul {a, w|p, q}\noutput y";
  };
  expect_equal_twins(shifted("8"));
  expect_different_twins(shifted("16"));
}

TEST(Fp8, WideningIsSeenThroughExactlyAtTheScalesThatKeepEveryCode) {
  Validator validator({});
  for (int scale = -32; scale < 32; ++scale) {
    Witness codes{{{"x", {{{Format::F8, scale}, {256}}, std::vector<std::uint8_t>(256)}}}};
    std::iota(codes.inputs.at("x").bytes.begin(), codes.inputs.at("x").bytes.end(), 0);
    const std::string own = "scale=" + std::to_string(scale);
    for (const char* wide : {"f16", "f32"}) {
      for (const std::string& target : {"f8 " + own, std::string("f32")}) {
        std::string text = "graph g\ninput x f8[256] " + own;
        text.append("\nt = cast x to=").append(wide).append("\ny = cast {x|t} to=").append(target).append("\noutput y");
        const Program direct = twin(text, false);
        const Program widened = twin(text, true);
        EXPECT_EQ(validator.refinement(direct, widened).verdict == Verdict::Holds,
                  !reproduces(direct, widened, {codes}))
            << text;
      }
    }
  }
}

TEST(Fp8, PackMovesSingleBytes) {
  const Program source = parse_program("graph g\ninput x f8[4,1]\ny = slice x start=[1,0]\noutput y");
  const std::string lowering = R"(program g
    buffer x tile=0 f8[4,1]
    buffer spread tile=0 f8[4,1] pad=[4,2]
    buffer moved tile=0 f8[3,1] pad=[3,2]
    buffer y tile=0 f8[3,1]
    input x
    pack spread <- x
    copy moved[0:6] <- spread[{2:8|0:6}]
    pack y <- moved
    output y)";
  expect_holds(source, twin(lowering, false));
  expect_refuted(source, twin(lowering, true));
}

TEST(Rows, MaySplitBetweenRowsButNotWithinOne) {
  const std::string halves = R"(graph g
    input x f16[2,8]
    param s f16[8]
    param b f16[8]
    top = slice x stop=[1,8]
    bottom = slice x start=[1,0]
    x0 = slice x stop=[2,4]
    x1 = slice x start=[0,4]
    s0 = slice s stop=[4]
    s1 = slice s start=[4]
    b0 = slice b stop=[4]
    b1 = slice b start=[4]
  )";
  const auto split = [&](const std::string& t, const std::string& u, const std::string& y) {
    return halves + "t = " + t + "\nu = " + u + "\ny = " + y + "\noutput y";
  };
  expect_equal_twins(split("layernorm top, s, b", "layernorm bottom, s, b", "{layernorm x, s, b|concat t, u axis=0}"));
  expect_equal_twins(split("softmax top", "softmax bottom", "{softmax x|concat t, u axis=0}"));
  expect_equal_twins(split("bias_gelu x0, b0", "bias_gelu x1, b1", "{bias_gelu x, b|concat t, u axis=1}"));
  expect_different_twins(
      split("layernorm x0, s0, b0", "layernorm x1, s1, b1", "{layernorm x, s, b|concat t, u axis=1}"));
  expect_different_twins(split("softmax x0", "softmax x1", "{softmax x|concat t, u axis=1}"));
  expect_different_twins(split("bias_gelu x0, b0", "bias_gelu x1, b0", "{bias_gelu x, b|concat t, u axis=1}"));
  expect_different_twins(halves + "y = layernorm x, {s, b|b, s}\noutput y");
}

TEST(Rows, AFusedKernelGivesTheCastOfItsF16Result) {
  for (const std::string call : {"gelu x", "bias_gelu x, b", "layernorm x, s, b"}) {
    const Program source = parse_program("graph g\ninput x f16[3,36]\nparam s f16[36]\nparam b f16[36]\nt = " + call +
                                         "\ny = cast t to=f8 scale=-2\noutput y");
    const std::string lowering = R"(program g
      buffer x tile=0 f16[3,36] pad=[4,37]
      buffer s tile=0 f16[36]
      buffer b tile=0 f16[36] pad=[40]
      buffer y tile=0 f8[3,36] scale=-2 pad=[3,64] order=amp_left
      view result of=y offset=0 f8[3,36] scale={-2|-3} pad=[3,64] order=amp_left
      input x
      param s
      param b
      output y padding=zero
    )" + std::string(call).insert(call.find(' '), " result <-");
    expect_holds(source, twin(lowering, false));
    expect_refuted(source, twin(lowering, true));
  }
}

TEST(Rows, ZeroPaddingIsNoMaskOnceItIsReadAsKeys) {
  const Failure failure = expect_different_twins(R"(program p
    buffer x tile=0 f16[2,12] pad=[2,16] order=amp_left
    buffer y tile=0 f16[2,12] pad=[2,16] order=amp_left
    view keys of=x offset=0 f16[2,{12|16}] pad=[2,16] order=amp_left
    view weights of=y offset=0 f16[2,{12|16}] pad=[2,16] order=amp_left
    input x padding=zero
    softmax weights <- keys
    output y)");
  EXPECT_EQ(failure.obligation, "refinement");
}

TEST(Refinement, BlamesAWriteThroughAnotherAddress) {
  const Failure failure = expect_different_twins(R"(program p
    buffer x tile=0 f16[8] at=0x90000
    buffer t tile=0 f16[8] at=0x90010
    buffer u tile=0 f16[4] at={0x90000|0x90018}
    buffer y tile=0 f16[8] at=0x90030
    input x
    gelu t <- x
    fill u[0:8]
    gelu y <- t
    output y)");
  EXPECT_EQ(std::tie(failure.obligation, failure.step, failure.buffer, failure.byte), std::tuple("alias", 1U, "t", 8));
}

TEST(Refinement, IgnoresStaleValuesInAKTailOnlyUnderFiniteScratch) {
  const std::string stale = R"(buffer x tile=0 f16[2,16] order=amp_left
    buffer a tile=0 f16[2,12] pad=[2,16] order=amp_left
    buffer w tile=0 f16[12,16] pad=[16,16] order=amp_right
    buffer y tile=0 f16[2,16] order=amp_left
    input x
    param w
    copy a[0:64] <- x[0:64]
    {fill a[24:32, rows=2, pitch=32]|}
    gemm y <- a, w
    output y)";
  const Failure failure = expect_different_twins("program p\n" + stale);
  EXPECT_EQ(std::tie(failure.obligation, failure.buffer, failure.byte), std::tuple("padding-survival", "a", 24));
  expect_equal_twins("program p\n{|assume finite_scratch}\n" + stale);
  expect_holds(twin("program p\n" + stale, true), twin("program p\nassume finite_scratch\n" + stale, true));
}

TEST(Refinement, LetsOneOutputNeedTheAssumptionAndAnotherMultiplyValuesByZero) {
  expect_equal_twins(R"(program p
    {|assume finite_scratch}
    buffer x tile=0 f16[2,16] order=amp_left
    buffer a tile=0 f16[2,12] pad=[2,16] order=amp_left
    buffer w tile=0 f16[12,16] pad=[16,16] order=amp_right
    buffer y tile=0 f16[2,16] order=amp_left
    buffer z tile=0 f16[2,16] order=amp_left
    input x
    param w
    copy a[0:64] <- x[0:64]
    {fill a[24:32, rows=2, pitch=32]|}
    gemm y <- a, w
    gemm z <- x, w
    output y
    output z)");
}

/// One side stores a square, which may overflow, and multiplies it by zero.
std::string squaring(std::string_view sides) {
  return R"(program p
    {|assume finite_scratch}
    buffer x tile=0 f16[1,16] order=amp_left
    buffer w tile=0 f16[16,16] order=amp_right
    buffer y tile=0 f16[1,16] order=amp_left
    input x
    fill w[0:512]
    )" + std::string(sides) +
         R"(
    gemm y <- x, w
    output y)";
}

TEST(Refinement, LetsASourceWithAnInfinityThatIsOverwrittenVouchForItsValues) {
  expect_equal_twins(squaring("{fill y[0:8] value=inf|}"));
}

TEST(Refinement, TakesAnAssumptionForAPromiseAboutTheSourcesRun) {
  expect_equal_twins(squaring("{mul x <- x, x|}"));
  const Failure failure = expect_verdict(Verdict::Refuted, twin(squaring("{|mul x <- x, x}"), false),
                                         twin(squaring("{|mul x <- x, x}"), true));
  EXPECT_EQ(std::tie(failure.obligation, failure.buffer), std::tuple("finite", "x"));
}

}  // namespace
}  // namespace tileproof::smt
