#include "props/process/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <thread>

namespace tileproof {
namespace {

constexpr int kFirstFreeDescriptor = STDERR_FILENO + 1;

[[noreturn]] void run_warden(int lifeline) {
  // A script may signal its whole group to clean up after itself.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  if (setpgid(0, 0) != 0) _exit(1);
  dup2(lifeline, STDIN_FILENO);
  closefrom(STDOUT_FILENO);
  char unused = 0;
  while (read(STDIN_FILENO, &unused, 1) < 0 && errno == EINTR) {
  }
  kill(0, SIGKILL);
  _exit(1);
}

/// It joins the group before it lets go of its copy of the lifeline, so the warden cannot miss it.
void become_stranger(pid_t group, const std::array<int, 3>& standard) {
  if (setpgid(0, group) != 0) _exit(kCannotExecute);
  for (int number = 0; number < kFirstFreeDescriptor; ++number) dup2(standard[number], number);
  closefrom(kFirstFreeDescriptor);
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE}) std::signal(signal, SIG_DFL);
}

void become_worker() {
  // The parent decides when to stop.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_IGN);
  // Standard output is the report's, and a pass may print.
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

[[noreturn]] void run_body(const std::function<int(int)>& body, int output) {
  // A pass that crashes does so in many cases, and in many more while they shrink.
  const rlimit no_core_dumps{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_dumps);
  try {
    _exit(body(output));
  } catch (const std::exception& error) {
    fmt::print(stderr, "uncaught exception: {}\n", error.what());
  } catch (...) {
    std::fputs("uncaught exception\n", stderr);
  }
  _exit(1);
}

int wait_for_exit(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

/// Only its parent can wait for a process, but until then a field of its `stat` tells how it ended.
std::optional<int> status_of_unreaped(pid_t process) {
  constexpr int kExitCodeField = 52;
  std::ifstream file(fmt::format("/proc/{}/stat", process));
  std::string line;
  std::getline(file, line);
  // The second field is its name in brackets, which may hold anything.
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < kExitCodeField; ++field) fields >> skipped;
  int status = 0;
  return fields >> status && status != 0 ? std::optional(status) : std::nullopt;
}

}  // namespace

void Child::open_pipe(Descriptor& reading, Descriptor& writing) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) fail_to("make a pipe");
  // If one of our own standard streams is closed, the pipe has its number, which the child needs for another.
  reading.reset(fcntl(ends[0], F_DUPFD_CLOEXEC, kFirstFreeDescriptor));
  writing.reset(fcntl(ends[1], F_DUPFD_CLOEXEC, kFirstFreeDescriptor));
  for (const int end : ends) close(end);
  if (reading.number() < 0 || writing.number() < 0) fail_to("make a pipe");
}

void Child::start_warden() {
  Descriptor watched;
  open_pipe(watched, lifeline_);
  warden_ = fork();
  if (warden_ < 0) fail_to("start a process");
  if (warden_ == 0) run_warden(watched.number());
  // On both sides of each fork, since either may run first.
  setpgid(warden_, warden_);
}

Child::Child(Code code, const std::function<int(int)>& body) : owner_(getpid()) {
  std::fflush(nullptr);
  // The child shares the clock only if it has been read before the fork.
  Clock::now();
  std::array<Descriptor, 3> theirs;
  if (code == Code::Strangers) {
    start_warden();
    open_pipe(theirs[0], input_);
    open_pipe(errors_, theirs[2]);
  }
  open_pipe(output_, theirs[1]);
  for (const Descriptor* ours : {&input_, &output_, &errors_}) {
    if (ours->number() >= 0) fcntl(ours->number(), F_SETFL, O_NONBLOCK);
  }
  pid_ = fork();
  if (pid_ < 0) fail_to("start a process");
  if (pid_ == 0 && code == Code::Ours) {
    output_.reset();
    become_worker();
    run_body(body, theirs[1].number());
  }
  if (pid_ == 0) {
    become_stranger(warden_, {theirs[0].number(), theirs[1].number(), theirs[2].number()});
    run_body(body, STDOUT_FILENO);
  }
  if (code == Code::Strangers) setpgid(pid_, warden_);
}

Child::~Child() {
  if (!is_ours()) return;
  kill();
  await_exit();
  if (warden_ > 0) wait_for_exit(warden_);
}

void Child::wait_for_any(std::span<const Child* const> children, bool writing) {
  timespec pause{0, Clock::duration(Clock::kTick).count()};
  std::vector<pollfd> pipes;
  for (const Child* child : children) {
    pipes.insert(pipes.end(), {{writing ? child->input_.number() : -1, POLLOUT, 0},
                               {child->output_.number(), POLLIN, 0},
                               {child->errors_.number(), POLLIN, 0}});
    // No pipe announces an exit, but closing the output nearly always comes just before it.
    if (child->has_closed_output()) pause.tv_nsec = 200'000;
  }
  ppoll(pipes.data(), pipes.size(), &pause, nullptr);
}

bool Child::is_ours() const { return owner_ == getpid(); }

/// One read takes all that a pipe of the usual size holds.
bool Child::read_some(Descriptor& from, std::string& into) {
  if (from.number() < 0) return false;
  std::array<char, 1 << 16> block;
  const ssize_t got = read(from.number(), block.data(), block.size());
  if (got == 0) from.reset();
  if (got > 0) into.append(block.data(), got);
  return got > 0;
}

void Child::write_some(std::string_view& input) {
  // A pass need not read its input, and that must not end us.
  struct sigaction ignore{};
  struct sigaction usual{};
  ignore.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &ignore, &usual);
  const ssize_t written = write(input_.number(), input.data(), input.size());
  if (written >= 0) {
    input.remove_prefix(written);
  } else if (errno != EAGAIN && errno != EINTR) {
    input = {};
  }
  sigaction(SIGPIPE, &usual, nullptr);
}

bool Child::has_exited() {
  if (!is_ours()) {
    if (has_closed_output() && !status_) status_ = status_of_unreaped(pid_);
    return has_closed_output();
  }
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) status_ = status;
  return status_.has_value();
}

void Child::await_exit() {
  if (!status_) status_ = wait_for_exit(pid_);
}

void Child::suspend() const {
  // A SIGCONT to the whole job cancels a stop, so one signal and a wait might wait for ever.
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    siginfo_t news{};
    ::kill(pid_, SIGSTOP);
    if (waitid(P_PID, static_cast<id_t>(pid_), &news, WSTOPPED | WEXITED | WNOWAIT | WNOHANG) != 0 || news.si_pid != 0)
      return;
    Clock::now();
  }
}

void Child::resume() const { ::kill(pid_, SIGCONT); }

void Child::kill() const {
  if (warden_ > 0) ::kill(-warden_, SIGKILL);
  // It may have left the group. Only its owner can be sure that the number is still its.
  if (is_ours() && !status_) ::kill(pid_, SIGKILL);
}

}  // namespace tileproof
