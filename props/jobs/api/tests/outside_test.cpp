// Outside passes through the real binary, as their authors meet them.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <regex>
#include <sstream>

#include "compiler/io/files.h"
#include "props/tests/support.h"
#include "testing/seed.h"

namespace tileproof {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kCheck = "./tileproof check examples/passes/two_clears.tile ";

/// Each test has a folder that looks like a checkout, with the binary as ./tileproof.
class Outside : public testing::Test {
 protected:
  Outside() {
    fs::copy(TILEPROOF_SOURCE_DIR "/examples", path("examples"), fs::copy_options::recursive);
    fs::create_symlink(TILEPROOF_BUILD_DIR "/tileproof", path("tileproof"));
  }

  fs::path path(const std::string& name) const { return folder_.path() / name; }

  /// Both of the script's streams.
  std::string expect_exit(int exit, const std::string& script) const {
    // A version manager's wrapper takes many times as long to start as the system's Python.
    write_file(path("script"), "PATH=/usr/bin:$PATH\n" + script);
    const int status =
        std::system(fmt::format("cd '{}' && sh script >said 2>&1 </dev/null", path("").string()).c_str());
    std::string said = read_file(path("said"));
    EXPECT_EQ(WEXITSTATUS(status), exit) << script << '\n' << said;
    return said;
  }

  std::string check(int exit, std::string_view options) const {
    return expect_exit(exit, fmt::format("{}{}", kCheck, options));
  }

  void expect_kind(std::string_view kind, std::string_view options) const {
    EXPECT_THAT(check(1, fmt::format("--json {}", options)), HasSubstr(fmt::format("\"external:{}:", kind)));
  }

