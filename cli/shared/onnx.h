// ONNX models on the command line.
#pragma once

#include "cli/shared/models.h"

namespace tileproof::cli {

/// By its extension.
bool is_onnx(const std::string& path);

/// Imports it with `--dim` and `--input`, and prints the importer's remarks on standard error.
Model load_onnx(const std::string& path, const Arguments& arguments, bool feeds_inputs);

}  // namespace tileproof::cli
