#include "compiler/driver/joint_planning.h"

#include <algorithm>

#include "compiler/driver/planning.h"
#include "compiler/driver/pricing.h"
#include "compiler/passes/compose_copies.h"
#include "compiler/passes/fuse_add_gelu.h"
#include "compiler/passes/fuse_output.h"
#include "compiler/plan/residence.h"

namespace tileproof {
namespace {

constexpr std::size_t kRunnersUp = 2;
/// An estimate knows nothing of the neighbours, but they cannot make up for more than this.
constexpr Cycles kPercentBehind = 10;
/// Operations that make less than this share of the largest one's elements, over all trips, are not worth a trial.
constexpr std::int64_t kSmallShare = 20;

std::vector<ValueId> worth_trying(const Graph& graph) {
  const auto loops = enclosing_loops(graph);
  Shape work(graph.ops.size());
  Shape trips(graph.ops.size());
  for (std::size_t index = 0; index < work.size(); ++index) {
    const Op& op = graph.ops[index];
    trips[index] = (loops[index] ? trips[*loops[index]] : 1) * std::max<std::int64_t>(1, op.trips);
    if (has_value(op.kind) && !is_source(op.kind) && op.kind != OpKind::Each)
      work[index] = trips[index] * element_count(op.type.shape);
  }
  const std::int64_t most = work.empty() ? 0 : std::ranges::max(work);
  std::vector<ValueId> values;
  for (std::size_t index = 0; index < work.size(); ++index) {
    if (work[index] > most / kSmallShare) values.push_back(value_id(index));
  }
  return values;
}

std::vector<MatmulChoice> other_choices(const Graph& graph, ValueId matmul, const Grid& chosen,
                                        std::optional<std::int64_t> rows_before) {
  std::vector<MatmulChoice> ranked = rank_matmul_choices(graph, matmul, working_bytes(graph), SIZE_MAX);
  const Cycles limit = ranked.front().estimate * (100 + kPercentBehind) / 100;
  std::erase_if(ranked, [&](const MatmulChoice& choice) { return choice.grid == chosen || choice.estimate > limit; });
  std::vector<MatmulChoice> others;
  for (const MatmulChoice& choice : ranked) {
    const std::int64_t rows = choice.grid.rows;
    const bool first_of_its_kind =
        (rows == 1 || rows == rows_before) && rows != chosen.rows &&
        std::ranges::none_of(others, [&](const MatmulChoice& other) { return other.grid.rows == rows; });
    if (others.size() < kRunnersUp || first_of_its_kind) others.push_back(choice);
  }
  return others;
}

class Search {
 public:
  explicit Search(const Graph& graph)
      : graph_(graph),
        pricer_(graph),
        usual_(choose_plan(graph)),
        best_(usual_),
        planned_(tidied_plan(graph, usual_)) {}

  PlanChoices run() && {
    const std::vector<ValueId> values = worth_trying(graph_);
    for (const ValueId value : values) {
      const auto siting = other_siting(graph_, graph_[value]);
      if (siting) consider([&](PlanChoices& trial) { trial.sitings[value] = *siting; });
    }
    std::optional<std::int64_t> rows_before;
    for (const ValueId value : values) {
      if (graph_[value].kind != OpKind::Matmul) continue;
      for (const MatmulChoice& other : other_choices(graph_, value, best_.matmuls[value].grid, rows_before)) {
        consider([&](PlanChoices& trial) { trial.matmuls[value] = other; });
      }
      rows_before = best_.matmuls[value].grid.rows;
    }
    return improved_ && stays_ahead() ? best_ : usual_;
  }

 private:
  void consider(const std::function<void(PlanChoices&)>& change) {
    PlanChoices trial = best_;
    change(trial);
    Graph planned = tidied_plan(graph_, trial);
    if (planned == planned_) return;
    if (!priced_) price_ = pricer_(planned_);
    priced_ = true;
    const std::optional<Cycles> price = pricer_(planned);
    if (!is_lower(price, price_)) return;
    improved_ = true;
    price_ = price;
    best_ = std::move(trial);
    planned_ = std::move(planned);
  }

  /// As the graph passes of `-O1` would leave it.
  Graph finished(const PlanChoices& choices) {
    Graph planned = apply_plan(graph_, choices);
    if (Graph composed = compose_copies(planned); composed != planned && !is_lower(pricer_(planned), pricer_(composed)))
      planned = std::move(composed);
    return fuse_output(fuse_add_gelu(std::move(planned)), std::ref(pricer_));
  }

  /// The trials left out the passes that choose by price, and those may gain more on the usual plan.
  bool stays_ahead() {
    const Graph usual = finished(usual_);
    const Graph ours = finished(best_);
    return is_lower(pricer_(ours), pricer_(usual)) && pricer_.confirms(usual, ours);
  }

  const Graph& graph_;
  Pricer pricer_;
  PlanChoices usual_;
  PlanChoices best_;
  Graph planned_;
  std::optional<Cycles> price_;
  bool priced_ = false;
  bool improved_ = false;
};

}  // namespace

Graph plan_jointly(const Graph& graph) { return apply_plan(graph, Search(graph).run()); }

}  // namespace tileproof
