// A program as a finding shows it. Long stretches that did not change are left out.
#pragma once

#include "compiler/ir/program.h"

namespace tileproof {

/// Lines marked `-` are only in `before`, and those marked `+` only in `after`. Two forms stand one after the other.
std::string listing(const Program& before, const Program& after);

std::string listing(const Program& program);

}  // namespace tileproof
