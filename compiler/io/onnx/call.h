// One node, as its operator sees it. Whatever the operator does not ask for, be it an input or an attribute, is
// refused afterwards, so nothing in a node is ever ignored.
#pragma once

#include "compiler/io/onnx/idioms.h"

namespace tileproof::onnx {

class Call {
 public:
  /// `inputs` has one entry for each of the node's, empty where that is left out.
  Call(const Node& node, std::int64_t opset, std::vector<std::optional<Value>> inputs, Builder& builder,
       Idioms& idioms);

  const Node& node;
  const std::int64_t opset;
  Builder& builder;
  Idioms& idioms;

  /// The outputs after the first, which the operator returns.
  std::vector<Value> more_outputs{};

  std::optional<Value> optional_input(std::size_t position);
  Value input(std::size_t position);
  std::vector<Value> all_inputs();

  /// An input that must be known now. `role` names it in the refusal.
  Value constant(std::size_t position, std::string_view role);
  Shape integers(std::size_t position, std::string_view role);
  std::optional<Shape> optional_integers(std::size_t position, std::string_view role);

  /// A list that is the attribute `name` before the opset `since`, and an input from then on.
  std::optional<Shape> list(std::string_view name, std::int64_t since, std::size_t position);

  /// Nothing if the node lacks it, or if the opset is before `since`.
  template <typename T>
  std::optional<T> attribute(std::string_view name, std::int64_t since = 0) {
    const Attribute* found = opset >= since ? find(name) : nullptr;
    if (found == nullptr) return std::nullopt;
    require(std::holds_alternative<T>(*found), "its attribute '{}' has the wrong type", name);
    return std::get<T>(*found);
  }

  std::int64_t integer(std::string_view name, std::int64_t otherwise, std::int64_t since = 0);
  std::int64_t required_integer(std::string_view name);
  bool flag(std::string_view name, bool otherwise, std::int64_t since = 0);

  void require_all_read() const;

 private:
  const Attribute* find(std::string_view name);

  std::vector<std::optional<Value>> inputs_;
  std::vector<bool> input_read_;
  std::vector<bool> attribute_read_;
};

void require_same_type(const Value& a, const Value& b);

struct Operator {
  Value (*import)(Call&) = nullptr;
  std::int64_t since = 0;  ///< The opset from which it has this meaning.
};

using Operators = std::map<std::string_view, Operator>;

Operators move_operators();
Operators math_operators();
Operators elementwise_operators();
Operators reduction_operators();
Operators attention_operators();
Operators constant_operators();
Operators fused_operators();

/// For each operator that `is_unary` or `is_binary`, and has no row of its own.
Value import_elementwise(Call& call);

/// The activation `op` of x. The node holds its attributes, with `prefix` before their names.
Value activate(Call& call, std::string_view op, const Value& x, std::string_view prefix);

}  // namespace tileproof::onnx
