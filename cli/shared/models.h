// From the files and options on the command line to programs and cases.
#pragma once

#include "cli/commands.h"
#include "compiler/io/onnx/import.h"
#include "props/cases/case_file.h"
#include "props/jobs/pass_setup.h"

namespace tileproof::cli {

/// A file's case, with `--tiles` and `--fp8-scale` applied to its program.
struct Model : CaseFile {
  std::optional<Program> before_fp8{};
  std::optional<onnx::Attachments> imported{};  ///< For an ONNX model.
  std::optional<Case> restructuring{};          ///< Its graph as imported, and the passes that have changed that.
  std::filesystem::path folder{};               ///< Where `data=` files lie.

  const Program& as_written() const { return before_fp8 ? *before_fp8 : content.program; }
};

/// With `feeds_inputs`, the command reads `--input` itself. Otherwise that is only for an ONNX model.
Model load_model(const std::string& path, const Subject& subject, bool feeds_inputs = false);

/// What `check`, `prove` and `shrink` are asked about.
struct Question {
  Case content{};
  std::optional<Case> restructuring{};  ///< What led to it from an ONNX model, and so is judged first.
};

Question load_question(const Subject& subject, const PassSetup& setup);

/// With `--fp8-scale`, the line that says what a verdict is then about. Otherwise nothing.
std::string quantised_text(const ModelOptions& options);

/// For `run` and `cost`, which take a loopback that breaks its rule with a warning.
Model load_leniently(const std::string& path, const Subject& subject, bool feeds_inputs);

// The passes that run when an ONNX model is read, and how `check` and `prove` take them in.

/// Runs them on a model that has just been imported, less those that the options leave out, and joins its weights. If
/// the options list one of them, all are left to that list.
void restructure(Model& model, const PassOptions& options);

/// Adds what was found of the restructuring, which has passed, to the outcome of what followed it.
void add_restructuring(Outcome& outcome, const Outcome& restructuring);

// The values that travel with a program.

/// Writes the model's weights into a folder beside `file`, which is about to hold `program`, and points each `data=`
/// there. A file's name has a hash of its contents, and none is ever replaced, so an earlier program keeps its weights
/// until the moment when the new one takes its place.
void save_weights(Program& program, const Model& model, const std::filesystem::path& file);

/// A claim about two programs gives their parameters the same values, and holds the second to the first's `data=`. So
/// this gives equal values one name in the pair, and other values another, whichever files or models they come from.
void name_weights_by_value(Case& pair, const Model& first, const Model& second);

/// The first input or parameter for which the model brings an Inf or NaN. Empty if there is none.
std::string find_non_finite_weight(const Model& model);

/// The `data=` files of the model.
std::vector<std::string> weight_paths(const Model& model);

/// What `verify PATH...` starts from: the program of each file, and of each file under a folder. Throws InputError for
/// one that is unreadable or unsafe, for a folder with none, and for one that the campaign in `out` would remove. In a
/// folder, an unsafe case that says `expect fail` is only left out.
std::vector<Program> read_starts(const std::vector<std::string>& paths, const std::filesystem::path& out);

}  // namespace tileproof::cli
