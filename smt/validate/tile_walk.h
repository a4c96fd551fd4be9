// Runs a tile program on labels.
#pragma once

#include "smt/validate/graph_labels.h"
#include "smt/validate/history.h"
#include "smt/validate/prover.h"
#include "smt/validate/validator.h"

namespace tileproof::smt {

/// All that is known of a program. A graph has only outputs.
struct Walk {
  std::optional<Failure> failure{};  ///< Why it is unsafe. It then has no outputs.
  OutputLabels outputs{};
  std::map<std::string, std::int64_t> obligations{};
  std::shared_ptr<const History> history{};

  /// Failed survivals that are no fault by themselves, since the bytes may not matter or may be meant: a K tail that
  /// is not zero, and bytes that were written through another buffer. They name the cause if an output differs.
  std::vector<Failure> suspects{};
};

/// Z3 has confirmed every obligation by the time that it returns.
Walk walk_tiles(const TileProgram& program, Finite finite, Store& store, Prover& prover);

}  // namespace tileproof::smt
