// Generated cases, their files, the corpus, and how a finding lists a program.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <array>
#include <set>
#include <utility>

#include "props/campaign/corpus.h"
#include "props/cases/random.h"
#include "props/cases/trial_draws.h"
#include "props/cases/values.h"
#include "props/findings/listing.h"
#include "props/findings/match_lines.h"
#include "props/generators/draw.h"
#include "props/generators/families.h"
#include "props/generators/growth/growth.h"
#include "props/generators/rule_instances.h"
#include "props/generators/small_programs.h"
#include "testing/properties.h"

namespace tileproof {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Which values each condition has had, by `pass condition`.
struct Sides : Conditions {
  std::string pass;
  mutable std::map<std::string, std::array<bool, 2>> seen;

  bool holds(std::string_view name, bool value) const override {
    seen[pass + ' ' + std::string(name)][value ? 1 : 0] = true;
    return value;
  }
};

TEST(Generators, ReachBothSidesOfEveryNamedCondition) {
  Sides sides;
  for (std::uint64_t index = 0; index < 12000; ++index) {
    // The rarest conditions need raw steps, which are also the quickest to compile.
    const Generated generated =
        index < 2000 ? generate_case(test_seed(), index) : generate_case(test_seed(), index, {"tile-programs"});
    if (generated.safety != Safety::Safe) continue;
    Program program = generated.content.program;
    for (const std::string& name : generated.content.passes) {
      sides.pass = name;
      try {
        program = find_pass(name).run(program, {generated.content.allowed, &sides});
      } catch (const DoesNotFit&) {
        break;
      }
    }
  }
  // A pass asks about these only where they are false.
  const std::set<std::string> never_true{"drop-clears unread",
                                         "place any-element",
                                         "place any-loopback",
                                         "place no-access-tail",
                                         "place no-gemm-alignment",
                                         "place not-kept",
                                         "work-in-place operand-not-read-again"};
  EXPECT_GE(sides.seen.size(), 40);
  for (const auto& [condition, seen] : sides.seen) {
    EXPECT_TRUE(seen[0]) << condition << " is never false";
    EXPECT_NE(seen[1], never_true.contains(condition)) << condition;
  }
}

TEST(Generators, DependOnTheSeedAndTheIndexAlone) {
  const Case first = generate_case(7, 3).content;
  EXPECT_FALSE(generate_case(7, 4).content == first);
  EXPECT_FALSE(generate_case(8, 3).content == first);
  EXPECT_TRUE(generate_case(7, 3).content == first);
}

/// The hash changes only with a generator or the printer, and then every recorded seed means other cases.
TEST(Generators, GiveTheSameProgramsUnderEveryCompiler) {
  const Rule rule = parse_rule(find_pass("merge-fills").rules.front());
  std::uint64_t hash = 0;
  const auto add = [&](const Program& program) { hash = hash_text(to_text(program), hash); };
  for (std::uint64_t index = 0; index < 2000; ++index) {
    Generated drawn = generate_case(1, index);
    Program& program = drawn.content.program;
    // These names are drawn after the passes, so each new pass would change the hash.
    for (const auto& [name, source] : sources_of(program)) source->data.clear();
    add(program);
    if (drawn.safety == Safety::Safe) add(grown(program, {}, {.seed = index, .style = index}).value_or(program));
    draw::from_seed(index, [&] { add(draw_small_tile_program(~0U)); });
    if (index % 20 == 0)
      hash = hash_text(fmt::format("{}", fmt::join(draw_rule_values(rule, index).value_or(RuleDraw{}), ",")), hash);
  }
  EXPECT_EQ(fmt::format("{:016x}", hash), "4d709f08f008d196");
}

TEST(CaseFile, RoundTripsEveryFieldAndIsAlsoAProgram) {
  for (std::uint64_t index = 0; index < 200; ++index) {
    CaseFile file{generate_case(test_seed(), index).content,
                  true,
                  index % 2 == 0,
                  "place:junk:none:gemm",
                  "known # why",
                  "a note"};
    file.content.seed = ~index;
    if (index % 3 == 0) {
      file.content.passes.clear();
      file.content.target = generate_case(~test_seed(), index).content.program;
    }
    const std::string text = to_text(file);
    const CaseFile parsed = parse_case(text, "f");
    ASSERT_TRUE(parsed.content == file.content) << text;
    ASSERT_EQ(to_text(parsed), text);
    ASSERT_TRUE(parse_program(text) == file.content.program) << text;
  }
}

CaseFile with_header(const std::string& header) {
  return parse_case(header + "graph g\ninput x f16[4]\noutput x\n", "f");
}

TEST(CaseFile, LocatesTheFaultOfAMalformedHeader) {
  for (const auto& file : {std::pair{"#! case 3\n", "f:1:9: this is case format 3"},
                           {"#! case 1\n#! pases plan\n", "f:2:4: 'pases' is not a key"},
                           {"#! case 1\n#! seed -1\n", "f:2:9: a seed is"},
                           {"#! case 1\n#> graph t\n#> output z\n", "f:3:11: no value is named 'z'"}}) {
    EXPECT_THAT([&] { with_header(file.first); }, ThrowsMessage<InputError>(HasSubstr(file.second)));
  }
}

TEST(CaseFile, NeverSkipsWhatAHeaderAsksFor) {
  EXPECT_THAT(with_header("#!/bin/false\n#! case 1\n  #! passes plan\n").content.passes, testing::ElementsAre("plan"));
  EXPECT_THAT([] { with_header("#! Case 1\n#! passes plan\n"); }, ThrowsMessage<InputError>(HasSubstr("f:1:4: ")));
  EXPECT_THAT(with_header("#!/bin/false\n#! passes plan\n").content.passes, testing::ElementsAre("plan"));
  EXPECT_THAT([] { with_header("#! pases plan\n#! seed 1\n"); }, ThrowsMessage<InputError>(HasSubstr("f:1:4: ")));
  EXPECT_THAT([] { with_header("#! seed 1\n#! case 2\n"); }, ThrowsMessage<InputError>(HasSubstr("f:2:4: ")));
  EXPECT_EQ(case_of(with_header("#! case 1\n")).passes, case_of(with_header("")).passes);
}

TEST(Corpus, EveryCaseReplaysAsExpected) {
  const std::vector<CorpusEntry> entries = read_corpus(TILEPROOF_SOURCE_DIR "/corpus");
  EXPECT_FALSE(entries.empty());
  for (const CorpusEntry& entry : entries) {
    if (entry.file.content.mlir) continue;
    const Replayed replayed = replay(entry.file, {});
    EXPECT_THAT(replayed.status, testing::AnyOf(Replay::AsExpected, Replay::StillKnown))
        << entry.path << '\n'
        << replayed.outcome.reason << replayed.outcome.finding.story;
  }
}

std::int64_t longest_common(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  std::vector<Shape> best(a.size() + 1, Shape(b.size() + 1));
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j)
      best[i + 1][j + 1] = a[i] == b[j] ? best[i][j] + 1 : std::max(best[i][j + 1], best[i + 1][j]);
  }
  return best.back().back();
}

