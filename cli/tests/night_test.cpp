// Nights that are interrupted, suspended, killed in part, damaged or split.
#include <fcntl.h>
#include <unistd.h>

#include <chrono>

#include "cli/tests/fixture.h"

namespace tileproof {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kShort = "--seed 1 --cases 3 --family reductions -j 1 --out night";

class Night : public Cli {
 protected:
  Night() {
    fs::create_directory(path("kept"));
    write("kept/safe.tile", read("k_tail.tile"));
    // Stands in for the binary, and skips the proofs, which take a minute. They interrupt the night if told to.
    script("quick", R"(test "$1" = prove || exec "$T" "$@"
if rm interrupt 2>/dev/null; then ls night >during; kill -s TERM $PPID; exit 3; fi)");
  }

  void script(const std::string& name, const std::string& body) const {
    write(name, "#!/bin/sh\n" + body + '\n');
    fs::permissions(path(name), fs::perms::owner_exec, fs::perm_options::add);
  }

  std::string nightly(int exit, const std::string& options, const std::string& binary = "./quick") const {
    return bash(fmt::format("TILEPROOF={} '{}/ci/nightly' --out night --corpus kept {} 2>&1", binary,
                            TILEPROOF_SOURCE_DIR, options),
                exit);
  }

  json report() const { return json::parse(read("night/report.json")); }

  /// A campaign whose pass changes nothing, and does `mishap` once after the campaign has begun. It runs as a job.
  void expect_no_finding_despite(const std::string& mishap, const std::string& options = "") const {
    script("pass", fmt::format("if test -e night/campaign.json && mkdir once 2>/dev/null; then {}; fi\ncat", mishap));
    bash(fmt::format(R"(setsid -w sh -c 'echo $$ >job; exec "$T" verify {} --pass-cmd ". ./pass" {}' 2>err)", kShort,
                     options),
         3);
    EXPECT_TRUE(fs::exists(path("once")));
    EXPECT_EQ(report()["cases"], 3);
    EXPECT_THAT(report()["reason"].get<std::string>(), HasSubstr("not exercised"));
  }
};

TEST_F(Night, ResumesTonightsCampaignAfterAnInterruptDuringTheChecks) {
  nightly(0, "--seed 1 --cases 2");
  write("interrupt", "");
  nightly(3, "--seed 2 --cases 3");
  EXPECT_THAT(read("during"), AllOf(Not(HasSubstr("report.")), Not(HasSubstr(".xml"))));
  expect_exit(3, "report night");
  nightly(0, "--resume");
  EXPECT_EQ(report()["seed"], 2);
  EXPECT_EQ(report()["cases"], 3);
}

TEST_F(Night, ResumesNoEarlierNightAfterAKillAtItsVeryStart) {
  nightly(0, "--seed 1 --cases 2");
  script("fatal", "kill -s KILL $PPID");
  nightly(137, "--seed 2 --cases 3", "./fatal");
  EXPECT_FALSE(fs::exists(path("night/junit.xml")));
  nightly(0, "--resume --seed 2 --cases 3");
  EXPECT_EQ(report()["seed"], 2);
}

TEST_F(Night, ThatIsRefusedLeavesTheCampaignToBeResumed) {
  expect_exit(0, fmt::format("verify {} --begin", kShort));
  nightly(2, "--family nonsense");
  nightly(0, "--resume");
  EXPECT_EQ(report()["cases"], 3);
  expect_exit(2, "verify --begin");
}

TEST_F(Night, BeginsANewCorpusAndReplaysItOnceItHasACase) {
  const std::string options = "--seed 1 --cases 2 --family reductions --corpus new/mine";
  EXPECT_THAT(nightly(0, options), AllOf(HasSubstr("so it begins empty"), HasSubstr("SKIPPED         corpus")));
  EXPECT_THAT(read("night/checks.xml"), Not(HasSubstr("corpus")));
  EXPECT_THAT(nightly(0, options), AllOf(Not(HasSubstr("so it begins empty")), HasSubstr("SKIPPED")));
  write("new/mine/bad.tile", read("k_tail_uncleared.tile"));
  EXPECT_THAT(nightly(1, options), HasSubstr("FAIL            corpus"));
  write("new/mine/bad.tile", "torn");
  EXPECT_THAT(nightly(2, options + " --only checks"), HasSubstr("BAD INPUT       corpus"));
}

TEST_F(Night, OnSlurmHasThePassOptionsInItsReport) {
  script("sbatch", R"(while test "${1#--}" != "$1"; do shift; done
for task in 0 1; do SLURM_ARRAY_TASK_ID=$task sh "$@"; done)");
  bash(fmt::format(
           "PATH=$PWD:$PATH TILEPROOF=quick '{}/ci/nightly-slurm' night 2 --seed 1 --cases 2 --family reductions "
           "--pass-cmd 'exit 7' --pass-name=mine --pass-timeout 1m --corpus kept 2>&1",
           TILEPROOF_SOURCE_DIR),
       1);
  EXPECT_THAT(read("night/report.html"), AllOf(HasSubstr("--corpus kept --pass-cmd"), HasSubstr("exit 7"),
                                               HasSubstr("--pass-name mine --pass-timeout 1m")));
}

TEST_F(Night, BuildsOnAnEarlierOneIfThereIsAny) {
  const std::string options = "k_tail.tile --fail-fast --seed 1 --cases 2 --only campaign --since ";
  EXPECT_THAT(nightly(0, options + "last"), HasSubstr("last holds no earlier night"));
  EXPECT_THAT(nightly(2, options + "night/"), HasSubstr("a folder of its own"));
  fs::rename(path("night"), path("last"));
  EXPECT_TRUE(fs::exists(path("last/report.html")));
  nightly(0, options + "last");
  EXPECT_EQ(report()["nights"].size(), 2);
  EXPECT_THAT(nightly(2, "--resume --only campaign"), HasSubstr("the programs to start from"));
}

TEST_F(Night, OnSlurmBuildsOnTheOneBefore) {
  script("sbatch", R"(while test "${1#--}" != "$1"; do shift; done
for task in 0 1; do SLURM_ARRAY_TASK_ID=$task sh "$@"; done)");
  const auto slurm = [&](const std::string& folder) {
    return bash(
        fmt::format("PATH=$PWD:$PATH TILEPROOF=quick '{}/ci/nightly-slurm' {} 2 --since=last --seed 1 --cases 4 "
                    "--family reductions k_tail.tile --corpus kept 2>&1",
                    TILEPROOF_SOURCE_DIR, folder));
  };
  EXPECT_THAT(slurm("first"), HasSubstr("holds no earlier night"));
  fs::create_directory_symlink("first", path("last"));
  slurm("night");
  EXPECT_EQ(report()["nights"].size(), 2);
  EXPECT_THAT(read("night/report.html"), HasSubstr("the programs to start from"));
}

TEST_F(Night, APauseCountsAgainstNoLimit) {
  const auto start = std::chrono::steady_clock::now();
  expect_no_finding_despite("kill -s STOP -- -$(cat job); sleep 4; kill -s CONT -- -$(cat job); sleep 0.1",
                            "--pass-timeout 3s");
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  EXPECT_LT(report()["seconds"].get<double>(), taken.count() - 3);
  EXPECT_THAT(read("err"), Not(HasSubstr("outlasted")));
}

TEST_F(Night, AHangThatDoesNotComeBackIsNoFinding) {
  expect_no_finding_despite("sleep 600", "--pass-timeout 3s");
  EXPECT_THAT(read("err"), HasSubstr("'external' outlasted --pass-timeout once"));
}

TEST_F(Night, ACaseWhoseWorkerIsKilledRunsAgain) {
  expect_no_finding_despite("kill -s KILL $PPID");
  EXPECT_THAT(read("err"), HasSubstr("the case runs again"));
}

TEST_F(Night, APassThatIsKilledRunsAgain) { expect_no_finding_despite("kill -s KILL $$"); }

TEST_F(Night, AServerThatIsKilledIsReplaced) {
  script("server", R"(while read -r length; do
  test -e night/campaign.json && mkdir once 2>/dev/null && kill -s KILL $$
  echo "$length"; head -c "$length"
done)");
  EXPECT_EQ(expect_json(3, fmt::format("verify {} --pass-cmd ./server --pass-server", kShort))["faults"], 0);
  EXPECT_TRUE(fs::exists(path("once")));
}

TEST_F(Night, AServerThatKeepsDyingOnItsSecondProgramIsBlamed) {
  script("server", R"(read -r length; echo "$length"; head -c "$length"; read -r length; kill -s KILL $$)");
  const json whole = expect_json(1, fmt::format("verify {} --pass-cmd ./server --pass-server", kShort));
  EXPECT_EQ(whole["findings"][0]["kind"], "nondeterministic");
}

TEST_F(Night, ADamagedRecordIsRefusedWithTheRemedyOrSetAside) {
  const std::string campaign = fmt::format("verify {}", kShort);
  expect_exit(0, campaign);
  const std::string whole = read("night/campaign.json");
  int number = 0;
  for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() / 2), std::string(1 << 17, '\0'),
                                     replaced(whole, "\"pending\": []", "\"pending\": [9]")}) {
    write("night/campaign.json", damaged);
    for (const char* command : {"report night", "verify --resume --out night"})
      EXPECT_THAT(expect_exit(2, command).err, AllOf(HasSubstr("night/campaign.json"), HasSubstr("without --resume")));
    EXPECT_THAT(expect_exit(0, campaign).out, HasSubstr("whose record cannot be read"));
    EXPECT_TRUE(read(fmt::format("night/earlier/{}/campaign.json", ++number)) == damaged);
  }
}

