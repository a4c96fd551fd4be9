// Executes a compiled program, and holds its outputs to whatever the options name.
#pragma once

#include "props/oracles/accuracy.h"
#include "props/oracles/check.h"

namespace tileproof {

struct RunRequest {
  const TileProgram& program;
  const Program& model;       ///< What it was compiled from.
  const Program& as_written;  ///< The same before `--fp8-scale`.
  Tensors inputs{};
  Tensors inputs_as_written{};
  bool on_interpreter = false;
  int threads = 1;
  int runs = 1;
  bool check = false;
  Reference expected{};
  Progress progress{};
  std::function<void(const Tensors&)> on_outputs{};  ///< Before the checks, which may take long.
};

struct Execution {
  Tensors outputs{};
  std::optional<int> first_to_differ{};  ///< A later run whose outputs are not those of the first, counted from 1.
  double load_seconds = 0;
  double execute_seconds = 0;
  std::int64_t saturated = 0;
  std::optional<Finding> finding{};  ///< Only the interpreter can tell of these two.
  bool broke_assumption = false;
};

/// A comparison of the outputs with a reference.
struct Comparison {
  std::string_view against{};
  Accuracy accuracy{};
  Verdict verdict = Verdict::Pass;
  std::string causes{};  ///< Each after a semicolon.
};

struct RunResult {
  Execution execution{};
  std::optional<Comparison> check{};
  std::optional<Accuracy> unrounded{};  ///< With FP8: against plain F32, which shows what rounding itself costs.
  bool checked_unrounded = false;       ///< Whether that is the reference of `check` too.
  bool engines_differ = false;
  std::optional<Comparison> expectation{};
  std::optional<Verdict> verdict{};  ///< A plain run claims nothing, so it has none unless something went wrong.
};

RunResult run_program(RunRequest request);

}  // namespace tileproof
