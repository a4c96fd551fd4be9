// From an ONNX model to a graph and its weights. docs/onnx.md says what is taken, and how.
//
//   bytes ─► reader ─► Model ─► inputs ─► operators ─► idioms ─► moves, arithmetic ─► builder ─► Graph
#pragma once

#include "compiler/io/onnx/model.h"

namespace tileproof::onnx {

struct Options {
  std::map<std::string, std::int64_t> extents{};  ///< Of the symbols in the inputs' shapes.

  /// Values for inputs and initializers. Those of a float input settle its shape, and stay out of the graph.
  std::map<std::string, Value> given{};
};

/// An input or output, as the model knows it.
struct Terminal {
  std::string name{};  ///< In the graph.
  Shape shape{};
};

/// What goes with the graph.
struct Attachments {
  Tensors weights{};  ///< For every parameter, in its type.
  std::map<std::string, Terminal> inputs{};
  std::map<std::string, Terminal> outputs{};
  std::set<std::string> folded{};      ///< The given values that became constants, and are no input of the graph.
  std::vector<std::string> remarks{};  ///< Lines that begin with `note:` or `warning:`.
};

struct Imported {
  Graph graph{};
  Attachments attached{};
};

/// The graph is well formed. Throws InputError with every node that is refused.
Imported import_model(const Model& model, const Options& options = {});

/// Any bytes at all give a graph or an InputError. Without a folder, no file is opened.
inline Imported import_bytes(std::string_view bytes, const Options& options = {},
                             const std::optional<std::filesystem::path>& folder = {}) {
  return import_model(read_model(bytes, folder), options);
}

/// The nearest name that a graph allows: `onnx::Add/0` becomes `onnx__Add_0`, and `7` becomes `_7`.
std::string legal_name(std::string_view name);

/// Does on the host each `reshape` and `concat` that reads only parameters. Its result becomes a parameter, and those
/// that nothing reads any more go. `weights` has the values of every parameter, before and after.
void join_weights(Graph& graph, Tensors& weights);

}  // namespace tileproof::onnx
