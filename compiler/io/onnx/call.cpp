#include "compiler/io/onnx/call.h"

namespace tileproof::onnx {

Call::Call(const Node& node, std::int64_t opset, std::vector<std::optional<Value>> inputs, Builder& builder,
           Idioms& idioms)
    : node(node),
      opset(opset),
      builder(builder),
      idioms(idioms),
      inputs_(std::move(inputs)),
      input_read_(inputs_.size()),
      attribute_read_(node.attributes.size()) {}

std::optional<Value> Call::optional_input(std::size_t position) {
  if (position >= inputs_.size()) return std::nullopt;
  input_read_[position] = true;
  const std::optional<Value>& value = inputs_[position];
  if (value && size_of(value->type) == 0) refuse("{} is not supported", type_name(value->type));
  return value;
}

Value Call::input(std::size_t position) {
  std::optional<Value> value = optional_input(position);
  require(value.has_value(), "it lacks input {}", position);
  return std::move(*value);
}

std::vector<Value> Call::all_inputs() {
  std::vector<Value> values{input(0)};
  while (values.size() < inputs_.size()) values.push_back(input(values.size()));
  return values;
}

Value Call::constant(std::size_t position, std::string_view role) {
  Value value = input(position);
  require(value.is_constant(), "its {} must be constant", role);
  return value;
}

Shape Call::integers(std::size_t position, std::string_view role) {
  const Value value = constant(position, role);
  require(!is_float(value.type), "its {} must be integers", role);
  builder.spend(value.count());
  Shape numbers(value.count());
  for (std::int64_t index = 0; index < std::ssize(numbers); ++index) numbers[index] = value.integer(index);
  return numbers;
}

std::optional<Shape> Call::optional_integers(std::size_t position, std::string_view role) {
  return optional_input(position) ? std::optional(integers(position, role)) : std::nullopt;
}

std::optional<Shape> Call::list(std::string_view name, std::int64_t since, std::size_t position) {
  return opset < since ? attribute<Shape>(name) : optional_integers(position, name);
}

const Attribute* Call::find(std::string_view name) {
  for (std::size_t index = 0; index < node.attributes.size(); ++index) {
    if (node.attributes[index].first != name) continue;
    attribute_read_[index] = true;
    return &node.attributes[index].second;
  }
  return nullptr;
}

std::int64_t Call::integer(std::string_view name, std::int64_t otherwise, std::int64_t since) {
  return attribute<std::int64_t>(name, since).value_or(otherwise);
}

std::int64_t Call::required_integer(std::string_view name) {
  const auto value = attribute<std::int64_t>(name);
  require(value.has_value(), "it lacks the attribute '{}'", name);
  return *value;
}

bool Call::flag(std::string_view name, bool otherwise, std::int64_t since) {
  const std::int64_t value = integer(name, otherwise ? 1 : 0, since);
  require(value == 0 || value == 1, "its attribute '{}' is {}, and must be 0 or 1", name, value);
  return value == 1;
}

void Call::require_all_read() const {
  for (std::size_t index = 0; index < attribute_read_.size(); ++index) {
    if (!attribute_read_[index])
      refuse("it takes no attribute '{}' at opset {}, or has it twice", printable(node.attributes[index].first), opset);
  }
  for (std::size_t index = 0; index < inputs_.size(); ++index)
    require(input_read_[index] || !inputs_[index], "it takes no input {} at opset {}", index, opset);
}

void require_same_type(const Value& a, const Value& b) {
  if (a.type != b.type) refuse("its operands are {} and {}", type_name(a.type), type_name(b.type));
}

}  // namespace tileproof::onnx
