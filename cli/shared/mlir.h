// MLIR files on the command line of `check` and `prove`.
#pragma once

#include "cli/commands.h"
#include "props/jobs/case_jobs.h"

namespace tileproof::cli {

/// By `--mlir-opt` or by an extension; standard input, by how it begins. Throws InputError if it is MLIR, and comes
/// with a file of another kind or an option that is not for MLIR.
bool is_mlir(const Subject& subject);

/// The one file of a subject with `--mlir-opt`. Throws InputError if that tool does not take it.
Case load_mlir_case(const Subject& subject, const PassSetup& setup);

/// For two files, or for one with no `--mlir-opt`. Nothing for any other subject.
std::optional<Outcome> judge_mlir(const Subject& subject, const PassSetup& setup,
                                  const std::optional<ProofLimits>& proof);

}  // namespace tileproof::cli
