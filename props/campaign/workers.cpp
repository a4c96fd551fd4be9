#include "props/campaign/workers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <set>
#include <span>
#include <utility>

#include "props/campaign/record.h"
#include "props/oracles/foreign_compiler.h"
#include "props/oracles/isolate.h"

namespace tileproof {
namespace {

/// A worker reports many cases at once, so that the parent's work does not grow with the speed of the cases.
constexpr std::chrono::milliseconds kBatchTime{250};

/// The turns that a worker has taken since its last report. If it dies, another runs them again.
struct Unreported {
  std::atomic<std::size_t> count = 0;
  std::array<std::uint64_t, 1024> turns{};
};

struct SharedQueue {
  std::atomic<std::uint64_t> taken = 0;
  std::atomic<bool> stop = false;
};

/// The turns that a worker has taken ahead, so that a foreign compiler can take their programs all at once.
struct Prepared {
  std::deque<std::uint64_t> turns{};
  std::size_t most = 4;
};

struct Worker {
  Shared<Unreported> unreported = make_shared_memory<Unreported>();
  std::vector<std::uint64_t> inherited{};  ///< From the worker that it replaces.
};

/// Only the parent counts, and it takes a batch whole or not at all. So its tally is always that of its done cases.
class CaseRunner {
 public:
  CaseRunner(const CasePlan& plan, const Verifier& verifier, int jobs, const WorkerEvents& events)
      : plan_(plan),
        verifier_(verifier),
        events_(events),
        left_over_(plan.skip.pending.begin(), plan.skip.pending.end()),
        tally_(verifier.mlir ? Tally{.fired = {{verifier.mlir->name(), 0}}}
                             : empty_tally(plan.joining.passes, verifier.passes, !plan.source)),
        done_(plan.skip),
        jobs_(jobs),
        pool_(jobs) {}

  Tally run() {
    const Clock::time_point start = Clock::now();
    if (plan_.time && plan_.time->count() == 0) {
      if (left_over_.empty()) return tally_;
      queue_->stop = true;
    }
    for (int job = 0; job < jobs_; ++job) start_worker({});
    while (!pool_.is_idle()) {
      pool_.advance();
      if (pool_.is_idle()) {
        if (std::vector<std::uint64_t> turns = dropped_turns(); !turns.empty()) start_worker(std::move(turns));
      }
      if (events_.on_done) events_.on_done(tally_, done_);
      if ((events_.on_tick && !events_.on_tick(tally_)) || (plan_.time && Clock::now() - start >= *plan_.time))
        queue_->stop = true;
    }
    return tally_;
  }

 private:
  std::uint64_t index_at(std::uint64_t turn) const { return turn * plan_.shards + plan_.shard; }

  void start_worker(std::vector<std::uint64_t> inherited) {
    const auto worker = std::make_shared<Worker>();
    worker->inherited = std::move(inherited);
    pool_.add({[=, this](const Parent& parent) { work(parent, *worker); },
               [this](const std::string& message) { hear(message); },
               [=, this](const Death& death) {
                 replace(*worker, death);
                 return false;
               }});
  }

  /// Turns that were taken once are run even after a stop, so that a campaign ends without gaps.
  std::optional<std::uint64_t> take_turn(std::span<const std::uint64_t>& inherited) const {
    if (!inherited.empty()) return std::exchange(inherited, inherited.subspan(1)).front();
    if (queue_->stop && queue_->taken >= left_over_.size()) return std::nullopt;
    return nth_turn(queue_->taken++);
  }

  /// It takes more turns at once while that is quick, since a campaign that stops must first finish them.
  std::optional<std::uint64_t> take_prepared_turn(std::span<const std::uint64_t>& inherited, Prepared& prepared) const {
    constexpr std::size_t kMostAhead = 256;
    constexpr std::chrono::seconds kQuick{1};
    if (prepared.turns.empty()) {
      std::vector<Case> cases;
      for (std::optional<std::uint64_t> turn; cases.size() < prepared.most && (turn = take_turn(inherited));) {
        prepared.turns.push_back(*turn);
        cases.push_back(plan_.source(index_at(*turn)).content);
      }
      if (cases.empty()) return std::nullopt;
      const Clock::time_point start = Clock::now();
      verifier_.mlir->prepare(cases);
      prepared.most = std::min(Clock::now() - start < kQuick ? 2 * cases.size() : cases.size() / 2 + 1, kMostAhead);
    }
    const std::uint64_t turn = prepared.turns.front();
    prepared.turns.pop_front();
    return turn;
  }

