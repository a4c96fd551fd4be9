// The cases of a campaign against an `mlir-opt`.
#pragma once

#include "props/campaign/planned_case.h"
#include "props/outside/mlir_opt.h"

namespace tileproof {

/// A source for the plan. It first runs the pipeline on a sample of styles, and most cases then get a style like one
/// that the pipeline changed. The sample depends only on the seed, so a case still depends on no other case.
std::function<Generated(std::uint64_t)> mlir_cases(const CasePlan& plan, const MlirOpt& tool, bool may_round);

}  // namespace tileproof
