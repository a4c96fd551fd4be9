// The tensors that `run` reads and writes.
#pragma once

#include "cli/shared/models.h"
#include "props/cases/values.h"
#include "props/oracles/accuracy.h"

namespace tileproof::cli {

struct Inputs {
  Tensors device{};
  Tensors as_written{};        ///< In the types of the model before `--fp8-scale`.
  std::int64_t saturated = 0;  ///< In the host's conversions to FP8.
};

/// Each input and parameter: from `--input`, else from the model or its `data=` file, else drawn.
Inputs gather_inputs(const Model& model, const Subject& subject);

/// The values that the model brings for the feed, in the feed's type.
HostTensor stored_values(const Model& model, const Feed& feed);

/// The values that `--expect` gives, by the output's name.
Reference expected_outputs(const TileProgram& program, const Model& model, const std::vector<std::string>& pairs);

/// The file that the option gives each name. Throws InputError for a name that is no output.
std::map<std::string, std::string> by_output(const std::vector<std::string>& pairs, std::string_view option,
                                             const TileProgram& program, const Model& model);

/// Writes those files. An ONNX model's outputs get its own shapes. Any output that is not finite gets a warning.
void save_outputs(const Tensors& outputs, const std::map<std::string, std::string>& files, const Model& model);

}  // namespace tileproof::cli
