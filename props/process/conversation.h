// Talks to a stranger's code over its standard streams: as to a filter, or as to a server.
#pragma once

#include <atomic>

#include "props/process/child.h"
#include "props/process/shared_memory.h"

namespace tileproof {

/// The text as one word of a shell command.
std::string shell_quoted(const std::string& text);

/// The body of a shell command.
int exec_shell(const std::string& command);

/// A message to or from a server: its length in bytes, in decimal, on a line; then those bytes.
std::string framed(std::string_view message);

struct Reply {
  enum class End { Answered, Died, TimedOut, Flooded, Unframed };
  End end = End::Answered;
  std::string output{};
  std::string log{};            ///< The end of its standard error.
  std::optional<int> status{};  ///< As `waitpid` gives it, if it died. Only its owner always knows.
};

struct ReplyLimits {
  std::chrono::milliseconds time{};
  std::size_t output_bytes = 0;
};

class Conversation {
 public:
  /// `body` returns the exit status.
  explicit Conversation(const std::function<int()>& body);

  /// False in a fork of the owner, which may talk only after a `claim`.
  bool is_ours() const { return child_.is_ours(); }

  /// Takes a server for one `ask`, unless the owner or another of its forks has it, or it has ever failed to answer.
  bool claim();

  /// Gives it all of its input, and takes all that it writes until it exits.
  Reply filter(std::string_view input, const ReplyLimits& limits);

  /// Exchanges one framed message for another. After any end but `Answered`, the process is of no more use.
  Reply ask(std::string_view message, const ReplyLimits& limits);

  /// Closes the input of a server that is ours and idle, and gives it a short while to exit, as coverage tools need.
  void finish();

 private:
  Reply converse(std::string_view input, bool is_server, const ReplyLimits& limits);

  Shared<std::atomic<bool>> claimed_ = make_shared_memory<std::atomic<bool>>();
  Child child_;
};

}  // namespace tileproof
