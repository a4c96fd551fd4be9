// Writes one statement that computes, as loops of scalars or as an operation on slices.
#pragma once

#include "compiler/io/mlir/function_text.h"

namespace tileproof::mlir {

/// The loop that the style has for trips that must run in order.
LoopKind ordered_loop(Style style, bool on_tensors);

/// `arrays` has the value of each array that the statement mentions. If it writes a tensor, that is renamed.
void write_computation(FunctionText& out, const Statement& statement, std::vector<TypedValue>& arrays, Style style);

}  // namespace tileproof::mlir
