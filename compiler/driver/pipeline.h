// The table of passes, and the pipelines made from it.
#pragma once

#include "compiler/passes/pass.h"

namespace tileproof {

using Pipeline = std::vector<Pass>;

/// Every built-in pass, in the order that they run.
const Pipeline& builtin_passes();

/// The one pass of a stage that every graph goes through: of planning, lowering or placement.
const Pass& required_pass(Stage stage);

/// Throws InputError, with a suggestion, if `passes` has none of this name.
const Pass& find_pass(std::string_view name, const Pipeline& passes = builtin_passes());

struct CompileOptions {
  int level = 2;
  /// In place of the level's. A graph is planned, lowered and placed in any case; a tile program gets only these.
  std::optional<std::vector<std::string>> passes{};
  std::vector<std::string> without{};
  Assumptions allowed{};
};

/// The passes, out of `known`, that the options choose for a program of this form.
Pipeline choose_pipeline(const CompileOptions& options, bool for_graph, const Pipeline& known = builtin_passes());

using AfterPass = std::function<void(const Pass&, const Program&)>;

Program run_pipeline(Program program, const Pipeline& pipeline, Assumptions allowed, const AfterPass& after_pass = {});

/// A tile program given to this must be safe.
TileProgram compile(Program program, const CompileOptions& options = {});

/// The same pass, except that it gives its input back unless its result fits and takes no more modelled cycles. Both
/// are priced as `-O1` would finish them: a planned graph is lowered and taken through the tile passes, and a tile
/// program is placed. A result that fits beats an input that does not. Nothing is priced if nothing has changed.
Pass only_if_it_pays(Pass pass);

}  // namespace tileproof
