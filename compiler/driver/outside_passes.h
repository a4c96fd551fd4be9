// Passes that join a pipeline from outside the table.
#pragma once

#include "compiler/driver/pipeline.h"
#include "compiler/ir/rule.h"

namespace tileproof {

/// A tile pass with the rule's name.
Pass rule_pass(const Rule& rule);

/// Which passes join, and where.
struct Joining {
  std::vector<std::string> passes{};
  std::string after{};  ///< A pass that gives a tile program. Empty for before `keep-clears` and `place`.
  Pipeline known{};     ///< What the names of a pipeline mean, so that a campaign can look for cases that they change.
};

/// Throws InputError if `after` is unknown, or gives a graph.
void check_joining(const Joining& joining);

/// If the pipeline lacks the pass that they follow, they go where the table would have put it.
std::vector<std::string> join_passes(std::vector<std::string> pipeline, const Joining& joining);

}  // namespace tileproof
