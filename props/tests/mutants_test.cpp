#include "props/mutants/mutants.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "compiler/ir/text.h"
#include "props/campaign/campaign.h"
#include "props/campaign/isolate.h"
#include "props/cases/random.h"
#include "props/mutants/measure.h"
#include "props/report/faults.h"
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
      run_campaign({.plan = {.seed = 2, .cases = cases}, .out = folder.path()}, planted(one, planted(other)));
  std::vector<std::set<std::string>> faults;
  for (const Fault& fault : faults_of(report.findings)) {
    std::set<std::string>& culprits = faults.emplace_back();
    for (const FindingGroup* group : fault) {
      for (const Mutant* mutant : {&one, &other}) {
        const Outcome alone = check_isolated(read_case(group->path).content, planted(*mutant));
        if (alone.result == Result::Fail && alone.finding.pass == group->finding.pass) culprits.insert(mutant->name);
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
    const Mutant& one = all[random_at(5, drawn) % all.size()];
    const Mutant& other = all[random_at(5, drawn + 1) % all.size()];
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

/// Hundreds of steps on 64 tiles, with a K tail in the second product.
TileProgram compiled_mlp() {
  return compile(parse_program("graph mlp\ninput x f16[16,64]\nparam w0 f16[64,120]\nparam w1 f16[120,64]\n"
                               "h = matmul x, w0 grid=2x8x4\ng = gelu h\ny = matmul g, w1 grid=4x4x4\noutput y\n"),
                 {.level = 1});
}

void drop_last_clear(TileProgram& program) {
  const auto last = std::find_if(program.steps.rbegin(), program.steps.rend(),
                                 [](const Step& step) { return std::holds_alternative<Fill>(step); });
  if (last != program.steps.rend()) program.steps.erase(std::next(last).base());
}

Case expect_shrinks(const Case& content, const Verifier& verifier) {
  EXPECT_GT(count_steps(content.program), 200);
  const Outcome outcome = check_case(content, verifier);
  EXPECT_EQ(outcome.result, Result::Fail);
  const Shrunk shrunk = shrink(content, outcome.finding, verifier, {.time = std::chrono::hours(1)});
  EXPECT_EQ(shrunk.finding.pass, outcome.finding.pass);
  EXPECT_EQ(shrunk.finding.kind, outcome.finding.kind);
  EXPECT_LE(count_steps(shrunk.content.program), 10) << to_text(shrunk.content.program);
  EXPECT_EQ(shrunk.content.seed, 0);
  return shrunk.content;
}

TEST(Shrink, CutsAPairDownToTheTileThatLostAClear) {
  TileProgram target = compiled_mlp();
  drop_last_clear(target);
  expect_shrinks({.program = compiled_mlp(), .target = target, .seed = 1234}, {});
}

Bytes bytes_in(const Program& program) {
  Bytes bytes = 0;
  for (const Buffer& buffer : std::get<TileProgram>(program).buffers) bytes += physical_bytes(buffer.storage);
  return bytes;
}

TEST(Shrink, CutsAPairDownToStaleDataThatMeetsZeroWeights) {
  TileProgram target = compiled_mlp();
  target.steps.erase(std::ranges::find_if(target.steps, [&](const Step& step) {
    const auto* fill = std::get_if<Fill>(&step);
    return fill != nullptr && target[fill->span.buffer].name.starts_with("g_moved");
  }));
  const Case pair{.program = compiled_mlp(), .target = target, .seed = 1232};
  ASSERT_EQ(check_case(pair, {}).result, Result::Pass) << "finite values show it, so it is not the fault that is meant";
  // As many trials as the largest programs get.
  expect_shrinks(pair, {.trials = 3});
}

TEST(Shrink, CutsAPairDownToTwoBuffersThatShareAnAddress) {
  TileProgram target = compiled_mlp();
  const auto& last = std::get<Call>(*std::find_if(target.steps.rbegin(), target.steps.rend(), [](const Step& step) {
    return std::holds_alternative<Call>(step) && std::get<Call>(step).kernel == Kernel::Reduce;
  }));
  target[last.operands[1]].address = target[resolve(target, last.operands[0]).root].address;
  expect_shrinks({.program = compiled_mlp(), .target = target, .seed = 1232}, {});
}

TEST(Shrink, CutsTheExtentsAndSpansOfAPair) {
  const auto program = [](std::string_view steps) {
    return parse_program(fmt::format(
        "program p\nbuffer x tile=0 f16[4096]\nbuffer z tile=1 f16[4096]\n"
        "buffer a tile=0 f16[50,60] pad=[50,64] order=amp_left\nbuffer w tile=0 f16[60,48] pad=[64,48] "
        "order=amp_right\n"
        "buffer y tile=0 f16[50,48] order=amp_left\ninput x\ninput z\ninput a\nparam w\n{}output y\noutput z\n",
        steps));
  };
  const std::string clear = "fill a[4824:4832, rows=50, pitch=32]\n";
  const std::string gemm = "gemm y <- a, w\n";
  const auto send = [](int from) {
    return fmt::format("exchange {{\nsend z[4000:6000] <- x[{}:{}]\n}}\n", from, from + 2000);
  };
  const auto shrunk_bytes = [&](const std::string& target) {
    const Case pair{.program = program(clear + gemm + send(5000)), .target = program(target)};
    return bytes_in(*shrink(pair, check_case(pair, {}).finding, {}, {.isolate = false}).content.target);
  };
  EXPECT_LE(shrunk_bytes(gemm + send(5000)), 1200);
  EXPECT_LE(shrunk_bytes(clear + gemm + send(5004)), 64);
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
