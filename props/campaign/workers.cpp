#include "props/campaign/workers.h"

#include <algorithm>
#include <array>
#include <list>

#include "props/campaign/isolate.h"

namespace tileproof {
namespace {

constexpr std::size_t kMostNames = 64;

using Counter = std::atomic<std::uint64_t>;

/// In shared memory, so that a worker's death loses no count.
struct Board {
  Counter next = 0;
  std::atomic<bool> stop = false;
  Counter did_not_fit = 0;
  Counter broke_assumption = 0;
  Counter unknown = 0;
  std::array<Counter, kMostNames> fired{};
  std::array<Counter, kMostNames> families{};
};

/// An invalid fill is generated on purpose, and must be rejected. Any other unsafe case is the generator's fault.
Outcome judged(const Generated& generated, Outcome outcome) {
  const bool rejected = outcome.result == Result::Fail && outcome.finding.pass == kBlameSource;
  if (rejected && !generated.is_safe) return {};
  if (rejected)
    return {.result = Result::InternalFault, .reason = "a generated program is not safe: " + outcome.finding.story};
  if (!generated.is_safe && outcome.result != Result::Fail) {
    return {.result = Result::InternalFault, .reason = "an invalid fill was taken for valid"};
  }
  if (outcome.result == Result::BadInput) outcome.result = Result::InternalFault;
  return outcome;
}

class Crew {
 public:
  Crew(const CasePlan& plan, const Verifier& verifier, const WorkerEvents& events)
      : plan_(plan), verifier_(verifier), events_(events), families_(family_names()) {
    if (verifier.passes.size() > kMostNames) throw InputError("a campaign takes at most 64 passes");
  }

  Tally run(int jobs) {
    const Clock::time_point start = Clock::now();
    std::list<Child> workers;
    const auto hire = [&] { workers.emplace_back([this](const Parent& parent) { work(parent); }); };
    if (plan_.time && plan_.time->count() == 0) return tally();
    for (int job = 0; job < jobs; ++job) hire();
    while (!workers.empty()) {
      std::vector<const Child*> running;
      for (const Child& worker : workers) running.push_back(&worker);
      Child::wait_for_any(running);
      for (auto worker = workers.begin(); worker != workers.end();) {
        hear(*worker);
        if (worker->death()) hire();
        worker = worker->has_ended() ? workers.erase(worker) : std::next(worker);
      }
      if ((events_.on_tick && !events_.on_tick(tally())) || (plan_.time && Clock::now() - start >= *plan_.time))
        board_->stop = true;
    }
    return tally();
  }

 private:
  void work(const Parent& parent) const {
    const PassWatch watch = [&](std::optional<std::size_t> position) { parent.note_pass(position); };
    while (!board_->stop) {
      const std::uint64_t index = board_->next++ * plan_.shards + plan_.shard;
      if (plan_.cases && index >= *plan_.cases) return;
      parent.note_case(index);
      const Generated generated = planned_case(plan_, index);
      const Outcome outcome = judged(generated, check_case(generated.content, verifier_, watch));
      if (outcome.result == Result::Fail || outcome.result == Result::InternalFault) {
        parent.send(std::to_string(index) + ' ' + encode(outcome));
      }
      count(generated, outcome);
    }
  }

  void count(const Generated& generated, const Outcome& outcome) const {
    if (outcome.result == Result::DoesNotFit) ++board_->did_not_fit;
    if (outcome.result == Result::BrokeAssumption) ++board_->broke_assumption;
    if (outcome.result == Result::Unknown) ++board_->unknown;
    for (std::size_t pass = 0; pass < verifier_.passes.size(); ++pass) {
      if (std::ranges::count(outcome.fired, verifier_.passes[pass].name) > 0) ++board_->fired[pass];
    }
    ++board_->families[std::ranges::find(families_, generated.family) - families_.begin()];
  }

  void hear(Child& worker) {
    for (const std::string& message : worker.poll(verifier_.pass_timeout)) {
      std::size_t digits = 0;
      const std::uint64_t index = std::stoull(message, &digits);
      events_.on_fault(index, decode_outcome(std::string_view(message).substr(digits)));
    }
    if (const auto& death = worker.death()) {
      // Outside a pass it may have died generating, which the parent must not repeat.
      const Generated generated =
          death->position ? planned_case(plan_, death->case_index) : Generated{.family = families_[0]};
      const Outcome outcome = outcome_of_death(*death, generated.content, verifier_);
      count(generated, outcome);
      events_.on_fault(death->case_index, outcome);
    }
  }

  Tally tally() const {
    Tally tally{0, board_->did_not_fit, board_->broke_assumption, board_->unknown};
    for (std::size_t pass = 0; pass < verifier_.passes.size(); ++pass)
      tally.fired[verifier_.passes[pass].name] = board_->fired[pass];
    for (std::size_t family = 0; family < families_.size(); ++family) {
      const std::uint64_t cases = board_->families[family];
      tally.cases += cases;
      if (cases > 0) tally.families[std::string(families_[family])] = cases;
    }
    return tally;
  }

  const CasePlan& plan_;
  const Verifier& verifier_;
  const WorkerEvents& events_;
  std::vector<std::string_view> families_;
  Shared<Board> board_ = make_shared_memory<Board>();
};

}  // namespace

Generated planned_case(const CasePlan& plan, std::uint64_t index) {
  return generate_case(plan.seed, index, plan.families);
}

Tally run_workers(const CasePlan& plan, const Verifier& verifier, int jobs, const WorkerEvents& events) {
  check_family_names(plan.families);
  return Crew(plan, verifier, events).run(jobs);
}

}  // namespace tileproof
