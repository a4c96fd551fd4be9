// Campaigns that start from files or from an earlier night, or stop early.
#include <set>

#include "cli/tests/fixture.h"

namespace tileproof {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::string_view kFaulty = R"( --pass-cmd "sed '/^ *fill /d'")";
constexpr std::string_view kMended = " --pass-cmd 'sed -E -f mended.sed'";

class Since : public Cli {
 protected:
  json night(int exit, std::string_view options, std::string_view pass) const {
    return expect_json(exit, fmt::format("verify --seed 1 --family zero-ranges -j 1 {}{}", options, pass));
  }

  /// A night with findings, as if it had run on this date.
  json first_night() const {
    json report = night(1, "--cases 3 --out first", kFaulty);
    json record = json::parse(read("first/campaign.json"));
    record["date"] = "2001-02-03";
    write("first/campaign.json", record.dump());
    return report;
  }
};

TEST_F(Since, AFindingKeepsItsDateUntilItIsFixed) {
  const json first = first_night();
  EXPECT_EQ(first["findings"][0]["status"], "new");
  const json second = night(1, "--cases 3 --out second --since first", kFaulty);
  const auto signatures = [](const json& findings, const char* key, const char* value) {
    std::set<std::string> found;
    for (const json& finding : findings) {
      if (finding[key] == value) found.insert(finding["signature"].get<std::string>());
    }
    return found;
  };
  const std::set<std::string> old = signatures(first["findings"], "status", "new");
  EXPECT_EQ(signatures(second["findings"], "status", "still_failing"), old);
  EXPECT_THAT(read("second/report.html"), HasSubstr("since 2001-02-03"));

  write("mended.sed", read_file(TILEPROOF_SOURCE_DIR "/examples/passes/drop_empty_fills.sed"));
  const json third = night(0, "--cases 40 --out third --since second", kMended);
  EXPECT_EQ(third["fixed"].size(), second["findings"].size());
  EXPECT_EQ(signatures(third["fixed"], "first_seen", "2001-02-03"), old);
  EXPECT_EQ(third["nights"].size(), 3);
  EXPECT_THAT(night(0, "--cases 2 --since third", "")["fixed"], IsEmpty());
}

TEST_F(Since, AnAbsentOrIdlePassFixesNothingAndAReplayAloneFails) {
  first_night();
  const json absent = night(0, "--cases 2 --out absent --since first", "");
  EXPECT_THAT(absent["fixed"], IsEmpty());
  EXPECT_THAT(absent["unconfirmed"][0]["reason"].get<std::string>(), HasSubstr("'external' is not given"));
  EXPECT_THAT(night(3, "--cases 2 --out idle --since absent", " --pass-cmd cat")["fixed"], IsEmpty());

  const json back = night(1, "--cases 0 --out back --since idle", kFaulty)["findings"][0];
  EXPECT_EQ(back["count"], 0);
  EXPECT_EQ(back["first_seen"], "2001-02-03");
  expect_exit(1, fmt::format("check {}{}", back["case"].get<std::string>(), kFaulty));
}

TEST_F(Since, ShardsMergeToTheWholeAndTheReportStandsAlone) {
  first_night();
  const json whole = night(1, "--cases 2 --since first --out whole", kFaulty);
  night(1, "--cases 2 --since first --shard 0/2 --out split/0", kFaulty);
  night(1, "--cases 2 --shard 1/2 --since first --out split/1", kFaulty);
  const json merged = expect_json(1, "report split --out merged --since first");
  EXPECT_EQ(merged["nights"], whole["nights"]);
  EXPECT_EQ(merged["findings"][0]["count"], whole["findings"][0]["count"]);
  EXPECT_THAT(expect_exit(2, "report split --since whole").err, HasSubstr("holds another"));
  EXPECT_EQ(night(1, "--cases 0 --since split", kFaulty)["nights"].size(), 3);
  fs::remove_all(path("split"));
  fs::remove_all(path("first"));
  EXPECT_EQ(night(1, "--cases 0 --since merged", kFaulty)["findings"][0]["first_seen"], "2001-02-03");
  EXPECT_EQ(night(1, "--resume --out whole", kFaulty)["nights"], whole["nights"]);
}

TEST_F(Since, AReportReplaysForShardsThatDidNot) {
  first_night();
  night(3, "--cases 0 --out bare", kFaulty);
  const json finding = expect_json(1, fmt::format("report bare --since first --out merged{}", kFaulty))["findings"][0];
  EXPECT_EQ(finding["first_seen"], "2001-02-03");
  EXPECT_TRUE(fs::exists(path(finding["case"])));
}

TEST_F(Since, TakesAFolderWithNoDatesOrWithOnlyAReport) {
  first_night();
  json record = json::parse(read("first/campaign.json"));
  record.erase("date");
  record.erase("since");
  for (json& finding : record["findings"]) {
    finding.erase("replayed");
    finding.erase("shrink_cut_short");
  }
  write("first/campaign.json", record.dump());
  bash("rm -r first/pool; touch -d 2002-03-04T12:00Z first/*.json");
  EXPECT_EQ(night(1, "--cases 0 --since first", kFaulty)["findings"][0]["first_seen"], "2002-03-04");
  bash("rm first/campaign.json; mv first moved");
  EXPECT_EQ(night(1, "--cases 0 --since moved", kFaulty)["findings"][0]["first_seen"], "2002-03-04");
}

TEST_F(Since, RefusesTonightsOwnFolderAndAMissingOne) {
  night(0, "--cases 2 --out all/0", "");
  const std::string record = read("all/0/campaign.json");
  for (const char* command :
       {"verify --since all/0/ --out ./all/0", "verify --since all --out all/1", "report all --since all"})
    EXPECT_THAT(expect_exit(2, command).err, HasSubstr("a folder of its own"));
  EXPECT_EQ(read("all/0/campaign.json"), record);
  EXPECT_THAT(expect_exit(2, "verify --since nowhere").err, HasSubstr("no campaign or report in nowhere"));
}

TEST_F(Since, RefusesADamagedNightInAFewLines) {
  fs::create_directory(path("last"));
  for (const std::string file : {"last/night.json", "last/campaign.json", "last/report.json"}) {
    const auto refusal = [&] { return expect_exit(2, "verify --cases 0 --since last").err; };
    write(file, std::string(100000, '['));
    EXPECT_THAT(refusal(), AllOf(HasSubstr(file), HasSubstr("nest more than 64 deep")));
    write(file, R"({"a": "\")" + std::string(100000, '['));
    EXPECT_THAT(refusal(), AllOf(HasSubstr("missing closing quote"), testing::SizeIs(testing::Lt(500))));
    fs::resize_file(path(file), std::uintmax_t{3} << 30);
    EXPECT_THAT(refusal(), HasSubstr("passes the limit of 2048 MiB"));
    fs::remove(path(file));
  }
}

TEST_F(Since, APoolKeepsToItsLimits) {
  night(0, "--cases 1 --out first", "");
  expect_exit(0, "report first --out last");
  json last = json::parse(read("last/night.json"));
  const auto begin = [&](int exit) {
    write("last/night.json", last.dump());
    return expect_exit(exit, "verify --begin --since last --out next").err;
  };
  std::string fills = "program p\nbuffer a tile=0 f16[4]\noutput a\n";
  for (int step = 0; step < 60; ++step) fills += "fill a[0:8]\n";
  last["pool"] = json::object();
  for (int shape = 0; shape < 64; ++shape) last["pool"][std::to_string(shape)] = fills;
  EXPECT_THAT(begin(0), Not(HasSubstr("left out")));
  last["pool"]["0"] = fills + "fill a[0:8]\n";
  last["pool"]["1"] = "graph g\ninput x f16[40000,40000]\ny = matmul x, x\noutput y\n";
  last["pool"]["2"] = "program torn\nfill";
  EXPECT_THAT(begin(0), AllOf(HasSubstr("the limit is 60"), HasSubstr("does not fit"), HasSubstr("<pool>:2")));
  last["pool"]["64"] = fills;
  EXPECT_THAT(begin(2), HasSubstr("its pool has 65 programs, and the limit is 64"));
}

TEST_F(Since, AnUnsafeProgramIsNamedAndUsesUpNoCase) {
  // Its padding is zero unless a weight is Inf or NaN, which the plainest values never are.
  write("rare.tile",
        "program rare\nbuffer a tile=0 f16[1,16] pad=[2,16] order=amp_left\n"
        "buffer w tile=0 f16[16,16] order=amp_right\nbuffer y tile=0 f16[1,16] pad=[2,16] order=amp_left\n"
        "input a padding=zero\nparam w\ngemm y <- a, w\noutput y padding=zero\n");
  EXPECT_THAT(expect_exit(2, "verify rare.tile --cases 2").err, HasSubstr("rare.tile is not safe"));

  night(0, "--cases 1 --out first", "");
  expect_exit(0, "report first --out last");
  json last = json::parse(read("last/night.json"));
  last["pool"] = {{"junk", read("k_tail_uncleared.tile")}, {"rare", read("rare.tile")}};
  write("last/night.json", last.dump());
  const Ran ran = expect_exit(0, "verify --seed 1 --cases 4 --family reductions -j 1 --since last --json");
  EXPECT_THAT(ran.err, HasSubstr("is left out: it is not safe"));
  EXPECT_EQ(json::parse(ran.out)["cases"], 4);
}

TEST_F(Since, APassThatOnlyCrashesIsOneFindingAndNotCalledIdle) {
  EXPECT_EQ(night(1, "--cases 1", " --pass-cmd false")["reason"], "");
  EXPECT_THAT(expect_exit(1, "prove --pass-cmd false --time 2s -j 1").out, HasSubstr("FAIL  external: 1 finding\n"));
}

TEST_F(Since, FailsFastOnlyAtANewFinding) {
  const json stopped = night(1, "--cases 100000 --fail-fast --out night", kFaulty);
  EXPECT_LT(stopped["cases"], 100000);
  EXPECT_EQ(stopped["findings"][0]["shrunk"], true);
  EXPECT_EQ(stopped["finished"], false);

  const json crash = night(1, "--cases 1 --out crash", " --pass-cmd 'exit 7'")["findings"][0];
  expect_exit(
      0, fmt::format("corpus add {} --known soon --corpus kept --pass-cmd 'exit 7'", crash["case"].get<std::string>()));
  EXPECT_EQ(night(3, "--cases 30 --fail-fast --corpus kept", " --pass-cmd 'exit 7'")["cases"], 30);
}

TEST_F(Cli, ProgramsToStartFromArePartOfACampaignsIdentity) {
  bash("mkdir mine; cp k_tail.tile mine/b.tile; cp small.graph mine/a.graph");
  const std::string verify = "verify --seed 1 --cases 2 -j 1 --family reductions ";
  expect_exit(0, verify + "mine --shard 0/2 --out mine/night/0");
  expect_exit(0, verify + "mine --shard 1/2 --out mine/night/1");
  expect_exit(0, "verify k_tail.tile small.graph --resume --out mine/night/0");
  expect_exit(0, "report mine/night");
  EXPECT_THAT(expect_exit(2, "verify small.graph --resume --out mine/night/0").err,
              HasSubstr("programs to start from"));
  expect_exit(0, verify + "small.graph --shard 1/2 --out mine/night/1");
  EXPECT_THAT(expect_exit(2, "report mine/night").err, HasSubstr("programs to start from"));
}

TEST_F(Cli, ThePageSaysWhatWasGivenAndShowsNoHash) {
  expect_exit(3, "verify k_tail.tile --seed 1 --cases 1 -j 1 --pass-cmd cat --out night");
  EXPECT_THAT(read("night/report.html"),
              AllOf(HasSubstr("--cases 1"), HasSubstr("with the outside passes"),
                    HasSubstr("with the programs to start from"), Not(testing::ContainsRegex("[0-9a-f]{16}"))));
}

TEST_F(Cli, AFaultThatOnlyAGivenProgramShowsIsFound) {
  bash("sed 's/^program .*/program mine/' k_tail.tile >mine.tile");
  const std::string verify = R"(verify --seed 1 --cases 1 -j 1 --pass-cmd "sed '/^program mine/,\${/^fill /d}'")";
  expect_exit(3, verify);
  EXPECT_EQ(expect_json(1, verify + " mine.tile")["findings"][0]["kind"], "junk");
}

TEST_F(Since, ThePoolIsOfSafeProgramsAndTheSameOverShards) {
  const std::string verify = "verify --seed 1 --cases 12 --pass merge-fills -j 1 ";
  expect_exit(0, verify + "--out whole");
  for (const char* shard : {"0", "1"}) run(fmt::format("{0}--shard {1}/2 --out split/{1}", verify, shard));
  expect_exit(0, "report split --out merged");
  bash("diff -r whole/pool merged/pool");
  ASSERT_FALSE(fs::is_empty(path("whole/pool")));
  for (const auto& file : fs::directory_iterator(path("whole/pool"))) expect_exit(0, "check " + file.path().string());
  EXPECT_GT(expect_json(0, verify + "--since whole --out next")["families"]["given"], 0);
}

TEST_F(Cli, NoCampaignStartsFromABadFile) {
  fs::create_directory(path("empty"));
  write("torn.tile", "program torn\nfill");
  EXPECT_THAT(expect_exit(2, "verify k_tail_uncleared.tile").err, HasSubstr("k_tail_uncleared.tile is not safe"));
  EXPECT_THAT(expect_exit(2, "verify torn.tile").err, HasSubstr("torn.tile:2"));
  EXPECT_THAT(expect_exit(2, "verify gone.tile").err, HasSubstr("gone.tile"));
  EXPECT_THAT(expect_exit(2, "verify empty").err, HasSubstr("no .graph, .tile or .onnx file in empty"));
  write("empty/f.mlir", "func.func @f() {\n  return\n}\n");
  EXPECT_THAT(expect_exit(2, "verify empty/f.mlir").err, HasSubstr("'tileproof check empty/f.mlir --mlir-opt CMD'"));
  EXPECT_THAT(expect_exit(2, "verify empty").err, HasSubstr("'tileproof corpus run --corpus empty --mlir-opt CMD'"));
}

TEST_F(Cli, GeneratesCasesThatOtherCommandsTake) {
  const std::string generate = "generate --seed 1 --cases 12 --family zero-ranges,reductions --out ";
  const json drawn = expect_json(0, generate + "drawn");
  ASSERT_EQ(drawn["files"].size(), 12);
  for (const json& file : drawn["files"]) expect_exit(file["safe"] ? 0 : 1, "check " + file["case"].get<std::string>());
  expect_exit(0, generate + "again");
  bash("diff -r drawn again");
  expect_exit(0, "verify drawn --seed 1 --cases 2 --family reductions");
  expect_exit(2, "generate --family none --out drawn");
}

TEST_F(Since, ATimedProofOfAPassSaysWhatItIsNot) {
  EXPECT_THAT(expect_exit(0, "prove --pass merge-fills --time 2s -j 1").out,
              AllOf(testing::EndsWith("this is not a proof for all programs\n"), Not(HasSubstr(": 3,000 programs"))));
  expect_exit(2, "prove k_tail.tile --time 1s");
}

}  // namespace
}  // namespace tileproof
