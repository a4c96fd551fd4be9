// Programs of a few elements, for a compiler that thinks in loops and not in panels.
#pragma once

#include "compiler/ir/program.h"

namespace tileproof {

// Each bit of `kinds` allows a kind of step, since a program of few kinds makes their like meet.

/// Steps on whole words, whose spans often meet or just miss each other. It is well formed, and may be unsafe.
TileProgram draw_small_tile_program(unsigned kinds);

Graph draw_small_graph(unsigned kinds);

}  // namespace tileproof
