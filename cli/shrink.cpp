#include "props/shrink/shrink.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include "cli/shared/models.h"
#include "cli/shared/options.h"
#include "cli/shared/output.h"
#include "cli/shared/pipelines.h"
#include "cli/shared/progress.h"
#include "compiler/io/files.h"
#include "props/campaign/isolate.h"

namespace tileproof::cli {
namespace {

/// Runs the user's command on candidates, in a folder of its own.
class CommandJudge {
 public:
  explicit CommandJudge(std::string command) : command_(std::move(command)) {
    std::string pattern = (std::filesystem::temp_directory_path() / "tileproof-XXXXXX").string();
    if (mkdtemp(pattern.data()) == nullptr) throw InputError("cannot make a folder like " + pattern);
    folder_ = pattern;
  }
  CommandJudge(const CommandJudge&) = delete;
  CommandJudge& operator=(const CommandJudge&) = delete;
  ~CommandJudge() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  int status_on(const Case& candidate) const {
    const auto path =
        folder_ / (std::holds_alternative<Graph>(candidate.program) ? "candidate.graph" : "candidate.tile");
    write_file(path, to_text(CaseFile{candidate}));
    const int status = std::system(
        fmt::format("exec </dev/null >/dev/null 2>&1; {} {}", command_, shell_quoted(path.string())).c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }

 private:
  std::string command_;
  std::filesystem::path folder_;
};

/// Whatever the command's status means, it must stay the same, so that shrinking cannot slip to another failure.
CaseFile shrink_by_command(const Case& content, const Arguments& arguments, const ShrinkBudget& budget) {
  constexpr int kCannotExecute = 126;
  constexpr int kNotFound = 127;
  const CommandJudge command(arguments.test);
  const int status = command.status_on(content);
  if (status == kCannotExecute || status == kNotFound)
    throw InputError(fmt::format("the --test command cannot start: {}", arguments.test));
  if (status == 0) throw InputError("the --test command exits with 0 on the case, so there is no failure to keep");
  return {shrink_with(
      content, "", [&](const Case& candidate, std::string&) { return command.status_on(candidate) == status; },
      budget)};
}

CaseFile shrink_by_checks(Case content, const Arguments& arguments, Verifier verifier, const ShrinkBudget& budget) {
  verifier.trials = thorough_trials(content.program);
  Outcome outcome = check_isolated(content, verifier);
  if (outcome.result == Result::Pass && !content.validate) {
    // The fault may need values that no draw had, such as an Inf in stale data.
    content.validate = true;
    verifier.trials = 0;
    outcome = check_isolated(content, verifier);
  }
  require_safe_source(outcome, content, arguments);
  if (verdict_of(outcome) != Verdict::Fail)
    throw InputError(fmt::format("{} does not fail, so there is nothing to shrink", arguments.file));
  const auto [smallest, finding] = shrink(content, outcome.finding, verifier, budget);
  return failing_case_file(smallest, finding);
}

}  // namespace

Exit shrink_command(const Arguments& arguments) {
  const Verifier verifier = verifier_of(arguments);
  const Case content = load_case(arguments, verifier);
  const ShrinkBudget budget{parse_time(arguments.time, "--time", std::chrono::minutes(2)),
                            [] { return !was_interrupted(); }};
  catch_interrupts();
  const CaseFile shrunk = arguments.test.empty() ? shrink_by_checks(content, arguments, verifier, budget)
                                                 : shrink_by_command(content, arguments, budget);
  const std::size_t steps = count_steps(shrunk.content.program);
  if (!arguments.output_file.empty()) write_file(arguments.output_file, to_text(shrunk));
  if (arguments.json) {
    print_json({{"steps", steps},
                {"steps_before", count_steps(content.program)},
                {"signature", shrunk.signature},
                {"case", arguments.output_file},
                {"text", to_text(shrunk)}});
    return Exit::Holds;
  }
  if (arguments.output_file.empty()) print(to_text(shrunk));
  fmt::print(stderr, "shrunk from {} steps to {}\n", count_steps(content.program), steps);
  return Exit::Holds;
}

}  // namespace tileproof::cli
