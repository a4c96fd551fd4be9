// Holds one MLIR module to another. docs/mlir-reading.md states the claim.
#pragma once

#include "props/oracles/check.h"

namespace tileproof {

struct MlirClaim {
  Blame blame = Party::Target;  ///< For a fault of the second module.
  bool validate = false;        ///< For every input, as well as on the verifier's draws.
  bool may_round = false;
  std::uint64_t seed = 0;
};

/// Both texts are in the generic form. It runs in this process, uses the verifier's `trials` and `prover`, and throws
/// nothing. A fault of the first module blames Party::Source, and its story does not speak of the second. A finding has
/// no listing, and its signature holds no name, line or value, so it stays the same while a function shrinks.
Outcome check_mlir(std::string_view before, std::string_view after, const MlirClaim& claim, const Verifier& verifier,
                   const Watch& watch = {});

}  // namespace tileproof
