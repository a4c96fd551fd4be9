#include "compiler/io/onnx/inputs.h"

#include <fmt/ranges.h>

#include "compiler/io/onnx/folding.h"
#include "compiler/io/onnx/moves.h"

namespace tileproof::onnx {
namespace {

using Extents = std::map<std::string, std::int64_t>;

/// What is given for this name, or for its legal form if the model has no such name of its own.
const std::pair<const std::string, Value>* find_given(const Options& options, const std::set<std::string>& names,
                                                      const std::string& name) {
  auto found = options.given.find(name);
  if (found == options.given.end() && !names.contains(legal_name(name))) found = options.given.find(legal_name(name));
  return found == options.given.end() ? nullptr : &*found;
}

void require_known_symbols(const Model& model, const Options& options) {
  std::set<std::string> symbols;
  for (const Declaration& input : model.inputs) {
    for (const Extent& extent : input.shape.value_or(std::vector<Extent>{})) {
      if (!extent.symbol.empty()) symbols.insert(extent.symbol);
    }
  }
  for (const auto& [symbol, extent] : options.extents) {
    if (symbols.contains(symbol)) continue;
    refuse("--dim: the inputs have no extent '{}'; they have {}", symbol,
           symbols.empty() ? "only fixed ones" : printable(fmt::format("{}", fmt::join(symbols, ", "))));
  }
}

/// A given value settles the symbols that nothing has settled yet.
void learn_symbols(const Declaration& input, const Value& given, Extents& symbols) {
  if (!input.shape || input.shape->size() != given.shape.size()) return;
  for (std::size_t axis = 0; axis < given.shape.size(); ++axis) {
    const std::string& symbol = (*input.shape)[axis].symbol;
    if (!symbol.empty()) symbols.try_emplace(symbol, given.shape[axis]);
  }
}

void require_shape(const Value& given, const Shape& shape) {
  if (with_rank(given.shape, 1) != with_rank(shape, 1))
    refuse("its shape is {}, and --input gives {}", shape_text(shape), shape_text(given.shape));
}

Shape settled_shape(const Declaration& input, const Value* given, const Extents& symbols) {
  require(input.shape || given != nullptr, "it has no shape, so --input must give it");
  if (!input.shape) return given->shape;
  Shape shape;
  std::vector<std::string> open;
  for (const Extent& extent : *input.shape) {
    if (extent.value >= 0) {
      shape.push_back(extent.value);
    } else if (symbols.contains(extent.symbol)) {
      shape.push_back(symbols.at(extent.symbol));
    } else if (given != nullptr) {
      require(given->shape.size() == input.shape->size(), "it has rank {}, and --input gives {}", input.shape->size(),
              shape_text(given->shape));
      shape.push_back(given->shape[shape.size()]);
    } else {
      require(!extent.symbol.empty(), "an extent has neither a value nor a name, so --input must give it");
      open.push_back(fmt::format("--dim {}=N", printable(extent.symbol)));
    }
  }
  require(open.empty(), "its shape is symbolic: give {}", fmt::join(open, " "));
  checked_count(shape);
  if (given != nullptr) require_shape(*given, shape);
  return shape;
}

Value as_constant(Builder& builder, const Value& given, DataType type, const Shape& shape, const std::string& name) {
  require_shape(given, shape);
  Value value = reshape(fold_cast(builder, given, type), shape);
  for (std::int64_t index = value.count(); !is_float(type) && index-- > 0;) {
    if (value.real(index) != given.real(index))
      refuse("it is {}, and --input gives {}", type_name(type), given.real(index));
  }
  value.name = name;
  return value;
}

}  // namespace

Start bind_inputs(const Model& model, const Options& options, const std::set<std::string>& needed,
                  const std::set<std::string>& wanted_constant, Builder& builder) {
  require_known_symbols(model, options);
  std::set<std::string> names;
  for (const Declaration& input : model.inputs)
    require(names.insert(input.name).second, "the input '{}' is declared twice", printable(input.name));
  for (const Value& initializer : model.initializers) names.insert(initializer.name);
  Extents symbols = options.extents;
  for (const Declaration& input : model.inputs) {
    if (const auto* given = find_given(options, names, input.name)) learn_symbols(input, given->second, symbols);
  }

  Start start;
  for (const Value& initializer : model.initializers) {
    const std::string& name = initializer.name;
    require(start.scope.emplace(name, initializer).second, "'{}' is defined twice", printable(name));
    const auto* given = find_given(options, names, name);
    if (given == nullptr) continue;
    try {
      start.scope[name] = as_constant(builder, given->second, initializer.type, initializer.shape, name);
      start.folded.insert(given->first);
    } catch (const InputError& error) {
      start.problems.push_back(fmt::format("the initializer '{}': {}", printable(name), error.what()));
    }
  }
  for (const Declaration& input : model.inputs) {
    // One with an initializer has that as its default.
    const auto [entry, is_new] = start.scope.try_emplace(input.name);
    const auto* given = find_given(options, names, input.name);
    const bool can_run = is_float(input.type) && input.type != DataType::Bfloat16;
    if (!is_new || (!can_run && given == nullptr && !needed.contains(input.name))) continue;
    try {
      require(input.type != DataType::Undefined, "it is no tensor");
      if (size_of(input.type) == 0 || input.type == DataType::Bfloat16)
        refuse("{} is not supported", type_name(input.type));
      require(can_run || given != nullptr, "it is {}, which can only be a constant: give it by --input",
              type_name(input.type));
      const Value* values = given != nullptr ? &given->second : nullptr;
      const Shape shape = settled_shape(input, values, symbols);
      const bool is_empty = checked_count(shape) == 0;
      if (given != nullptr && (!can_run || is_empty || wanted_constant.contains(input.name))) {
        entry->second = as_constant(builder, given->second, input.type, shape, input.name);
        start.folded.insert(given->first);
      } else {
        entry->second = is_empty ? builder.zeros(input.type, shape) : builder.input(input, shape, values);
      }
    } catch (const InputError& error) {
      start.problems.push_back(fmt::format("the input '{}': {}", printable(input.name), error.what()));
    }
  }
  return start;
}

}  // namespace tileproof::onnx
