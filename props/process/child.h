// A forked process and its pipes. It does not outlive its owner, and whatever it does, its owner lives on.
//
// A stranger's code may start processes of its own, so it gets a process group:
//
//     owner ──── lifeline ────► warden   leads the group, and kills it when the lifeline closes
//       └─ stdin, stdout, stderr ─► the code, and whatever it starts
//
// The kernel closes the lifeline however the owner ends, so not even SIGKILL leaves the group behind.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "props/process/system.h"
#include "smt/running_clock.h"

namespace tileproof {

using Clock = RunningClock;

/// What a shell exits with when it cannot run a command.
constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

class Child {
 public:
  enum class Code {
    Ours,       ///< It stays in our job, and so is suspended with us. It has only an output, and our standard error.
    Strangers,  ///< Its only descriptors are three pipes, as its standard streams.
  };

  /// `body` is given the descriptor of its output, and returns its exit status.
  Child(Code code, const std::function<int(int output)>& body);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Returns when one of them may have news or, if `writing`, room for input; or else after a short while.
  static void wait_for_any(std::span<const Child* const> children, bool writing = false);

  /// False in a fork of the owner.
  bool is_ours() const;

  /// None of these three blocks. A read says whether it got anything.
  void write_some(std::string_view& input);
  bool read_output(std::string& into) { return read_some(output_, into); }
  bool read_errors(std::string& into) { return read_some(errors_, into); }

  void close_input() { input_.reset(); }
  bool has_closed_output() const { return output_.number() < 0; }

  bool has_exited();
  void await_exit();

  /// As `waitpid` gives it, once it has exited. Only its owner always knows.
  const std::optional<int>& status() const { return status_; }

  /// Returns once it has stopped or ended.
  void suspend() const;
  void resume() const;

  /// With its group, if it has one.
  void kill() const;

 private:
  static void open_pipe(Descriptor& reading, Descriptor& writing);
  static bool read_some(Descriptor& from, std::string& into);
  void start_warden();

  pid_t owner_;
  pid_t warden_ = -1;
  pid_t pid_ = -1;
  std::optional<int> status_;
  Descriptor lifeline_;
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
};

}  // namespace tileproof
