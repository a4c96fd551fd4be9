#include "props/mutants/mutants.h"

#include <gmock/gmock.h>

#include "compiler/ir/text.h"
#include "props/campaign/campaign.h"
#include "props/mutants/measure.h"
#include "props/shrink/shrink.h"
#include "props/tests/support.h"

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
    const Generated generated = generate_case(1, index);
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

TEST(Mutants, PlantedTogetherAreEachReportedOnceAsThemselves) {
  const ScratchFolder folder;
  const Verifier verifier = planted(named("place/any-element"), planted(named("merge-fills/rows-apart")));
  const CampaignReport report = run_campaign({.plan = {.seed = 2, .cases = 1000}, .out = folder.path()}, verifier);
  std::vector<std::string> reported;
  reported.reserve(report.findings.size());
  for (const FindingGroup& group : report.findings) reported.push_back(group.finding.pass + ' ' + group.finding.kind);
  EXPECT_THAT(reported, testing::UnorderedElementsAre("place memory", "merge-fills overlap"));
}

/// Hundreds of steps on 64 tiles, with a K tail in the second product.
TileProgram compiled_mlp() {
  return compile(
      parse_program("graph mlp\ninput x f16[16,64]\nparam w0 f16[64,120]\nparam w1 f16[120,64]\n"
                    "h = matmul x, w0 grid=2x8x4\ng = gelu h\ny = matmul g, w1 grid=4x4x4\noutput y\n"));
}

void drop_last_clear(TileProgram& program) {
  const auto last = std::find_if(program.steps.rbegin(), program.steps.rend(),
                                 [](const Step& step) { return std::holds_alternative<Fill>(step); });
  if (last != program.steps.rend()) program.steps.erase(std::next(last).base());
}

void expect_shrinks(const Case& content, const Verifier& verifier) {
  ASSERT_GT(count_steps(content.program), 200);
  const Outcome outcome = check_case(content, verifier);
  ASSERT_EQ(outcome.result, Result::Fail);
  const Shrunk shrunk = shrink(content, outcome.finding, verifier, {.time = std::chrono::hours(1)});
  EXPECT_EQ(shrunk.finding.pass, outcome.finding.pass);
  EXPECT_EQ(shrunk.finding.kind, outcome.finding.kind);
  EXPECT_LE(count_steps(shrunk.content.program), 10) << to_text(shrunk.content.program);
  EXPECT_EQ(shrunk.content.seed, 0);
}

TEST(Shrink, CutsAPairDownToTheTileThatLostAClear) {
  TileProgram target = compiled_mlp();
  drop_last_clear(target);
  expect_shrinks({.program = compiled_mlp(), .target = target, .seed = 1234}, {});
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
