// A tile program as JSON, for a pass that has no parser and no table of kernels. docs/own-passes.md gives the format.
#pragma once

#include "compiler/ir/tile_program.h"

namespace tileproof {

/// On one line. The program must be safe.
std::string to_json(const TileProgram& program, Assumptions allowed);

/// The program text that an answer of the same shape spells. Throws InputError if it has another shape.
std::string text_of_json(std::string_view answer);

}  // namespace tileproof
