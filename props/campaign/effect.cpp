#include "props/campaign/effect.h"

#include <cmath>

#include "compiler/cost/resources.h"
#include "compiler/cost/timeline.h"
#include "compiler/driver/pipeline.h"
#include "compiler/ir/attempt.h"
#include "compiler/lower/lower.h"
#include "compiler/passes/tile/place.h"

namespace tileproof {
namespace {

struct Cost {
  Cycles cycles = 0;
  Bytes peak_bytes = 0;
};

Cost cost_of(const TileProgram& placed) { return {model_cycles(placed), peak_bytes(placed)}; }

/// Nothing if it does not fit the machine, or passes a limit.
std::optional<Cost> finished_cost(Stage stage, const Program& program) {
  return unless_refused([&] {
    if (stage == Stage::Source) return cost_of(compile(program, {.level = 1}));
    // Without the built-in graph passes, which could make up for the pass or undo it.
    if (stage == Stage::Graph) return cost_of(compile(lower(std::get<Graph>(program)), {.level = 1}));
    const auto& tiles = std::get<TileProgram>(program);
    return is_placed(tiles) ? cost_of(tiles) : cost_of(place(tiles));
  });
}

Shift shift_of(std::int64_t before, std::int64_t after) {
  Shift shift{.before = static_cast<std::uint64_t>(before), .after = static_cast<std::uint64_t>(after)};
  ++(after == before ? shift.same : (after < before ? shift.lower : shift.higher));
  return shift;
}

}  // namespace

void add(Effect& sum, const Effect& more) {
  for (const auto shift : {&Effect::cycles, &Effect::peak_bytes, &Effect::rounding_error}) {
    for (const auto count : {&Shift::lower, &Shift::higher, &Shift::same, &Shift::before, &Shift::after})
      sum.*shift.*count += more.*shift.*count;
  }
  sum.no_longer_fit += more.no_longer_fit;
}

Effect effect_of(const RoundingErrors& errors) {
  // Where terms cancel, the error can be many times the value, and one such program would outweigh all others.
  const auto billionths = [](double error) { return std::llround(std::min(error, 0.01) * 1e9); };
  return {.rounding_error = shift_of(billionths(errors.before), billionths(errors.after))};
}

Effect measure_effect(Stage stage, const Program& before, const Program& after) {
  const std::optional<Cost> was = finished_cost(stage, before);
  if (!was) return {};
  const std::optional<Cost> is = finished_cost(stage, after);
  if (!is) return {.no_longer_fit = 1};
  return {shift_of(was->cycles, is->cycles), shift_of(was->peak_bytes, is->peak_bytes)};
}

}  // namespace tileproof
