// Cases as RapidCheck has them: a value and, on demand, the smaller ones that our edits make of it.
//
// RapidCheck's own shrinking, which draws again with smaller numbers, leaves about 40 steps of a two-step fault.
#pragma once

#include <rapidcheck/Gen.h>
#include <rapidcheck/Random.h>
#include <rapidcheck/Shrinkable.h>

#include "props/generators/families.h"

namespace tileproof {

/// What the one who walks a Shrinkable may tell it on the way.
struct ShrinkHints {
  std::string focus{};            ///< The buffer in which the fault showed, in the case whose shrinks are asked for.
  std::function<bool()> go_on{};  ///< Asked before each edit. Once it says no, there are no more shrinks.
};

/// `make` must give the same each time. Every shrink is well formed and smaller, and may be unsafe.
rc::Shrinkable<Generated> shrinkable(std::function<Generated()> make,
                                     std::shared_ptr<const ShrinkHints> hints = std::make_shared<ShrinkHints>());

/// `build` makes its choices by the functions of `draw`. What it draws does not depend on RapidCheck's size.
rc::Gen<Generated> generator_of(std::function<Generated()> build);

/// Only the program of each case, which must be a tile program.
rc::Gen<TileProgram> tile_programs_of(rc::Gen<Generated> cases);

}  // namespace tileproof
