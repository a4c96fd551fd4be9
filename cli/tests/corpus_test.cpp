// A corpus that is run with outside passes, and the names that keep those passes apart.
#include "cli/tests/fixture.h"

namespace tileproof {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// On two_clears.tile, which needs the clear of `a` and not that of `b`.
constexpr std::string_view kRight = " --pass-cmd \"sed '/^fill b/d'\"";
constexpr std::string_view kWrong = " --pass-cmd \"sed '/^fill/d'\"";
constexpr std::string_view kIdle = " --pass-cmd cat";

/// Every case has it crash, so no seed is luckier than another.
constexpr std::string_view kCrashing = " --seed 1 --cases 1 --family reductions --pass-cmd false";

class Corpus : public Cli {
 protected:
  Corpus() {
    fs::create_directory(path("corpus"));
    fs::copy(TILEPROOF_SOURCE_DIR "/examples/passes/two_clears.tile", path("two_clears.tile"));
  }

  void keep(const std::string& name, const std::string& header = "") const {
    write("corpus/" + name, header + read("two_clears.tile"));
  }

  json replay(int exit, std::string_view pass, std::string_view more = "") const {
    return expect_json(exit, fmt::format("corpus run{} {}", pass, more));
  }

  std::string status(int exit, std::string_view pass, std::string_view more = "") const {
    return replay(exit, pass, more)["results"][0]["status"];
  }
};

TEST_F(Corpus, APlainProgramGoesThroughThePassOfTheOptions) {
  for (const char* header : {"", "#! case 1\n#! seed 5\n"}) {
    keep("plain.tile", header);
    EXPECT_EQ(replay(1, " --pass-cmd false")["results"][0]["found"], "external:crash:none:none");
    EXPECT_EQ(status(1, kWrong), "regressed");
    EXPECT_EQ(status(0, kRight), "expected");
    EXPECT_EQ(status(0, kRight, "--after place"), "expected");
    EXPECT_EQ(replay(3, kIdle)["not_exercised"], json({"external"}));
  }
}

TEST_F(Corpus, APlainGraphAndARuleMeetToo) {
  write("corpus/plain.graph", read("small.graph"));
  EXPECT_EQ(status(1, " --pass-cmd false"), "regressed");
  write("mine.rule", replaced(read("extend_fill.rule"), "rule extend_fill", "rule mine"));
  fs::remove(path("corpus/plain.graph"));
  write("corpus/rows.tile",
        "program p\nbuffer b tile=0 f16[16]\ninput b\nfill b[0:8, rows=1, pitch=16]\nfill b[16:24]\noutput b\n");
  EXPECT_EQ(replay(0, " --rule mine.rule")["results"][0]["fired"], json({"mine"}));
}

TEST_F(Corpus, TheShippedCasesGoThroughItAndNeedNotExerciseIt) {
  const std::string shipped = "--corpus '" TILEPROOF_SOURCE_DIR "/corpus'";
  replay(1, " --pass-cmd false", shipped);
  EXPECT_EQ(replay(0, kIdle, shipped)["not_exercised"], json({"external"}));
  for (const json& result : replay(0, "", shipped).at("results").get<std::vector<json>>())
    EXPECT_EQ(result["status"], "expected") << result;
}

TEST_F(Corpus, PairsAndUnsafeProgramsTakeNoPass) {
  expect_exit(0, "shrink k_tail.tile k_tail_uncleared.tile -o corpus/pair.tile");
  expect_exit(0, "corpus add k_tail_uncleared.tile");
  replay(0, " --pass-cmd false");
}

TEST_F(Corpus, APlainProgramIsAddedWithThePass) {
  const json added = expect_json(0, fmt::format("corpus add two_clears.tile{}", kRight))["added"][0];
  EXPECT_EQ(added["passes"], json({"external"}));
  EXPECT_EQ(status(0, kRight), "expected");
  EXPECT_EQ(status(0, kIdle), "idle");
}

TEST_F(Corpus, APassThatNoLongerFiresDoesNotLookFixed) {
  keep("known.tile", "#! passes external\n#! signature external:junk:none:gemm\n#! known why\n");
  EXPECT_EQ(status(0, kWrong), "known");
  EXPECT_EQ(status(0, kRight), "fixed");
  EXPECT_EQ(status(3, kIdle), "idle");
  EXPECT_THAT(expect_exit(3, fmt::format("corpus run{}", kIdle)).out,
              AllOf(HasSubstr("IDLE  corpus/known.tile: 'external'"), Not(HasSubstr("FIXED"))));
}

TEST_F(Corpus, ABuiltInPassThatNoLongerFiresIsReported) {
  const std::string header = "#! passes drop-clears\n#! signature drop-clears:junk:none:gemm\n";
  write("corpus/case.tile", header + "program p\nbuffer x tile=0 f16[4]\ninput x\noutput x\n");
  EXPECT_THAT(expect_exit(0, "corpus run").out, HasSubstr("PASS  1 of 1 case as expected (1 idle)\n"));
  write("corpus/case.tile", "#! known why\n" + read("corpus/case.tile"));
  EXPECT_EQ(status(3, ""), "idle");
}

TEST_F(Corpus, TheLastLineCountsEachStatus) {
  keep("known.tile", "#! passes external\n#! signature external:junk:none:gemm\n#! known why\n");
  write("corpus/unsafe.tile", "#! expect fail\n" + read("k_tail_uncleared.tile"));
  EXPECT_THAT(expect_exit(0, fmt::format("corpus run{}", kWrong)).out,
              HasSubstr("PASS  2 of 2 cases as expected (1 known to fail)\n"));
  EXPECT_THAT(expect_exit(3, "corpus run").out, HasSubstr("1 of 2 cases as expected (1 with no verdict)\n"));
  EXPECT_THAT(expect_exit(3, fmt::format("corpus run{}", kIdle)).out, HasSubstr("1 of 2 cases as expected (1 idle)"));
}

TEST_F(Corpus, ARefusalSaysWhatToDo) {
  EXPECT_THAT(expect_exit(3, "corpus run").out, HasSubstr("no cases yet; 'tileproof corpus add'"));
  EXPECT_THAT(expect_exit(2, "verify --corpus new").err, HasSubstr("to begin a new one, make the folder"));
  expect_exit(0, fmt::format("corpus add two_clears.tile{}", kWrong));
  EXPECT_THAT(expect_exit(2, fmt::format("corpus add two_clears.tile --known why{}", kWrong)).err,
              HasSubstr("add the line '#! known why'"));
}

TEST_F(Corpus, AKnownFaultIsKnownOnEveryCaseThatShowsIt) {
  keep("known.tile", "#! passes external\n#! signature external:junk:none:gemm\n#! known why\n");
  keep("plain.tile");
  EXPECT_EQ(replay(0, kWrong)["results"][1]["status"], "known");
}

TEST_F(Corpus, AKnownMarkBelongsToOnePass) {
  const auto finding = [&](const std::string& name) {
    return expect_json(1, fmt::format("verify{} --pass-name {}", kCrashing, name))["findings"][0];
  };
  const json first = finding("first");
  EXPECT_EQ(first["signature"], "first:crash:none:none");
  const std::string saved = first["case"];
  EXPECT_THAT(saved, HasSubstr("first-crash-"));
  EXPECT_THAT(expect_exit(2, "check --pass-cmd false " + saved).err, HasSubstr("--pass-name"));
  expect_exit(0, "corpus add --known why --pass-cmd false --pass-name first " + saved);
  EXPECT_EQ(expect_json(3, fmt::format("verify{} --pass-name first", kCrashing))["findings"][0]["known"], true);
  EXPECT_EQ(finding("second")["known"], false);
  EXPECT_EQ(finding("external")["known"], false);
}

TEST_F(Corpus, ACaseOfExternalServesANamedPassWithoutItsMark) {
  keep("old.tile", "#! passes external\n#! signature external:junk:none:gemm\n#! known why\n");
  EXPECT_EQ(replay(1, kWrong, "--pass-name mine")["results"][0]["found"], "mine:junk:none:gemm");
  EXPECT_EQ(status(0, kRight, "--pass-name mine"), "expected");
  EXPECT_EQ(expect_json(0, fmt::format("check corpus/old.tile{} --pass-name mine", kRight))["fired"], json({"mine"}));
}

TEST_F(Corpus, EveryCommandUsesTheName) {
  for (const char* command : {"check", "prove", "compile", "run", "cost"}) {
    const json answer = expect_json(1, fmt::format("{} two_clears.tile --pass-cmd false --pass-name mine", command));
    EXPECT_EQ(answer["findings"][0]["pass"], "mine") << command;
  }
  const std::string rounding = "--pass-cmd \"sed '/^output y/i fill y[0:8]'\" --may-round --pass-name mine";
  EXPECT_THAT(expect_exit(1, "check two_clears.tile " + rounding).out, HasSubstr("mine: an output"));
}

TEST_F(Corpus, ANameThatCouldBeMisreadIsRefused) {
  for (const char* name : {"", "a:b", "a b", "a,b", "a/b", "-a", ".a", "größe", "lower", "source", "levels", "all"}) {
    EXPECT_THAT(expect_exit(2, fmt::format("check two_clears.tile --pass-cmd cat --pass-name '{}'", name)).err,
                HasSubstr("--pass-name"));
  }
  expect_exit(2, "check two_clears.tile --pass-name mine");
  expect_exit(2, "check two_clears.tile --pass-cmd cat --rule extend_fill.rule --pass-name extend_fill");
}

TEST_F(Corpus, TheKeepLineCarriesTheCorpusAndTheName) {
  fs::create_directory(path("my <own>"));
  const std::string said = expect_exit(1, fmt::format("verify{} --pass-name mine --corpus 'my <own>'", kCrashing)).out;
  const std::size_t at = said.find("corpus add ");
  ASSERT_NE(at, std::string::npos);
  expect_exit(0, said.substr(at, said.find('\n', at) - at));
  EXPECT_FALSE(fs::is_empty(path("my <own>")));
  for (const char* page : {"findings/report.html", "findings/junit.xml"})
    EXPECT_THAT(read(page), AllOf(HasSubstr("my &#60;own&#62;"), HasSubstr("--pass-name mine")));
}

TEST_F(Corpus, HiddenFilesAreLeftOut) {
  keep("good.tile");
  write("corpus/._good.tile", std::string("\0\5\26\7", 4));
  fs::create_symlink("someone@host.123", path("corpus/.#good.graph"));
  fs::create_directory(path("corpus/.trash"));
  write("corpus/.trash/old.tile", "nonsense");
  EXPECT_EQ(replay(0, "")["cases"], 1);
  EXPECT_EQ(expect_json(0, "corpus run --corpus ./corpus/.")["cases"], 1);
}

TEST_F(Corpus, AnExtensionMayHaveAnyLetterCase) {
  write("corpus/BAD.TILE", read("k_tail_uncleared.tile"));
  write("corpus/good.Graph", read("small.graph"));
  EXPECT_EQ(replay(1, "")["cases"], 2);
  fs::copy(TILEPROOF_SOURCE_DIR "/examples/passes/join_fills.rule", path("X.RULE"));
  EXPECT_THAT(expect_exit(0, "prove X.RULE --timeout 5m").out, HasSubstr("for every size"));
}

TEST_F(Cli, ExpectFailExcusesNoFaultOfAPass) {
  fs::create_directory(path("kept"));
  write("kept/a.tile", "#! passes external\n#! expect fail\n" + read("k_tail.tile"));
  expect_exit(1, "corpus run --corpus kept --pass-cmd false");
  expect_exit(1, "corpus run --corpus kept --pass-cmd 'grep -v fill'");
}

TEST_F(Cli, ACorpusFollowsLinksToFoldersOnce) {
  fs::create_directories(path("kept"));
  fs::create_directories(path("elsewhere"));
  write("elsewhere/bad.tile", read("k_tail_uncleared.tile"));
  fs::create_directory_symlink("../elsewhere", path("kept/shared"));
  fs::create_directory_symlink("../kept", path("elsewhere/back"));
  EXPECT_EQ(expect_json(1, "corpus run --corpus kept")["cases"], 1);
}

}  // namespace
}  // namespace tileproof
