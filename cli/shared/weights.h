// The values that travel with a program.
#pragma once

#include "cli/shared/models.h"

namespace tileproof::cli {

/// Writes the model's weights into a folder beside `file`, which is about to hold `program`, and points each `data=`
/// there. A file's name has a hash of its contents, and none is ever replaced, so an earlier program keeps its weights
/// until the moment when the new one takes its place.
void save_weights(TileProgram& program, const Model& model, const std::filesystem::path& file);

/// A claim about two programs gives their parameters the same values, so it would say nothing of an ONNX model and a
/// program that brings other values. Throws InputError if that is so.
void require_same_weights(const Model& first, const Model& second);

}  // namespace tileproof::cli