/// A record lock on a file that is open for writing is the kind that an NFS server arbitrates.
TEST_F(Night, YieldsToARecordLock) {
  fs::create_directory(path("night"));
  const int file = open(path("night/.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  ASSERT_EQ(lockf(file, F_TLOCK, 0), 0);
  EXPECT_THAT(expect_exit(2, fmt::format("verify {}", kShort)).err, HasSubstr("another campaign is running"));
  close(file);
  expect_exit(0, fmt::format("verify {}", kShort));
}

TEST_F(Night, KeepsItsLockWhileWorkersComeAndGo) {
  // The canary's worker has ended by then.
  expect_no_finding_despite(R"("$T" verify --cases 1 --out night >second 2>&1 </dev/null)", "--pass-timeout 5m");
  EXPECT_THAT(read("second"), HasSubstr("another campaign is running"));
}

TEST_F(Night, ShardsShareTheValidationsOfTheWhole) {
  const std::string campaign = "verify --seed 1 --cases 96 --family copy-chains";
  for (int shard = 0; shard < 4; ++shard)
    EXPECT_GT(expect_json(0, fmt::format("{0} --shard {1}/4 --out night/{1}", campaign, shard))["validated"], 0);
  const json merged = expect_json(0, "report night");
  const json whole = expect_json(0, campaign);
  for (const char* key : {"cases", "validated", "passes"}) EXPECT_EQ(merged[key], whole[key]) << key;
}

}  // namespace
}  // namespace tileproof
