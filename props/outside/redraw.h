// Steers a campaign toward the cases that its outside passes change, since no other case says anything of them.
#pragma once

#include "compiler/driver/outside_passes.h"
#include "props/generators/families.h"

namespace tileproof {

/// The first of a few draws that a joining pass changes or fails on, or else the last. For passes that are
/// deterministic, it depends only on the arguments. The passes have not joined its pipeline yet.
Generated draw_exercising(std::uint64_t seed, std::uint64_t index, const std::function<Generated(std::uint64_t)>& draw,
                          const Joining& joining);

}  // namespace tileproof
