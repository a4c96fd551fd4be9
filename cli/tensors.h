// The tensors that `run` reads and writes.
#pragma once

#include "cli/commands.h"
#include "compiler/ir/program.h"

namespace tileproof::cli {

struct Inputs {
  Tensors device{};
  Tensors as_written{};        ///< In the types of the model before `--fp8-scale`.
  std::int64_t saturated = 0;  ///< In the host's conversions to FP8.
};

/// Each input and parameter: from `--input`, else from its `data=` file, else drawn.
Inputs gather_inputs(const Program& model, const Program& as_written, const Arguments& arguments);

/// The file that `--output` gives each name. Throws InputError for a name that is no output.
std::map<std::string, std::string> output_files(const TileProgram& program, const Arguments& arguments);

}  // namespace tileproof::cli
