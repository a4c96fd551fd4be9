// The table of passes, and the pipelines made from it.
#pragma once

#include "compiler/ir/program.h"
#include "compiler/passes/conditions.h"

namespace tileproof {

/// What a pass takes and gives. A pipeline runs the stages in this order.
enum class Stage { Plan, Graph, Lower, Tile, Place };

/// The level of a pass that no `-O` runs.
constexpr int kOutsideLevel = 3;

struct Pass {
  std::string name{};
  std::string summary{};
  Stage stage{};
  int level = 0;           ///< The lowest `-O` that runs it.
  bool may_round = false;  ///< If not, it keeps every bit.
  std::function<Program(Program, const PassContext&)> run{};
  std::vector<std::string_view> variants{};  ///< The ways to rewrite that it tells apart.
};

using Pipeline = std::vector<Pass>;

constexpr bool takes_graph(Stage stage) { return stage <= Stage::Lower; }

/// Every built-in pass, in the order that they run.
const Pipeline& builtin_passes();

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

}  // namespace tileproof
