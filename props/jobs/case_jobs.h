// What `check`, `prove` and `shrink` make of one case. `source` names its first program in messages.
#pragma once

#include "props/jobs/pass_setup.h"
#include "props/shrink/shrink.h"

namespace tileproof {

/// About the `model_elements` of one layer of a transformer.
constexpr std::int64_t kLayerElements = 1 << 24;

/// Throws InputError if the outcome blames the first program of a pair.
void require_safe_source(const Outcome& outcome, const std::string& source);

/// Throws if the outcome is bad input or an internal fault.
Verdict verdict_of(const Outcome& outcome);

/// On drawn values. A pass under test that changed nothing has shown nothing, so that is unknown. Throws InputError if
/// the first of a pair is unsafe: that is no fault of the second.
Outcome test_case(const Case& content, const std::string& source, const PassSetup& setup, const Progress& progress);

struct ProofLimits {
  std::optional<std::chrono::milliseconds> timeout{};  ///< For each proof. Without, it grows with the program.
  std::filesystem::path smt2_dir{};
};

struct CaseProof {
  Outcome outcome{};
  std::optional<Shrunk> counterexample{};  ///< Of a fault, unless that needs weights which no case can hold.
};

/// The same for every input and all junk.
CaseProof prove_case(Case content, const std::string& source, const PassSetup& setup, const ProofLimits& limits,
                     const Progress& progress);

/// Throws InputError if the case does not fail.
CaseFile shrink_by_checks(Case content, const std::string& source, Verifier verifier, const ShrinkBudget& budget);

/// Whatever the status of the shell command means, it stays the same, so that shrinking cannot slip to another failure.
CaseFile shrink_by_command(const Case& content, const std::string& command, const ShrinkBudget& budget);

/// Knows the weights of two programs by their values, whatever an optimiser has called them.
/// `ours` and `theirs` are the values that the two programs of the pair bring, by name. Equal weights get one name, and
/// different ones different names. Where the source computes from its weights what the target brings ready made, the
/// source takes that too. If any weight is still left to one side, the pair gets all the values.
void match_weights(Case& pair, Tensors ours, Tensors theirs);

}  // namespace tileproof
