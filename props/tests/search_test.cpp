// Walks: their edits, what they steer by, and faults that no family draws.
#include <gmock/gmock.h>

#include "compiler/analysis/footprint.h"
#include "compiler/ir/text.h"
#include "compiler/kernels/steps.h"
#include "props/campaign/record.h"
#include "props/campaign/verdict.h"
#include "props/campaign/workers.h"
#include "props/cases/random.h"
#include "props/generators/growth/growth.h"
#include "props/search/starts.h"
#include "testing/properties.h"

namespace tileproof {
namespace {

TEST(Growth, LeavesProgramsThatAreWellFormedAndNearlyAlwaysSafe) {
  const Verifier verifier;
  int tried = 0;
  int made = 0;
  int unsafe = 0;
  check_property(300, [&] {
    const Generated generated = generate_case(test_seed(), below(1U << 30));
    RC_PRE(generated.safety == Safety::Safe);
    Program program = generated.content.program;
    for (int step = 0; step < 10; ++step, ++tried) {
      const Growth growth{static_cast<std::uint64_t>(below(1U << 30)), 0, 1 + step % 3};
      const auto next = step == 5 ? piece_of(program, {}, growth) : grown(program, {}, growth);
      if (!next) continue;
      RC_ASSERT(next == (step == 5 ? piece_of(program, {}, growth) : grown(program, {}, growth)));
      const Outcome outcome = check_case({.program = *next, .seed = growth.seed}, verifier);
      if (outcome.result == Result::InternalFault) RC_FAIL(outcome.reason + '\n' + to_text(*next));
      ++made;
      unsafe += outcome.result == Result::Fail ? 1 : 0;
      if (outcome.result == Result::Pass) program = *next;
    }
  });
  EXPECT_GT(made, tried / 2);
  EXPECT_LT(unsafe, made / 20);
}

Program fills(const std::string& steps) {
  return parse_program("program p\nbuffer a tile=0 f16[64]\nbuffer b tile=0 f16[64]\ninput a\ninput b\n" + steps +
                       "\noutput a");
}

TEST(Rewrites, HaveOneShapeWhateverTheirOffsetsAndAnotherIfTheirSpansRelateOtherwise) {
  const auto shapes = [](const std::string& before) {
    return rewrite_between(fills(before), fills("fill a[0:128]")).shapes;
  };
  EXPECT_EQ(shapes("fill a[0:8]\nfill a[8:16]"), shapes("fill b[32:64]\nfill b[64:72]"));
  EXPECT_NE(shapes("fill a[0:8]\nfill a[8:16]"), shapes("fill a[0:8]\nfill a[16:24]"));
  EXPECT_NE(shapes("fill a[0:8]\nfill a[8:16]"), shapes("fill a[0:8]\nfill b[8:16]"));
}

TEST(Rewrites, NameTheStepsThatWentAndTheirCounts) {
  const Rewrite rewrite =
      rewrite_between(fills("fill a[0:8]\nrepeat 9 {\nfill b[0:8, rows=5, pitch=16]\nfill a[8:16]\n}"),
                      fills("fill a[0:8]\nrepeat 9 {\nfill a[8:16]\n}"));
  EXPECT_THAT(rewrite.focus, testing::ElementsAre(2));
  EXPECT_EQ(rewrite.reach.trips, 9);
  EXPECT_EQ(rewrite.reach.bytes, 40);
}

TEST(Rewrites, LeaveOutALongStretchBetweenTwoChanges) {
  std::string kept;
  for (int loop = 0; loop < 100; ++loop) kept += "repeat 9 {\nfill b[0:128]\n}\n";
  const Rewrite rewrite = rewrite_between(fills("fill a[0:8]\n" + kept + "fill a[8:16]"), fills(kept));
  EXPECT_THAT(rewrite.focus, testing::ElementsAre(0, 301));
  EXPECT_EQ(rewrite.reach.trips, 0);
  EXPECT_EQ(rewrite.reach.bytes, 8);
}

TEST(Evidence, EstimatesHowManyShapesThereWereFromThoseThatItKeeps) {
  constexpr std::uint64_t kShapes = 20'000;
  Evidence evidence;
  for (std::uint64_t index = 0; index < kShapes; ++index)
    note_rewrite(evidence, {.shapes = {random_at(7, index)}}, index);
  const ShapeCount count = count_shapes(evidence, kShapes);
  EXPECT_LE(evidence.shapes.size(), 256);
  EXPECT_NEAR(count.all, kShapes, kShapes / 4.0);
  EXPECT_NEAR(count.late, kShapes / 4.0, kShapes / 8.0);
}

struct Hunt {
  explicit Hunt(const std::function<void(TileProgram&)>& edit) {
    verifier.passes.push_back({.name = "stranger",
                               .stage = Stage::Tile,
                               .level = kOutsideLevel,
                               .run = [edit](Program program, const PassContext&) {
                                 edit(std::get<TileProgram>(program));
                                 return program;
                               }});
    plan.joining = {.passes = {"stranger"}, .known = verifier.passes};
  }

