// Each file of functions/ ends with its verdicts, one a line:
//
//     // VERDICT | CHANGE | WORDS
//
// The change is options of mlir-opt, an edit `OLD => NEW` of the first OLD (several are joined by ` && `), or nothing.
// The verdict is `pass`, `reals`, `unknown`, a kind of finding, or `unsafe` for a fault of the first function. Its
// story or reason must hold the words. `may-round` before it chooses that claim. For the lines after it, `// tool |
// COMMAND` chooses the version, and `// first | EDIT` edits the function itself.
//
// MLIR's own lowerings and folds are the second opinion on what each operation means.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "compiler/io/files.h"
#include "compiler/io/mlir/syntax.h"
#include "props/cases/trial_draws.h"
#include "props/findings/lines.h"
#include "props/oracles/mlir_pair.h"
#include "props/outside/mlir_pipeline.h"

namespace tileproof {
namespace {

namespace fs = std::filesystem;

const fs::path kFolder = TILEPROOF_SOURCE_DIR "/compiler/io/mlir/tests/functions";

std::vector<std::string> split(std::string_view text, std::string_view mark) {
  std::vector<std::string> parts;
  for (std::size_t end = 0; end != std::string_view::npos;
       text.remove_prefix(std::min(text.size(), end + mark.size()))) {
    end = text.find(mark);
    std::string part(text.substr(0, end));
    part.erase(part.find_last_not_of(' ') + 1);
    parts.push_back(part.erase(0, part.find_first_not_of(' ')));
  }
  return parts;
}

std::string edited(std::string code, const std::string& edits) {
  for (const std::string& edit : edits.empty() ? std::vector<std::string>{} : split(edits, " && ")) {
    const std::vector<std::string> sides = split(edit, "=>");
    code.replace(code.find(sides.at(0)), sides[0].size(), sides.at(1));
  }
  return code;
}

std::vector<std::string> options_in(const std::string& change) {
  std::vector<std::string> options = split(change.substr(2), " --");
  for (std::string& option : options) option.insert(0, "--");
  return options;
}

std::string verdict_of(const Outcome& outcome) {
  if (outcome.result == Result::Pass) return outcome.as_reals ? "reals" : "pass";
  if (outcome.result != Result::Fail) return outcome.result == Result::Unknown ? "unknown" : "error";
  return outcome.finding.blame == Party::Source ? "unsafe" : std::string(kind_word(outcome.finding.kind));
}

std::vector<std::string> function_files() {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(kFolder)) names.push_back(entry.path().stem());
  std::ranges::sort(names);
  return names;
}

class MlirFunctions : public testing::TestWithParam<std::string> {};

TEST_P(MlirFunctions, GetTheirVerdicts) {
  std::optional<MlirOpt> tool;
  std::string code;
  std::string before;
  int verdicts = 0;
  for (const std::string& line : lines_of(read_file(kFolder / (GetParam() + ".mlir")))) {
    const std::vector<std::string> fields = split(line, "|");
    if (!line.starts_with("// ") || fields.size() == 1) {
      code += line + '\n';
      continue;
    }
    SCOPED_TRACE(line);
    const std::string& change = fields[1];
    std::string expected = fields[0].substr(3);
    if (expected == "tool" || !tool) tool.emplace(expected == "tool" ? change : "mlir-opt-22");
    if (expected == "first") code = edited(code, change);
    if (expected == "tool" || expected == "first") {
      before.clear();
      continue;
    }
    if (before.empty()) before = tool->read(code, "before");
    const MlirAnswer after = change.starts_with("--")
                                 ? tool->with_passes(options_in(change)).run(code, MlirSyntax::Located)
                                 : tool->run(edited(code, change), MlirSyntax::Located);
    ASSERT_EQ(after.end, MlirAnswer::End::Result) << after.log;
    const std::string printed = to_text(mlir::parse_module(after.text));
    EXPECT_EQ(to_text(mlir::parse_module(printed)), printed);
    EXPECT_EQ(printed == to_text(mlir::parse_module(before)), change.empty()) << "a change must change something";

    const bool may_round = expected.starts_with("may-round ");
    if (may_round) expected.erase(0, expected.find(' ') + 1);
    const Outcome outcome =
        check_mlir(before, after.text, {.validate = true, .may_round = may_round}, {.trials = kThoroughDraws});
    const std::string said = outcome.reason + outcome.finding.story;
    EXPECT_EQ(verdict_of(outcome), expected) << said;
    EXPECT_THAT(said, testing::HasSubstr(fields.size() > 2 ? fields[2] : ""));
    ++verdicts;
  }
  EXPECT_GT(verdicts, 0);
}

INSTANTIATE_TEST_SUITE_P(Files, MlirFunctions, testing::ValuesIn(function_files()),
                         [](const auto& each) { return each.param; });

std::string repeated(int count, const std::string& pattern) {
  std::string text;
  for (int at = 0; at < count; ++at) text += fmt::format(fmt::runtime(pattern), at);
  return text;
}

TEST(MlirLimits, AreNamed) {
  const MlirOpt tool("mlir-opt-22");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"func.func @f(" + repeated(1000, "%a{}: f32, ") + "%x: f32) { return }", "more than 1000 arguments"},
      {repeated(1001, "memref.global @g{} : memref<f32>\n"), "more than 1000 functions or globals"},
      {"func.func @f() {" + repeated(200, "scf.execute_region {{ // {}\n") + repeated(200, "scf.yield }} // {}\n") +
           "return }",
       "nest more than 200 deep"}};
  for (const auto& [text, words] : cases) {
    const std::string generic = tool.read(text, "text");
    const Outcome outcome = check_mlir(generic, generic, {}, {});
    EXPECT_EQ(outcome.result, Result::Unknown);
    EXPECT_THAT(outcome.reason, testing::HasSubstr(words));
  }
  EXPECT_THAT([&] { tool.read(std::string((32 << 20) + 1, ' '), "big.mlir"); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("big.mlir passes the limit of 32 MiB")));
}

