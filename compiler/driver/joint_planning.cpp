
#include <algorithm>

#include "compiler/driver/planning.h"
#include "compiler/driver/pricing.h"
#include "compiler/passes/graph/compose_copies.h"
#include "compiler/passes/graph/fuse_add_gelu.h"
#include "compiler/passes/graph/fuse_output.h"
#include "compiler/plan/residence.h"
#include "compiler/plan/sections.h"

namespace tileproof {
namespace {

constexpr std::size_t kRunnersUp = 2;
/// An estimate knows nothing of the neighbours, but they cannot make up for more than this.
constexpr Cycles kPercentBehind = 10;
/// Operations that make less than this share of the largest one's elements, over all trips, are not worth a trial.
constexpr std::int64_t kSmallShare = 20;
/// So that the time that planning takes grows in step with the graph.
constexpr std::size_t kMostGroups = 16;

/// Operations that differ only in which values they read, as those of layers that are written out do. They are changed
/// together.
struct Group {
  std::vector<ValueId> members{};
  std::int64_t elements = 0;  ///< That they make, over all trips.
  std::vector<WorkPlace> work_places{};
};

bool are_alike(const Graph& graph, const Op& a, const Op& b) {
  const auto same_sort = [&](ValueId x, ValueId y) {
    return graph[x].kind == graph[y].kind && graph[x].type == graph[y].type;
  };
  return std::tie(a.kind, a.type, a.grid, a.stage, a.layout) == std::tie(b.kind, b.type, b.grid, b.stage, b.layout) &&
         std::ranges::equal(a.operands, b.operands, same_sort);
}

/// In the order of their first members.
std::vector<Group> worth_trying(const Graph& graph) {
  const Shape trips = total_trips(graph);
  std::vector<bool> feeds_gelu(trips.size());
  for (const Op& op : graph.ops) {
    if (op.kind == OpKind::Gelu) feeds_gelu[index_of(op.operands[0])] = true;
  }
  std::vector<Group> groups;
  for (std::size_t index = 0; index < trips.size(); ++index) {
    const Op& op = graph.ops[index];
    const std::vector<WorkPlace> work_places = other_work_places(graph, op, feeds_gelu[index]);
    if (op.kind != OpKind::Matmul && work_places.empty()) continue;
    auto group = std::ranges::find_if(groups, [&](const Group& known) {
      return known.work_places == work_places && are_alike(graph, graph[known.members[0]], op);
    });
    if (group == groups.end()) group = groups.insert(group, {.work_places = work_places});
    group->members.push_back(value_id(index));
    group->elements += trips[index] * element_count(op.type.shape);
  }
  std::ranges::stable_sort(groups, std::ranges::greater{}, &Group::elements);
  groups.resize(std::min(groups.size(), kMostGroups));
  const std::int64_t most = groups.empty() ? 0 : groups.front().elements;
  std::erase_if(groups, [&](const Group& group) { return group.elements <= most / kSmallShare; });
  std::ranges::sort(groups, {}, &Group::members);
  return groups;
}

std::vector<MatmulChoice> other_choices(const Graph& graph, ValueId matmul, const Grid& chosen,
                                        std::optional<std::int64_t> rows_before, Bytes host_bytes) {
  std::vector<MatmulChoice> ranked = rank_matmul_choices(graph, matmul, {working_bytes(graph), host_bytes}, SIZE_MAX);
  // Rounds fetch their own operand, so the neighbours make little difference.
  if (ranked.front().rounds > 1) return {};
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
  Search(const Graph& graph, Bytes host_bytes)
      : graph_(graph),
        pricer_(graph),
        usual_(choose_plan(graph, host_bytes)),
        best_(usual_),
        planned_(tidied_plan(graph, usual_)) {}

  PlanChoices run() && {
    const std::vector<Group> groups = worth_trying(graph_);
    for (const Group& group : groups) {
      for (const WorkPlace work_place : group.work_places) consider(&PlanChoices::work_places, group, work_place);
    }
    std::optional<std::int64_t> rows_before;
    for (const Group& group : groups) {
      const ValueId first = group.members[0];
      if (graph_[first].kind != OpKind::Matmul) continue;
      for (const MatmulChoice& other :
           other_choices(graph_, first, best_.matmuls[first].grid, rows_before, best_.host_bytes))
        consider(&PlanChoices::matmuls, group, other);
      rows_before = best_.matmuls[first].grid.rows;
    }
    if (improved_) best_ = trim_tables(graph_, best_, working_bytes(graph_)).value_or(best_);
    return improved_ && stays_ahead() ? best_ : usual_;
  }

 private:
  template <typename Choice>
  void consider(std::map<ValueId, Choice> PlanChoices::* choices, const Group& group, const Choice& choice) {
    PlanChoices trial = best_;
    for (const ValueId member : group.members) (trial.*choices)[member] = choice;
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

Graph plan_jointly(const Graph& graph, const PassContext& context) {
  return find_plan_gap(graph) ? apply_plan(graph, Search(graph, context.host_bytes).run()) : graph;
}

Pass plan_jointly_pass() {
  return {.name = "plan-jointly",
          .summary = "plan, choosing the layouts of neighbours together",
          .stage = Stage::Plan,
          .level = 2,
          .may_round = true,
          .run = on_form(plan_jointly)};
}

}  // namespace tileproof