 private:
  ScratchFolder folder_;
};

/// In a console block, each `$` line is run. The lines under it must be in its output, but for `...`, under any seed.
TEST_F(Outside, TutorialRunsAsWritten) {
  std::istringstream tutorial(read_file(TILEPROOF_SOURCE_DIR "/docs/tutorial.md"));
  std::string said;
  bool in_console = false;
  int commands = 0;
  for (std::string line; std::getline(tutorial, line);) {
    if (line.starts_with("```")) {
      in_console = line == "```console";
    } else if (in_console && line.starts_with("$ ")) {
      said = expect_exit(
          line.ends_with("# exits 1") ? 1 : 0,
          std::regex_replace(line.substr(2), std::regex("--seed [0-9]+"), fmt::format("--seed {}", test_seed())));
      ++commands;
    } else if (in_console) {
      EXPECT_THAT(said, HasSubstr(line.substr(0, line.find("..."))));
    }
  }
  EXPECT_GE(commands, 6);
}

TEST_F(Outside, EachWayToMisbehaveHasItsKind) {
  expect_kind("crash", "--pass-cmd 'cat; exit 3'");
  expect_kind("crash", "--pass-cmd 'kill -s SEGV $$'");
  expect_kind("crash", "--pass-cmd 'grep -q gemm && exit 127'");
  expect_kind("crash", "--pass-cmd 'grep -q gemm && cat missing'");
  expect_kind("hang", "--pass-cmd 'sleep 60' --pass-timeout 100ms");
  expect_kind("empty", "--pass-cmd true");
  expect_kind("malformed", "--pass-cmd 'echo nonsense'");
  expect_kind("malformed", "--pass-cmd 'echo {}' --pass-format json");
  expect_kind("malformed", "--pass-cmd 'echo hello; cat' --pass-server");
  expect_kind("flood", "--pass-cmd yes");
  expect_kind("interface", "--pass-cmd 'grep -v \"output b\"'");
}

TEST_F(Outside, TwoAnswersForOneProgramAreAFaultOfTheirOwn) {
  expect_kind("nondeterministic", "--pass-cmd 'mkdir once || cat'");
  expect_kind("nondeterministic", "--pass-cmd 'mkdir twice && grep -v \"fill b\" || cat'");
}

TEST_F(Outside, AFindingQuotesStandardError) {
  EXPECT_THAT(check(1, "--pass-cmd 'echo my reason >&2; grep -v fill'"), HasSubstr("| my reason"));
}

TEST_F(Outside, WhatCannotStartIsBadUsage) {
  for (const char* command : {"verify --cases 5", "check examples/k_tail.tile", "compile examples/k_tail.tile"}) {
    for (const char* pass : {"--pass-cmd ./missing", "--plugin missing.so", "--pass-cmd 'python3 missing.py'",
                             "--pass-cmd 'sed -f ./missing.sed'", "--pass-cmd \"python3 -c 'import not_installed'\""})
      EXPECT_THAT(expect_exit(2, fmt::format("./tileproof {} {}", command, pass)), HasSubstr("cannot start"));
  }
}

TEST_F(Outside, APassThatOnlyReformatsIsNotExercised) {
  check(3, "--pass-cmd 'echo \"# hello\"; sed -e s/24:32/0x18:0x20/ -e s/two_clears/other/'");
  // Whatever is generated comes back from JSON as it went, and `cat` is a server that changes nothing.
  EXPECT_THAT(expect_exit(3, "./tileproof verify --seed 1 --cases 10 --pass-cmd cat --pass-format json --pass-server"),
              HasSubstr("not exercised"));
}

TEST_F(Outside, RoundingExcusesNoFaultAndPassesNoDifference) {
  const std::string other_values = "--pass-cmd \"sed '/^output y/i fill y[0:8]'\"";
  expect_kind("mismatch", other_values);
  expect_kind("mismatch", other_values + " --may-round");
  expect_kind("junk", "--pass-cmd 'grep -v fill' --may-round");
  check(0, "--pass-cmd 'grep -v \"fill b\"' --may-round");
}

TEST_F(Outside, CompilingReportsAPassThatGivesNoSafeProgram) {
  for (const char* command : {"compile", "run", "cost"}) {
    for (const char* pass : {"false", "'sed s/24:32/24:320/'"})
      expect_exit(1, fmt::format("./tileproof {} examples/k_tail.tile --pass-cmd {}", command, pass));
  }
  EXPECT_THAT(expect_exit(0, "./tileproof compile examples/k_tail.tile --after place --pass-cmd 'grep -v fill'"),
              AllOf(HasSubstr("at=0x"), Not(HasSubstr("fill"))));
}

/// The reader of a FIFO ends only when every process that holds it open has.
TEST_F(Outside, NothingThatAPassStartsOutlivesIt) {
  expect_exit(0,
              "mkfifo held; ./tileproof compile examples/k_tail.tile --pass-cmd 'exec 3>held; sleep 60 & cat' &"
              "timeout 20 cat held");
  expect_exit(0, fmt::format("mkfifo kept; {}--pass-cmd 'exec 3>kept; sleep 60 & echo >&3; sleep 60' &"
                             "{{ read started; kill -s KILL $!; timeout 20 cat; }} <kept",
                             kCheck));
}

TEST_F(Outside, AReplayLineCarriesTheCommandAndTheCaseDoesNot) {
  const std::string said = expect_exit(1, R"(./tileproof verify --seed 1 --cases 1 --pass-cmd "echo 'my own'")");
  const std::size_t at = said.find("tileproof check ");
  ASSERT_NE(at, std::string::npos);
  EXPECT_THAT(expect_exit(1, "./" + said.substr(at, said.find('\n', at) - at)), HasSubstr("| my own"));
  // The reports quote the replay line for a person to run. Nothing that tileproof reads back may hold it.
  expect_exit(1, "grep -r echo findings --exclude=report.html --exclude=junit.xml");
  EXPECT_THAT(expect_exit(2, "./tileproof check $(ls findings/*.tile findings/*.graph 2>/dev/null | head -1)"),
              HasSubstr("--pass-cmd"));
}

TEST_F(Outside, APluginBuildsAgainstWhatIsInstalled) {
  expect_exit(0, "cmake --install '" TILEPROOF_BUILD_DIR
                 "' --prefix P && g++ -std=c++20 -shared -fPIC -IP/include "
                 "-IP/include/tileproof examples/passes/drop_overwritten_fills.cpp -o pass.so && "
                 "P/bin/tileproof verify --seed 1 --cases 30 --after lower --plugin pass.so");
  write_file(path("old.cpp"), "extern \"C\" const unsigned long long tileproof_plugin[3]{0, 0, 0};");
  expect_exit(0, "g++ -shared -fPIC old.cpp -o old.so");
  EXPECT_THAT(check(2, "--plugin old.so"), HasSubstr("built for plugin version 0"));
}

TEST_F(Outside, ABuiltPluginFindsEveryFunctionThatWasEverDeclaredForIt) {
  const std::string exported = expect_exit(0, "nm -DC --defined-only tileproof | grep -oE ' tileproof::[a-z_]+[[(]'");
  std::istringstream names(
      "accesses add_buffer advance all_of_type allocated_bytes assumption_names call_refusal count_steps dense_storage "
      "element_count family_of find_defect for_each_access for_each_executed for_each_mention is_placed kernel_syntax "
      "local_cycles machine_defect order_defect order_granules physical_bytes remove_unused_buffers resolve step_word "
      "storage_defect tile_of type_defect whole_port whole_span");
  for (std::string name; names >> name;)
    EXPECT_TRUE(exported.find("::" + name + '(') < exported.size() ||
                exported.find("::" + name + '[') < exported.size())
        << name;
}

}  // namespace
}  // namespace tileproof
