#include "props/oracles/levels.h"

#include <fmt/format.h>

#include "compiler/cost/timeline.h"
#include "compiler/driver/pricing.h"
#include "compiler/ir/attempt.h"

namespace tileproof {
namespace {

std::optional<Cycles> cycles_at(int level, const Graph& graph, const Pipeline& known) {
  return unless_refused<DoesNotFit>([&] {
    return model_cycles(std::get<TileProgram>(run_pipeline(graph, choose_pipeline({.level = level}, true, known), {})));
  });
}

}  // namespace

std::optional<Finding> find_slower_level(const Graph& graph, const Pipeline& known) {
  std::optional<Cycles> below = cycles_at(0, graph, known);
  for (int level = 1; level < kOutsideLevel; ++level) {
    const std::optional<Cycles> cycles = cycles_at(level, graph, known);
    if (is_lower(below, cycles)) {
      return Finding{.kind = level == 1 ? FindingKind::SlowerAtO1 : FindingKind::SlowerAtO2,
                     .headline = "more optimisation gives a slower program",
                     .story = fmt::format("It takes {} modelled cycles at -O{}, and {} at -O{}.\n", *below, level - 1,
                                          cycles ? std::to_string(*cycles) : "does not fit", level)};
    }
    below = cycles;
  }
  return std::nullopt;
}

}  // namespace tileproof
