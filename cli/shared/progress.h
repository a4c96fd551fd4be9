// What a long command says while it runs, and how it is asked to stop.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "compiler/ir/program.h"
#include "props/oracles/check.h"

namespace tileproof::cli {

/// One line on standard error that rewrites itself, if that is a terminal. It is gone once this is destroyed.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// False after Ctrl-C, which asks the work to stop.
  bool operator()(const std::string& text);

 private:
  bool on_terminal_;
  std::chrono::steady_clock::time_point shown_;
};

/// Says on standard error what a long command is about to do: from the start for a model of about a transformer layer
/// or more, and otherwise after ten seconds.
Progress milestones_for(const Program& program);

/// From now on, the first SIGINT or SIGTERM only makes `was_interrupted` true.
void catch_interrupts();
bool was_interrupted();

/// Runs `work` with a progress line as the `on_progress` of its options.
template <typename Options>
auto with_progress(Options options, const auto& work) {
  ProgressLine line;
  options.on_progress = std::ref(line);
  return work(options);
}

}  // namespace tileproof::cli
