// The passes of one command: the built-in ones and those that its options bring, ready to run and to judge.
#pragma once

#include "compiler/driver/outside_passes.h"
#include "props/jobs/pass_options.h"
#include "props/oracles/check.h"

namespace tileproof {

class MlirOpt;

/// One program is worth running an outside pass twice. Before many, it is tried once, or each would fail for one typo.
enum class Workload { OneProgram, ManyPrograms };

struct PassSetup {
  PassOptions options{};
  Verifier verifier{};
  Joining joining{};
  std::shared_ptr<const MlirOpt> mlir{};  ///< What the verifier's `mlir` runs.
};

/// Starts the external pass, if there is one. Throws InputError for options that make no sense.
PassSetup set_up_passes(const PassOptions& options, Workload workload);

Rule read_rule(const std::string& path);

CompileOptions compile_options(const PassOptions& options);

/// The passes that `chosen` gives, and the outside ones. On a tile program those run alone, unless options choose more.
std::vector<std::string> chosen_passes(const PassSetup& setup, CompileOptions chosen, bool is_graph);

/// A case that ran `external` runs the command or plugin that is given, under whatever name that has.
void adopt_external(Case& content, const Verifier& verifier);

/// A saved case brings its own passes, a graph gets the level's, and a tile program gets none, unless options choose
/// them. A pair takes none.
void choose_case_passes(Case& content, bool has_header, const PassSetup& setup);

}  // namespace tileproof
