// What a graph means. The graph must be well formed, and `inputs` must hold each input and parameter with its type.
#pragma once

#include <functional>
#include <span>

#include "compiler/ir/graph.h"

namespace tileproof::interp {

/// Called after each operation that has a value, on every trip. The operands are those that the operation names.
using Observer = std::function<void(const Op&, std::span<const HostTensor* const> operands, const HostTensor& result)>;

/// The outputs, bit for bit, by the name of the value that each one reads. Sums follow their recorded order.
Tensors evaluate(const Graph& graph, const Tensors& inputs, const Observer& observer = {});

/// The reference that errors are measured against: sums in F32 and the real tanh-GeLU, LayerNorm and softmax, with
/// only the result of each operation rounded to its type. With `to=f8` that is an F16 result and then a cast, so
/// fusing the two makes no difference to it. Nor do layouts and recorded orders.
std::map<std::string, std::vector<float>> evaluate_reference(const Graph& graph, const Tensors& inputs);

/// The same with every value in F32, so that no cast rounds or saturates. Inputs are still given in their own types.
std::map<std::string, std::vector<float>> evaluate_unrounded(const Graph& graph, const Tensors& inputs);

}  // namespace tileproof::interp
