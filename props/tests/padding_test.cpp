// `keep` and `assume finite_values`, before the interpreter, the validator and the simulator at once.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "compiler/ir/text.h"
#include "interp/tile/tile_interpreter.h"
#include "props/cases/case_file.h"
#include "props/cases/trial_draws.h"
#include "props/generators/families.h"
#include "props/mutants/mutants.h"
#include "props/oracles/check.h"
#include "props/shrink/shrink.h"
#include "testing/seed.h"

namespace tileproof {
namespace {

using testing::HasSubstr;

TileProgram program_of(const std::string& body) { return parse_tile_program("program p\n" + body); }

/// What the interpreter alone finds, which must be what the validator finds and the interpreter then reproduces.
std::string fault_of(Case content) {
  const Outcome tested = check_case(content, {.trials = kThoroughDraws});
  content.validate = true;
  const Outcome validated = check_case(content, {.trials = 0});
  EXPECT_THAT(tested.result, testing::AnyOf(Result::Pass, Result::Fail)) << tested.reason;
  EXPECT_EQ(validated.result, tested.result) << validated.reason;
  EXPECT_EQ(validated.finding.kind, tested.finding.kind);
  return std::string(kind_word(tested.finding.kind));
}

Case keeping(const std::string& statements) {
  return {.program = program_of("buffer x tile=0 f16[8]\nbuffer k tile=0 f16[16]\nbuffer y tile=0 f16[8]\ninput x\n" +
                                statements + "\ncopy y[0:8, rows=2, pitch=8] <- k[0:8, rows=2, pitch=16]\noutput y"),
          .passes = {"place"}};
}

TEST(Keep, IsZeroAtLoadAndMustBeZeroAtTheEnd) {
  EXPECT_EQ(fault_of(keeping("keep k[0:8, rows=2, pitch=16]")), "");
  EXPECT_EQ(fault_of(keeping("keep k[0:7]\nkeep k[3:24]")), "");
  EXPECT_EQ(fault_of(keeping("keep k[0:23]")), "junk");
  EXPECT_EQ(fault_of(keeping("keep k[0:25]\ncopy k[24:26] <- x[0:2]")), "padding");
  EXPECT_EQ(fault_of(keeping("keep k[0:25]\ncopy k[24:26] <- k[26:28]")), "padding");
  EXPECT_EQ(fault_of(keeping("keep k[0:25]\ncopy k[24:26] <- x[0:2]\nfill k[24:32]")), "");
}

TEST(Keep, StaysInItsBufferAndOutOfInputs) {
  EXPECT_EQ(fault_of(keeping("keep k[0:33]")), "bounds");
  EXPECT_EQ(fault_of(keeping("keep k[0:24]\nkeep x[15:16]")), "memory");
  EXPECT_EQ(fault_of(keeping("keep k[0:24]\nkeep x[99:99]")), "");
}

TEST(Keep, IsShrunkAwayWhereAFaultDoesNotNeedIt) {
  Case content = keeping("keep k[0:8]\nkeep k[28:32]");
  const Shrunk shrunk = shrink(content, check_case(content, {}).finding, {}, {.time = std::chrono::hours(1)});
  EXPECT_THAT(std::get<TileProgram>(shrunk.content.program).kept, testing::IsEmpty());
}

/// A GEMM whose K tail is cleared, and the same with the tail left as `old` had it.
Case stale_tail(const std::string& old, const std::string& making, const std::string& target_making = "") {
  const auto text = [&](const char* assumption, const std::string& more, const char* clear) {
    return program_of(fmt::format(R"({}
      buffer old tile=0 {}
      buffer x tile=0 f16[2,12]
      view a of=old f16[2,12] pad=[2,16] order=amp_left
      buffer w tile=0 f16[12,16] pad=[16,16] order=amp_right
      buffer y tile=0 f16[2,16] order=amp_left
      input x
      param w
      {}
      {}
      {}
      copy a[0:24, rows=2, pitch=32] <- x[0:24, rows=2, pitch=24]
      gemm y <- a, w
      output y)",
                                  assumption, old, making, more, clear));
  };
  return {.program = text("", "", "fill a[24:64]"),
          .target = text("assume finite_values", target_making, ""),
          .allowed = {.finite_values = true}};
}

smt::Verdict verdict_on(const Case& pair) { return smt::Validator({}).refinement(pair.program, *pair.target).verdict; }

TEST(FiniteValues, CancelOnlyWholeLogicalValuesOfTheSameFormat) {
  EXPECT_EQ(fault_of(stale_tail("f16[32]", "input old")), "");
  EXPECT_EQ(fault_of(stale_tail("f16[32]", "input old\nmul old <- old, old")), "");
  EXPECT_EQ(fault_of(stale_tail("f16[32]", "")), "junk");
  EXPECT_EQ(fault_of(stale_tail("f16[32]", "gelu old <- old")), "junk");
  EXPECT_EQ(fault_of(stale_tail("f16[32]", "fill old[0:64] value=inf")), "mismatch");
  EXPECT_EQ(fault_of(stale_tail("f16[30] pad=[32]", "input old padding=zero\ndiv old <- old, old")), "mismatch");
  for (const char* other_format : {"f32[16]", "f8[64]"}) {
    Case pair = stale_tail(other_format, "input old");
    pair.validate = true;
    EXPECT_EQ(check_case(pair, {.trials = 0}).finding.kind, FindingKind::Mismatch) << other_format;
  }
}

TEST(FiniteValues, DoNotCancelAgainstWeightsThatAreNotZero) {
  Case pair = stale_tail("f16[32]", "input old");
  for (Program* program : {&pair.program, &*pair.target})
    std::get<TileProgram>(*program).inputs[1].pattern = {0x3C003C00};
  EXPECT_EQ(fault_of(pair), "mismatch");
}

TEST(FiniteScratch, CancelsAStaleTailBesideLogicalValuesThatMeetZeros) {
  Case pair = stale_tail("f16[32]", "input old");
  for (Program* program : {&pair.program, &*pair.target}) {
    auto& tiles = std::get<TileProgram>(*program);
    tiles.inputs[1].type.shape[0] = tiles[tiles.inputs[1].shards[0].buffer].storage.logical[0] = 8;
  }
  pair.allowed = std::get<TileProgram>(*pair.target).assumptions = {.finite_scratch = true};
  EXPECT_EQ(fault_of(pair), "");
}

TEST(FiniteValues, AreThoseOfTheSourceAlone) {
  // The target's own 0 / 0 would make its assumption false on every run.
  const Case pair = stale_tail("f16[32]", "input old", "sub old <- old, old\ndiv old <- old, old");
  EXPECT_EQ(verdict_on(pair), smt::Verdict::Refuted);
  EXPECT_EQ(check_case(pair, {}).finding.kind, FindingKind::Mismatch);
}

TEST(FiniteValues, NeedTheAllowanceWhichACaseFileRecords) {
  CaseFile file{.content = stale_tail("f16[32]", "input old")};
  EXPECT_THAT(to_text(file), HasSubstr("#! allow finite_values\n"));
  EXPECT_EQ(parse_case(to_text(file), "case").content, file.content);
  EXPECT_THAT(check_case(file.content, {}).assumed, testing::ElementsAre("finite_values"));
  file.content.allowed = {.finite_scratch = true};
  EXPECT_THAT(check_case(file.content, {}).finding.story, HasSubstr("--assume-finite"));
}

TEST(FiniteValues, AreBrokenByALogicalNanButNotByPaddingOrJunk) {
  const auto breaks = [](const std::string& steps) {
    const TileProgram program = program_of(
        "assume finite_values\nbuffer x tile=0 f16[2] pad=[4]\nbuffer t tile=0 f16[2] pad=[4]\n"
        "input x padding=zero\noutput x\n" +
        steps);
    return interp::interpret(program, draw_values(program, {.mix = Mix::Distinct, .finite = true}).inputs, ~0ULL)
        .broke_assumption;
  };
  EXPECT_FALSE(breaks("div t <- x, x"));
  EXPECT_FALSE(breaks("gelu t <- t"));
  EXPECT_TRUE(breaks("sub t <- x, x\ndiv t <- x, t"));
}

/// The generated cases of raw steps, with this pass alone.
Case raw_case(std::uint64_t index, const std::string& pass) {
  Case content = generate_case(test_seed(), index, {"stale-bytes", "stale-bytes", "tile-programs"}).content;
  content.passes = {pass};
  return content;
}

constexpr std::array kPasses{"keep-clears", "drop-zero-clears", "drop-tail-clears", "drop-stale-clears"};

TEST(PaddingPasses, AreValidatedOnBothSidesOfEachCondition) {
  for (const char* pass : kPasses) {
    std::map<std::string, ConditionCount> counts;
    int fired = 0;
    for (std::uint64_t index = 0; index < 250; ++index) {
      Case content = raw_case(index, pass);
      content.validate = find_pass(pass).run(content.program, {content.allowed}) != content.program;
      fired += content.validate ? 1 : 0;
      const Outcome outcome = check_case(content, {});
      ASSERT_THAT(outcome.result, testing::AnyOf(Result::Pass, Result::BrokeAssumption))
          << outcome.reason << to_text(CaseFile{.content = content});
      for (const ConditionCount& count : outcome.conditions) {
        counts[count.name].held += count.held;
        counts[count.name].failed += count.failed;
      }
    }
    EXPECT_GT(fired, 0) << pass;
    EXPECT_EQ(counts.size(), find_mutants(pass).size()) << pass;
    for (const auto& [name, count] : counts) EXPECT_GT(std::min(count.held, count.failed), 0) << pass << '/' << name;
  }
}

TEST(PaddingPasses, AreCaughtWithAnyConditionLeftOut) {
  std::vector<Mutant> mutants = find_mutants("place/not-kept");
  for (const char* pass : kPasses) std::ranges::move(find_mutants(pass), std::back_inserter(mutants));
  for (const Mutant& mutant : mutants) {
    const Verifier verifier = planted(mutant);
    Outcome outcome;
    for (std::uint64_t index = 0; index < 3000 && outcome.result != Result::Fail; ++index)
      outcome = check_case(raw_case(index, mutant.pass), verifier);
    EXPECT_EQ(outcome.finding.blame.name(), mutant.pass) << mutant.name;
  }
}

}  // namespace
}  // namespace tileproof
