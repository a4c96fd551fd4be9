// What a graph means. The graph must be well formed, and `inputs` must hold each input and parameter with its type.
#pragma once

#include <functional>
#include <span>

#include "compiler/ir/graph.h"

namespace tileproof::interp {

/// Called after each operation that has a value, on every trip. The operands are those that the operation names.
using Observer = std::function<void(const Op&, std::span<const HostTensor* const> operands, const HostTensor& result)>;

/// The outputs, bit for bit, by the name of the value that each one reads. Sums follow their recorded order.
Tensors evaluate(const Graph& graph, const Tensors& inputs);
Tensors evaluate(const Graph& graph, const Tensors& inputs, const Observer& observer);

/// The reference that errors are measured against: sums in F32 and the real tanh-GeLU, with only the result of each
/// operation rounded to its type. Layouts and recorded orders make no difference to it.
std::map<std::string, std::vector<float>> evaluate_reference(const Graph& graph, const Tensors& inputs);

}  // namespace tileproof::interp
