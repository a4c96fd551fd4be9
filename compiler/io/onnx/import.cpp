// The walk over a model's nodes. It goes on after a refusal, so that the user learns of them all at once.
#include "compiler/io/onnx/import.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "compiler/io/onnx/call.h"
#include "compiler/io/onnx/folding.h"
#include "compiler/io/onnx/inputs.h"

namespace tileproof::onnx {
namespace {

/// A later opset may change what an operator means. In an earlier one, an operator that meant something else has a
/// `since`, or takes an attribute that is refused.
constexpr std::int64_t kLastOpset = 26;

bool is_among(std::string_view op, std::initializer_list<std::string_view> ops) {
  return std::ranges::count(ops, op) > 0;
}

std::optional<Operator> find_operator(std::string_view op) {
  static const std::array tables{move_operators(),      math_operators(),      elementwise_operators(),
                                 reduction_operators(), attention_operators(), constant_operators(),
                                 fused_operators()};
  for (const Operators& table : tables) {
    if (const auto found = table.find(op); found != table.end()) return found->second;
  }
  return is_unary(op) || is_binary(op) ? std::optional(Operator{import_elementwise}) : std::nullopt;
}

/// Operators whose result is shaped like their first input, whether or not they are supported.
bool keeps_shape(std::string_view op) {
  return is_unary(op) ||
         is_among(op, {"BatchNormalization", "Clip", "Elu", "Gelu", "GroupNormalization", "HardSigmoid", "HardSwish",
                       "InstanceNormalization", "LayerNormalization", "LeakyRelu", "LogSoftmax", "Mish", "PRelu",
                       "Relu", "Selu", "Sigmoid", "Softmax", "Softplus"}) ||
         is_among(op, {"com.microsoft.BiasGelu", "com.microsoft.FastGelu", "com.microsoft.Gelu",
                       "com.microsoft.QuickGelu", "com.microsoft.SkipLayerNormalization"});
}

std::int64_t elements_in(const Model& model, const Options& options) {
  std::map<const Data*, std::int64_t> held;
  const auto add = [&](const Value& value) { held[value.data.get()] = size_of(value.type) > 0 ? value.count() : 0; };
  for (const Value& initializer : model.initializers) add(initializer);
  for (const auto& [name, value] : options.given) add(value);
  for (const Node& node : model.nodes) {
    for (const auto& [name, attribute] : node.attributes) {
      if (const auto* value = std::get_if<Value>(&attribute)) add(*value);
    }
  }
  std::int64_t total = 0;
  for (const auto& [data, count] : held) total += count;
  return total;
}

class Importer {
 public:
  Importer(const Model& model, const Options& options)
      : model_(model), builder_(elements_in(model, options)), idioms_(builder_) {
    find_needed();
    start_ = bind_inputs(model, options, needed_, wanted_constant_, builder_);
    for (const auto* declarations : {&model.others, &model.outputs}) {
      for (const Declaration& declaration : *declarations) declared_[declaration.name] = &declaration;
    }
  }

  Imported run() && {
    for (std::size_t index = 0; index < model_.nodes.size(); ++index) visit(index);
    const auto outputs = find_outputs();
    refusals_.merge(builder_.refusals(roots_));
    if (!start_.problems.empty() || !refusals_.empty()) throw InputError(report());
    Imported imported = std::move(builder_).finish(outputs);
    imported.attached.folded = std::move(start_.folded);
    return imported;
  }

 private:
  bool is_needed(const Node& node) const {
    return std::ranges::any_of(node.outputs, [&](const std::string& name) { return needed_.contains(name); });
  }

  void find_needed() {
    for (const Declaration& output : model_.outputs) needed_.insert(output.name);
    for (std::size_t index = model_.nodes.size(); index-- > 0;) {
      const Node& node = model_.nodes[index];
      needed_.erase("");
      if (!is_needed(node)) continue;
      needed_.insert(node.inputs.begin(), node.inputs.end());
      // The floats that an operator cannot take at run time. Integers are always constants.
      if (node.op == "Range") wanted_constant_.insert(node.inputs.begin(), node.inputs.end());
      if (node.op == "Pow" && node.inputs.size() > 1) wanted_constant_.insert(node.inputs[1]);
    }
    needed_.erase("");
  }

