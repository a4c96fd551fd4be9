#pragma once

#include "compiler/cost/timeline.h"

namespace tileproof::sim {

/// One HTML page that needs no other file and no network: every tile's timeline, the critical path and padding's share
/// of it, a table by kernel, and SRAM use. `timeline` must be the program's own. `title` may be any text.
std::string profile_page(const TileProgram& placed, const Timeline& timeline, std::string_view title);

}  // namespace tileproof::sim
