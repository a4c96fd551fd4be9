#include "props/campaign/workers.h"

#include <algorithm>
#include <array>
#include <list>
#include <set>

#include "props/campaign/isolate.h"
#include "props/cases/random.h"
#include "props/outside/redraw.h"

namespace tileproof {
namespace {

using Counter = std::atomic<std::uint64_t>;

/// Counts by name, in memory that processes share. A slot is claimed by the hash of its name.
class NamedCounters {
 public:
  void add(std::string_view name, std::uint64_t amount = 1) {
    const std::uint64_t hash = hash_text(name) | 1;
    for (std::size_t probe = 0; probe < slots_.size(); ++probe) {
      Slot& slot = slots_[(hash / 2 + probe) % slots_.size()];
      std::uint64_t owner = 0;
      if (slot.hash.compare_exchange_strong(owner, hash)) {
        name.copy(slot.name.data(), slot.name.size() - 1);
        slot.named = true;
      } else if (owner != hash) {
        continue;
      }
      slot.count += amount;
      return;
    }
    throw InternalError("a campaign counts too many names");
  }

  template <typename Count>
  void add_to(std::map<std::string, Count>& counts) const {
    for (const Slot& slot : slots_) {
      if (slot.named) counts[slot.name.data()] += static_cast<Count>(slot.count);
    }
  }

 private:
  struct Slot {
    Counter hash = 0;
    Counter count = 0;
    std::atomic<bool> named = false;
    std::array<char, 256> name{};
  };
  std::array<Slot, 256> slots_{};
};

/// In shared memory, so that a worker's death loses no count.
struct Board {
  Counter next = 0;
  std::atomic<bool> stop = false;
  Counter cases = 0;
  Counter did_not_fit = 0;
  Counter broke_assumption = 0;
  Counter unknown = 0;
  Counter validated = 0;
  Counter assumed = 0;
  NamedCounters obligations{};
  NamedCounters fired{};
  NamedCounters families{};
};

/// An invalid fill is generated on purpose, and must be rejected. Any other unsafe case is the generator's fault.
/// Nothing for an enumerated case that is to be left out.
std::optional<Outcome> judged(const Generated& generated, Outcome outcome) {
  const bool rejected = outcome.result == Result::Fail && outcome.finding.pass == kBlameSource;
  if (rejected && generated.safety == Safety::NotKnown) return std::nullopt;
  if (rejected && generated.safety == Safety::Unsafe) return Outcome{};
  if (rejected)
    return Outcome{.result = Result::InternalFault,
                   .reason = "a generated program is not safe: " + outcome.finding.story};
  if (generated.safety == Safety::Unsafe && outcome.result != Result::Fail && outcome.result != Result::Unknown) {
    return Outcome{.result = Result::InternalFault, .reason = "an invalid fill was taken for valid"};
  }
  if (outcome.result == Result::BadInput) outcome.result = Result::InternalFault;
  return outcome;
}

class Crew {
 public:
  Crew(const CasePlan& plan, const Verifier& verifier, const WorkerEvents& events)
      : plan_(plan), verifier_(verifier), events_(events) {}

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
    const Watch watch = watch_of(parent, verifier_);
    while (!board_->stop) {
      const std::uint64_t index = board_->next++ * plan_.shards + plan_.shard;
      if (plan_.cases && index >= *plan_.cases) return;
      parent.note_case(index);
      const Generated generated = planned_case(plan_, index);
      if (generated.safety == Safety::IllTyped) continue;
      const auto outcome = judged(generated, check_case(generated.content, verifier_, watch));
      if (!outcome) continue;
      if (outcome->result == Result::Fail || outcome->result == Result::InternalFault) {
        parent.send(std::to_string(index) + ' ' + encode(*outcome));
      }
      count(generated, *outcome);
    }
  }

  void count(const Generated& generated, const Outcome& outcome) const {
    ++board_->cases;
    if (outcome.result == Result::DoesNotFit) ++board_->did_not_fit;
    if (outcome.result == Result::BrokeAssumption) ++board_->broke_assumption;
    if (outcome.result == Result::Unknown) ++board_->unknown;
    if (outcome.result == Result::Pass && generated.content.validate) ++board_->validated;
    if (outcome.result == Result::Pass && !outcome.assumed.empty()) ++board_->assumed;
    for (const auto& [kind, met] : outcome.obligations) board_->obligations.add(kind, met);
    for (const std::string& pass : std::set(outcome.fired.begin(), outcome.fired.end())) board_->fired.add(pass);
    if (!generated.family.empty()) board_->families.add(generated.family);
  }

  void hear(Child& worker) {
    for (const std::string& message : worker.poll()) {
      std::size_t digits = 0;
      const std::uint64_t index = std::stoull(message, &digits);
      events_.on_fault(index, decode_outcome(std::string_view(message).substr(digits)));
    }
    if (const auto& death = worker.death()) {
      // Outside a pass it may have died generating, which the parent must not repeat.
      const Generated generated = death->position ? planned_case(plan_, death->case_index) : Generated{};
      const Outcome outcome = outcome_of_death(*death, generated.content, verifier_);
      count(generated, outcome);
      if (outcome.result != Result::Unknown) events_.on_fault(death->case_index, outcome);
    }
  }

  Tally tally() const {
    Tally tally{board_->cases,   board_->did_not_fit, board_->broke_assumption,
                board_->unknown, board_->validated,   board_->assumed};
    for (const Pass& pass : verifier_.passes) {
      tally.fired[pass.name] = 0;
      for (const std::string_view variant : pass.variants) tally.fired[pass.name + '/' + std::string(variant)] = 0;
    }
    board_->obligations.add_to(tally.obligations);
    board_->fired.add_to(tally.fired);
    board_->families.add_to(tally.families);
    return tally;
  }

  const CasePlan& plan_;
  const Verifier& verifier_;
  const WorkerEvents& events_;
  Shared<Board> board_ = make_shared_memory<Board>();
};

}  // namespace

Generated planned_case(const CasePlan& plan, std::uint64_t index) {
  const auto draw = [&](std::uint64_t seed) { return generate_case(seed, index, plan.families, plan.machine); };
  Generated generated = plan.source ? plan.source(index) : draw_exercising(plan.seed, index, draw, plan.joining);
  generated.content.passes = join_passes(std::move(generated.content.passes), plan.joining);
  generated.content.validate = plan.validate_every != 0 && index % plan.validate_every == 0;
  return generated;
}

Tally run_workers(const CasePlan& plan, const Verifier& verifier, int jobs, const WorkerEvents& events) {
  check_family_names(plan.families);
  return Crew(plan, verifier, events).run(jobs);
}

}  // namespace tileproof
