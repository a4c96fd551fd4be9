// Terms as tile programs, for the interpreter and the validator.
#pragma once

#include <span>

#include "compiler/io/mlir/terms.h"

namespace tileproof::mlir {

/// Element i of this F32 output is the value of root i. It is written by arithmetic, which makes all NaNs the same.
constexpr std::string_view kOutputName = "root";

/// An input is named by this and the number of its source, and has one axis.
constexpr std::string_view kInputPrefix = "source";

/// The roots and all that they are made of, in ascending order. Throws Unsupported past a limit.
std::vector<TermId> needed_for(const Terms& terms, std::span<const TermId> roots);

enum class Zeros { Signed, Alike };

/// Two programs with the same inputs, on one tile with no memory rules. There must be as many roots for each, and one
/// at least. Throws Unsupported past a limit.
std::pair<TileProgram, TileProgram> tile_pair(const Terms& terms, std::span<const TermId> before,
                                              std::span<const TermId> after, Zeros zeros);

}  // namespace tileproof::mlir
