#include "cli/shared/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "props/jobs/case_jobs.h"
#include "props/process/system.h"

namespace tileproof::cli {
namespace {

volatile std::sig_atomic_t interrupted = 0;

void note_interrupt(int /*signal*/) { interrupted = 1; }

}  // namespace

ProgressLine::ProgressLine() : on_terminal_(isatty(STDERR_FILENO) != 0) { catch_interrupts(); }

ProgressLine::~ProgressLine() {
  if (on_terminal_) std::fputs("\r\033[K", stderr);
}

bool ProgressLine::operator()(const std::string& text) {
  const auto now = std::chrono::steady_clock::now();
  if (on_terminal_ && now - shown_ >= std::chrono::milliseconds(100)) {
    shown_ = now;
    fmt::print(stderr, "\r{}\033[K", text);
  }
  return !was_interrupted();
}

Progress milestones_for(const Program& program) {
  const int quiet_seconds = model_elements(program) >= kLayerElements ? 0 : 10;
  return [quiet_seconds, start = std::chrono::steady_clock::now()](const std::string& line) {
    const auto passed = static_cast<int>(seconds_since(start));
    if (passed >= quiet_seconds) fmt::print(stderr, "[{:>4} s] {}\n", passed, line);
  };
}

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = note_interrupt;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

bool was_interrupted() { return interrupted != 0; }

}  // namespace tileproof::cli
