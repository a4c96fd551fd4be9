// The pass `external`: someone else's command or plugin, run in a process of its own and trusted in nothing.
#pragma once

#include <memory>

#include "compiler/driver/pipeline.h"
#include "props/oracles/outcome.h"
#include "props/outside/process.h"

namespace tileproof {

constexpr std::string_view kExternalPass = "external";

struct ExternalOptions {
  std::string command{};  ///< For /bin/sh.
  std::string plugin{};   ///< In place of a command.
  bool json = false;
  bool server = false;
};

/// The pass gave no program.
struct PassFault : std::runtime_error {
  explicit PassFault(Finding what) : std::runtime_error(what.headline), finding(std::move(what)) {}
  Finding finding;
};

/// The user's mistake, and no fault of the pass.
struct CannotStart : InputError {
  using InputError::InputError;
};

class ExternalPass {
 public:
  explicit ExternalPass(ExternalOptions options) : options_(std::move(options)) {}

  /// For each run. It keeps its own time, so that a run that hangs still leaves its log.
  void set_timeout(std::chrono::milliseconds timeout) { timeout_ = timeout; }

  /// Throws CannotStart if it does not even start on a tiny program.
  void require_start() const;

  /// Throws PassFault or CannotStart. Asked the same twice running, it repeats its answer without a run.
  TileProgram run(const TileProgram& program, const PassContext& context);

  /// Runs it again on the program of the last `run`, in a fresh process. A finding if it now answers otherwise.
  std::optional<Finding> find_nondeterminism() const;

  /// What to report of a finding against the last `run`: that, with the log; or that a second run differs.
  Finding confirmed(Finding finding) const;

  /// Its standard error in the last `run`.
  const std::string& log() const { return last_->answer.log; }

 private:
  struct Answer {
    std::optional<TileProgram> program{};
    Finding fault{};  ///< If there is no program.
    std::string log{};
  };

  struct Run {
    pid_t caller = 0;
    std::string request{};
    Answer answer{};
  };

  bool is_server() const { return options_.server || !options_.plugin.empty(); }
  std::string request_for(const TileProgram& program, Assumptions allowed) const;
  Reply call(std::unique_ptr<Process>& process, const std::string& request, std::chrono::milliseconds timeout) const;
  Answer answer_to(const std::string& request, std::unique_ptr<Process>& process) const;
  Answer parsed(const std::string& output) const;

  ExternalOptions options_;
  std::chrono::milliseconds timeout_ = std::chrono::seconds(10);
  std::unique_ptr<Process> server_;
  std::optional<Run> last_;
};

/// Its row for a table of passes.
Pass external_row(const std::shared_ptr<ExternalPass>& external, bool may_round);

}  // namespace tileproof
