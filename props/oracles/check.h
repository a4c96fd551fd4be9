// Checks one case: after planning, lowering and every pass that changed the program, the result is well formed, prints
// and parses back, is safe, and refines what the pass was given. A placed result also runs on the simulator.
#pragma once

#include <chrono>

#include "compiler/driver/pipeline.h"
#include "props/cases/case.h"
#include "props/oracles/outcome.h"

namespace tileproof {

struct Verifier {
  Pipeline passes = builtin_passes();  ///< What the names in a case mean.
  int trials = 1;                      ///< Draws of data, from consecutive seeds.
  std::chrono::milliseconds pass_timeout = std::chrono::seconds(10);
};

/// Told the position of each pass as it starts (one past the last, for the simulator), and nothing as it ends.
using PassWatch = std::function<void(std::optional<std::size_t>)>;

/// The passes of the case. Throws InputError if one is unknown, or cannot take the form that it would be given.
Pipeline pipeline_of(const Case& content, const Verifier& verifier);

/// In this process, so a pass that crashes or hangs takes it along. See `check_isolated`.
Outcome check_case(const Case& content, const Verifier& verifier, const PassWatch& watch = {});

/// Enough trials to use every mix of values, or fewer for a program so large that each takes seconds.
int thorough_trials(const Program& program);

}  // namespace tileproof
