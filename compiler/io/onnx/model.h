// An ONNX file as plain structs.
#pragma once

#include <filesystem>
#include <variant>

#include "compiler/io/onnx/value.h"

namespace tileproof::onnx {

/// The first alternative stands for kinds that no supported operator takes, such as a subgraph.
using Attribute = std::variant<std::monostate, std::int64_t, double, std::string, Shape, std::vector<double>, Value>;

struct Node {
  std::string op{};  ///< With its domain in front, unless that is ONNX's own.
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};
  std::vector<std::pair<std::string, Attribute>> attributes{};
  std::string name{};
};

struct Extent {
  std::int64_t value = -1;  ///< Negative if the file gives none.
  std::string symbol{};
};

struct Declaration {
  std::string name{};
  DataType type{};  ///< Undefined for what is no tensor.
  std::optional<std::vector<Extent>> shape{};
};

struct Model {
  std::int64_t opset = 0;
  std::vector<Declaration> inputs{};
  std::vector<Declaration> outputs{};
  std::vector<Declaration> others{};  ///< What the file says of the values in between.
  std::vector<Value> initializers{};  ///< One of an unsupported type has no elements to read.
  std::vector<Node> nodes{};
};

/// External data is read from inside `folder`, and refused without one. Throws InputError with the cause.
Model read_model(std::string_view bytes, const std::optional<std::filesystem::path>& folder = {});

/// The bytes of a `TensorProto`, as ONNX's test data has them.
Value read_tensor(std::string_view bytes);

}  // namespace tileproof::onnx