  /// The index of the first case that fails.
  std::optional<std::uint64_t> first_fault(std::uint64_t cases) {
    for (std::uint64_t index = 0; index < cases; ++index) {
      if (const auto fault = run_planned_case(plan, index, verifier, {}, tally)) {
        EXPECT_EQ(fault->finding.blame, Blame::of_pass("stranger")) << fault->reason << fault->finding.story;
        return index;
      }
    }
    return std::nullopt;
  }

  Verifier verifier;
  CasePlan plan{.seed = test_seed()};
  Tally tally;
};

TEST(Walks, ReachCountsThatNoFamilyDrawsAndTheCaseComesBack) {
  Hunt hunt([](TileProgram& program) {
    for (Step& step : program.steps) {
      if (auto* repeat = std::get_if<Repeat>(&step)) repeat->trips = std::min<std::int64_t>(repeat->trips, 32);
    }
  });
  const auto index = hunt.first_fault(20'000);
  ASSERT_TRUE(index);
  EXPECT_EQ(check_case(planned_case(hunt.plan, index.value_or(0), hunt.verifier).content, hunt.verifier).result,
            Result::Fail);
}

TEST(Walks, ReachARelationThatThePassOverlooks) {
  // It swaps a fill and the copy after it, and looks for a clash only in the copy's first row.
  Hunt hunt([](TileProgram& program) {
    for (std::size_t at = 1; at < program.steps.size(); ++at) {
      const auto* fill = std::get_if<Fill>(&program.steps[at - 1]);
      const auto* copy = std::get_if<Copy>(&program.steps[at]);
      const auto clashes = [&](const Span& span) {
        return may_overlap(program, fill->span,
                           span.rows > 4 ? plain_span(span.buffer, span.offset, span.width) : span);
      };
      if (fill != nullptr && copy != nullptr && !clashes(copy->to) && !clashes(copy->from))
        std::swap(program.steps[at - 1], program.steps[at]);
    }
  });
  EXPECT_TRUE(hunt.first_fault(20'000));
}

TEST(Walks, DisguiseAnObstacleUntilThePassOverlooksIt) {
  // It moves a first copy to the end, unless a later step touches its bytes. It does not look into inner loops.
  Hunt hunt([](TileProgram& program) {
    std::vector<Step>& steps = program.steps;
    if (steps.size() < 2 || !std::holds_alternative<Copy>(steps[0])) return;
    const Copy copy = std::get<Copy>(steps[0]);
    bool clashes = false;
    int depth = 0;
    for (const Step& step : std::span(steps).subspan(1)) {
      depth += std::holds_alternative<Repeat>(step) ? 1 : (std::holds_alternative<End>(step) ? -1 : 0);
      for_each_access(program, step, [&](const Span& span, bool /*is_write*/) {
        clashes |= depth < 3 && (may_overlap(program, span, copy.to) || may_overlap(program, span, copy.from));
      });
    }
    if (!clashes) std::ranges::rotate(steps, steps.begin() + 1);
  });
  EXPECT_TRUE(hunt.first_fault(20'000));
}

TEST(Walks, ChangeEveryPlaceAlikeWhereThePassAsksForEqualOnes) {
  // It drops the second of two equal fills, and both if they begin beyond 16 bits.
  Hunt hunt([](TileProgram& program) {
    const auto twin = std::ranges::adjacent_find(program.steps, [](const Step& one, const Step& next) {
      return std::holds_alternative<Fill>(one) && one == next;
    });
    if (twin != program.steps.end())
      program.steps.erase(twin, twin + (std::get<Fill>(*twin).span.offset >> 16 > 0 ? 2 : 1));
  });
  EXPECT_TRUE(hunt.first_fault(20'000));
}

void reverse_sends(TileProgram& program) {
  for (Step& step : program.steps) {
    if (auto* exchange = std::get_if<Exchange>(&step)) std::ranges::reverse(exchange->sends);
  }
}

TEST(Walks, AccuseNoRightPassAndAddUpExactlyOverShards) {
  Hunt hunt(reverse_sends);
  hunt.plan.cases = 60;
  const WorkerEvents events{[](std::uint64_t index, const Outcome& outcome) {
    ADD_FAILURE() << index << ": " << outcome.reason << outcome.finding.story;
  }};
  const Tally whole = run_workers(hunt.plan, hunt.verifier, 2, events);
  Tally merged;
  hunt.plan.shards = 3;
  for (const std::uint64_t shard : {2, 0, 1}) {
    hunt.plan.shard = shard;
    add(merged, run_workers(hunt.plan, hunt.verifier, 1, events));
  }
  EXPECT_EQ(encode(Batch{.tally = merged}), encode(Batch{.tally = whole}));
  EXPECT_GT(whole.judged.at("stranger"), whole.fired.at("stranger"));
  ASSERT_FALSE(whole.pool.empty());
  for (const auto& [shape, entry] : whole.pool) EXPECT_EQ(count_steps(parse_program(entry.text)), entry.steps);
}

TEST(Walks, KeepToAMachineThatIsGiven) {
  Hunt hunt(reverse_sends);
  const Machine machine{.tiles = 3};
  hunt.plan.machine = machine;
  int tried = 0;
  for (std::uint64_t index = 0; index < 20; ++index) {
    run_planned_case(hunt.plan, index, hunt.verifier, {}, hunt.tally, [&](const Case& content) {
      ++tried;
      EXPECT_TRUE(machine_of(content.program) == machine) << to_text(content.program);
    });
  }
  EXPECT_GT(tried, 100);
}

TEST(Walks, WhoseProgramsAreMostlyUndecidedMakeNoPass) {
  CampaignReport report{.tally = {.cases = 10}, .under_test = {"stranger"}, .canary_caught = true};
  report.tally.passed = report.tally.fired["stranger"] = 10;
  report.tally.judged["stranger"] = report.tally.evidence["stranger"].undecided = 50;
  conclude(report);
  EXPECT_EQ(report.verdict, Verdict::Pass);
  ++report.tally.evidence["stranger"].undecided;
  conclude(report);
  EXPECT_EQ(report.verdict, Verdict::Unknown);
}

TEST(Walks, BeginAtTheProgramsThatAreGiven) {
  Hunt hunt([](TileProgram& program) {
    if (program.name == "p" && program.steps.size() > 2) program.steps.pop_back();
  });
  EXPECT_FALSE(hunt.first_fault(20));
  hunt.plan.starts = {fills("fill a[0:8]")};
  EXPECT_TRUE(hunt.first_fault(2000));
}

TEST(Starts, ALargeModelIsCutIntoSmallSafePiecesOfBothForms) {
  const Program model = parse_program(
      "graph g\nmachine tiles=64\ninput x f16[256,512]\nparam w f16[512,256]\nh = matmul x, w grid=4x4x4\ny = gelu "
      "h\noutput y");
  std::set<std::string_view> words;
  int graphs = 0;
  for (const Program& piece : in_small_pieces({model}, test_seed(), true)) {
    EXPECT_LE(count_steps(piece), 30);
    EXPECT_EQ(check_case({.program = piece}, {}).result, Result::Pass) << to_text(piece);
    graphs += std::holds_alternative<Graph>(piece) ? 1 : 0;
    if (const auto* tiles = std::get_if<TileProgram>(&piece)) {
      for (const Step& step : tiles->steps) words.insert(step_word(step));
    }
  }
  EXPECT_GT(graphs, 20);
  EXPECT_THAT(words, testing::IsSupersetOf({"exchange", "gemm", "reduce", "gelu"}));
}

}  // namespace
}  // namespace tileproof
