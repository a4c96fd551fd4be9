// Compilers and machines with one fault each, by which the verifier is measured.
#pragma once

#include "props/oracles/check.h"

namespace tileproof {

struct Mutant {
  std::string name{};  ///< `pass/condition` or `pass/fault`; a kernel's pass is `sim`.
  std::string pass{};  ///< What a finding must blame.
  std::string summary{};
  /// In place of the pass, which it is given as `real`. Empty for a faulty kernel.
  std::function<Program(const Pass& real, Program, const PassContext&)> run{};
  Engine engine{};            ///< In place of the simulator.
  std::string equivalence{};  ///< Why it is no fault after all, if it is not.
};

/// Each pass with each of its legality conditions left out in turn.
std::vector<Mutant> condition_mutants();

/// Real passes and lowerings whose input or result is tampered with.
std::vector<Mutant> faulty_passes();

std::vector<Mutant> faulty_kernels();

/// The three lists above.
const std::vector<Mutant>& all_mutants();

/// Those of this name, or of this pass. Throws InputError if there is none.
std::vector<Mutant> find_mutants(std::string_view name);

Verifier planted(const Mutant& mutant, Verifier verifier = {});

}  // namespace tileproof
