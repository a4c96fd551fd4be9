// What one night hands on to the next.
#include <gmock/gmock.h>

#include "compiler/io/files.h"
#include "props/campaign/nights.h"
#include "props/campaign/pool.h"
#include "props/campaign/shrink_time.h"
#include "props/jobs/campaign_jobs.h"
#include "props/report/html_report.h"
#include "props/tests/planting.h"
#include "props/tests/support.h"

namespace tileproof {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

constexpr const char* kTile = "program p\nbuffer y tile=0 f16[64]\nfill y[0:128]\noutput y\n";
constexpr const char* kGraph = "graph g\ninput x f16[4]\ny = gelu x\noutput y\n";

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  return names;
}

TEST(Pool, KeepsEarlierProgramsWhileThereIsRoom) {
  CampaignReport report;
  for (int shape = 0; shape < 64; ++shape) report.since.pool["a" + std::to_string(shape)] = "earlier";
  EXPECT_EQ(kept_pool(report), report.since.pool);
  report.tally.pool = {{"a0", {.text = "tonight"}}, {"z", {.text = "tonight"}}};
  const Pool pool = kept_pool(report);
  EXPECT_EQ(pool.size(), 64);
  EXPECT_EQ(pool.at("a0"), "tonight");
  EXPECT_EQ(pool.at("z"), "tonight");
}

TEST(Pool, LeavesNothingStaleAndNothingOutsideAndKeepsTheUsersFiles) {
  const ScratchFolder folder;
  write_pool(folder.path(), {{"a", kTile}, {"b", kTile}, {"../c", kTile}});
  EXPECT_THAT(names_in(folder.path()), UnorderedElementsAre("pool"));
  write_file(folder.path() / "pool/mine.tile", kTile);
  write_pool(folder.path(), {{"b", kGraph}});
  EXPECT_THAT(names_in(folder.path() / "pool"), UnorderedElementsAre("b.graph", "mine.tile"));
  EXPECT_EQ(read_case(folder.path() / "pool/b.graph").content.program, parse_program(kGraph));
}

TEST(Pool, OfAnEarlierNightIsStartedFromAndLandsInTheFolder) {
  const ScratchFolder folder;
  CampaignOptions options{.plan = {.cases = 0}, .out = folder.path(), .keeping = Keeping::Always};
  start_from(options, {parse_program(kGraph), parse_program(kGraph)});
  build_on(options, {.nights = {{}}, .pool = {{"a", kTile}}});
  EXPECT_EQ(options.plan.starts, (std::vector{parse_program(kGraph), parse_program(kTile)}));
  run_campaign(options, {});
  EXPECT_THAT(names_in(folder.path() / "pool"), UnorderedElementsAre("a.tile"));
  options.since = {};
  run_campaign(options, {});
  EXPECT_TRUE(fs::is_empty(folder.path() / "pool"));
}

TEST(History, IsBoundedAndSoIsTheLifeOfAnUnconfirmedFinding) {
  CampaignReport report;
  report.since.findings = {{.signature = "gone:junk:none:gemm"}};
  for (report.seed = 1; report.seed <= 40; ++report.seed) {
    report.since = hand_on(report);
    EXPECT_EQ(report.since.findings.size(), report.seed < 30 ? 1 : 0);
  }
  ASSERT_EQ(report.since.nights.size(), 30);
  EXPECT_EQ(report.since.nights.back().seed, 40);
}

TEST(History, StaysTextInThePage) {
  const std::string evil = "<script>";
  const CampaignReport report{
      .since = {.nights = {{.date = evil}}, .findings = {{.signature = evil, .first_seen = evil, .reason = evil}}}};
  EXPECT_THAT(campaign_html(report, {}, {}), testing::AllOf(HasSubstr("unconfirmed"), Not(HasSubstr(evil))));
}

TEST(ShrinkTime, FollowsFromTheCampaignsAndIsShared) {
  EXPECT_EQ(shrinking_time(20s, 21s), 10s);
  EXPECT_EQ(shrinking_time(20s, 1s), 29s);
  EXPECT_EQ(shrinking_time(1s, 1s), 5s);
  EXPECT_EQ(share_of(10s, 1, false), 10s);
  EXPECT_EQ(share_of(10s, 9, false), 2s);
  EXPECT_EQ(share_of(10s, 9, true), 5s);
}

TEST(ShrinkTime, AFindingThatRanOutOfItSaysHowToGoOn) {
  const ScratchFolder folder;
  const CampaignReport report =
      run_campaign({.plan = {.seed = 1, .cases = 30, .families = {"reductions", "zero-ranges"}},
                    .out = folder.path(),
                    .shrink_time = {}},
                   dropping_every_clear());
  EXPECT_THAT(campaign_text(report, {}), HasSubstr("tileproof shrink " + folder.path().string()));
  EXPECT_THAT(campaign_html(report, {}, {}), HasSubstr("tileproof shrink "));
}

}  // namespace
}  // namespace tileproof
