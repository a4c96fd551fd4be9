// Checks one case: after planning, lowering and every pass that changed the program, the result is well formed, prints
// and parses back, is safe, and refines what the pass was given. A placed result also runs on the simulator.
#pragma once

#include <chrono>

#include "compiler/driver/pipeline.h"
#include "props/cases/case.h"
#include "props/oracles/outside_pass.h"
#include "props/oracles/validation.h"

namespace tileproof {

/// Told of each stage of a long job as it begins.
using Progress = std::function<void(const std::string&)>;

class ForeignCompiler;

struct Verifier {
  Pipeline passes = builtin_passes();  ///< What the names in a case mean.
  int trials = 1;  ///< Draws of data, from consecutive seeds. With none, a case must ask for validation.
  std::chrono::milliseconds pass_timeout = std::chrono::seconds(10);
  Prover prover{};
  std::shared_ptr<OutsidePass> external{};  ///< What runs the pass of that name, if there is one.
  Engine engine{};                          ///< If set, it stands in for the simulator.
  Progress on_progress{};
  /// Told of each result of a pass that is accepted, in the process that checks it.
  std::function<void(const Pass&, const Program& before, const Program& after)> on_accepted{};
  std::shared_ptr<ForeignCompiler> mlir{};  ///< What takes the cases that are MLIR, if anything does.
};

/// What a check is busy with that might not end. With neither member, nothing of that kind.
struct Activity {
  std::optional<std::size_t> pass{};  ///< Its position in the pipeline; one past the last, for the simulator.
  std::optional<std::chrono::milliseconds> proof_limit{};
};

using Watch = std::function<void(const Activity&)>;

/// Runs `work`, with the watch told of it meanwhile.
template <typename Work>
std::invoke_result_t<Work> watched(const Watch& watch, const Activity& activity, const Work& work) {
  struct Guard {
    const Watch& watch;
    ~Guard() {
      if (watch) watch({});
    }
  } guard{watch};
  if (watch) watch(activity);
  return work();
}

/// The passes of the case. Throws InputError if one is unknown, or cannot take the form that it would be given.
Pipeline pipeline_of(const Case& content, const Verifier& verifier);

/// Runs `work`, and makes a result of anything that it throws.
Outcome guarded(const std::function<Outcome()>& work);

/// In this process, so a pass that crashes or hangs takes it along. See `check_isolated`.
Outcome check_case(const Case& content, const Verifier& verifier, const Watch& watch = {});

/// The elements of all its inputs and parameters, or of a graph's largest value if that has more.
std::int64_t model_elements(const Program& program);

/// Enough trials to use every mix of values, or fewer for a program so large that each takes seconds.
int thorough_trials(const Program& program);

}  // namespace tileproof
