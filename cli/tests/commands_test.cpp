// The real binary, as a script sees it.
#include <cstring>

#include "cli/tests/fixture.h"
#include "compiler/io/npy.h"

namespace tileproof {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST_F(Cli, GivesEachExampleTheVerdictThatItsCommentStates) {
  int examples = 0;
  for (const auto& entry : fs::directory_iterator(TILEPROOF_SOURCE_DIR "/examples")) {
    if (entry.path().extension() != ".tile") continue;
    ++examples;
    const std::string name = entry.path().filename();
    const std::string text = read(name);
    const bool safe = text.starts_with("# Safe");
    EXPECT_TRUE(safe || text.starts_with("# Not safe")) << name;
    EXPECT_EQ(expect_json(safe ? 0 : 1, "check " + name)["verdict"], safe ? "pass" : "fail");
    constexpr std::string_view kClaim = "no refinement of ";
    if (const std::size_t at = text.find(kClaim); at != std::string::npos) {
      const std::size_t begin = at + kClaim.size();
      expect_exit(1, fmt::format("check {} {}", text.substr(begin, text.find(':', begin) - begin), name));
    }
  }
  EXPECT_GE(examples, 5);
}

TEST_F(Cli, CheckExplainsAFaultInItsProgram) {
  EXPECT_THAT(expect_exit(1, "check k_tail.tile k_tail_uncleared.tile").out,
              AllOf(StartsWith("FAIL  junk reaches an output"), HasSubstr("- fill a[24:32"), HasSubstr("y[0,0]")));
}

TEST_F(Cli, CheckRefusesToCompareWithAnUnsafeSource) {
  EXPECT_THAT(expect_exit(2, "check k_tail_uncleared.tile k_tail.tile").err, HasSubstr("not safe itself"));
}

TEST_F(Cli, CheckGivesNoVerdictWithoutOutputs) {
  write("mute.tile", "program p\nbuffer x tile=0 f16[4]\nfill x[0:8]\n");
  EXPECT_EQ(expect_json(3, "check mute.tile")["verdict"], "unknown");
}

TEST_F(Cli, CheckGivesNoVerdictIfNoNamedPassChangesTheProgram) {
  EXPECT_THAT(expect_exit(3, "check k_tail.tile --passes merge-fills").out, HasSubstr("not exercised"));
  expect_exit(3, "prove k_tail.tile --passes merge-fills,drop-clears");
  expect_exit(0, "check ten_steps.tile --passes drop-clears,merge-fills");
}

TEST_F(Cli, ThePageShowsTheChecksOfTheNight) {
  fs::create_directories(path("night/shard-0/checks"));
  write("night/shard-0/checks/corpus.txt", "a <case> fails\n");
  write("night/shard-0/checks.xml",
        "<testsuite name=\"tileproof checks\">\n"
        "  <testcase classname=\"tileproof.checks\" name=\"corpus\"><failure message=\"see\"/></testcase>\n"
        "  <testcase classname=\"tileproof.checks\" name=\"lemmas\"></testcase>\n</testsuite>\n");
  expect_exit(0, "verify --seed 1 --cases 5 --out night/shard-0");
  expect_exit(0, "report night --out merged");
  for (const char* page : {"night/shard-0/report.html", "merged/report.html"}) {
    EXPECT_THAT(read(page), AllOf(HasSubstr("1 of 2 pass"), HasSubstr("FAIL</span> corpus"),
                                  HasSubstr("PASS</span> lemmas"), HasSubstr("a &#60;case&#62; fails")));
  }
}

TEST_F(Cli, ACompiledGraphIsSafeAndRefinesItsSource) {
  expect_exit(0, "check small.graph");
  expect_exit(0, "compile small.graph -o small.tile");
  EXPECT_THAT(read("small.tile"), AllOf(HasSubstr(" at=0x"), testing::Eq(run("compile small.graph").out)));
  expect_exit(0, "check small.tile");
  expect_exit(0, "check small.graph small.tile");
  EXPECT_THAT(expect_exit(0, "compile small.graph --print-after plan").err, StartsWith("# after plan\ngraph small"));
}

TEST_F(Cli, AnAssumptionIsOffByDefaultAndPrintedWithTheVerdict) {
  EXPECT_THAT(expect_exit(0, "compile k_tail.tile -O1").out, HasSubstr("fill"));
  EXPECT_THAT(expect_exit(0, "compile k_tail.tile").out, AllOf(HasSubstr("keep a["), Not(HasSubstr("assume"))));
  expect_exit(0, "compile k_tail.tile --finite-scratch -o lean.tile");
  EXPECT_THAT(read("lean.tile"), AllOf(HasSubstr("assume finite_scratch"), Not(HasSubstr("fill"))));
  expect_exit(1, "check k_tail.tile lean.tile");
  EXPECT_THAT(expect_exit(0, "check k_tail.tile lean.tile --finite-scratch").out, HasSubstr("assuming finite_scratch"));
}

TEST_F(Cli, FiniteValuesAreAssumedOnlyOnRequest) {
  EXPECT_THAT(expect_exit(0, "compile stale_tail.tile").out, HasSubstr("fill"));
  expect_exit(0, "compile stale_tail.tile --assume-finite -o lean.tile");
  EXPECT_THAT(read("lean.tile"), AllOf(HasSubstr("assume finite_values"), Not(HasSubstr("fill"))));
  for (const std::string command : {"check", "prove"}) {
    expect_exit(1, command + " stale_tail.tile lean.tile");
    EXPECT_THAT(expect_exit(0, command + " stale_tail.tile lean.tile --assume-finite").out,
                HasSubstr("assuming finite_values"));
  }
}

TEST_F(Cli, EveryCommandTellsMalformedFromUnsafe) {
  write("typo.tile", "program p\nbuffer x tile=0 f16[4]\nfil x[0:8]\n");
  write("wild.tile", "program p\nbuffer x tile=0 f16[4]\nfill x[0:8, rows=5, pitch=0x4000000000000000]\noutput x\n");
  for (const std::string command : {"check", "compile", "run", "cost", "shrink", "corpus add"}) {
    EXPECT_THAT(expect_exit(2, command + " typo.tile").err, HasSubstr("typo.tile:3:1: 'fil' is not a statement"));
    EXPECT_THAT(expect_exit(2, command + " absent.tile").err, HasSubstr("absent.tile"));
  }
  for (const std::string command : {"check", "compile", "run", "cost"}) expect_exit(1, command + " wild.tile");
}

TEST_F(Cli, SaysWhichTileAModelDoesNotFit) {
  write("large.graph", "graph g\ninput x f16[600,600]\ny = gelu x\noutput y\n");
  for (const std::string command : {"check", "compile", "run", "cost"})
    EXPECT_THAT(expect_exit(2, command + " large.graph --tiles 1").err, HasSubstr("does not fit: tile 0 needs"));
}

TEST_F(Cli, BadUsageNamesItsCause) {
  for (const auto& [arguments, cause] : {std::pair{"", "no command"},
                                         {"verfy", "did you mean 'verify'"},
                                         {"verify --frobnicate", "--frobnicate"},
                                         {"verify --cases -1", "--cases"},
                                         {"verify --time soon", "--time"},
                                         {"verify --shard 3/3", "--shard"},
                                         {"verify --family graph", "did you mean 'graphs'"},
                                         {"verify --family all", "the families are"},
                                         {"verify -j 0", "--jobs"},
                                         {"verify --out small.graph", "is a file"},
                                         {"compile small.graph -O3", "-O"},
                                         {"compile small.graph --tiles 0", "--tiles"},
                                         {"compile small.graph --passes merge-fill", "did you mean 'merge-fills'"},
                                         {"compile small.graph --without lower", "without 'lower'"},
                                         {"compile small.graph -o absent/small.tile", "absent/small.tile"},
                                         {"check k_tail.tile k_tail.tile -O1", "no passes"},
                                         {"run small.graph --engine gpu", "--engine"},
                                         {"run small.graph --input z=z.npy", "no 'z'"},
                                         {"cost", "MODEL or --audit"},
                                         {"corpus run --corpus absent", "absent"}}) {
    const Ran ran = expect_exit(2, arguments);
    EXPECT_THAT(ran.err, HasSubstr(cause));
    EXPECT_EQ(ran.out, "");
  }
  expect_json(2, "verify --frobnicate", {"/error"});
  expect_exit(0, "verify --help");
}

TEST_F(Cli, VerifyCountsHowOftenEachPassFired) {
  json report = expect_json(0, "verify --seed 1 --cases 100 -j 2", {"/seconds"});
  EXPECT_EQ(report["verdict"], "pass");
  EXPECT_EQ(report["cases"], 100);
  EXPECT_EQ(report["findings"], json::array());
  const json table = expect_json(0, "passes", {"/passes/0/name"});
  for (const json& pass : table["passes"])
    EXPECT_TRUE(report["passes"][pass["name"].get<std::string>()].contains("fired"));
  EXPECT_FALSE(fs::exists(path("findings")));
  EXPECT_EQ(expect_json(0, "verify --seed 1 --cases 10 --shard 1/3 --family reductions")["families"],
            json({{"reductions", 3}}));
}

TEST_F(Cli, VerifyPrintsAFreshSeedAndGivesNoVerdictOnNoCases) {
  EXPECT_THAT(expect_exit(3, "verify --cases 0").err, StartsWith("seed "));
  EXPECT_EQ(expect_json(3, "verify --time 0s")["verdict"], "unknown");
}

TEST_F(Cli, TheLineThatResumesACampaignKeepsItsKnownFaults) {
  fs::create_directory(path("kept"));
  // Once the campaign has begun, the pass interrupts it.
  write("pass.sh", "test -e night/campaign.json && mkdir stopped && kill -s TERM $(cat pid)\ncat\n");
  const std::string said = bash(R"(echo $$ >pid
exec "$T" verify --seed 1 --time 1m -j 1 --corpus kept --out night --pass-cmd 'sh pass.sh')",
                                3);
  EXPECT_THAT(said, HasSubstr("tileproof verify --resume --out night --corpus kept --pass-cmd 'sh pass.sh'"));
}

