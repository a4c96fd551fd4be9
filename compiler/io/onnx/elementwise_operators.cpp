// The elementwise operators that run as formula kernels.
#include <algorithm>
#include <cmath>
#include <span>

#include "compiler/io/onnx/call.h"
#include "compiler/io/onnx/folding.h"
#include "compiler/io/onnx/formulas.h"

namespace tileproof::onnx {
namespace {

struct Activation {
  Recipe recipe{};
  std::vector<std::pair<std::string_view, float>> attributes{};  ///< With their defaults. They are `$1` and on.
  std::int64_t since = 0;
};

const std::map<std::string_view, Activation>& activations() {
  static const std::map<std::string_view, Activation> table{
      {"Celu", {{"celu", "select($0 < 0, $1 * (exp($0 / $1) - 1), $0)"}, {{"alpha", 1.0F}}, 12}},
      {"Cosh", {{"cosh", "(exp($0) + exp(-$0)) / 2", Range::Unbounded}}},
      {"Elu", {{"elu", "select($0 < 0, $1 * (exp($0) - 1), $0)"}, {{"alpha", 1.0F}}}},
      {"HardSigmoid",
       {{"hard_sigmoid", "max(min($1 * $0 + $2, 1), 0)", Range::Bounded}, {{"alpha", 0.2F}, {"beta", 0.5F}}}},
      {"HardSwish", {{"hard_swish", "$0 * max(min($0 / 6 + 0.5, 1), 0)"}, {}, 14}},
      {"LeakyRelu", {{"leaky_relu", "select($0 < 0, $1 * $0, $0)"}, {{"alpha", 0.01F}}}},
      {"Relu", {{"relu", "max($0, 0)"}}},
      {"Selu",
       {{"selu", "$2 * select($0 > 0, $0, $1 * (exp($0) - 1))"}, {{"alpha", 1.6732632F}, {"gamma", 1.050701F}}, 6}},
      {"Sigmoid", {{"sigmoid", "1 / (1 + exp(-$0))", Range::Bounded}}},
      {"Sinh", {{"sinh", "tanh($0) * (exp($0) + exp(-$0)) / 2", Range::Unbounded}}},
      {"Softsign", {{"softsign", "$0 / (1 + abs($0))", Range::Bounded}}},
      {"Swish", {{"swish", "$0 / (1 + exp(-$1 * $0))"}, {{"alpha", 1.0F}}, 24}},
      {"ThresholdedRelu", {{"thresholded_relu", "select($0 > $1, $0, 0)"}, {{"alpha", 1.0F}}}},
  };
  return table;
}

/// Those that are folded on constants.
const std::map<std::string_view, Recipe>& recipes() {
  static const std::map<std::string_view, Recipe> table{
      {"Abs", {"abs", "abs($0)"}},
      {"Exp", {"exp", "exp($0)", Range::Unbounded}},
      {"Max", {"max", "max($0, $1)"}},
      {"Min", {"min", "min($0, $1)"}},
      {"Sign", {"sign", "select($0 > 0, 1, select($0 < 0, -1, $0))", Range::Bounded}},
  };
  return table;
}

/// Those that give a bool.
const std::map<std::string_view, std::string>& predicates() {
  static const std::map<std::string_view, std::string> table{
      {"And", "$0 * $1"},  {"Equal", "$0 == $1"},       {"Greater", "$0 > $1"}, {"GreaterOrEqual", "$0 >= $1"},
      {"Less", "$0 < $1"}, {"LessOrEqual", "$0 <= $1"}, {"Not", "1 - $0"},      {"Or", "max($0, $1)"},
      {"Xor", "$0 != $1"},
  };
  return table;
}

Value predicate(Builder& builder, std::string_view op, std::vector<Value> operands) {
  const auto is_narrow = [&](const Value& operand) {
    return !overflows_f16(builder, operand) && !underflows_f16(operand);
  };
  // An input of 0.1 has been rounded to F16, and must still equal the model's 0.1.
  if (std::ranges::all_of(operands, is_narrow)) {
    for (Value& operand : operands) {
      if (operand.scalar() && is_float(operand.type)) operand = fold_cast(builder, operand, DataType::Float16);
    }
  }
  Value result = apply(builder, {"holds", predicates().at(op), Range::Bounded}, operands);
  result.type = DataType::Bool;
  return result;
}

Value unary(Call& call, std::string_view op, const Value& x) {
  if (x.is_constant()) return fold_unary(call.builder, op, x);
  if (op == "Neg") return scaled(call.builder, x, -1);
  if (op == "Erf" || op == "Tanh") return call.idioms.curve(x, op == "Erf");
  if (op == "IsNaN") return call.idioms.is_nan(x);
  if (op == "Sqrt" || op == "Reciprocal") return call.idioms.power(x, op == "Sqrt" ? 0.5 : -1);
  if (predicates().contains(op)) return predicate(call.builder, op, {x});
  require(recipes().contains(op), "it is supported only on constants");
  return apply(call.builder, recipes().at(op), {x});
}

Value raised(Call& call, const Value& base, const Value& exponent) {
  const Shape shape = broadcast_shape(base.shape, exponent.shape);
  if (const auto number = exponent.scalar()) return reshape(call.idioms.power(base, *number), shape);
  const auto number = base.scalar();
  require(number && *number > 0 && is_float(base.type),
          "it is supported only on constants, unless its exponent is one number or its base one positive number");
  Value result = apply(call.builder, {"power", "exp($0 * $1)", Range::Unbounded},
                       {exponent, call.builder.filled(DataType::Float, {}, std::log(*number))});
  result.type = base.type;
  return reshape(result, shape);
}

Value binary(Call& call, std::string_view op, const Value& a, const Value& b) {
  if (op != "Pow") require_same_type(a, b);
  if (a.is_constant() && b.is_constant()) return fold_binary(call.builder, op, a, b);
  if (op == "Pow") return raised(call, a, b);
  if (predicates().contains(op)) return predicate(call.builder, op, {a, b});
  require(recipes().contains(op), "it is supported only on constants");
  return apply(call.builder, recipes().at(op), {a, b});
}

Value import_activation(Call& call) { return activate(call, call.node.op, call.input(0), ""); }

Value import_prelu(Call& call) {
  const Value x = call.input(0);
  const Value slope = call.input(1);
  require_same_type(x, slope);
  require_broadcast(slope.shape, x.shape);
  return apply(call.builder, activations().at("LeakyRelu").recipe, {x, slope});
}

Value import_clip(Call& call) {
  const Value x = call.input(0);
  const auto bound = [&](std::string_view name, std::size_t position) -> std::optional<Value> {
    if (call.opset >= 11) return call.optional_input(position);
    const auto number = call.attribute<double>(name);
    return number ? std::optional(call.builder.filled(x.type, {}, *number)) : std::nullopt;
  };
  const auto least = bound("min", 1);
  const auto most = bound("max", 2);
  if (least && most && !x.is_constant()) {
    require_same_type(x, *least);
    require_same_type(x, *most);
    return apply(call.builder, {"clip", "min(max($0, $1), $2)"}, {x, *least, *most});
  }
  const Value raised = least ? binary(call, "Max", x, *least) : x;
  return most ? binary(call, "Min", raised, *most) : raised;
}

Value import_sum(Call& call) {
  const std::vector<Value> terms = call.all_inputs();
  // The terms of a mean are scaled first, so that their sum cannot overflow.
  const double share = call.node.op == "Mean" ? 1 / static_cast<double>(terms.size()) : 1;
  require(is_float(terms[0].type), "it takes floats");
  Value total = scaled(call.builder, terms[0], share);
  for (const Value& term : std::span(terms).subspan(1)) {
    require_same_type(total, term);
    total = call.idioms.arithmetic(OpKind::Add, total, scaled(call.builder, term, share));
  }
  return total;
}

Value import_where(Call& call) {
  const Value condition = call.input(0);
  const Value chosen = call.input(1);
  const Value other = call.input(2);
  require_same_type(chosen, other);
  require(condition.type == DataType::Bool, "its condition must be bool");
  if (const auto unguarded = call.idioms.unguarded(condition, chosen, other)) return *unguarded;
  return where(call.builder, condition, chosen, other);
}

}  // namespace

Value activate(Call& call, std::string_view op, const Value& x, std::string_view prefix) {
  if (op == "Tanh") return unary(call, op, x);
  const auto found = activations().find(op);
  require(found != activations().end(), "its activation '{}' is not supported", printable(op));
  std::vector<Value> operands{x};
  for (const auto& [name, usual] : found->second.attributes) {
    const double number = call.attribute<double>(fmt::format("{}{}", prefix, name)).value_or(usual);
    operands.push_back(call.builder.filled(DataType::Float, {}, number));
  }
  return apply(call.builder, found->second.recipe, operands);
}

Value import_elementwise(Call& call) {
  std::string_view op = call.node.op;
  Value result = call.input(0);
  if (is_unary(op)) return unary(call, op, result);
  if (op == "Mod" && call.flag("fmod", false)) op = "Fmod";
  const std::size_t operands = op == "Min" || op == "Max" ? call.node.inputs.size() : 2;
  for (std::size_t position = 1; position < operands; ++position)
    result = binary(call, op, result, call.input(position));
  return result;
}

Operators elementwise_operators() {
  Operators rows{{"Clip", {import_clip}},
                 {"Mean", {import_sum}},
                 {"PRelu", {import_prelu, 7}},
                 {"Sum", {import_sum}},
                 {"Where", {import_where}}};
  for (const auto& [op, activation] : activations()) rows[op] = {import_activation, activation.since};
  return rows;
}

}  // namespace tileproof::onnx
