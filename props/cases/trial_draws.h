// The draws of data that one check makes.
#pragma once

#include "props/cases/values.h"

namespace tileproof {

/// Stale data that meets a zero changes an output only if it is Inf or NaN. In a large program a single Inf misses
/// the place, and Infs of both signs make NaNs of both sides' outputs. A *flood* has many Infs and nothing negative,
/// so a right output is a number or +Inf, and a NaN stands out. One floods half of the rows of each input, since a
/// normalisation spares only the finite rows; the other floods everything, since the stale data may be a parameter's.
constexpr int kFloods = 2;

/// Whether that one of `count` trials is a flood. The last are, if there are others too, and Infs are allowed.
constexpr bool is_flood(int trial, int count, bool finite) {
  return !finite && count > kFloods && trial >= count - kFloods;
}

/// A flood depends only on the seed. Any other trial is `draw_trial` of the seed plus its number.
TrialData draw_nth_trial(const Program& program, std::uint64_t seed, int trial, int count, bool finite);

}  // namespace tileproof