TEST_F(Cli, AnEquivalenceThatNoCaseTestsIsUnknown) {
  EXPECT_EQ(expect_json(3, "mutants --only fuse-output/no-loop-between --seeds 1 --cases 1")["verdict"], "unknown");
}

TEST_F(Cli, ShrinkKeepsTheFaultInFewerSteps) {
  const json kind = expect_json(1, "check reused_padding.tile")["findings"][0]["kind"];
  json shrunk = expect_json(0, "shrink reused_padding.tile -o small.tile");
  EXPECT_LT(shrunk["steps"], shrunk["steps_before"]);
  EXPECT_EQ(expect_json(1, "check small.tile")["findings"][0]["kind"], kind);
  EXPECT_THAT(expect_exit(2, "shrink k_tail.tile").err, HasSubstr("nothing to shrink"));
}

TEST_F(Cli, ShrinkMakesOneCaseOfAPair) {
  EXPECT_LE(expect_json(0, "shrink k_tail.tile k_tail_uncleared.tile -o pair.tile")["steps"], 2);
  EXPECT_EQ(expect_json(1, "check pair.tile")["findings"][0]["pass"], "target");
}

TEST_F(Cli, ShrinkKeepsWhatATestCommandFailsOn) {
  EXPECT_THAT(expect_exit(0, "shrink k_tail.tile --test '! grep -q ^gemm'").out,
              AllOf(HasSubstr("gemm"), Not(HasSubstr("fill")), Not(HasSubstr("send"))));
  EXPECT_THAT(expect_exit(2, "shrink k_tail.tile small.graph --test false").err, HasSubstr("give the graph first"));
  EXPECT_THAT(expect_exit(2, "shrink k_tail.tile --test true").err, HasSubstr("no failure"));
  EXPECT_THAT(expect_exit(2, "shrink k_tail.tile --test ./absent").err, HasSubstr("cannot start"));
}

