// What an outside pass reports of its own code, and what a campaign makes of that.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "compiler/io/files.h"
#include "compiler/ir/text.h"
#include "props/campaign/record.h"
#include "props/outside/external_pass.h"
#include "props/report/sections.h"
#include "props/tests/support.h"

namespace tileproof {
namespace {

using testing::HasSubstr;
using testing::Not;
using Features = std::vector<std::uint64_t>;

Program with_fills(int count) {
  std::string text = "program p\nbuffer x tile=0 f16[4]\ninput x\n";
  for (int fill = 0; fill < count; ++fill) text += "fill x[0:8]\n";
  return parse_program(text + "output x\n");
}

Features features_of(ExternalPass& pass, int fills) {
  EXPECT_EQ(pass.run(with_fills(fills), {}), with_fills(fills));
  return {pass.features().begin(), pass.features().end()};
}

Features features_in(const std::string& list) {
  ExternalPass pass({.command = R"(echo '{"unchanged": true, "features": )" + list + "}'", .json = true});
  return features_of(pass, 0);
}

TEST(Feedback, TheFeaturesOfAnAnswerAreASet) {
  EXPECT_EQ(features_in(R"([1, "1", 1.5, -1, 1])").size(), 4U);
  EXPECT_EQ(features_in(R"([1, "a"])"), features_in(R"(["a", 1, "a"])"));
  EXPECT_EQ(features_in("null"), Features{});
  for (const char* wrong : {"3", "[[]]", "[true]"}) EXPECT_THROW(features_in(wrong), PassFault);
}

constexpr std::string_view kPlugin = R"(#include <tileproof/plugin.h>
using namespace tileproof;
static int first_use() { return 1000; }
static TileProgram pass(TileProgram program, Assumptions) {
  static const unsigned limit = first_use();
  for (unsigned index = 0; index < program.steps.size(); ++index) {
    if (index > limit)
      program.name = "long";
  }
  return program;
}
TILEPROOF_PLUGIN(pass)
)";

ExternalOptions plugin_built_with(std::string_view flags, const std::filesystem::path& folder) {
  write_file(folder / "mine.cpp", kPlugin);
  const std::string build =
      fmt::format("cd '{0}' && g++ -std=c++20 -shared -fPIC {1} -I'{2}' -I'{2}/include' mine.cpp -o mine.so",
                  folder.string(), flags, TILEPROOF_SOURCE_DIR);
  EXPECT_EQ(std::system(build.c_str()), 0);
  return {.plugin = folder / "mine.so"};
}

TEST(Feedback, APluginReportsTheSameEdgesInAnyProcessAndItsLines) {
  const ScratchFolder folder;
  const ExternalOptions options = plugin_built_with("-g -fsanitize-coverage=trace-pc", folder.path());
  ExternalPass one(options);
  const Features first = features_of(one, 1);
  EXPECT_NE(features_of(one, 0), first);
  EXPECT_EQ(features_of(one, 1), first);
  ExternalPass other(options);
  EXPECT_EQ(features_of(other, 10), features_of(other, 11));
  EXPECT_EQ(features_of(other, 1), first);
  CodeByPass code;
  one.take_coverage(code);
  EXPECT_THAT(code_text(code), HasSubstr("/mine.cpp: 8\n"));
}

TEST(Feedback, APluginBuiltForGcovWritesItsDataAndReportsNothing) {
  const ScratchFolder folder;
  ExternalPass pass(plugin_built_with("--coverage", folder.path()));
  EXPECT_EQ(features_of(pass, 1), Features{});
  pass.finish();
  EXPECT_TRUE(std::filesystem::exists(folder.path() / "mine.so-mine.gcda"));
}

TEST(Feedback, AServerThatOutstaysItsInputIsKilled) {
  const ScratchFolder folder;
  {
    ExternalPass pass(
        {.command = fmt::format("cat; touch '{}/closed'; sleep 600", folder.path().string()), .server = true});
    features_of(pass, 1);
  }
  EXPECT_TRUE(std::filesystem::exists(folder.path() / "closed"));
}

CodeCoverage file_with(const std::string& name, const std::vector<std::size_t>& lines,
                       const std::vector<std::size_t>& ran) {
  CodeCoverage code;
  for (const std::size_t line : lines) add_line(code.files[name].lines, line);
  for (const std::size_t line : ran) add_line(code.files[name].ran, line);
  return code;
}

TEST(Feedback, ARangeSpansLinesWithoutCodeAndNamesStayText) {
  const CodeByPass code{{"mine", file_with("<b>\033.py", {2, 3, 7, 31, 32, 40}, {2, 32})}};
  EXPECT_EQ(code_text(code), "  The code of mine: 2 of 6 lines ran. These never did:\n    <b> .py: 3-31, 40\n\n");
  EXPECT_THAT(code_html(code), testing::AllOf(HasSubstr("&#60;b&#62;"), HasSubstr("3-31, 40"), Not(HasSubstr("<b>"))));
}

TEST(Feedback, SumsAreBoundedAndTheSameInAnyOrder) {
  constexpr std::size_t kParts = 600;
  const auto part = [](std::size_t index) {
    return file_with(std::to_string(index % 300), {index, 1'000'000}, {index});
  };
  CodeCoverage forward;
  CodeCoverage backward;
  for (std::size_t index = 0; index < kParts; ++index) {
    add(forward, part(index));
    add(backward, part(kParts - 1 - index));
  }
  EXPECT_EQ(forward, backward);
  EXPECT_EQ(forward.files.size(), 256U);
  Batch batch;
  batch.tally.code["mine"] = forward;
  EXPECT_EQ(decode_batch(encode(batch)).tally.code, batch.tally.code);
}

}  // namespace
}  // namespace tileproof