  /// In the order in which they are handed out. Nothing beyond the last.
  std::optional<std::uint64_t> nth_turn(std::uint64_t taken) const {
    const std::uint64_t turn =
        taken < left_over_.size() ? left_over_[taken] : plan_.skip.next + (taken - left_over_.size());
    return plan_.cases && index_at(turn) >= *plan_.cases ? std::nullopt : std::optional(turn);
  }

  /// A worker may be killed between taking a turn and noting it.
  std::vector<std::uint64_t> dropped_turns() const {
    std::vector<std::uint64_t> turns;
    for (std::uint64_t taken = 0; taken < queue_->taken; ++taken) {
      if (const auto turn = nth_turn(taken); turn && !done_.has(*turn)) turns.push_back(*turn);
    }
    return turns;
  }

  void work(const Parent& parent, const Worker& self) const {
    const Watch watch = watch_of(parent, verifier_);
    Unreported& unreported = *self.unreported;
    Batch batch;
    Clock::time_point reported = Clock::now();
    const auto report = [&] {
      if (verifier_.external) verifier_.external->take_coverage(batch.tally.code);
      parent.send(encode(std::exchange(batch, {})));
      unreported.count = 0;
      reported = Clock::now();
    };
    std::span<const std::uint64_t> inherited = self.inherited;
    Prepared prepared;
    while (const auto turn = verifier_.mlir ? take_prepared_turn(inherited, prepared) : take_turn(inherited)) {
      unreported.turns[unreported.count] = *turn;
      ++unreported.count;
      parent.note_case(index_at(*turn));
      run_case(*turn, watch, batch);
      if (!batch.faults.empty() || batch.turns.size() == unreported.turns.size() ||
          Clock::now() - reported >= kBatchTime)
        report();
    }
    report();
    if (verifier_.external) verifier_.external->finish();
  }

  void run_case(std::uint64_t turn, const Watch& watch, Batch& batch) const {
    batch.turns.push_back(turn);
    if (auto fault = run_planned_case(plan_, index_at(turn), verifier_, watch, batch.tally))
      batch.faults.push_back(std::move(*fault));
  }

  void hear(const std::string& message) {
    const Batch batch = decode_batch(message);
    add(tally_, batch.tally);
    for (const std::uint64_t turn : batch.turns) done_.add(turn);
    for (const Outcome& fault : batch.faults) events_.on_fault(index_at(batch.turns.back()), fault);
  }

  /// Takes the death for the outcome of the case that was running.
  void settle(const Death& death, std::span<const std::uint64_t> unreported) {
    // Outside a pass it may have died generating, which the parent must not repeat.
    const Generated generated = death.position ? planned_case(plan_, death.case_index, verifier_) : Generated{};
    const Outcome outcome = outcome_of_death(death, generated.content, verifier_);
    if (!unreported.empty() && !done_.has(unreported.back())) {
      count(tally_, generated, outcome);
      done_.add(unreported.back());
    }
    if (outcome.result != Result::Unknown) events_.on_fault(death.case_index, outcome);
  }

  void replace(const Worker& worker, const Death& death) {
    const std::span unreported(worker.unreported->turns.data(), worker.unreported->count);
    if (retries_[death.case_index].grant(death)) {
      fmt::print(stderr, "warning: the worker of case {} {}, so the case runs again\n", death.case_index,
                 death.hung ? "outlasted --pass-timeout" : death.cause);
    } else {
      settle(death, unreported);
    }
    std::set<std::uint64_t> lost(unreported.begin(), unreported.end());
    lost.insert(worker.inherited.begin(), worker.inherited.end());
    std::erase_if(lost, [&](std::uint64_t turn) { return done_.has(turn); });
    start_worker({lost.begin(), lost.end()});
  }

  const CasePlan& plan_;
  const Verifier& verifier_;
  const WorkerEvents& events_;
  std::vector<std::uint64_t> left_over_;  ///< By an earlier run.
  Tally tally_;
  Done done_;
  std::map<std::uint64_t, Retries> retries_;  ///< By the index of the case.
  Shared<SharedQueue> queue_ = make_shared_memory<SharedQueue>();
  int jobs_;
  WorkerPool pool_;
};

}  // namespace

Tally run_workers(const CasePlan& plan, const Verifier& verifier, int jobs, const WorkerEvents& events) {
  check_family_names(plan.families);
  return CaseRunner(plan, verifier, jobs, events).run();
}

}  // namespace tileproof
