// Holds one MLIR function to another.
#pragma once

#include "props/oracles/mlir_elements.h"

namespace tileproof {

/// No further function or layout is begun after so many operations.
constexpr std::int64_t kMostMlirWork = std::int64_t{1} << 27;

/// Over the functions of a pair of modules.
struct MlirTotals {
  std::int64_t observed = 0;  ///< Elements that were compared.
  std::int64_t work = 0;      ///< Operations that were run.
};

/// With no second function, a pass means that the first is safe and has one behaviour.
Outcome judge_function(const std::string& name, const mlir::Function& first,
                       const std::optional<mlir::Function>& second, const MlirJudge& standard, MlirTotals& totals);

inline Outcome mlir_unknown(std::string reason) { return {.result = Result::Unknown, .reason = std::move(reason)}; }
Outcome interface_failure(const std::string& sentence);

/// The first fault outweighs the first unknown, and that a pass.
void merge_outcome(Outcome& sum, Outcome part);

}  // namespace tileproof
