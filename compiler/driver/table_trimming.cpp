#include <algorithm>
#include <utility>

#include "compiler/cost/exchange_tables.h"
#include "compiler/driver/planning.h"
#include "compiler/lower/lower.h"
#include "compiler/passes/graph/compose_copies.h"
#include "compiler/plan/sections.h"

namespace tileproof {
namespace {

/// Each lowers the whole graph.
constexpr int kMostRounds = 6;

/// Matmuls whose estimates add up to less have nothing to give, and their graph is spared the lowering.
constexpr Bytes kLeastWorthTrimming = kTableCapBytes / 64;

/// With and without `compose-copies`, which may make one fine-grained move of two coarse ones.
Bytes measure_tables(const Graph& graph, const PlanChoices& choices) {
  const Graph planned = apply_plan(graph, choices);
  const Graph composed = compose_copies(planned);
  return std::max(table_bytes(lower(planned)), composed == planned ? 0 : table_bytes(lower(composed)));
}

/// A matmul's choices that no other beats in both cycles and tables, the fastest first.
struct Front {
  ValueId matmul{};
  std::int64_t trips = 1;
  std::vector<MatmulChoice> choices{};
};

std::vector<Front> find_fronts(const Graph& graph, Budget budget) {
  const Shape trips = total_trips(graph);
  std::vector<Front> fronts;
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    if (graph.ops[index].kind != OpKind::Matmul || graph.ops[index].grid) continue;
    Front front{value_id(index), trips[index]};
    for (const MatmulChoice& choice : rank_matmul_choices(graph, front.matmul, budget, SIZE_MAX)) {
      if (front.choices.empty() || choice.table_bytes < front.choices.back().table_bytes)
        front.choices.push_back(choice);
    }
    fronts.push_back(std::move(front));
  }
  return fronts;
}

/// Makes the cheapest change, and gives the bytes that it is estimated to save: 0 if there is none. A change gets no
/// credit for more than is `wanted`.
Bytes trim_once(const std::vector<Front>& fronts, PlanChoices& choices, Bytes wanted) {
  MatmulChoice* changed = nullptr;
  const MatmulChoice* best = nullptr;
  double least = 0;
  for (const Front& front : fronts) {
    MatmulChoice& present = choices.matmuls.at(front.matmul);
    for (const MatmulChoice& choice : front.choices) {
      const Bytes saved = std::min(present.table_bytes - choice.table_bytes, wanted);
      if (saved <= 0) continue;
      const double loss = static_cast<double>(front.trips) * static_cast<double>(choice.estimate - present.estimate) /
                          static_cast<double>(saved);
      if (best == nullptr || loss < least) std::tie(changed, best, least) = std::tuple(&present, &choice, loss);
    }
  }
  if (best == nullptr) return 0;
  return std::exchange(*changed, *best).table_bytes - best->table_bytes;
}

}  // namespace

std::optional<PlanChoices> trim_tables(const Graph& graph, PlanChoices choices, Bytes tile_bytes) {
  Bytes estimated = 0;
  for (const auto& [matmul, choice] : choices.matmuls) estimated += graph[matmul].grid ? 0 : choice.table_bytes;
  if (estimated < kLeastWorthTrimming) return choices;
  Bytes tables = measure_tables(graph, choices);
  if (tables <= kTableCapBytes) return choices;
  const std::vector<Front> fronts = find_fronts(graph, {tile_bytes, choices.host_bytes});
  Bytes floor = tables;
  for (const Front& front : fronts)
    floor -= std::max<Bytes>(choices.matmuls.at(front.matmul).table_bytes - front.choices.back().table_bytes, 0);
  if (table_excess(floor) > tile_bytes) return std::nullopt;
  PlanChoices leanest = choices;
  Bytes least = tables;
  for (int round = 0; round < kMostRounds && tables > kTableCapBytes; ++round) {
    // The estimates are of the worst case, so each round that falls short asks for more.
    const Bytes asked = round + 1 < kMostRounds ? (tables - kTableCapBytes) << round : estimated;
    Bytes wanted = asked;
    for (Bytes saved = 1; wanted > 0 && saved > 0; wanted -= saved) saved = trim_once(fronts, choices, wanted);
    if (wanted == asked) break;
    tables = measure_tables(graph, choices);
    if (tables < least) std::tie(leanest, least) = std::pair(choices, tables);
  }
  return leanest;
}

}  // namespace tileproof
