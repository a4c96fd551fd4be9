// Descriptors, times and signals.
#pragma once

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>

#include "compiler/ir/errors.h"

namespace tileproof {

/// Closes its file descriptor, if it has one.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  void reset(int number = -1) {
    if (number_ >= 0) close(number_);
    number_ = number;
  }
  int number() const { return number_; }

 private:
  int number_;
};

/// By the clock that `start` is from.
template <typename Time>
double seconds_since(Time start) {
  return std::chrono::duration<double>(Time::clock::now() - start).count();
}

/// With the cause that `errno` gives.
[[noreturn]] inline void fail_to(std::string_view action) {
  throw InternalError(fmt::format("cannot {}: {}", action, std::strerror(errno)));
}

/// Whether people, schedulers and the kernel end a process with it, whatever the process does.
inline bool comes_from_outside(int signal) {
  constexpr std::array kSignals{SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXCPU};
  return std::ranges::count(kSignals, signal) > 0;
}

/// As in "was ended by signal 11 (Segmentation fault)".
inline std::string ending_text(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("was ended by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace tileproof