TEST_F(Cli, ShrinkKeepsItsTimeThoughATestCommandHangs) {
  write("test.sh", "mkdir first || { sleep 20; mkdir waited; }\nexit 1\n");
  json shrunk = expect_json(0, "shrink k_tail.tile --time 200ms --test 'sh test.sh'");
  EXPECT_EQ(shrunk["steps"], shrunk["steps_before"]);
  EXPECT_FALSE(fs::exists(path("waited")));
}

TEST_F(Cli, ShrinkStopsWhenInterruptedDuringATestCommand) {
  // The shell that runs the script is a child of tileproof.
  write("test.sh", "echo >>calls\nkill -s INT $PPID\nexit 1\n");
  expect_exit(0, "shrink k_tail.tile --test '. ./test.sh'");
  EXPECT_EQ(read("calls"), "\n");
}

TEST_F(Cli, TheCorpusHoldsEachCaseOnceAndReplaysIt) {
  fs::create_directory(path("corpus"));
  expect_exit(3, "corpus run");
  const std::string unsafe = expect_json(0, "corpus add k_tail_uncleared.tile small.graph")["added"][0]["case"];
  EXPECT_THAT(expect_exit(2, "corpus add small.graph").err, HasSubstr("already has"));
  EXPECT_THAT(expect_exit(2, "corpus add k_tail.tile --known why").err, HasSubstr("shows none"));
  EXPECT_EQ(expect_json(0, "corpus list")["cases"], 2);
  EXPECT_EQ(expect_json(0, "corpus run")["verdict"], "pass");
  write(unsafe, "#! case 1\n#! expect fail\n" + read("k_tail.tile"));
  EXPECT_THAT(expect_exit(1, "corpus run").out, HasSubstr("must be rejected"));
}

