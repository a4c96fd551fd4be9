#include "props/mutants/mutants.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "props/campaign/campaign.h"
#include "props/cases/case_file.h"
#include "props/cases/random.h"
#include "props/mutants/measure.h"
#include "props/oracles/isolate.h"
#include "props/report/text_report.h"
#include "props/tests/support.h"
#include "testing/seed.h"

namespace tileproof {
namespace {

class Roll : public Conditions {
 public:
  bool holds(std::string_view name, bool value) const override {
    names.insert(pass + '/' + std::string(name));
    return value;
  }

  std::string pass;
  mutable std::set<std::string> names;
};

Mutant named(std::string_view name) { return find_mutants(name).at(0); }

TEST(Mutants, LeaveOutExactlyTheConditionsThatPassesState) {
  Roll roll;
  for (std::uint64_t index = 0; index < 5000; ++index) {
    const Generated generated =
        index % 25 == 0 ? generate_case(test_seed(), index, {"exports"}) : generate_case(test_seed(), index);
    if (generated.safety != Safety::Safe) continue;
    Program program = generated.content.program;
    try {
      for (const std::string& name : generated.content.passes) {
        roll.pass = name;
        program = find_pass(name).run(program, {generated.content.allowed, &roll});
      }
    } catch (const DoesNotFit&) {
      continue;
    }
  }
  std::set<std::string> left_out;
  for (const Mutant& mutant : condition_mutants()) left_out.insert(mutant.name);
  EXPECT_THAT(roll.names, testing::ContainerEq(left_out));
}

TEST(Mutants, ShowWhatZeroedMemoryAndAToleranceHide) {
  const Measurement measurement =
      measure({named("lower/weight-tail-unwritten"), named("sim/fp8-nan-decoded-finite"), named("drop-clears/unread")},
              {.seeds = 1, .cases = 1000});
  EXPECT_THAT(measurement.accusations, testing::IsEmpty());
  for (const std::vector<Hunt>& hunts : measurement.hunts) {
    EXPECT_TRUE(hunts[0].cases);
    EXPECT_LE(hunts[0].shrunk_steps, 10);
  }
  EXPECT_FALSE(measurement.hunts[1][0].baseline_cases);
  EXPECT_TRUE(measurement.hunts[2][0].baseline_cases);
}

/// So each kernel is drawn, and the sound cases that call it pass every judge.
TEST(Mutants, OfEveryKernelAreCaught) {
  std::vector<Mutant> mutants;
  mutants.reserve(kKernelSyntax.size());
  for (const KernelSyntax& kernel : kKernelSyntax)
    mutants.push_back(named(fmt::format("sim/{}-stops-short", kernel.word)));
  const Measurement measurement = measure(mutants, {.seeds = 1});
  EXPECT_THAT(measurement.accusations, testing::IsEmpty());
  for (std::size_t at = 0; at < mutants.size(); ++at) EXPECT_TRUE(measurement.hunts[at][0].cases) << mutants[at].name;
}

TEST(Mutants, TellASurvivorACrashAndAFalseAccusationApart) {
  const Mutant harmless{"place/harmless", "place", "",
                        [](const Pass& real, Program program, const PassContext& context) {
                          return real.run(std::move(program), context);
                        }};
  const Mutant crashing{"place/crashing", "place", "",
                        [](const Pass&, const Program&, const PassContext&) -> Program { std::_Exit(1); }};
  Mutant misnamed = named("sim/pack-padding-unwritten");
  misnamed.pass = "no-pass";
  const Measurement measurement = measure({harmless, crashing, misnamed}, {.seeds = 1, .cases = 200});
  EXPECT_FALSE(measurement.hunts[0][0].cases);
  EXPECT_EQ(measurement.hunts[1][0].check, "crash");
  EXPECT_FALSE(measurement.hunts[2][0].cases);
  EXPECT_THAT(measurement.accusations, testing::ElementsAre(testing::HasSubstr("sim:disagreement")));
}

TEST(Mutants, ThatAreEquivalentAreValidatedWhereverTheirConditionIsFalse) {
  const Measurement measurement =
      measure({named("drop-clears/past-the-activation"), named("fuse-output/whole-column-groups")},
              {.seeds = 1, .cases = 3000});
  for (const std::vector<Hunt>& hunts : measurement.hunts) {
    EXPECT_FALSE(hunts[0].cases);
    EXPECT_GT(hunts[0].overruled, 0);
    EXPECT_EQ(hunts[0].validated, hunts[0].overruled);
  }
  EXPECT_GT(measurement.hunts[0][0].differed, 0);
}

/// For each fault that a campaign reports with both planted: which of the two its findings show when planted alone.
std::vector<std::set<std::string>> reported_faults(const Mutant& one, const Mutant& other, std::uint64_t cases) {
  const ScratchFolder folder;
  const CampaignReport report =
      run_campaign({.plan = {.seed = test_seed(), .cases = cases}, .out = folder.path()}, planted(one, planted(other)));
  std::vector<std::set<std::string>> faults;
  for (const Fault& fault : faults_of(report.findings)) {
    std::set<std::string>& culprits = faults.emplace_back();
    for (const FindingGroup* group : fault) {
      for (const Mutant* mutant : {&one, &other}) {
        const Outcome alone = check_isolated(read_case(group->path).content, planted(*mutant));
        if (alone.result == Result::Fail && alone.finding.blame == group->finding.blame) culprits.insert(mutant->name);
      }
    }
  }
  return faults;
}

TEST(Mutants, PlantedTogetherAreEachReportedOnceAsThemselves) {
  using Names = std::set<std::string>;
  // The first two show under many signatures each, and the others are faults of one pass.
  for (const auto& [one, other] : {std::pair("drop-clears/unread", "coalesce-copies/adjacent"),
                                   std::pair("place/any-region", "place/not-a-parameter")}) {
    EXPECT_THAT(reported_faults(named(one), named(other), 40), testing::UnorderedElementsAre(Names{one}, Names{other}));
  }
}

/// TILEPROOF_MUTANT_PAIRS sets how many. Two faults of one pass may be taken for one, but both are always listed.
TEST(Mutants, PlantedInRandomPairsAreNeverBlamedOnEachOther) {
  const char* asked = std::getenv("TILEPROOF_MUTANT_PAIRS");
  const std::vector<Mutant>& all = all_mutants();
  std::map<std::string, int> counts;
  for (std::uint64_t drawn = 0, left = asked != nullptr ? std::stoull(asked) : 2; left > 0; drawn += 2) {
    const Mutant& one = all[random_at(test_seed(), drawn) % all.size()];
    const Mutant& other = all[random_at(test_seed(), drawn + 1) % all.size()];
    // There is one engine.
    if (one.name == other.name || (one.engine && other.engine) || !(one.equivalence + other.equivalence).empty())
      continue;
    --left;
    const auto faults = reported_faults(one, other, asked != nullptr ? 1000 : 100);
    for (const std::set<std::string>& culprits : faults) {
      if (one.pass != other.pass) EXPECT_EQ(culprits.size(), 1) << one.name << ' ' << other.name;
    }
    for (const Mutant* mutant : {&one, &other}) {
      const auto has_it = [&](const std::set<std::string>& culprits) { return culprits.contains(mutant->name); };
      const auto times = std::ranges::count_if(faults, has_it);
      const std::string how = times == 0                                         ? "not met"
                              : times > 1                                        ? "more than once"
                              : std::ranges::find_if(faults, has_it)->size() > 1 ? "with the other"
                                                                                 : "once, as itself";
      ++counts[how];
      if (times > 0 && how != "once, as itself")
        fmt::print("{} of {} and {}: {}\n", mutant->name, one.name, other.name, how);
    }
  }
  for (const auto& [how, count] : counts) fmt::print("{}: {}\n", how, count);
}

}  // namespace
}  // namespace tileproof
