#pragma once

#include "compiler/passes/pass.h"
#include "compiler/plan/plan.h"

namespace tileproof {

/// The `plan` pass. It takes each matmul's best few choices by estimate, and settles them, one matmul after another,
/// by compiling the whole graph at `-O1` and comparing timelines. A plan that does not fit is searched again with less
/// SRAM, and then among the grids that could be pinned. The result depends on the graph alone, so that every `-O` level
/// starts from the same plan.
Graph plan(const Graph& graph, const PassContext& context = {});
PlanChoices choose_plan(const Graph& graph, Bytes host_bytes);

/// The plan after the graph passes of `-O1` that need no prices.
Graph tidied_plan(const Graph& graph, const PlanChoices& choices);

Pass plan_pass();

/// Changes the grids of matmuls until the plan's exchange tables are within their cap, at any `-O` level. A grid with
/// fewer columns sends each tile less of the left operand, which arrives in the smallest fragments. The changes that
/// lose the fewest estimated cycles for each byte go first, so those outside loops come early. Pinned grids stay. If
/// the cap is out of reach, the result is the plan with the smallest tables of those tried. It is nothing if even
/// the smallest would take all of `tile_bytes`, so that no plan can fit.
std::optional<PlanChoices> trim_tables(const Graph& graph, PlanChoices choices, Bytes tile_bytes);

/// The `plan-jointly` pass. `plan` chooses for one operation after another. This starts from its choices, and tries
/// others where neighbours meet: where an elementwise operation, a bias or a carried value lies, and for each matmul
/// the next best grids, the best that deals rows as the matmul before it does, and the best that leaves its weights
/// where they are stored. It keeps each change that lowers the price. The result is planned, and is never slower at
/// `-O1` than that of `plan`, which then has nothing left to do.
Graph plan_jointly(const Graph& graph, const PassContext& context = {});

Pass plan_jointly_pass();

}  // namespace tileproof
