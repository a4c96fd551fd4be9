#include "compiler/passes/tile/drop_tail_clears.h"

#include <algorithm>

#include "compiler/analysis/k_tails.h"

namespace tileproof {

namespace {

/// Drops each tail clear under which every reader would find what `is_finite`, and records the assumption if it does.
TileProgram drop_assuming(bool Assumptions::* assumption, const auto& is_finite, TileProgram program,
                          const PassContext& context) {
  std::vector<bool> doomed(program.steps.size());
  for (const TailClear& clear : find_tail_clears(program, context)) {
    if (!std::ranges::all_of(clear.reads, is_finite)) continue;
    doomed[clear.step] = true;
    program.assumptions.*assumption = true;
  }
  remove_steps(program, doomed);
  return program;
}

}  // namespace

TileProgram drop_tail_clears(TileProgram program, const PassContext& context) {
  if (!context.holds("finite-scratch-allowed", context.allowed.finite_scratch || program.assumptions.finite_scratch) ||
      !context.holds("all-f16", is_all_f16(program)) ||
      !context.holds("stores-no-infinity", !stores_non_finite(program))) {
    return program;
  }
  return drop_assuming(&Assumptions::finite_scratch, [](const TailRead&) { return true; }, std::move(program), context);
}

Pass drop_tail_clears_pass() {
  return {.name = "drop-tail-clears",
          .summary = "under finite scratch, drop clears of K tails that meet zero weights",
          .stage = Stage::Tile,
          .level = 2,
          .run = on_form(drop_tail_clears),
          .must_pay = true,
          .conditions = {"only-a-k-tail", "not-seen-by-the-host", "zero-weights", "finite-scratch-allowed", "all-f16",
                         "stores-no-infinity"}};
}

TileProgram drop_stale_clears(TileProgram program, const PassContext& context) {
  if (!context.holds("finite-values-allowed", context.allowed.finite_values || program.assumptions.finite_values))
    return program;
  const auto is_finite = [&](const TailRead& read) {
    return context.holds("no-junk", (read.stale & kJunkBytes) == 0) &&
           context.holds("logical-values", (read.stale & kOtherBytes) == 0) &&
           context.holds("same-format", (read.stale & kAnyValues & ~values_of(read.format)) == 0);
  };
  return drop_assuming(&Assumptions::finite_values, is_finite, std::move(program), context);
}

Pass drop_stale_clears_pass() {
  return {.name = "drop-stale-clears",
          .summary = "under finite values, leave old values in K tails that meet zero weights",
          .stage = Stage::Tile,
          .level = 2,
          .run = on_form(drop_stale_clears),
          .must_pay = true,
          .after_placement = true,
          .conditions = {"only-a-k-tail", "not-seen-by-the-host", "zero-weights", "finite-values-allowed", "no-junk",
                         "logical-values", "same-format"}};
}

}  // namespace tileproof