TEST(MlirLoops, WhoseCounterIsNoIntegerAreUnknown) {
  std::string generic = MlirOpt("mlir-opt-22").read("func.func @f() { affine.for %i = 0 to 2 {} return }", "text");
  const std::string counter = ": index";
  generic.replace(generic.find(counter, generic.find("^bb")), counter.size(), ": none");
  const Outcome outcome = check_mlir(generic, generic, {}, {});
  EXPECT_EQ(outcome.result, Result::Unknown);
  EXPECT_THAT(outcome.reason, testing::HasSubstr("a counter that is no integer"));
}

TEST(MlirPasses, InvalidIrIsAFindingAndAnErrorIsNot) {
  const auto tool_with = [](const std::string& option) {
    return MlirOpt("mlir-opt-22")
        .with_passes({"--pass-pipeline=builtin.module(func.func(test-pass-create-invalid-ir{" + option + "}))"});
  };
  const std::vector<std::string> texts{"func.func @f() { return }\n", "memref.global @g : memref<f32>\n"};
  const MlirOpt faulty = tool_with("emit-invalid-ir=true");
  const std::vector<MlirRun> runs = run_both_ways(faulty, texts);
  const Finding finding = MlirPipeline("p", faulty).judge(runs.at(0), {}, {}).finding;
  EXPECT_EQ(finding.kind, FindingKind::Malformed);
  EXPECT_THAT(finding.story, testing::HasSubstr("op requires attribute 'attr'"));
  EXPECT_TRUE(runs.at(1).is_unchanged());
  const MlirOpt declining = tool_with("emit-invalid-ir=true signal-pass-failure=true");
  EXPECT_EQ(declining.run_all(texts).at(0).end, MlirAnswer::End::Declined);
}

}  // namespace
}  // namespace tileproof
