#include "compiler/driver/planning.h"

#include <algorithm>

#include "compiler/driver/pricing.h"
#include "compiler/passes/graph/compose_copies.h"
#include "compiler/passes/graph/fuse_add_gelu.h"
#include "compiler/plan/plan.h"
#include "compiler/plan/residence.h"
#include "compiler/plan/sections.h"

namespace tileproof {
namespace {

constexpr std::size_t kFinalists = 4;

/// Each trial compiles the whole graph, so a graph with many matmuls, or rounds, gets fewer finalists for each.
constexpr std::size_t kMostTrials = 8;

/// A finalist whose estimate is further behind than this cannot be expected to win.
constexpr Cycles kPercentBehind = 10;

using Finalists = std::map<ValueId, std::vector<MatmulChoice>>;

Finalists find_finalists(const Graph& graph, Budget budget) {
  const auto is_open = [](const Op& op) { return op.kind == OpKind::Matmul && !op.grid; };
  const std::size_t open = std::max<std::size_t>(1, std::ranges::count_if(graph.ops, is_open));
  Finalists finalists;
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    if (graph.ops[index].kind != OpKind::Matmul) continue;
    auto choices = rank_matmul_choices(graph, value_id(index), budget, kFinalists);
    choices.resize(std::min(choices.size(), 1 + kMostTrials / (open * choices.front().rounds)));
    const Cycles limit = choices.front().estimate * (100 + kPercentBehind) / 100;
    std::erase_if(choices, [&](const MatmulChoice& choice) { return choice.estimate > limit; });
    finalists[value_id(index)] = std::move(choices);
  }
  return finalists;
}

PlanChoices favourites(const Finalists& finalists, Bytes host_bytes) {
  PlanChoices choices{.host_bytes = host_bytes};
  for (const auto& [matmul, ranked] : finalists) choices.matmuls[matmul] = ranked.front();
  return choices;
}

/// Without `fuse-output`, which would compile the graph several times more for each trial.
std::optional<Price> try_plan(const Graph& graph, const PlanChoices& choices) {
  return full_price(tidied_plan(graph, choices));
}

std::optional<PlanChoices> settle(const Graph& graph, const Finalists& finalists, PlanChoices best, Bytes budget) {
  bool changed = false;
  std::optional<Price> fastest = try_plan(graph, best);
  for (const auto& [matmul, ranked] : finalists) {
    for (std::size_t rank = 1; rank < ranked.size(); ++rank) {
      PlanChoices trial = best;
      trial.matmuls[matmul] = ranked[rank];
      if (const auto price = try_plan(graph, trial); is_no_worse(price, fastest) && !is_no_worse(fastest, price)) {
        fastest = price;
        changed = true;
        best = std::move(trial);
      }
    }
  }
  if (!fastest) return std::nullopt;
  // The prices were of `-O1`, and `-O0` may have larger tables.
  return changed ? trim_tables(graph, best, budget).value_or(best) : best;
}

/// The last resort. An estimate knows neither the memory rules nor which tiles keep the parameters, so where SRAM is
/// nearly full, only placement can tell. This tries each matmul's leanest grid, then the next, and so on.
std::optional<PlanChoices> any_that_fits(const Graph& graph, Budget budget) {
  constexpr std::size_t kMostTilesCompiled = 8192;
  if (is_large(graph)) return std::nullopt;
  Finalists candidates;
  std::size_t trials = 0;
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    if (graph.ops[index].kind != OpKind::Matmul) continue;
    const auto& choices = candidates[value_id(index)] = pinnable_matmul_choices(graph, value_id(index), budget);
    if (choices.empty()) return std::nullopt;
    if (!graph.ops[index].grid) trials = std::max(trials, choices.size());
  }
  for (std::size_t rank = 0; rank < trials && rank * candidates.size() * graph.machine.tiles < kMostTilesCompiled;
       ++rank) {
    PlanChoices trial{.host_bytes = budget.host};
    for (const auto& [matmul, choices] : candidates)
      trial.matmuls[matmul] = choices[std::min(rank, choices.size() - 1)];
    if (try_plan(graph, trial)) return trial;
  }
  return std::nullopt;
}

}  // namespace

PlanChoices choose_plan(const Graph& graph, Bytes host_bytes) {
  constexpr int kAttempts = 4;
  Bytes budget = working_bytes(graph);
  Finalists finalists = find_finalists(graph, {budget, host_bytes});
  const std::optional<PlanChoices> trimmed = trim_tables(graph, favourites(finalists, host_bytes), budget);
  PlanChoices first = trimmed.value_or(favourites(finalists, host_bytes));
  const auto is_clear_cut = [&](const auto& entry) {
    return entry.second.size() == 1 && first.matmuls.at(entry.first).tile_bytes < budget / 2;
  };
  if (!trimmed || std::ranges::all_of(finalists, is_clear_cut)) return first;
  PlanChoices start = first;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (const auto choices = settle(graph, finalists, start, budget)) return *choices;
    Bytes largest = 0;
    for (const auto& [matmul, ranked] : finalists) largest = std::max(largest, ranked.front().tile_bytes);
    if (largest > budget) break;
    budget = largest * 2 / 3;
    finalists = find_finalists(graph, {budget, host_bytes});
    start = favourites(finalists, host_bytes);
    start = trim_tables(graph, start, budget).value_or(start);
  }
  // If nothing fits, placement will say what is too large.
  return any_that_fits(graph, {working_bytes(graph), host_bytes}).value_or(first);
}

Graph plan(const Graph& graph, const PassContext& context) {
  return find_plan_gap(graph) ? apply_plan(graph, choose_plan(graph, context.host_bytes)) : graph;
}

Graph tidied_plan(const Graph& graph, const PlanChoices& choices) {
  return fuse_add_gelu(compose_copies(apply_plan(graph, choices)));
}

Pass plan_pass() {
  return {.name = "plan",
          .summary = "choose layouts, grids and the order of each sum",
          .stage = Stage::Plan,
          .level = 0,
          .may_round = true,
          .run = on_form(plan)};
}

}  // namespace tileproof
