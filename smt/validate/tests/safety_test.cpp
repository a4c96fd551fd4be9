#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "smt/solver.h"
#include "smt/validate/obligations/solver_check.h"
#include "smt/validate/tests/replay.h"

namespace tileproof::smt {
namespace {

using testing::HasSubstr;

/// Of `{sound|unsafe}` twins, the first holds, and the second fails this obligation on a witness that replays.
Failure expect_twins(const std::string& obligation, const std::string& text) {
  SCOPED_TRACE(text);
  Validator validator({});
  const Program sound = twin("program p\n" + text, false);
  const Validation held = validator.safety(std::get<TileProgram>(sound));
  EXPECT_EQ(held.verdict, Verdict::Holds) << held.reason;
  EXPECT_TRUE(passes_testing(sound, sound));

  const Program unsafe = twin("program p\n" + text, true);
  const Validation failed = validator.safety(std::get<TileProgram>(unsafe));
  EXPECT_EQ(failed.verdict, Verdict::Refuted) << failed.reason;
  EXPECT_TRUE(reproduces(unsafe, unsafe, failed.witnesses)) << failed.reason;
  EXPECT_EQ(failed.failure.value_or(Failure{}).obligation, obligation) << failed.reason;
  return failed.failure.value_or(Failure{});
}

/// The validator throws if Z3's encoding of the rule gives another answer than its own.
TEST(Safety, AgreesWithTheInterpreterOnStridedAndSteppingLoopbacks) {
  Validator validator({});
  std::array<int, 2> verdicts{};
  for (Bytes offset = 8; offset < 160; offset += 24) {
    for (const Bytes pitch : {8, 64, 128}) {
      for (const auto& [from_step, to_step] : {std::pair(0, 0), {0, 24}, {32, 32}, {56, 0}}) {
        const TileProgram program = parse_tile_program(
            fmt::format("program p\nmachine sram=0:1024 banks=16:32 region1=96\nbuffer x tile=0 f16[512] at=0\n"
                        "buffer far tile=1 f16[12] at=0\nview from of=x offset=0 step={0} f16[256]\n"
                        "view to of=x offset={2} step={1} f16[256]\ninput x\nrepeat 3 {{\nexchange {{\n"
                        "send far[0:4, rows=3, pitch=4], to[4:8, rows=3, pitch={3}] <- from[0:4, rows=3, pitch={3}]\n"
                        "}}\n}}\noutput x\n",
                        from_step, to_step, offset, pitch));
        const bool is_safe = !interp::find_static_fault(program);
        EXPECT_EQ(validator.safety(program).verdict, is_safe ? Verdict::Holds : Verdict::Refuted) << to_text(program);
        ++verdicts.at(is_safe ? 1 : 0);
      }
    }
  }
  EXPECT_THAT(verdicts, testing::Each(testing::Gt(15)));
}

TEST(Safety, GivesEachSampleItsStatedVerdict) {
  Validator validator({});
  for (const char* name : {"k_tail.tile", "widened_clear.tile", "widened_clear_late.tile"}) {
    const Validation validation = validator.safety(parse_tile_program(example(name)));
    EXPECT_EQ(validation.verdict, Verdict::Holds) << name;
    EXPECT_GT(validation.obligations.at("bounds"), 0);
    EXPECT_GT(validation.obligations.at("padding-survival"), 0);
  }
  for (const char* name : {"k_tail_uncleared.tile", "reused_padding.tile"}) {
    const TileProgram program = parse_tile_program(example(name));
    const Validation validation = validator.safety(program);
    ASSERT_EQ(validation.verdict, Verdict::Refuted) << name;
    EXPECT_EQ(validation.failure->obligation, "padding-survival");
    EXPECT_EQ(validation.failure->byte, 24);
    EXPECT_TRUE(reproduces(program, program, validation.witnesses));
  }
}

TEST(Safety, NamesTheTileAndByteOfAMissingClear) {
  const Failure failure = *Validator({}).safety(parse_tile_program(example("k_tail_uncleared.tile"))).failure;
  EXPECT_EQ(std::tie(failure.step, failure.tile, failure.buffer, failure.byte), std::tuple(1U, 1, "a", 24));
  EXPECT_EQ(failure.message,
            "junk reaches y[0,0]: gemm reads a[24] on tile 1, which is padding, and nothing has written it");
}

TEST(Safety, KeepsSpansInsideTheirBuffersWhateverTheirNumbers) {
  for (const char* span : {"{16:24|24:32}", "{8:16|4:12}", "0:8, rows={3|4}, pitch=8", "0:16, rows=1, pitch={16|8}",
                           "0:8, rows=1, pitch={64|12}", "8:{8|0}", "0:8, rows={0|-1}, pitch=3",
                           "0:8, rows={1|3}, pitch=0x4000000000000000", "0:8, rows={0|0x2000000000000001}, pitch=8",
                           "0x7ffffffffffffff0:0x7ffffffffffffff{0|8}"}) {
    expect_twins("bounds", std::string("buffer a tile=0 f16[9]\nfill a[") + span + "]");
  }
}

TEST(Safety, KeepsViewsInsideTheirParentsOnEveryTrip) {
  expect_twins("bounds", "buffer a tile=0 f16[16]\nview v of=a offset={8|4} f16[4]");
  expect_twins("bounds", "buffer a tile=0 f16[16]\nview v of=a offset={24|32} f16[1]");
  expect_twins("bounds", R"(buffer a tile=0 f16[16]
    view v of=a offset=0 step=8 f16[8]
    view w of=v offset=0 f16[4]
    repeat {3|4} {
      repeat 9 {
        fill w[0:8]
      }
    })");
}

TEST(Safety, RefusesOperandsThatAStepDoesNotTake) {
  const std::string buffers = "buffer a tile=0 f16[8]\nbuffer b tile=0 f16[8]\nbuffer c tile=1 f16[8]\n";
  expect_twins("operands", buffers + "copy {b|c}[0:8] <- a[0:8]");
  expect_twins("operands", buffers + "copy b[0:{8|6}] <- a[0:8]");
  expect_twins("operands", buffers + "exchange {\nsend {c|b}[0:8] <- a[0:8]\n}");
  expect_twins("operands", buffers + "{gelu|cast} b <- a");
}

TEST(Safety, KeepsWhatAStepWritesApartFromWhatItTouches) {
  const std::string buffers = "buffer a tile=0 f16[64]\nbuffer b tile=1 f16[64]\n";
  expect_twins("alias", buffers + "copy a[4:8, rows=4, pitch=12] <- a[{0:4|8:12}, rows=4, pitch={24|16}]");
  expect_twins("alias", buffers + "exchange {\nsend b[0:8] <- a[0:8]\nsend b[{8:16|4:12}] <- a[0:8]\n}");
  expect_twins("alias", buffers + "exchange {\nsend b[0:8] <- a[0:8]\nsend a[{8:16|4:12}] <- b[8:16]\n}");
  expect_twins("alias", buffers + "view u of=a offset=0 f16[8]\nview v of=a offset={0|8} f16[8]\ngelu u <- v");
  expect_twins("alias", buffers + "view u of=a offset=0 f16[8]\nview v of=a offset=16 f16[8]\nreduce u <- {u, v|v, u}");
  const Failure late =
      expect_twins("alias", buffers + "view v of=a offset=0 step=8 f16[4]\nrepeat {4|5} {\ncopy v[0:8] <- a[32:40]\n}");
  EXPECT_THAT(late.message, HasSubstr("trip 4"));
  // The view steps over what is written, unless it lands on it.
  expect_twins("alias",
               buffers + "view v of=a offset=0 step=16 f16[4]\nrepeat 4 {\ncopy a[{24:32|48:56}] <- v[0:8]\n}");
}

TEST(Safety, LetsAKernelWorkInPlaceOnlyElementForElement) {
  const std::string buffers = "buffer x tile=0 f16[2,4] pad=[2,8]\nbuffer b tile=0 f16[4]\nview y of=x offset=0 ";
  for (const char* call : {"bias_gelu y <- x, b", "layernorm y <- x, b, b", "softmax y <- x"}) {
    expect_twins("alias", buffers + "f16[2,4] pad=[{2,8|4,4}]\n" + call);
  }
  expect_twins("alias", buffers + "{f16[2,4] pad=[2,8]|f8[2,4] pad=[2,16]}\ngelu y <- x");
  expect_twins("alias", "buffer x tile=0 f16[4]\nbuffer b tile=0 f16[4]\nbias_gelu x <- x, {b|x}");
}

TEST(Safety, KnowsWhichKernelsSkipPaddingAndZeroTheirOwn) {
  const std::string head = "buffer x tile=0 f16[2,4] pad=[2,32]\nbuffer b tile=0 f16[4]\ninput x\nparam b\n";
  const std::string tail = "\noutput y padding=zero";
  for (const char* call : {"gelu y <- x", "bias_gelu y <- x, b", "layernorm y <- x, b, b"}) {
    const std::string twins = head + "buffer y tile=0 f8[2,4] pad=[2,32]\n{" + call + "|cast y <- x}";
    expect_twins("padding-survival", twins + tail);
  }
  expect_twins("padding-survival", head + "buffer y tile=0 f8[2,4] pad=[2,32] {order=amp_left|}\ncast y <- x" + tail);
  expect_twins("padding-survival", head + "buffer y tile=0 f16[2,4] pad=[2,32]\n{softmax|gelu} y <- x" + tail);
}

TEST(Safety, SpreadsJunkAlongARowButNotAlongItsParameters) {
  const std::string buffers = R"(buffer x tile=0 f16[2,4]
    buffer t tile=0 f16[2,4]
    buffer u tile=0 f16[2,4]
    view b of=t offset=8 f16[4]
    view y of=u offset=0 f16[1]
    input x
    output y
  )";
  for (const char* call : {"softmax u <- t", "layernorm u <- t, b, b"}) {
    const Failure failure =
        expect_twins("defined", buffers + "copy t[8:10] <- x[8:10]\ncopy t[0:{8|6}] <- x[0:{8|6}]\n" + call);
    EXPECT_EQ(std::tie(failure.buffer, failure.byte), std::tuple("t", 6));
  }
  EXPECT_EQ(expect_twins("defined", buffers + "copy b[{0:2|2:8}] <- x[{0:2|2:8}]\nbias_gelu u <- x, b").buffer, "b");
}

TEST(Safety, RefusesJunkInTheMaskOfASoftmaxThatIsReadAsKeys) {
  expect_twins("defined", R"(buffer x tile=0 f16[2,12] pad=[2,16] order=amp_left
    buffer t tile=0 f16[2,16] order=amp_left
    buffer y tile=0 f16[2,12] pad=[2,16] order=amp_left
    view keys of=t offset=0 f16[2,{12|16}] pad=[2,16] order=amp_left
    view weights of=y offset=0 f16[2,{12|16}] pad=[2,16] order=amp_left
    input x
    copy t[0:24, rows=2, pitch=32] <- x[0:24, rows=2, pitch=32]
    softmax weights <- keys
    output y)");
}

TEST(Safety, AllowsAddressReuseOnlyOfBytesThatAreNoLongerNeeded) {
  const Failure failure = expect_twins("alias", R"(buffer x tile=0 f16[8] at=0x90000
    buffer t tile=0 f16[8] at=0x90010
    buffer junk tile=0 f16[8] at=0x90020
    buffer u tile=0 f16[4] at={0x90000|0x90018}
    buffer y tile=0 f16[8] at=0x90030
    input x
    gelu t <- x
    copy u[0:8] <- junk[0:8]
    gelu y <- t
    output y)");
  EXPECT_EQ(std::tie(failure.buffer, failure.byte), std::tuple("t", 8));
}

TEST(Safety, EnforcesEachMemoryRule) {
  expect_twins("memory", "buffer a tile=0 f16[4] at={0x72430|0x72428}");
  expect_twins("memory", "buffer a tile=0 f16[5] at={0xe7ba0|0xe7ba8}");
  expect_twins("memory", "machine align=16\nbuffer a tile=0 f16[4] at={0x90010|0x90008}");
  expect_twins("memory",
               "buffer a tile=0 f16[5] at=0x90000\nbuffer b tile=0 f16[4] at={0x90010|0x90008}\n"
               "input a\nparam b");
  const auto gemm = [](const std::string& a, const std::string& y, const std::string& tail) {
    return "machine sram=0x72430:0xe0000\nbuffer a tile=0 f16[2,16] order=amp_left at=" + a +
           "\nbuffer w tile=0 f16[16,16] order=amp_right at=0xa0000\nbuffer y tile=0 f16[2,16] order=amp_left at=" + y +
           "\ngemm y <- a, w " + tail;
  };
  expect_twins("memory", gemm("0x80000", "{0x90020|0x90010}", ""));
  expect_twins("memory", gemm("0x80000", "{0x88000|0x87fe0}", ""));
  expect_twins("memory", gemm("0x80000", "0x78000", "{|accumulate}"));
  expect_twins("memory", gemm("{0xdffa0|0xdffc0}", "0x80000", ""));
}

TEST(Safety, FollowsAClearThroughCopiesKernelsAndLaterWrites) {
  const std::string buffers = "buffer x tile=0 f16[2,4] pad=[2,8]\nbuffer y tile=0 f16[2,4] pad=[2,8]\n";
  expect_twins("padding-survival", buffers + "input x {padding=zero|}\ncopy y[0:32] <- x[0:32]\noutput y padding=zero");
  expect_twins("padding-survival", buffers + "input x {padding=zero|}\ngelu y <- x\noutput y padding=zero");
  expect_twins("padding-survival", buffers + "input x\n{pack|gelu} y <- x\noutput y padding=zero");
  const Failure failure = expect_twins("padding-survival", buffers + R"(input x
    fill y[0:32]
    copy y[0:8, rows=2, pitch=16] <- x[0:8, rows=2, pitch=16]
    copy y[{22:24|30:32}] <- x[0:2]
    output y padding=zero)");
  EXPECT_EQ(std::tie(failure.step, failure.byte), std::tuple(2U, 30));
}

TEST(Safety, SeesAClearThatOnlyALaterTripSpoils) {
  expect_twins("padding-survival", R"(buffer x tile=0 f16[4]
    buffer y tile=0 f16[1,12] pad=[1,16]
    view v of=y offset=0 step=8 f16[4]
    input x
    fill y[24:32]
    repeat {3|4} {
      gelu v <- x
    }
    output y padding=zero)");
}

TEST(Safety, NamesAMissingClearThatALongLoopHasLeftFarBehind) {
  const Validation validation = Validator({.timeout = std::chrono::minutes(10)}).safety(parse_tile_program(R"(program p
    buffer a tile=0 f16[1,12] pad=[1,16] order=amp_left
    buffer w tile=0 f16[12,16] pad=[16,16] order=amp_right
    buffer y tile=0 f16[1,16] order=amp_left
    buffer t tile=0 f16[16]
    input a
    param w
    gemm y <- a, w
    repeat 300000 {
      copy t[0:32] <- y[0:32]
      copy y[0:32] <- t[0:32]
    }
    output y)"));
  ASSERT_EQ(validation.verdict, Verdict::Refuted);
  EXPECT_EQ(std::tie(validation.failure->buffer, validation.failure->byte), std::tuple("a", 24));
}

TEST(Safety, TracksJunkByteByByte) {
  expect_twins("defined", R"(buffer x tile=0 f32[2]
    buffer t tile=0 f32[2]
    buffer y tile=0 f16[2]
    input x
    copy t[0:{8|6}] <- x[0:{8|6}]
    cast y <- t
    output y)");
  expect_twins("padding-survival", R"(buffer x tile=0 f8[3] pad=[4]
    buffer y tile=0 f8[{3|4}]
    input x
    copy y[0:4] <- x[0:4]
    output y)");
  expect_twins("defined", R"(buffer x tile=0 f16[1]
    buffer t tile=0 f32[1]
    buffer u tile=0 f32[1]
    view y of=u offset=0 f16[1]
    input x
    copy t[{0:2|2:4}] <- x[0:2]
    pack u <- t
    output y)");
}

TEST(Safety, CancelsJunkOnlyByAKnownZeroInAGemmUnderFiniteScratch) {
  const std::string gemm = R"(buffer a tile=0 f16[2,12] pad=[2,16] order=amp_left
    buffer w tile=0 f16[12,16] pad=[16,16] order=amp_right
    buffer y tile=0 f16[2,16] order=amp_left
    input a
    gemm y <- a, w
    output y
  )";
  expect_twins("padding-survival", "{assume finite_scratch|}\n" + gemm + "param w");
  expect_twins("padding-survival", "assume finite_scratch\n" + gemm + "{param|input} w");
  // The sign of the product is that of the junk.
  expect_twins("defined", R"(assume finite_scratch
    buffer zero tile=0 f16[4]
    buffer junk tile=0 f16[4]
    buffer y tile=0 f16[4]
    fill zero[0:8]
    mul y <- zero, {zero|junk}
    output y)");
}

TEST(Safety, LetsAParameterChangeOnlyIfItIsPutBack) {
  const std::string buffers = "buffer w tile=0 f16[6] pad=[8]\nbuffer t tile=0 f16[8]\nparam w\n";
  expect_twins("parameter", buffers + "copy t[0:8] <- w[0:8]\nfill w[0:8]\ncopy w[0:{8|6}] <- t[0:{8|6}]");
  expect_twins("padding-survival", buffers + "copy {t|w}[12:16] <- w[0:4]");
}

TEST(Engines, ADisagreementIsAnInternalError) {
  const Survives spoilt{{plain_region(8, 8)}, false, {{plain_region(0, 16), true}, {{2, 2, 2, 12}, false}}};
  const auto after_a_write = [](Region read) { return Disjoint{{{{0, 4, 2, 8}, true}, {read, false}}}; };
  const std::vector<std::pair<Question, bool>> truths{{SpanFits{0, 8, 2, 8, 16, 8}, true},
                                                      {SpanFits{0, 8, 3, 8, 16, 8}, false},
                                                      {spoilt, false},
                                                      {after_a_write(plain_region(12, 4)), true},
                                                      {after_a_write(plain_region(11, 4)), false},
                                                      {after_a_write({4, 4, 2, 8}), true},
                                                      {after_a_write({4, 5, 2, 8}), false}};
  for (const auto& [question, holds] : truths) {
    Budget budget(std::chrono::minutes(1));
    SolverCheck solver_check({}, budget);
    solver_check.expect("bounds", question, !holds);
    EXPECT_THROW(solver_check.settle(), InternalError);
    solver_check.expect("bounds", question, holds);
    EXPECT_NO_THROW(solver_check.settle());
    EXPECT_THROW(solver_check.expect("bounds", question, !holds), InternalError) << "a cached answer is compared too";
  }
}

TEST(Engines, AProofLeavesNoPremiseBehind) {
  Solver solver;
  const z3::expr x = solver.context().int_const("x");
  for (const bool pushes_first : {false, true, false}) {
    Proof proof(solver, {});
    EXPECT_TRUE(proof.ask("free", x < 0).sat());
    if (pushes_first) proof.push();
    proof.assume(x > 0);
    EXPECT_TRUE(proof.ask("bound", x < 0, {.simplify_first = true}).unsat());
    if (pushes_first) proof.pop();
    EXPECT_EQ(proof.ask("popped", x < 0).sat(), pushes_first);
    EXPECT_THROW(proof.pop(), InternalError);
    proof.assume(x > 1);
    proof.push();
  }
}

TEST(Engines, ATimeOutIsUnknownAndSpoilsNoLaterCall) {
  EXPECT_EQ(Validator({.timeout = {}}).safety(parse_tile_program(example("k_tail.tile"))).verdict, Verdict::Unknown);

  // Each trip makes thousands of new terms, and Z3 is never asked.
  const Program endless = parse_program(R"(graph g
    input x f16[64,64]
    repeat 1048576 {
      h = carry x
      t = transpose h
      s = add h, t
      next h <- s
    }
    output h)");
  Validator validator({.timeout = std::chrono::milliseconds(200)}, Loops::TripByTrip);
  const Validation validation = validator.refinement(endless, endless);
  EXPECT_EQ(validation.verdict, Verdict::Unknown);
  EXPECT_THAT(validation.reason, HasSubstr("time limit"));
  const Program quick = parse_program("graph g\ninput x f16[4]\noutput x");
  EXPECT_NE(validator.refinement(quick, quick).verdict, Verdict::Refuted);
}

TEST(Engines, EachKindOfObligationReachesTheSmtLibFolder) {
  const auto folder = std::filesystem::path(testing::TempDir()) / ("validate_smt2_" + std::to_string(getpid()));
  Validator({.smt2_dir = folder}).safety(parse_tile_program(example("reused_padding.tile")));
  std::string names;
  for (const auto& file : std::filesystem::directory_iterator(folder)) names += file.path().filename().string();
  std::filesystem::remove_all(folder);
  for (const char* name : {"bounds", "alias", "memory", "padding-survival"}) EXPECT_THAT(names, HasSubstr(name));
}

}  // namespace
}  // namespace tileproof::smt
