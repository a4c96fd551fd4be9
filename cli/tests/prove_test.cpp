// `prove`, rules as passes, and FP8, through the real binary.
#include "cli/tests/fixture.h"

namespace tileproof {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST_F(Cli, ProveGivesEachExampleTheVerdictThatItsCommentStates) {
  int examples = 0;
  for (const auto& entry : fs::directory_iterator(TILEPROOF_SOURCE_DIR "/examples")) {
    if (entry.path().extension() != ".tile" && entry.path().extension() != ".rule") continue;
    ++examples;
    const std::string name = entry.path().filename();
    const bool holds = read(name).starts_with("# Safe") || read(name).starts_with("# True");
    EXPECT_EQ(expect_json(holds ? 0 : 1, "prove " + name, {"/assumptions", "/obligations"})["verdict"],
              holds ? "pass" : "fail");
  }
  EXPECT_GE(examples, 8);
  expect_exit(1, "prove widened_clear.tile widened_clear_late.tile");
  expect_exit(2, "prove k_tail_uncleared.tile k_tail.tile");
}

TEST_F(Cli, ARefutationIsSavedAsACaseThatCheckRejects) {
  const json finding = expect_json(1, "prove k_tail.tile k_tail_uncleared.tile")["findings"][0];
  EXPECT_THAT(finding["explanation"].get<std::string>(),
              HasSubstr("padding-survival obligation fails at byte 24 of a, on tile 1"));
  expect_exit(1, "check " + finding["case"].get<std::string>());
}

TEST_F(Cli, TheKeepLineOfARefutationCarriesTheCorpus) {
  for (const std::string subject : {"k_tail.tile k_tail_uncleared.tile", "--pass-cmd false --time 1s -j 1"}) {
    EXPECT_THAT(expect_exit(1, "prove --corpus mine " + subject).out,
                testing::ContainsRegex("keep +tileproof corpus add [^ ]+ --corpus mine"));
  }
}

TEST_F(Cli, AFalseRuleGivesTwoProgramsThatCheckRejects) {
  const json finding = expect_json(1, "prove forward_copy_in_place.rule")["findings"][0];
  expect_exit(0, "check " + finding["before"].get<std::string>());
  expect_exit(1, fmt::format("check {} {}", finding["before"].get<std::string>(), finding["after"].get<std::string>()));
}

TEST_F(Cli, ARulesNameLeadsNoFileOutOfItsFolder) {
  write("named.rule", replaced(read("forward_copy_in_place.rule"), "rule forward_copy_in_place", "rule ../mine"));
  EXPECT_EQ(expect_json(1, "prove named.rule")["findings"][0]["before"], "findings/..-mine.before.tile");
  EXPECT_FALSE(fs::exists(path("mine.before.tile")));
}

TEST_F(Cli, AReplayLineNamesNoFileAsAnOption) {
  EXPECT_THAT(expect_exit(1, "prove forward_copy_in_place.rule --out=-x").out, HasSubstr("tileproof check ./-x/"));
  expect_exit(1, "verify --seed 1 --cases 1 --pass-cmd true --out=-y");
  EXPECT_THAT(read("-y/report.html"), HasSubstr("tileproof check ./-y/"));
}

TEST_F(Cli, ALargeModelShowsItsProgressBesideItsJson) {
  write("deep.graph",
        "graph deep\ninput x f16[1,512]\nparam w f16[64,512,512]\n"
        "repeat 64 {\nh = carry x\nlayer = each w\nt = matmul h, layer\nnext h <- t\n}\noutput h\n");
  const auto run = expect_exit(0, "prove deep.graph -O0 --json");
  EXPECT_EQ(json::parse(run.out)["verdict"], "pass");
  EXPECT_THAT(run.err, HasSubstr("pass 3 of 4, lower: validating"));
}

TEST_F(Cli, WhatIsNotShownIsUnknown) {
  write("never.rule", replaced(read("extend_fill.rule"), "w > 0", "w == 3"));
  EXPECT_THAT(expect_exit(3, "prove never.rule").out, HasSubstr("vacuous"));
  EXPECT_THAT(expect_exit(3, "verify --cases 50 --rule never.rule").out, HasSubstr("not exercised"));
  expect_exit(3, "check k_tail.tile --rule extend_fill.rule");
  expect_exit(3, "prove k_tail.tile --timeout 0");
  expect_exit(3, "prove extend_fill.rule --timeout 0");
}

TEST_F(Cli, AClearCannotBeTradedForAnAssumption) {
  write("assuming.tile", replaced(read("k_tail_uncleared.tile"), "\nbuffer x ", "\nassume finite_scratch\nbuffer x "));
  const std::string cleared =
      "program p\nbuffer x tile=0 f16[4] pad=[8]\ninput x\nfill x[8:16]\noutput x padding=zero\n";
  write("cleared.tile", cleared);
  write("asking.tile", replaced(cleared, "input x\nfill x[8:16]", "input x padding=zero"));
  for (const char* command : {"check", "prove"}) {
    for (const char* pair : {"k_tail.tile assuming.tile", "cleared.tile asking.tile"}) {
      EXPECT_EQ(expect_json(1, fmt::format("{} {}", command, pair))["findings"][0]["kind"], "interface");
    }
    EXPECT_EQ(expect_json(0, fmt::format("{} k_tail.tile assuming.tile --finite-scratch", command))["assumptions"][0],
              "finite_scratch");
  }
}

TEST_F(Cli, ProvesEveryPassOfAGraphAndWritesItsQueries) {
  write("split.graph", replaced(read("small.graph"), "matmul x, w", "matmul x, w grid=2x1x2"));
  const json answer = expect_json(0, "prove split.graph --smt2 queries");
  EXPECT_GT(answer["obligations"]["bounds"], 0);
  EXPECT_GT(answer["obligations"]["padding-survival"], 0);
  EXPECT_FALSE(fs::is_empty(path("queries")));
}

TEST_F(Cli, ValidatesTheMlpOnAllTilesInBothPrecisions) {
  expect_exit(0, "prove mlp_k_tail.graph --timeout 5m");
  expect_exit(0, "prove mlp_published.graph --fp8-scale=-2 --timeout 5m");
}

TEST_F(Cli, ProvingAPassSaysWhatIsProvedValidatedAndAssumed) {
  const Ran ran = expect_exit(0, "prove --pass merge-fills --cases 200 --rule extend_fill.rule");
  EXPECT_THAT(ran.err, HasSubstr("'extend_fill' is not run"));
  EXPECT_THAT(ran.out, AllOf(HasSubstr("Proved for all sizes:\n  the rewrites fills_above"),
                             HasSubstr("every safe sequence"), HasSubstr("Assumed:")));
}

TEST_F(Cli, ARuleRunsAsAPassAndAFalseOneIsCaught) {
  EXPECT_GT(
      expect_json(
          0, "verify --seed 1 --cases 500 --rule extend_fill.rule --after lower")["passes"]["extend_fill"]["fired"],
      0);
  const json finding = expect_json(1, "verify --seed 1 --cases 2000 --rule forward_copy_in_place.rule")["findings"][0];
  EXPECT_EQ(finding["pass"], "forward_copy_in_place");
  const std::string saved = finding["case"];
  expect_exit(1, "check " + saved + " --rule forward_copy_in_place.rule");
  EXPECT_THAT(expect_exit(2, "check " + saved).err, HasSubstr("--rule"));
}

TEST_F(Cli, AnFp8RunReportsSaturationAndItsErrorAgainstPlainF32) {
  const json fitting = expect_json(0, "run small.graph --fp8-scale=-2 --check");
  EXPECT_EQ(fitting["saturated"], 0);
  EXPECT_GT(fitting["unrounded"]["max_abs_error"], fitting["max_abs_error"]);
  EXPECT_THAT(expect_exit(0, "run small.graph --fp8-scale=-10").err, HasSubstr("saturated"));
  expect_exit(2, "run small.graph --fp8-scale=16");
  expect_exit(2, "run k_tail.tile --fp8-scale=0");
}

TEST_F(Cli, TheMlpIsAsAccurateAsTheHardwareWas) {
  EXPECT_LT(expect_json(0, "run mlp_published.graph --check")["max_abs_error"], 0.002);
  EXPECT_LT(expect_json(0, "run mlp_published.graph --fp8-scale=-2 --check")["max_abs_error"], 0.008);
}

}  // namespace
}  // namespace tileproof
