// The values that a model starts from: its initializers, and its inputs with every extent settled.
#pragma once

#include "compiler/io/onnx/builder.h"

namespace tileproof::onnx {

/// By the model's names. A value is empty if a refusal has left its shape unknown.
using Scope = std::map<std::string, std::optional<Value>>;

struct Start {
  Scope scope{};
  std::set<std::string> folded{};
  std::vector<std::string> problems{};
};

/// An input becomes a constant if it is given and is no float, or if it is among `wanted_constant`. One that is not
/// among `needed` may be of any type.
Start bind_inputs(const Model& model, const Options& options, const std::set<std::string>& needed,
                  const std::set<std::string>& wanted_constant, Builder& builder);

}  // namespace tileproof::onnx
