#include "props/shrink/shrink.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "props/tests/planting.h"

namespace tileproof {
namespace {

using testing::HasSubstr;

Shrunk shrunk(const std::string& body, const std::string& pass, const std::string& condition) {
  const Case content{parse_program("program p\n" + body), {pass}, {}, {.finite_scratch = true}};
  const Verifier verifier = waiving(pass, condition);
  const Outcome outcome = check_case(content, verifier);
  EXPECT_EQ(outcome.result, Result::Fail);
  return shrink(content, outcome.finding, verifier, {});
}

constexpr const char* kReceivedKTail = R"(buffer x tile=0 f16[2,12]
buffer a tile=0 f16[2,12] pad=[2,16] order=amp_left
buffer w tile=0 f16[12,16] pad=[16,16] order=amp_right
buffer y tile=0 f16[2,16] order=amp_left
input x
fill a[24:32, rows=2, pitch=32]
copy a[0:24] <- x[0:24]
copy a[32:56] <- x[24:48]
gemm y <- a, w
output y
)";

TEST(Shrink, LetsTheHostFeedABufferWhosePaddingMustStayJunk) {
  EXPECT_EQ(
      shrunk(std::string(kReceivedKTail) + "input w padding=zero\nfill w[0:8]", "drop-clears", "unread").finding.steps,
      2);
}

TEST(Shrink, KeepsTheOneIdleBufferThatTheFaultNeeds) {
  const Shrunk result =
      shrunk(std::string(kReceivedKTail) + "param w\nbuffer idle tile=0 f16[4]\nbuffer wide tile=0 f32[4]",
             "drop-clears", "all-f16");
  EXPECT_EQ(result.finding.steps, 2);
  EXPECT_THAT(result.finding.listing, testing::AllOf(HasSubstr("wide"), testing::Not(HasSubstr("idle"))));
}

TEST(Shrink, ObservesOneRowOfABufferThatHasManyWriters) {
  std::string body = "buffer x tile=0 f16[96]\nbuffer z tile=0 f16[96]\nbuffer y tile=0 f16[96]\ninput x\ninput z\n";
  for (int row = 0; row < 12; ++row) {
    const bool from_x = row == 6 || row == 8 || row == 11;
    body += fmt::format("copy y[{0}:{1}] <- {2}[{0}:{1}]\n", 16 * row, 16 * row + 16, from_x ? "x" : "z");
  }
  EXPECT_LE(shrunk(body + "output y", "coalesce-copies", "evenly-spaced").finding.steps, 4);
}

TEST(Shrink, TakesSramAwayWithTheBuffersThatFilledIt) {
  const std::string body = R"(machine tiles=3 sram=0x72430:0x72eb8 gemm_align=8 banks=none
buffer seed tile=0 f16[2,32] order=amp_left
buffer far tile=1 f16[32]
buffer stack tile=0 f16[2,64]
buffer x tile=0 f16[2,64]
buffer sum tile=0 f16[2,32] order=amp_left
view narrow of=stack offset=0 f8[2,32] scale=-7 order=amp_left
buffer p tile=0 f16[64]
buffer a tile=0 f16[1,12] pad=[2,16] order=amp_left
buffer w tile=0 f16[16,48] order=amp_right
buffer y tile=0 f16[1,48] pad=[2,48] order=amp_left
input x
param p
input a
repeat 2 {
  repeat 2 {
    gemm y <- a, w
    exchange {
      send seed[64:96] <- far[32:64]
    }
  }
  copy stack[0:8] <- x[0:8]
  reduce sum <- seed, stack
}
cast narrow <- sum
output a
)";
  EXPECT_LE(shrunk(body, "place", "no-access-tail").finding.steps, 6);
}

/// Hundreds of steps on 64 tiles, with a K tail in the second product.
TileProgram compiled_mlp() {
  return compile(parse_program("graph mlp\ninput x f16[16,64]\nparam w0 f16[64,120]\nparam w1 f16[120,64]\n"
                               "h = matmul x, w0 grid=2x8x4\ng = gelu h\ny = matmul g, w1 grid=4x4x4\noutput y\n"),
                 {.level = 1});
}

void drop_last_clear(TileProgram& program) {
  const auto last = std::find_if(program.steps.rbegin(), program.steps.rend(), is_fill);
  if (last != program.steps.rend()) program.steps.erase(std::next(last).base());
}

