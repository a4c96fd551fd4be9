// Judges the elements that two MLIR functions compute in different ways, as two tile programs.
#pragma once

#include "compiler/io/mlir/behaviour.h"
#include "props/oracles/mlir_pair.h"

namespace tileproof {

/// One element that a caller sees, on both sides.
struct MlirElement {
  const std::string* scene;  ///< Where it is seen, as in "@f" or "@f, at call#0 (of @g)".
  const mlir::Observed* before;
  const mlir::Observed* after;
  std::int64_t position;

  const mlir::Cell& was() const { return before->cells[position]; }
  const mlir::Cell& is() const { return after->cells[position]; }
  std::string name() const { return mlir::element_text(before->name, before->shape, position); }
};

inline mlir::TermId term_of(const mlir::Cell& cell) { return static_cast<mlir::TermId>(cell.datum.bits); }

struct MlirJudge {
  const MlirClaim& claim;
  const Verifier& verifier;
  const Watch& watch;
};

/// Each is a term on both sides. A difference is a fault only if `latitude` cannot explain it.
Outcome judge_elements(std::span<const MlirElement> elements, mlir::Latitude latitude, const mlir::Terms& terms,
                       const MlirJudge& judge);

}  // namespace tileproof
