#pragma once

#include "compiler/ir/tile_program.h"

namespace tileproof {

/// Makes outputs of as much as is sure to hold no junk after the last step, so that the program is safe and most
/// faults show. Its steps must have no static fault, and write no parameter.
void add_outputs(TileProgram& program);

}  // namespace tileproof
