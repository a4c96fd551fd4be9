// The tensors that `run` reads and writes.
#pragma once

#include "cli/commands.h"
#include "compiler/ir/program.h"

namespace tileproof::cli {

/// Each input and parameter: from `--input`, else from its `data=` file, else drawn.
Tensors gather_inputs(const Program& model, const Arguments& arguments);

/// The file that `--output` gives each name. Throws InputError for a name that is no output.
std::map<std::string, std::string> output_files(const TileProgram& program, const Arguments& arguments);

}  // namespace tileproof::cli
