// What a campaign leaves on disk, and what is made of it later.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "compiler/io/files.h"
#include "props/campaign/folder.h"
#include "props/campaign/record.h"
#include "props/campaign/verdict.h"
#include "props/process/worker_pool.h"
#include "props/report/data_report.h"
#include "props/report/html_report.h"
#include "props/tests/planting.h"
#include "props/tests/support.h"

namespace tileproof {
namespace {

/// In a process of its own, which may be killed or limited.
void run_once(const std::function<void(const Parent&)>& work) {
  WorkerPool pool(1);
  pool.add({work});
  while (!pool.is_idle()) pool.advance();
}

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

std::string counts_of(const CampaignReport& report) { return encode(Batch{.tally = report.tally}); }

class Nightly : public testing::Test {
 protected:
  CampaignOptions options(const std::string& name, std::uint64_t cases = 30, Keeping keeping = Keeping::Always) const {
    return {.plan = {.seed = 1, .cases = cases, .families = {"reductions", "zero-ranges"}},
            .jobs = 2,
            .out = folder_.path() / name,
            .shrink_time = {},
            .keeping = keeping,
            .identity = {"a build", {{"--cases", std::to_string(cases)}}}};
  }

  CampaignReport shard(std::uint64_t index, const Verifier& verifier) const {
    CampaignOptions part = options("shard" + std::to_string(index));
    part.plan.shard = index;
    part.plan.shards = 3;
    run_campaign(part, verifier);
    return read_campaign(part.out).value();
  }