RC_GTEST_PROP(Listing, KeepsAsManyLinesAsAnyEditCould, ()) {
  const auto texts =
      rc::gen::resize(9, rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>("a", "b", "c")));
  const std::vector<std::string> before = *texts;
  const std::vector<std::string> after = *texts;
  const Shape match = match_lines(before, after);
  std::int64_t kept = 0;
  std::int64_t last = -1;
  for (std::size_t line = 0; line < match.size(); ++line) {
    if (match[line] < 0) continue;
    RC_ASSERT(match[line] > last);
    last = match[line];
    RC_ASSERT(before[line] == after.at(last));
    ++kept;
  }
  RC_ASSERT(kept == longest_common(before, after));
}

TEST(Listing, MarksWhatAPassChangedAndLeavesOutLongStretches) {
  std::string start = "program p\nbuffer y tile=0 f16[64]\n";
  for (int line = 0; line < 100; ++line) start += "gelu y <- y\n";
  EXPECT_EQ(listing(parse_program(start + "fill y[0:8]\noutput y"), parse_program(start + "fill y[0:16]\noutput y")),
            "  ... 98 lines\n  gelu y <- y\n  gelu y <- y\n  gelu y <- y\n- fill y[0:8]\n+ fill y[0:16]\n  output y\n");
}

TEST(CaseFile, ControlCharactersAroundANoteDoNotChangeItsText) {
  const std::string text = to_text(parse_case("#! case 1\n#! note \1a\2b\3\n#! known \4\nprogram p\n", "case"));
  EXPECT_NE(text.find("#! note a b\n"), std::string::npos) << text;
  EXPECT_EQ(to_text(parse_case(text, "case")), text);
}

TEST(Draws, HaveNoOffsetThatMapsATensorOntoItself) {
  constexpr std::int64_t kWindow = 16;
  for (const char* type : {"f16", "f8"}) {
    const Program graph = parse_program(fmt::format("graph g\ninput x {}[45000]\noutput x", type));
    const HostTensor tensor = draw_values(graph, {.mix = Mix::Distinct, .finite = true}).inputs.at("x");
    const Bytes size = element_bytes(tensor.type.element);
    std::set<std::vector<std::uint8_t>> windows;
    for (auto first = tensor.bytes.begin(); tensor.bytes.end() - first >= kWindow * size; first += size)
      ASSERT_TRUE(windows.emplace(first, first + kWindow * size).second) << type;
  }
}

TEST(Draws, OfEveryCheckIncludeDistinctValuesAndThoseOfALargeOne) {
  const auto keys = [](std::uint64_t seed, int count) {
    std::vector<std::pair<Mix, std::uint64_t>> all;
    for (const ValueDraw& draw : draws_of({.seed = seed}, count)) all.emplace_back(draw.mix, draw.seed);
    return all;
  };
  for (std::uint64_t seed = 0; seed < kDataKinds; ++seed) {
    EXPECT_EQ(keys(seed, kFewDraws)[0].first, Mix::Distinct);
    EXPECT_THAT(keys(seed, kFewDraws), testing::IsSubsetOf(keys(seed, kThoroughDraws)));
    EXPECT_EQ(keys(seed, 1)[0], keys(seed, kThoroughDraws)[0]);
  }
}

TEST(CaseFormatOne, KeepsItsMachineAndItsValuesThroughSavingAgain) {
  const CaseFile file =
      parse_case("#! case 1\n#! seed 9\nprogram p\nbuffer x tile=0 f16[2]\ninput x\noutput x\n", "old");
  EXPECT_TRUE(std::get<TileProgram>(file.content.program).machine.any_loopback);
  const TrialData first = draw_values(file.content.program, draws_of(file.content, kThoroughDraws)[0]);
  EXPECT_EQ(first.inputs.at("x").bytes, (std::vector<std::uint8_t>{0xC0, 0x42, 0x7F, 0xB6}));
  EXPECT_EQ(parse_case(to_text(file), "new").content, file.content);
}

}  // namespace
}  // namespace tileproof
