#include "smt/solver.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <thread>
#include <utility>

#include "compiler/ir/errors.h"
#include "compiler/ir/limits.h"

namespace tileproof::smt {
namespace {

/// Otherwise Z3 takes over SIGINT during each query, and Ctrl-C would end the query instead of the program.
void leave_signals_alone(z3::solver& solver) { solver.set("ctrl_c", false); }

std::string to_smtlib(std::string_view name, const z3::expr_vector& premises, const z3::expr& formula,
                      Satisfiable answer) {
  const char* status = answer == Satisfiable::Yes ? "sat" : answer == Satisfiable::No ? "unsat" : "unknown";
  const z3::array<Z3_ast> terms(premises);
  const char* text = Z3_benchmark_to_smtlib_string(formula.ctx(), std::string(name).c_str(), "ALL", status, "",
                                                   terms.size(), terms.ptr(), formula);
  return text;
}

void write_query(const std::filesystem::path& directory, std::string_view name, const z3::expr_vector& premises,
                 const z3::expr& formula, Satisfiable answer) {
  static std::atomic<std::uint64_t> written{0};
  constexpr std::size_t kLongestName = 100;
  std::string stem(name.substr(0, kLongestName));
  std::ranges::replace_if(stem, [](char c) { return !is_name_char(c); }, '-');

  std::error_code ignored;  // Whatever went wrong shows when the file is written.
  std::filesystem::create_directories(directory, ignored);
  std::filesystem::path path;
  do {
    path = directory / fmt::format("{}-{:06}-{}.smt2", getpid(), written++, stem);
  } while (std::filesystem::exists(path, ignored));
  // Under its own name only once it is whole.
  const std::filesystem::path part = directory / fmt::format(".{}.part", path.stem().string());
  std::ofstream file(part);
  file << to_smtlib(stem, premises, formula, answer);
  file.close();
  std::error_code error;
  if (file) std::filesystem::rename(part, path, error);
  if (file && !error) return;
  std::filesystem::remove(part, ignored);
  throw InputError(fmt::format("cannot write {}", path.string()));
}

}  // namespace

/// Interrupts the solver that it watches, once that solver's time is up.
class Proof::Watchdog {
 public:
  ~Watchdog() {
    change([&] { stopping_ = true; });
    thread_.join();
  }

  z3::check_result check(z3::solver& solver, RunningClock::time_point deadline) {
    change([&] {
      watched_ = &solver;
      deadline_ = deadline;
    });
    const Z3_lbool result = Z3_solver_check(solver.ctx(), solver);  // Unlike solver.check(), it cannot throw.
    const std::lock_guard lock(mutex_);
    watched_ = nullptr;
    return z3::to_check_result(result);
  }

 private:
  void change(const auto& edit) {
    const std::lock_guard lock(mutex_);
    edit();
    // Waking the thread costs more than a small query does, so it sleeps on unless it would wake too late.
    if (stopping_ || deadline_ < wakes_at_) changed_.notify_one();
  }

  void run() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      wakes_at_ = deadline_;
      if (RunningClock::now() >= deadline_) {
        // An interrupt that comes just before the solver has started is lost, so it is repeated.
        if (watched_ != nullptr) Z3_solver_interrupt(watched_->ctx(), *watched_);
        wakes_at_ = RunningClock::after(std::chrono::milliseconds(watched_ != nullptr ? 5 : 1000));
      }
      changed_.wait_for(lock, std::min<RunningClock::duration>(wakes_at_ - RunningClock::now(), RunningClock::kTick));
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  z3::solver* watched_ = nullptr;
  RunningClock::time_point deadline_{};
  RunningClock::time_point wakes_at_{};
  bool stopping_ = false;
  std::thread thread_{[this] { run(); }};
};

std::optional<std::int64_t> Answer::integer(const z3::expr& term) const {
  std::int64_t value = 0;
  if (model && model->eval(term, /*model_completion=*/true).is_numeral_i64(value)) return value;
  return std::nullopt;
}

Solver::Solver(Logic logic) : incremental_(context_, z3::solver::simple()) {
  constexpr unsigned kSimplexEngine = 2;
  leave_signals_alone(incremental_);
  if (logic == Logic::Linear) incremental_.set("arith.solver", kSimplexEngine);
}

Proof::Proof(Solver& solver, const Options& options)
    : solver_(solver),
      smt2_dir_(options.smt2_dir),
      deadline_(RunningClock::after(options.timeout)),
      premises_(solver.context()) {}

// The C function reports no error by exception, as a destructor needs.
Proof::~Proof() {
  if (const auto open = static_cast<unsigned>(scopes_.size()) + (has_own_scope_ ? 1 : 0); open > 0)
    Z3_solver_pop(solver_.context_, solver_.incremental_, open);
}

void Proof::assume(const z3::expr& premise) {
  if (scopes_.empty() && !std::exchange(has_own_scope_, true)) solver_.incremental_.push();
  premises_.push_back(premise);
  solver_.incremental_.add(premise);
}

void Proof::push() {
  solver_.incremental_.push();
  scopes_.push_back(premises_.size());
}

void Proof::pop() {
  if (scopes_.empty()) throw InternalError("a proof popped more scopes than it pushed");
  solver_.incremental_.pop();
  premises_.resize(scopes_.back());
  scopes_.pop_back();
}

Answer Proof::ask(std::string_view name, const z3::expr& formula, const Effort& effort) {
  Answer answer{.reason = kOutOfTime};
  const bool from_scratch = effort.from_scratch || effort.alone;
  const z3::expr_vector premises = effort.alone ? z3::expr_vector(context()) : premises_;
  if (effort.simplify_first && !out_of_time() && formula.simplify().is_false()) {
    answer = {Satisfiable::No};
  } else if (!out_of_time()) {
    z3::solver solver = solver_.incremental_;
    if (from_scratch) {
      solver = z3::solver(context());
      leave_signals_alone(solver);
      solver.add(premises);
    } else {
      solver.push();
    }
    solver.add(formula);

    if (!watchdog_ && !effort.is_tiny) watchdog_ = std::make_unique<Watchdog>();
    const RunningClock::time_point deadline =
        effort.limit ? std::min(deadline_, RunningClock::after(*effort.limit)) : deadline_;
    const z3::check_result result = watchdog_ ? watchdog_->check(solver, deadline) : solver.check();
    // An interrupted Z3 may have cut corners, so nothing that it says after the deadline is believed.
    if (RunningClock::now() < deadline) {
      if (result == z3::sat) answer = {Satisfiable::Yes, solver.get_model()};
      if (result == z3::unsat) answer = {Satisfiable::No};
      if (result == z3::unknown) answer.reason = "the solver gave up: " + solver.reason_unknown();
    }
    if (!from_scratch) solver.pop();
  }
  if (!smt2_dir_.empty()) write_query(smt2_dir_, name, premises, formula, answer.satisfiable);
  return answer;
}

}  // namespace tileproof::smt
