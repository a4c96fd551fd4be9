// Each run of a large program takes seconds, so bisection is too slow. But the place where the two sides of a case
// differ is found with no run at all, and the steps around it mostly fail by themselves.
#pragma once

#include "props/cases/case.h"

namespace tileproof {

/// Offers small parts of the case, the narrowest first, until `take` returns true. `other` is what its tile program is
/// held against, and `focus` names the buffer in which the fault showed.
void offer_cuts(const Case& content, const TileProgram& other, const std::string& focus,
                const std::function<bool(const Case&)>& take);

}  // namespace tileproof
