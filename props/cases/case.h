// A case: a program, the passes to put it through, and the seed of its data.
#pragma once

#include "compiler/ir/program.h"

namespace tileproof {

/// An MLIR module, which stands in for the program and the passes of a case.
struct MlirSource {
  std::string text{};
  std::optional<std::uint64_t> style{};  ///< If the text was written from the case's program, how.
  bool operator==(const MlirSource&) const = default;
};

struct Case {
  Program program{};
  /// The whole pipeline, in order. With none, the claim is that the program is safe.
  std::vector<std::string> passes{};
  std::optional<Program> target{};  ///< In place of passes: the claim is that this refines the program.
  Assumptions allowed{};
  std::uint64_t seed = 0;
  bool validate = false;        ///< Whether each pass is also validated for every input and all junk.
  bool compare_levels = false;  ///< Whether a graph must also take no more cycles at each `-O` than at the one below.
  bool periodic_draws = false;  ///< Whether it is also tested on the values that case format 1 drew for its seed.
  std::string non_finite_weight{};  ///< A parameter whose own values break any assumption, if one does.
  bool may_round = false;           ///< Whether the target owes only the same function over the reals.
  /// If the two programs of a pair bring different weights, the values of all. They are never drawn, and a case file
  /// cannot hold them.
  Tensors weights{};
  bool weights_were_rounded = false;  ///< Whether a weight of the target stands in for what the source computes.
  std::optional<MlirSource> mlir{};
  bool operator==(const Case&) const = default;
};

}  // namespace tileproof
