// Every program of a small scope, by index. Some are ill typed or unsafe, and are then left out.
#pragma once

#include "compiler/ir/program.h"

namespace tileproof {

std::uint64_t small_scope_size(bool of_graphs);

/// Nothing if the program of that index is ill typed.
std::optional<Program> small_scope_program(bool of_graphs, std::uint64_t index);

/// The bounds, in plain words.
std::string small_scope_bounds(bool of_graphs);

}  // namespace tileproof
