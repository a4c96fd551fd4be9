// What a newcomer meets first: help, version, colour and completion.
#include <sstream>

#include "cli/tests/fixture.h"

namespace tileproof {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Usage : public Cli {
 protected:
  /// What Tab offers after these words, for a word that begins so.
  std::vector<std::string> offered(const std::string& words, const std::string& begun = "") const {
    std::istringstream said(bash(fmt::format(R"(. '{}/cli/completion.bash'
COMP_WORDS=("$T" {} '{}')
COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
_tileproof "$T" "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
echo "${{COMPREPLY[@]}}")",
                                             TILEPROOF_SOURCE_DIR, words, begun)));
    return {std::istream_iterator<std::string>(said), {}};
  }

  /// The command after "Example: tileproof", or nothing.
  std::string example_of(const std::string& command) const {
    constexpr std::string_view kMark = "\nExample: tileproof ";
    const std::string help = expect_exit(0, command + " --help").out;
    const std::size_t at = help.find(kMark);
    if (at == std::string::npos) return "";
    const std::string rest = help.substr(at + kMark.size());
    return rest.substr(0, rest.find('\n'));
  }
};

TEST_F(Usage, EachCommandHasAnExampleThatRuns) {
  fs::create_directory_symlink(".", path("examples"));
  expect_exit(0, "corpus add k_tail.tile");
  // What is added keeps a long run short, or leaves what a later example reads.
  const std::map<std::string, std::string> added{
      {"verify", " --cases 5 --out night/shard-0"}, {"run", " -O0"}, {"compile", " -O0"}};
  std::vector<std::string> commands = offered("");
  for (const std::string& command : offered("corpus")) commands.push_back("corpus " + command);
  ASSERT_GE(commands.size(), 14);
  for (const std::string& command : commands) {
    const std::string example = example_of(command);
    ASSERT_THAT(example, testing::StartsWith(command));
    expect_exit(command == "check" ? 1 : 0, example + (added.contains(command) ? added.at(command) : ""));
  }
}

TEST_F(Usage, TheVersionIsOneLine) {
  EXPECT_THAT(expect_exit(0, "--version").out, testing::MatchesRegex("tileproof [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST_F(Usage, OnlyATerminalWithoutNoColorGetsColour) {
  const auto on_terminal = [&](const std::string& setting) {
    return bash(setting + R"( script -qec '"$T" check k_tail.tile' /dev/null)");
  };
  EXPECT_THAT(on_terminal("NO_COLOR="), HasSubstr("\033["));
  EXPECT_THAT(on_terminal("NO_COLOR=1"), testing::AllOf(HasSubstr("PASS"), Not(HasSubstr("\033["))));
  EXPECT_THAT(bash(R"(NO_COLOR= "$T" check k_tail.tile)"), Not(HasSubstr("\033[")));
}

TEST_F(Usage, AMistypedCommandOrOptionGetsASuggestion) {
  EXPECT_THAT(expect_exit(2, "corpus lst").err, HasSubstr("did you mean 'list'?\nSee 'tileproof corpus --help'"));
  EXPECT_THAT(expect_exit(2, "verify --sead 1").err, HasSubstr("did you mean '--seed'"));
  EXPECT_THAT(expect_exit(2, "corpus run --corpsu=x").err, HasSubstr("did you mean '--corpus'"));
  EXPECT_THAT(expect_exit(2, "check k_tail.tile --pass-format jsn").err, HasSubstr("did you mean 'json'"));
  EXPECT_THAT(expect_exit(2, "run k_tail.tile --engine fast").err, HasSubstr("the choices are sim, interp"));
  EXPECT_THAT(expect_exit(2, "check extend_fill.rule").err, HasSubstr("'prove' takes a rule"));
}

TEST_F(Usage, HelpIsAlsoACommand) {
  EXPECT_EQ(expect_exit(0, "help").out, expect_exit(0, "--help").out);
  EXPECT_EQ(expect_exit(0, "help corpus add").out, expect_exit(0, "corpus add --help").out);
}

TEST_F(Usage, CompletionOffersCommandsOptionsAndChoices) {
  EXPECT_THAT(offered("", "ver"), ElementsAre("verify"));
  EXPECT_THAT(offered("corpus"), ElementsAre("run", "add", "list"));
  EXPECT_THAT(offered("corpus add", "--k"), ElementsAre("--known"));
  EXPECT_THAT(offered("verify --seed 1", "--j"), ElementsAre("--json", "--jobs"));
  EXPECT_THAT(offered("run small.graph --engine"), ElementsAre("sim", "interp"));
  EXPECT_THAT(offered("prove --pass"), Contains("merge-fills"));
  EXPECT_THAT(offered("check --without", "place,merge"), ElementsAre("place,merge-fills"));
  EXPECT_THAT(offered("verify --family", "z"), ElementsAre("zero-ranges"));
  EXPECT_THAT(offered("check", "sm"), IsEmpty());
}

}  // namespace
}  // namespace tileproof