  void visit(std::size_t index) {
    const Node& node = model_.nodes[index];
    if (!is_needed(node)) return;
    builder_.enter(index, node.outputs[0]);
    std::vector<std::optional<Value>> inputs;
    bool all_known = true;
    for (const std::string& name : node.inputs) {
      const auto found = start_.scope.find(name);
      if (!name.empty() && found == start_.scope.end())
        refuse("{} reads '{}', which nothing before it defines", label(index), printable(name));
      inputs.push_back(name.empty() ? std::nullopt : found->second);
      all_known = all_known && (name.empty() || inputs.back());
    }
    std::vector<Value> results;
    try {
      const auto row = find_operator(node.op);
      require(row.has_value(), "the operator is not supported");
      require(model_.opset >= row->since, "the operator needs opset {}", row->since);
      if (all_known) {
        results = call(*row, node, inputs);
      } else if (!refusals_.empty()) {
        unseen_.insert(node.op);
      }
    } catch (const InputError& error) {
      refusals_[index] = error.what();
    }
    for (const auto& input : inputs) {
      if (results.empty() && input) roots_.push_back(*input);
    }
    for (std::size_t position = 0; position < node.outputs.size(); ++position) {
      const std::string& name = node.outputs[position];
      if (name.empty()) continue;
      auto value = position < results.size() ? results[position] : stand_in(node, name, inputs);
      require(start_.scope.emplace(name, std::move(value)).second, "'{}' is defined twice", printable(name));
    }
  }

  std::vector<Value> call(const Operator& row, const Node& node, const std::vector<std::optional<Value>>& inputs) {
    Call call(node, model_.opset, inputs, builder_, idioms_);
    std::vector<Value> results{row.import(call)};
    call.require_all_read();
    results.insert(results.end(), call.more_outputs.begin(), call.more_outputs.end());
    for (std::size_t position = results.size(); position < node.outputs.size(); ++position)
      require(!needed_.contains(node.outputs[position]), "its output {} is not supported", position);
    return results;
  }

  /// For the result of a node that gave none: something of the right shape, if that can be told.
  std::optional<Value> stand_in(const Node& node, const std::string& name,
                                const std::vector<std::optional<Value>>& inputs) {
    if (!needed_.contains(name)) return std::nullopt;
    try {
      if (keeps_shape(node.op) && node.op != "IsNaN" && !inputs.empty() && inputs[0] && is_float(inputs[0]->type))
        return builder_.stand_in(inputs[0]->type, inputs[0]->shape);
      const auto found = declared_.find(name);
      // After a missing input, what should have been a constant would be blamed for not being one.
      if (found == declared_.end() || !found->second->shape || !is_float(found->second->type) ||
          !start_.problems.empty()) {
        return std::nullopt;
      }
      return builder_.stand_in(found->second->type, map_each(*found->second->shape, &Extent::value));
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  std::vector<std::pair<std::string, Value>> find_outputs() {
    require(!model_.outputs.empty(), "the model has no output");
    std::vector<std::pair<std::string, Value>> outputs;
    std::set<std::string> seen;
    for (const Declaration& output : model_.outputs) {
      const std::string shown = printable(output.name);
      const auto found = start_.scope.find(output.name);
      require(found != start_.scope.end(), "nothing defines the output '{}'", shown);
      if (!found->second || !seen.insert(output.name).second) continue;
      const Value& value = *found->second;
      if (!is_float(value.type)) {
        start_.problems.push_back(
            fmt::format("the output '{}': it is {}, and only floats run on the machine", shown, type_name(value.type)));
      } else if (value.count() == 0) {
        start_.problems.push_back(fmt::format("the output '{}': it is an empty tensor", shown));
      }
      outputs.emplace_back(output.name, value);
      roots_.push_back(value);
    }
    return outputs;
  }

  std::string label(std::size_t index) const {
    const Node& node = model_.nodes[index];
    return fmt::format("node {}, {} '{}'", index, printable(node.op),
                       printable(node.name.empty() ? node.outputs[0] : node.name));
  }

  std::string report() const {
    std::string text = "cannot import the model:";
    for (const std::string& problem : start_.problems) text += "\n  " + problem;
    for (const auto& [index, cause] : refusals_) text += fmt::format("\n  {}: {}", label(index), cause);
    if (!unseen_.empty())
      text += fmt::format("\n  not examined, for lack of their inputs' shapes: {}", fmt::join(unseen_, ", "));
    return text;
  }

  const Model& model_;
  Builder builder_;
  Idioms idioms_;
  Start start_;
  std::set<std::string> needed_;
  std::set<std::string> wanted_constant_;
  std::map<std::string, const Declaration*> declared_;
  std::vector<Value> roots_;  ///< The outputs, and what the nodes that gave no result would have read.
  Refusals refusals_;
  std::set<std::string> unseen_;
};

}  // namespace

Imported import_model(const Model& model, const Options& options) {
  require(model.opset != 0, "the model names no opset; it may be truncated");
  require(model.opset >= 1 && model.opset <= kLastOpset, "the model has opset {}, and 1 to {} are supported",
          model.opset, kLastOpset);
  return Importer(model, options).run();
}

}  // namespace tileproof::onnx
