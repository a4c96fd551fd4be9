// One model through the checker, as `check` and `prove` run it.
#pragma once

#include "props/oracles/check.h"

namespace tileproof::cli {

/// Says on standard error which pass it has come to: for a large model from the start, and otherwise once it has
/// taken ten seconds.
Outcome check_with_progress(const Case& content, Verifier verifier);

/// For each proof, unless --timeout is given. It grows with the model.
std::chrono::milliseconds default_proof_limit(const Program& program);

}  // namespace tileproof::cli
