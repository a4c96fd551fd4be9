// From the files and options on the command line to programs and cases.
#pragma once

#include "cli/commands.h"
#include "compiler/driver/outside_passes.h"
#include "compiler/io/onnx/import.h"
#include "props/cases/case_file.h"
#include "props/oracles/check.h"

namespace tileproof::cli {

/// A file's case, with `--tiles` and `--fp8-scale` applied to its program.
struct Model : CaseFile {
  std::optional<Program> before_fp8{};
  std::optional<onnx::Attachments> imported{};  ///< For an ONNX model.
  std::filesystem::path folder{};               ///< Where `data=` files lie.

  const Program& as_written() const { return before_fp8 ? *before_fp8 : content.program; }
};

/// With `feeds_inputs`, the command reads `--input` itself. Otherwise that is only for an ONNX model.
Model load_model(const std::string& path, const Arguments& arguments, bool feeds_inputs = false);

Rule read_rule(const std::string& path);

Joining joining_of(const Arguments& arguments);

/// A pass under test that changed nothing has shown nothing, so its outcome is unknown.
Outcome check_outside_fired(Outcome outcome, const Arguments& arguments);

/// The passes that the command line makes available, and the time limits.
Verifier verifier_of(const Arguments& arguments, std::chrono::milliseconds default_timeout = std::chrono::minutes(2));

/// What `check` and `shrink` are asked about. A saved case brings its own passes, a graph gets the level's, and a tile
/// program gets none, unless options choose them.
Case load_case(const Arguments& arguments, const Verifier& verifier);

/// An unsafe first program of a pair is bad input, and not a fault of the second. Throws InputError if that is so.
void require_safe_source(const Outcome& outcome, const Case& content, const Arguments& arguments);

/// A finding, if the program is a tile program that passes and engines must not be given.
std::optional<Finding> static_finding(const Program& program);

enum class TileInput { AsItIs, Optimise };

/// Runs the pipeline that the options choose, printing where they ask. With `AsItIs`, a tile program is only placed,
/// unless options choose passes.
TileProgram compile_model(Program program, const Arguments& arguments, TileInput treatment);

}  // namespace tileproof::cli
