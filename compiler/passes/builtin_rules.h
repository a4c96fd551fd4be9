#pragma once

#include "compiler/ir/rule.h"

namespace tileproof {

/// One rule for each rewrite of fills and copies that the named pass makes; none for any other name.
std::vector<Rule> rules_of_pass(std::string_view pass);

}  // namespace tileproof