  static CampaignReport merged(std::vector<CampaignReport> shards) {
    CampaignReport whole = merge_shards(std::move(shards));
    conclude(whole);
    return whole;
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Nightly, ResumesAfterKillWithEachCaseCountedOnce) {
  CampaignOptions killed = options("killed", 200, Keeping::Resume);
  killed.on_progress = [&](const std::string&) {
    return read_campaign(killed.out)->findings.empty() || raise(SIGKILL) != 0;
  };
  run_once([&](const Parent&) { run_campaign(killed, dropping_every_clear()); });
  const CampaignReport left = read_campaign(killed.out).value();
  EXPECT_FALSE(left.finished);
  ASSERT_FALSE(left.findings.empty());
  EXPECT_EQ(read_file(left.findings[0].path.string() + ".after"), left.findings[0].finding.after);

  CampaignReport resumed = run_campaign(options("killed", 200, Keeping::Resume), dropping_every_clear());
  const CampaignReport whole = run_campaign(options("whole", 200), dropping_every_clear());
  EXPECT_EQ(counts_of(resumed), counts_of(whole));
  ASSERT_EQ(resumed.findings.size(), whole.findings.size());
  for (std::size_t index = 0; index < whole.findings.size(); ++index) {
    EXPECT_EQ(resumed.findings[index].count, whole.findings[index].count);
    EXPECT_EQ(read_file(resumed.findings[index].path), read_file(whole.findings[index].path));
  }
}

TEST_F(Nightly, RunsExactlyTheCasesThatAreNotDone) {
  std::multiset<std::uint64_t> ran;
  const CasePlan plan{.cases = 20,
                      .shard = 1,
                      .shards = 2,
                      .source = [](std::uint64_t) -> Generated { std::abort(); },
                      .skip = {8, {2, 5}}};
  run_workers(plan, {}, 2, {[&](std::uint64_t index, const Outcome&) { ran.insert(index); }});
  EXPECT_THAT(ran, testing::ElementsAre(5, 11, 17, 19));
}

TEST_F(Nightly, LosesNoCaseWithAWorkerThatDies) {
  const auto cases_with = [&](const std::string& name, void (*fail)()) {
    return run_campaign(options(name, 60), editing<TileProgram>("drop-clears",
                                                                [fail](TileProgram& program) {
                                                                  if (program.steps.size() % 4 == 0) fail();
                                                                }))
        .tally;
  };
  const Tally dying = cases_with("dies", std::abort);
  EXPECT_EQ(dying.cases, 60);
  EXPECT_EQ(dying.passed, cases_with("throws", [] { throw InternalError("no"); }).passed);
}

TEST_F(Nightly, RefusesToResumeAnotherCampaign) {
  run_campaign(options("a", 5), {});
  CampaignOptions same = options("a", 5, Keeping::Resume);
  EXPECT_EQ(run_campaign(same, {}).tally.cases, 5);
  EXPECT_THROW(run_campaign(options("a", 6, Keeping::Resume), {}), InputError);
  same.identity.build = "another";
  EXPECT_THROW(run_campaign(same, {}), InputError);
}

TEST_F(Nightly, PutsAnEarlierCampaignAsideWhole) {
  const CampaignReport first = run_campaign(options("a"), dropping_every_clear());
  const std::string text = read_file(first.findings.at(0).path);
  EXPECT_EQ(run_campaign(options("a"), {}).verdict, Verdict::Pass);
  EXPECT_FALSE(fs::exists(first.findings[0].path));
  EXPECT_EQ(read_file(read_campaign(first.folder / "earlier/1")->findings.at(0).path), text);
}

TEST_F(Nightly, PutsAsideCasesThatNoRecordNamesButNoneOfTheUsers) {
  const CampaignReport first = run_campaign(options("a"), dropping_every_clear());
  const fs::path& saved = first.findings.at(0).path;
  fs::remove(first.folder / kRecordFile);
  fs::copy(saved, first.folder / "mine.tile");
  run_campaign(options("a", 5), {});
  EXPECT_TRUE(fs::exists(first.folder / "earlier/1" / saved.filename()));
  EXPECT_FALSE(fs::exists(saved));
  EXPECT_TRUE(fs::exists(first.folder / "mine.tile"));
}

TEST_F(Nightly, LeavesNoFolderUnlessAskedOrAtFault) {
  EXPECT_FALSE(fs::exists(run_campaign(options("a", 5, Keeping::IfFindings), {}).folder));
  EXPECT_TRUE(read_campaign(run_campaign(options("a", 30, Keeping::IfFindings), dropping_every_clear()).folder));
}

TEST_F(Nightly, KeepsItsRecordTrueWhenTheDiskIsFull) {
  CampaignOptions full = options("a");
  full.on_progress = [](const std::string& line) {
    const rlimit nothing{0, 0};
    std::signal(SIGXFSZ, SIG_IGN);
    return !line.starts_with("shrinking") || setrlimit(RLIMIT_FSIZE, &nothing) == 0;
  };
  const Shared<Verdict> verdict = make_shared_memory<Verdict>();
  run_once([&](const Parent&) { *verdict = run_campaign(full, dropping_every_clear()).verdict; });
  EXPECT_EQ(*verdict, Verdict::Fail);
  const CampaignReport left = read_campaign(full.out).value();
  EXPECT_FALSE(left.finished);
  EXPECT_FALSE(left.findings.empty());
  for (const FindingGroup& group : left.findings) EXPECT_EQ(read_case(group.path).signature, signature(group.finding));
}

TEST_F(Nightly, MergesShardsInAnyOrderIntoTheWhole) {
  const std::vector shards{shard(0, dropping_every_clear()), shard(1, dropping_every_clear()),
                           shard(2, dropping_every_clear())};
  const CampaignReport whole = merged(shards);
  EXPECT_EQ(whole.verdict, Verdict::Fail);
  EXPECT_EQ(counts_of(whole), counts_of(run_campaign(options("whole"), dropping_every_clear())));
  EXPECT_EQ(campaign_json(merged({shards[2], shards[0], shards[1]})), campaign_json(whole));
  std::set<std::string> signatures;
  for (const FindingGroup& group : whole.findings) EXPECT_TRUE(signatures.insert(signature(group.finding)).second);
}

TEST_F(Nightly, PassesOnlyAWholeCampaign) {
  const std::vector shards{shard(0, {}), shard(1, {}), shard(2, {})};
  const auto with = [&](void (*edit)(CampaignReport&)) {
    std::vector<CampaignReport> edited = shards;
    edit(edited[1]);
    return merged(edited).verdict;
  };
  EXPECT_EQ(merged(shards).verdict, Verdict::Pass);
  EXPECT_THAT(merged({shards[0], shards[2]}).reason, HasSubstr("shard 1 of 3 is missing"));
  EXPECT_EQ(with([](CampaignReport& one) { one.finished = false; }), Verdict::Unknown);
  EXPECT_EQ(with([](CampaignReport& one) { one.canary_caught = false; }), Verdict::Unknown);
  EXPECT_THROW(with([](CampaignReport& one) { one.seed = 2; }), InputError);
  EXPECT_THROW(with([](CampaignReport& one) { one.identity.build = "another"; }), InputError);
  EXPECT_THROW(with([](CampaignReport& one) { one.shard = 0; }), InputError);
}

TEST_F(Nightly, JudgesNeverFiredOnTheWhole) {
  std::vector shards{shard(0, {}), shard(1, {}), shard(2, {})};
  for (CampaignReport& each : shards) each.under_test = {"external"};
  EXPECT_THAT(merged(shards).reason, HasSubstr("not exercised"));
  shards[2].tally.fired["external"] = 1;
  EXPECT_EQ(merged(shards).verdict, Verdict::Pass);
}

TEST_F(Nightly, CountsTheCanaryAsNeitherCaseNorFinding) {
  const CampaignReport report = run_campaign(options("a"), {});
  EXPECT_TRUE(report.canary_caught);
  EXPECT_EQ(report.tally.cases, 30);
  EXPECT_TRUE(report.findings.empty());
  EXPECT_EQ(report.tally.fired.size(), run_workers({.cases = 0}, {}, 1, {}).fired.size());
  EXPECT_GT(report.tally.conditions.at("drop-clears").at("unread").failed, 0);
  EXPECT_GT(report.tally.kernels.at("gemm"), 0);
}

TEST_F(Nightly, RefusesARecordThatItCannotTrust) {
  CampaignReport report{.findings = {{.path = "a.tile"}}};
  const std::string text = record_text(report);
  EXPECT_EQ(record_text(parse_record(text, "f")), text);
  EXPECT_THROW(parse_record(text.substr(0, text.size() / 2), "f"), InputError);
  EXPECT_THROW(parse_record(replaced(text, "campaign\": 1", "campaign\": 2"), "f"), InputError);
  EXPECT_THROW(parse_record(replaced(text, "a.tile", "../a.tile"), "f"), InputError);
}

TEST_F(Nightly, DrawsTheBytesThatNothingWrote) {
  const auto example = [](const std::string& name) { return read_file(TILEPROOF_SOURCE_DIR "/examples/" + name); };
  const BytePicture picture =
      picture_of({{.focus = "y", .before = example("k_tail.tile"), .after = example("k_tail_uncleared.tile")}}).value();
  EXPECT_EQ(picture.buffer, "a");
  EXPECT_EQ(std::ranges::find(picture.bytes, ByteKind::Offending) - picture.bytes.begin(), 24);
  EXPECT_EQ(std::ranges::count(picture.bytes, ByteKind::Offending), 8);
}

TEST_F(Nightly, KeepsAllUserTextAsText) {
  const std::string text = "<script>\"\x01\xFF";
  CampaignReport report{.findings = {{.finding = {Blame::of_pass(text), FindingKind::Crash, text, text, text, text,
                                                  text, text, text, text + '!', text},
                                      .path = text}},
                        .internal_faults = {{0, text}},
                        .reason = text,
                        .identity = {text, {{text, text}}},
                        .notes = {text}};
  report.tally.fired[text] = report.tally.families[text] = report.tally.kernels[text] = 0;
  report.tally.conditions[text][text] = {};
  for (const std::string& page : {campaign_html(report, {.pass_options = text}), campaign_junit(report, {})}) {
    EXPECT_THAT(page, Not(HasSubstr("<script")));
    EXPECT_EQ(page.find_first_of("\x01\xFF"), std::string::npos);
  }
}

}  // namespace
}  // namespace tileproof
