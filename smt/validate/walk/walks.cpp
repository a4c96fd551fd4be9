#include "smt/validate/walk/walks.h"

#include "smt/validate/obligations/static_rules.h"

namespace tileproof::smt {
namespace {

/// A call needs its two programs. The next often has one of them: a pipeline the second, and a shrinker the first.
constexpr std::size_t kRememberedPrograms = 2;
/// The labels that earlier calls have left are dropped beyond this size.
constexpr std::size_t kMaxInheritedBytes = kMemoryLimit / 3;

}  // namespace

std::shared_ptr<Subject> Walks::begin_call(const Program& first, std::chrono::milliseconds limit,
                                           const Tensors& constants) {
  budget_ = Budget(limit);
  is_vacuous_ = false;
  std::shared_ptr<Subject> known =
      inherited_bytes_ <= kMaxInheritedBytes && constants == constants_ ? find(first) : nullptr;
  if (!known) {
    forget();
    constants_ = constants;
    store_ = std::make_unique<Store>(budget_, constants_);
    known = subject(first);
  }
  if (!std::holds_alternative<Graph>(first)) any_order_.reset();
  budget_.check_time();
  return known;
}

void Walks::forget() {
  subjects_.clear();
  any_order_.reset();
  store_.reset();
  solver_check_.abandon();
  inherited_bytes_ = 0;
}

std::shared_ptr<Subject> Walks::find(const Program& program) {
  const auto known = std::ranges::find(subjects_, program, &Subject::program);
  if (known == subjects_.end()) return nullptr;
  subjects_.splice(subjects_.begin(), subjects_, known);
  return subjects_.front();
}

std::shared_ptr<Subject> Walks::subject(const Program& program) {
  if (auto known = find(program)) return known;
  if (subjects_.size() == kRememberedPrograms) subjects_.pop_back();
  Subject added{program, interface_of(program)};
  if (loops_ == Loops::ByInduction) added.loops = uniform_loops(program);
  return subjects_.emplace_front(std::make_shared<Subject>(std::move(added)));
}

AnyOrder& Walks::any_order(AnyOrder::Sums sums, AnyOrder::Attention attention) {
  return any_order_ && any_order_->is_for(sums, attention) ? *any_order_ : any_order_.emplace(*store_, sums, attention);
}

const Walk& Walks::rules_of(Subject& subject) {
  if (subject.rules) return *subject.rules;
  Obligations obligations(solver_check_);
  const auto* tiles = std::get_if<TileProgram>(&subject.program);
  auto failure = tiles != nullptr ? find_static_failure(*tiles, obligations, budget_) : std::nullopt;
  solver_check_.settle();
  return subject.rules.emplace(Walk{.failure = std::move(failure), .obligations = obligations.met()});
}

const Walk& Walks::of(Subject& subject, Unrolling unrolling, Assumptions assumed) {
  const Walk& rules = rules_of(subject);
  if (rules.failure) return rules;
  const auto* tiles = std::get_if<TileProgram>(&subject.program);
  assumed.finite_values = assumed.finite_values && tiles != nullptr;
  const std::tuple manner(unrolling, assumed.finite_scratch, assumed.finite_values);
  auto known = subject.walks.find(manner);
  if (known == subject.walks.end()) {
    Walk walk = tiles != nullptr
                    ? walk_tiles(*tiles, assumed, unrolling, *store_, solver_check_)
                    : walk_graph(std::get<Graph>(subject.program), unrolling, finite_under(assumed), *store_);
    for (const auto& [name, count] : rules.obligations) walk.obligations[name] += count;
    known = subject.walks.emplace(manner, std::move(walk)).first;
  }
  is_vacuous_ = is_vacuous_ || known->second.is_vacuous;
  return known->second;
}

}  // namespace tileproof::smt
