// Grows a random well-formed graph, one operation at a time.
#pragma once

#include "compiler/ir/graph.h"

namespace tileproof {

/// Moves the operations of some kinds before the others, in their order. They must not use the others.
void move_to_front(Graph& graph, bool (*picks)(OpKind));

/// Each method appends what its name says, with any further sources that it needs, and returns the result.
class GraphBuilder {
 public:
  GraphBuilder(std::string name, const Machine& machine);

  /// Goes on from so many of the graph's first operations, and uses none of its names.
  GraphBuilder(const Graph& graph, std::size_t first);

  /// It gets a name, and perhaps a layout.
  ValueId append(Op op, bool may_pin = true);

  /// An operation of this kind, if `from` suits one, and otherwise another.
  ValueId of_kind(OpKind kind, ValueId from);

  /// With no outputs added, and each source where it was made.
  Graph so_far() && { return std::move(graph_); }

  const Graph& graph() const { return graph_; }
  const TensorType& type(ValueId value) const { return graph_[value].type; }

  void pin(ValueId value, std::optional<Layout> layout) { graph_[value].layout = std::move(layout); }

  ValueId source(const TensorType& type);
  ValueId move(ValueId from);

  /// A move that changes coordinates and keeps the type, so that only the values can tell.
  ValueId rearrange(ValueId from);

  ValueId cast(ValueId from, ElementType to);
  ValueId elementwise(ValueId from, std::optional<OpKind> wanted = {});

  /// A GeLU, alone or after an add or mul of something like a bias; a BiasGeLU, a LayerNorm or a softmax. `to_f8` lets
  /// it write FP8 itself.
  ValueId row_operation(ValueId from, bool to_f8, std::optional<OpKind> wanted = {});

  ValueId copy(ValueId from, const Layout& layout);
  ValueId sum(ValueId from);
  ValueId matmul(ValueId from, std::optional<std::int64_t> columns = {});

  /// With `from` as its queries, and often as its keys and values too. The result has the shape of `from` if
  /// `same_shape`.
  ValueId attention(ValueId from, bool same_shape);
  /// A softmax, after adding values that mask some keys when they are drawn as -Inf or as large negative numbers.
  ValueId masked_softmax(ValueId from);
  /// A residual layer of a transformer, or a part of one.
  ValueId layer(ValueId from);
  /// Any of the above.
  ValueId any(ValueId from);

  /// A loop that carries `from`, and perhaps more.
  ValueId loop(ValueId from, bool of_layers = false);

  /// A value that can be read here: mostly the latest.
  ValueId recent() const;

  /// Outputs `last` and some earlier values.
  Graph finish(ValueId last) &&;

 private:
  ValueId as_f16(ValueId from);
  ValueId operand_of_type(const TensorType& wanted);
  ValueId formula_call(ValueId from);
  ValueId slice(ValueId from);
  ValueId reshape(ValueId from);
  ValueId concat(ValueId from);
  ValueId pad(ValueId from);
  ValueId broadcast(ValueId from);
  ValueId same_type_step(ValueId from);
  void pin_seeds(ValueId value);

  Graph graph_;
  std::set<std::string> taken_;
  std::vector<ValueId> visible_;
  std::vector<std::int64_t> open_trips_;
  int pin_chance_;
  bool unsplit_;
  std::vector<OpKind> moves_;
};

}  // namespace tileproof
