#pragma once

#include <tileproof/plugin.h>

/// Drops each fill of no bytes.
tileproof::TileProgram my_pass(tileproof::TileProgram program, tileproof::Assumptions allowed);