TEST_F(Cli, TheCorpusSaysWhenAKnownFaultIsFixed) {
  fs::create_directory(path("kept"));
  write("kept/old.tile",
        "#! case 1\n#! passes place\n#! signature place:junk:none:gemm\n#! known why\n" + read("k_tail.tile"));
  EXPECT_EQ(expect_json(0, "corpus list --corpus kept")["results"][0]["known"], true);
  EXPECT_THAT(expect_exit(0, "corpus run --corpus kept").out, HasSubstr("no longer fails"));
}

TEST_F(Cli, RunChecksAndProfilesAGraph) {
  json report = expect_json(0, "run small.graph --check --profile p.html",
                            {"/seconds/compile", "/seconds/load", "/seconds/execute"});
  EXPECT_LT(report["max_abs_error"].get<double>(), 0.01);
  EXPECT_GT(report["cosine"].get<double>(), 0.9999);
  EXPECT_EQ(report["cycles"], expect_json(0, "cost small.graph")["cycles"]);
  EXPECT_THAT(read("p.html"), HasSubstr("<canvas"));
}

TEST_F(Cli, RunGivesTheSameBytesOnEitherEngineAndAtAnyLevel) {
  expect_exit(0, "run small.graph --seed 5 --output y=sim.npy -j 3");
  expect_exit(0, "run small.graph --seed 5 --output y=interp.npy --engine interp -O0");
  expect_exit(0, "run small.graph --seed 6 --output y=other.npy");
  EXPECT_EQ(read("sim.npy"), read("interp.npy"));
  EXPECT_NE(read("sim.npy"), read("other.npy"));
}

std::string f32_file(const std::vector<float>& values) {
  HostTensor tensor{{kF32, {std::ssize(values)}}, std::vector<std::uint8_t>(4 * values.size())};
  std::memcpy(tensor.bytes.data(), values.data(), tensor.bytes.size());
  return to_npy(tensor);
}

TEST_F(Cli, RunConvertsItsInputsAndSavesItsOutputs) {
  write("scale.graph",
        "graph g\ninput x f16[3]\nparam w f16[3] data=w.npy\np = mul x, w\ny = cast p to=f32\noutput y\n");
  write("x.npy", f32_file({1, -2, 0.5}));
  write("w.npy", f32_file({3, 4, 5}));
  expect_exit(0, "run scale.graph --input x=x.npy --output y=y.npy");
  EXPECT_EQ(read("y.npy"), f32_file({3, -8, 2.5}));
  EXPECT_THAT(expect_exit(2, "run small.graph --input x=x.npy").err, HasSubstr("the shape is [3]"));
}

