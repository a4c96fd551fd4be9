#include "smt/validate/obligations/solver_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "compiler/ir/lists.h"
#include "smt/validate/obligations/counterexamples.h"

namespace tileproof::smt {
namespace {

/// In regions. When the cache is full, it and Z3's context start afresh.
constexpr std::size_t kMaxCacheWeight = 1 << 19;
constexpr std::size_t kMaxPending = 1 << 14;

/// A query costs far more than a question with no byte to search for, so this many of those go together.
constexpr std::size_t kBatchSize = 64;

std::size_t weight(const Question& question) {
  if (const auto* disjoint = std::get_if<Disjoint>(&question)) return 4 + disjoint->uses.size();
  if (const auto* survives = std::get_if<Survives>(&question)) {
    return 4 + survives->needed.size() + survives->writes.size();
  }
  return 4;
}

bool has_no_counterexample(Proof& proof, const char* name, const z3::expr& formula, const Effort& effort) {
  const Answer answer = proof.ask(name, formula, effort);
  if (answer.satisfiable == Satisfiable::Unknown) throw GaveUp(answer.reason);
  return answer.unsat();
}

void require_agreement(const char* name, bool walk, bool z3) {
  if (walk == z3) return;
  throw InternalError(fmt::format("the engines disagree: by the labels a {} obligation {}, and by Z3 it {}", name,
                                  walk ? "holds" : "fails", z3 ? "holds" : "fails"));
}

}  // namespace

struct SolverCheck::Z3 {
  Solver solver{Logic::Linear};
  Counterexamples counterexamples = counterexamples_in(solver.context());
};

std::size_t SolverCheck::Hash::operator()(const Question& question) const {
  std::size_t hash = question.index();
  const auto add = [&](auto... numbers) { ((hash = (hash ^ hash >> 32 ^ numbers) * 0x9E3779B97F4A7C15), ...); };
  const auto add_region = [&](const Region& region) { add(region.offset, region.width, region.rows, region.pitch); };
  std::visit(Overloaded{[&](const SpanFits& span) { add(span.offset, span.width, span.rows, span.pitch, span.size); },
                        [&](const ViewFits& view) { add(view.offset, view.step, view.size, view.parent_size); },
                        [&](const BufferPlaced& buffer) { add(buffer.address, buffer.size, buffer.sram_end); },
                        [&](const GemmPlaced& gemm) { add(gemm.result, gemm.left, gemm.right, gemm.left_size); },
                        [&](const LoopbackApart& send) { add(send.to.address, send.from.address, send.width); },
                        [&](const Disjoint& disjoint) {
                          for (const Use& use : disjoint.uses) add_region(use.region);
                        },
                        [&](const Survives& survives) {
                          std::ranges::for_each(survives.needed, add_region);
                          for (const Survives::Write& write : survives.writes) add_region(write.region);
                        }},
             question);
  return hash;
}

SolverCheck::SolverCheck(Options options, Budget& budget) : options_(std::move(options)), budget_(budget) {}
SolverCheck::~SolverCheck() = default;

void SolverCheck::expect(const char* name, Question question, bool holds) {
  budget_.tick(weight(question));
  if (last_answer_ == nullptr || last_answer_->first != question) {
    const auto answer = answers_.find(question);
    last_answer_ = answer != answers_.end() ? &*answer : nullptr;
  }
  if (last_answer_ != nullptr) return require_agreement(name, holds, last_answer_->second);
  const auto entry = pending_.try_emplace(std::move(question), Expectation{name, holds}).first;
  if (entry->second.holds != holds) {
    throw InternalError(fmt::format("the labels gave two answers to one {} obligation", name));
  }
  if (pending_.size() >= kMaxPending) settle();
}

void SolverCheck::settle() {
  using Entry = decltype(pending_)::value_type;
  if (pending_.empty()) return;
  std::map<Question, Expectation> questions = std::exchange(pending_, {});
  if (answers_weight_ > kMaxCacheWeight) {
    answers_.clear();
    last_answer_ = nullptr;
    answers_weight_ = 0;
    z3_.reset();
  }
  if (!z3_) z3_ = std::make_unique<Z3>();
  Proof proof(z3_->solver, {budget_.time_left(), options_.smt2_dir});

  std::vector<const Entry*> batch;
  const auto ask = [&](std::span<const Entry* const> entries) {
    const auto asked = map_each(entries, [](const Entry* entry) { return &entry->first; });
    return has_no_counterexample(proof, entries[0]->second.name, z3_->counterexamples(asked), effort_for(*asked[0]));
  };
  const auto ask_alone = [&](const Entry* entry) {
    require_agreement(entry->second.name, entry->second.holds, ask({&entry, 1}));
  };
  const auto ask_batch = [&] {
    if (batch.empty() || ask(batch)) return batch.clear();
    std::ranges::for_each(batch, ask_alone);
    throw InternalError("Z3 refutes a set of obligations, and none of them alone");
  };
  for (const Entry& entry : questions) {
    if (!entry.second.holds || needs_search(entry.first)) {
      ask_alone(&entry);
      continue;
    }
    // A query that is written to a file is named for its kind of obligation.
    const bool is_other_kind =
        !batch.empty() && !options_.smt2_dir.empty() && std::string_view(batch[0]->second.name) != entry.second.name;
    if (batch.size() == kBatchSize || is_other_kind) ask_batch();
    batch.push_back(&entry);
  }
  ask_batch();
  while (!questions.empty()) {
    const auto settled = questions.extract(questions.begin());
    answers_weight_ += weight(settled.key());
    answers_.emplace(std::move(settled.key()), settled.mapped().holds);
  }
}

}  // namespace tileproof::smt
