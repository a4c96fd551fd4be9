// What `check` and `prove` make of MLIR files that no pass runs on.
#pragma once

#include "props/jobs/case_jobs.h"

namespace tileproof {

/// Whether the second file refines the first or, if there is none, whether the first is safe. With `proof`, for every
/// input. Each is read by the setup's mlir-opt, or else by the first on the PATH that takes it. Throws InputError if
/// none does, or if the first of a pair is unsafe: that is no fault of the second.
Outcome judge_mlir_files(const std::string& first, const std::string& second, const PassSetup& setup,
                         std::uint64_t seed, const std::optional<ProofLimits>& proof);

}  // namespace tileproof