TEST_F(Cli, RunFailsItsCheckWhenF16SumsLoseTheAnswer) {
  write("sum.graph", "graph g\ninput x f16[3]\ny = sum x axis=0\noutput y\n");
  write("x.npy", f32_file({4096, 1, -4096}));
  EXPECT_EQ(expect_json(1, "run sum.graph --input x=x.npy --check")["max_abs_error"], 1);
}

TEST_F(Cli, RunReportsJunkWhenTheInterpreterTakesPart) {
  expect_exit(1, "run k_tail_uncleared.tile --engine interp");
  expect_exit(1, "run k_tail_uncleared.tile --check");
  expect_exit(0, "run k_tail.tile --check");
}

TEST_F(Cli, CostListsACriticalPathThatAddsUp) {
  json report = expect_json(0, "cost small.graph", {"/critical_path/0/tile", "/critical_path/0/kernel"});
  std::int64_t cycles = 0;
  for (const json& event : report["critical_path"]) cycles += event["cycles"].get<std::int64_t>();
  EXPECT_EQ(report["cycles"], cycles);
}

TEST_F(Cli, CostAuditRunsTheFillFixtureInBothArrangements) {
  json report = expect_json(0, "cost --audit", {"/points/0/hardware", "/points/0/model", "/fill_fixture/1"});
  for (const json& arrangement : report["fill_fixture"]) EXPECT_GE(arrangement["shapes"], 77);
}

TEST_F(Cli, GeneratesForTheMachineOfAFile) {
  for (const char* line : {"machine tiles=1", "machine tiles=2 sram=0:4096 align=256 banks=none"}) {
    write("other.machine", line);
    expect_exit(0, "verify --machine other.machine --seed 1 --cases 60 --family tile-programs");
  }
  expect_exit(2, "verify --machine k_tail.tile");
  expect_exit(2, "prove k_tail.tile --machine other.machine");
}

TEST_F(Cli, RunsAgainAfterOneLoadAndNoticesAChangedParameter) {
  EXPECT_EQ(expect_json(0, "run small.graph --runs 3 --check")["runs"], 3);
  write("spoils.tile",
        "program p\nbuffer w tile=0 f16[8]\nbuffer y tile=0 f16[8]\nparam w\nadd w <- w, w\ncopy y[0:16] <- "
        "w[0:16]\noutput y\n");
  EXPECT_THAT(expect_exit(1, "run spoils.tile --runs 2").out, testing::HasSubstr("run 2 gives other outputs"));
  EXPECT_EQ(expect_json(1, "run spoils.tile --runs 2")["verdict"], "fail");
  EXPECT_EQ(expect_json(0, "run small.graph --runs 2")["verdict"], "pass");
  expect_exit(2, "run small.graph --runs 2 --engine interp");
}

TEST_F(Cli, ARunThatBreaksItsAssumptionIsUnknown) {
  write("nan.tile", "program p\nassume finite_values\nbuffer y tile=0 f16[4]\nfill y[0:8]\ndiv y <- y, y\noutput y\n");
  EXPECT_EQ(expect_json(3, "run nan.tile --engine interp")["verdict"], "unknown");
}

TEST_F(Cli, HoldsADeepFp8ModelToItsCosine) {
  write("deep.graph",
        "graph deep\nmachine tiles=4\ninput x f16[8,64]\nparam all f16[3,64,64]\nrepeat 3 {\nh = carry x\nw = each "
        "all\nt = matmul h, w\nnext h <- t\n}\noutput h\n");
  EXPECT_GT(expect_json(0, "run deep.graph --check --fp8-scale=-4")["cosine"], 0.99);
  // At this scale every value beyond 0.47 saturates.
  EXPECT_LT(expect_json(1, "run deep.graph --check --fp8-scale=-9")["cosine"], 0.99);
}

TEST_F(Cli, TriesFusionOnlyWhereItIsAsked) {
  write("fused.graph",
        "graph g\nmachine tiles=4\ninput x f16[2,64] tiles=[0]\ng = gelu x\nq = cast g to=f8 tiles=[1]\noutput q\n");
  EXPECT_THAT(expect_exit(0, "compile fused.graph --explain --fuse-at consumer").err,
              testing::AllOf(testing::HasSubstr("at-consumer"), testing::Not(testing::HasSubstr("at-producer"))));
}

}  // namespace
}  // namespace tileproof
