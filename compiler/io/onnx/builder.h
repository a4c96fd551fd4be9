// The graph under construction. Operations are added freely, and `finish` keeps those that an output needs.
//
// A reshape changes only a Value's shape. It becomes an operation when a reader cannot take the shape in which the
// elements are stored, and a constant becomes a parameter in the same way.
#pragma once

#include <tuple>

#include "compiler/io/onnx/import.h"
#include "compiler/io/onnx/shapes.h"

namespace tileproof::onnx {

/// Why a node cannot be taken, by the node's position in the model.
using Refusals = std::map<std::size_t, std::string>;

/// Refuses all but floats, and bools, which are stored as 0 and 1.
void require_runnable(DataType type);

class Builder {
 public:
  /// Folding may make a few times as many elements as the model holds, and a fixed number besides.
  explicit Builder(std::int64_t model_elements);

  /// What follows belongs to this node, and is named after `hint`.
  void enter(std::size_t node, std::string_view hint);

  /// Counts elements that are about to be made, and throws InputError past the limit.
  void spend(std::int64_t elements);

  Value zeros(DataType type, const Shape& shape);
  Value filled(DataType type, const Shape& shape, double number);
  Value list(const Shape& integers);

  /// `given` is null, or the values that this run will feed.
  Value input(const Declaration& declared, const Shape& shape, const Value* given);

  /// Those values, in this one's shape, if it is an input that has them.
  std::optional<Value> fed(const Value& value) const;

  /// Stands for the result of a refused node, so that the nodes after it can still be examined.
  Value stand_in(DataType type, const Shape& shape);

  /// Appends `op`, whose result holds the elements of a tensor of this type and shape.
  Value emit(Op op, DataType type, const Shape& shape);

  ValueId append(Op op);
  const Op& op(ValueId id) const { return graph_[id]; }

  /// What a parameter was made from. Null for any other operation.
  const Value* constant_of(ValueId id) const;

  /// Declares a formula kernel, and gives its name.
  std::string kernel(const std::string& hint, const std::string& definition);

  /// F32 for a value that is wide, as formulas.h describes, and otherwise F16.
  ElementType element_of(const Value& value) const;

  /// The value, stored in F16.
  Value narrowed(Value value);

  /// The value in F32. An input that nothing else reads is then fed in F32 too.
  ValueId unrounded(ValueId id);

  /// How a value's elements are stored. For a constant any shape is as good.
  Shape stored_shape(const Value& value) const;

  /// The value in a shape with as many elements. Rank 0 stands for [1].
  ValueId stored_as(const Value& value, const Shape& shape, ElementType element = kF16);
  ValueId stored(const Value& value) { return stored_as(value, stored_shape(value)); }

  /// For a move, which keeps a wide value wide.
  ValueId moved_as(const Value& value, const Shape& shape) { return stored_as(value, shape, element_of(value)); }

  /// A note for the user, if an output turns out to need the value.
  void note(const Value& value, std::string text);

  /// Something shaped like `operand` that the machine cannot compute. The node is refused if an output needs it.
  Value impossible(const Value& operand, const std::string& cause);

  /// The impossible values that these need.
  Refusals refusals(const std::vector<Value>& values) const;

  /// Takes the outputs, by the model's names for them.
  Imported finish(const std::vector<std::pair<std::string, Value>>& outputs) &&;

 private:
  ValueId converted(ValueId id, ElementType element);
  void widen_inputs(const std::vector<bool>& doomed, const std::set<ValueId>& outputs);
  std::vector<bool> unneeded_by(const std::vector<ValueId>& roots) const;
  std::string unique_name(std::string_view wanted);
  void name_terminals(const std::vector<std::pair<std::string, ValueId>>& outputs);

  Graph graph_{"model"};
  Attachments attached_;
  std::int64_t allowance_;
  std::size_t node_ = 0;
  std::string hint_;
  std::map<std::string, ValueId> inputs_;
  std::map<std::pair<ValueId, Shape>, ValueId> reshapes_;
  std::map<std::tuple<const Data*, DataType, Format, Shape>, ValueId> parameters_;
  std::map<ValueId, ValueId> conversions_;
  std::set<ValueId> unrounded_;
  std::map<ValueId, Value> constants_;
  std::map<ValueId, Value> fed_;
  std::map<ValueId, std::string> notes_;
  std::map<ValueId, Refusals::value_type> impossible_;
  std::map<std::string, int> names_;  ///< Those taken, and how often each was asked for again.
};

}  // namespace tileproof::onnx