Case expect_shrinks(const Case& content, const Verifier& verifier) {
  EXPECT_GT(count_steps(content.program), 200);
  const Outcome outcome = check_case(content, verifier);
  EXPECT_EQ(outcome.result, Result::Fail);
  const Shrunk shrunk = shrink(content, outcome.finding, verifier, {.time = std::chrono::hours(1)});
  EXPECT_EQ(shrunk.finding.blame.name(), outcome.finding.blame.name());
  EXPECT_EQ(shrunk.finding.kind, outcome.finding.kind);
  EXPECT_LE(count_steps(shrunk.content.program), 10) << to_text(shrunk.content.program);
  EXPECT_EQ(shrunk.content.seed, 0);
  return shrunk.content;
}

TEST(Shrink, CutsAPairDownToTheTileThatLostAClear) {
  TileProgram target = compiled_mlp();
  drop_last_clear(target);
  expect_shrinks({.program = compiled_mlp(), .target = target, .seed = 1234}, {});
}

Bytes bytes_in(const Program& program) {
  Bytes bytes = 0;
  for (const Buffer& buffer : std::get<TileProgram>(program).buffers) bytes += physical_bytes(buffer.storage);
  return bytes;
}

TEST(Shrink, CutsAPairDownToStaleDataThatMeetsZeroWeights) {
  TileProgram target = compiled_mlp();
  target.steps.erase(std::ranges::find_if(target.steps, [&](const Step& step) {
    const auto* fill = std::get_if<Fill>(&step);
    return fill != nullptr && target[fill->span.buffer].name.starts_with("g_moved");
  }));
  const Case pair{.program = compiled_mlp(), .target = target, .seed = 1232};
  ASSERT_EQ(check_case(pair, {}).result, Result::Pass) << "finite values show it, so it is not the fault that is meant";
  // As many trials as the largest programs get.
  expect_shrinks(pair, {.trials = 3});
}

TEST(Shrink, CutsAPairDownToTwoBuffersThatShareAnAddress) {
  TileProgram target = compiled_mlp();
  const auto& last = std::get<Call>(*std::find_if(target.steps.rbegin(), target.steps.rend(), [](const Step& step) {
    return std::holds_alternative<Call>(step) && std::get<Call>(step).kernel == Kernel::Reduce;
  }));
  target[last.operands[1]].address = target[resolve(target, last.operands[0]).root].address;
  expect_shrinks({.program = compiled_mlp(), .target = target, .seed = 1232}, {});
}

TEST(Shrink, CutsTheExtentsAndSpansOfAPair) {
  const auto program = [](std::string_view steps) {
    return parse_program(fmt::format(
        "program p\nbuffer x tile=0 f16[4096]\nbuffer z tile=1 f16[4096]\n"
        "buffer a tile=0 f16[50,60] pad=[50,64] order=amp_left\nbuffer w tile=0 f16[60,48] pad=[64,48] "
        "order=amp_right\n"
        "buffer y tile=0 f16[50,48] order=amp_left\ninput x\ninput z\ninput a\nparam w\n{}output y\noutput z\n",
        steps));
  };
  const std::string clear = "fill a[4824:4832, rows=50, pitch=32]\n";
  const std::string gemm = "gemm y <- a, w\n";
  const auto send = [](int from) {
    return fmt::format("exchange {{\nsend z[4000:6000] <- x[{}:{}]\n}}\n", from, from + 2000);
  };
  const auto shrunk_bytes = [&](const std::string& target) {
    const Case pair{.program = program(clear + gemm + send(5000)), .target = program(target)};
    return bytes_in(*shrink(pair, check_case(pair, {}).finding, {}, {.isolate = false}).content.target);
  };
  EXPECT_LE(shrunk_bytes(gemm + send(5000)), 1200);
  EXPECT_LE(shrunk_bytes(clear + gemm + send(5004)), 64);
}

TEST(Shrink, CutsAModelDownToTheTileThatAPassSpoilt) {
  const Mutant mutant{"merge-fills/last", "merge-fills", "", [](const Pass&, Program program, const PassContext&) {
                        drop_last_clear(std::get<TileProgram>(program));
                        return program;
                      }};
  expect_shrinks({.program = compiled_mlp(), .passes = {"merge-fills"}, .seed = 1234}, planted(mutant));
}

}  // namespace
}  // namespace tileproof
