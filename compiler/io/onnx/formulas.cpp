#include "compiler/io/onnx/formulas.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "compiler/io/onnx/arithmetic.h"
#include "compiler/ir/declared_kernels.h"

namespace tileproof::onnx {
namespace {

/// A fold needs its whole run on one tile, so a longer one is folded in levels.
constexpr std::int64_t kLongestRun = 4096;

bool is_number(const Value& value) {
  const auto number = value.scalar();
  return number && std::isfinite(static_cast<float>(*number));
}

std::string with_operands(std::string_view body, const std::vector<std::string>& operands) {
  std::string text;
  for (std::size_t at = 0; at < body.size(); ++at)
    text += body[at] == '$' ? operands.at(body[++at] - '0') : std::string(1, body[at]);
  return text;
}

/// Of three constants.
Value choose(Builder& builder, const Value& condition, const Value& chosen, const Value& other, const Shape& shape) {
  const std::int64_t count = element_count(shape);
  const auto flat = [&](const Value& value) { return reshape(broadcast(builder, value, shape), {count}); };
  const Value mask = flat(condition);
  const Value both = concat(builder, {flat(chosen), flat(other)}, 0);
  Shape indices = numbers_from(0, count);
  for (std::int64_t& index : indices) index += mask.integer(index) != 0 ? 0 : count;
  return pick(builder, both, indices, shape);
}

struct Join {
  std::string word;
  std::string name;
  double neutral;
};

Join join_of(Scalar op) {
  if (op == Scalar::Max) return {"max", "largest", -HUGE_VAL};
  if (op == Scalar::Min) return {"min", "smallest", HUGE_VAL};
  return op == Scalar::Add ? Join{"add", "total", 0} : Join{"mul", "product", 1};
}

}  // namespace

bool overflows_f16(const Builder& builder, const Value& value) {
  return builder.element_of(value) == kF32 ||
         value.has_any([](double number) { return std::abs(number) >= kF16Overflow && std::isfinite(number); });
}

bool underflows_f16(const Value& value) {
  const auto is_normal = [](double number) { return std::abs(number) >= kLeastNormalF16; };
  return value.is_constant() && !value.has_any(is_normal) && !value.is_all(0);
}

Value apply(Builder& builder, const Recipe& recipe, const std::vector<Value>& operands) {
  // A kernel has at least one parameter.
  const bool keeps_first = std::ranges::all_of(operands, is_number);
  bool is_wide = recipe.range == Range::Unbounded;
  Shape shape;
  std::vector<Value> arguments;
  std::vector<std::string> parameters;
  std::vector<std::string> spellings;
  for (const Value& operand : operands) {
    require_runnable(operand.type);
    if (operand.is_constant()) builder.spend(operand.count());
    shape = broadcast_shape(shape, operand.shape);
    is_wide = is_wide || overflows_f16(builder, operand) || underflows_f16(operand);
    if (is_number(operand) && !(keeps_first && arguments.empty())) {
      spellings.push_back(formula_number(static_cast<float>(operand.real(0))));
    } else {
      spellings.push_back(parameters.emplace_back(1, "xyzw"[arguments.size()]));
      arguments.push_back(operand);
    }
  }
  if (element_count(shape) == 0) return builder.zeros(operands[0].type, shape);
  Op op{.kind = OpKind::Call,
        .kernel = builder.kernel(
            recipe.name, fmt::format("({}) = {}", fmt::join(parameters, ", "), with_operands(recipe.body, spellings)))};
  const std::vector<Shape> shapes = operand_shapes(builder, arguments, shape);
  for (std::size_t at = 0; at < arguments.size(); ++at)
    op.operands.push_back(builder.stored_as(arguments[at], shapes[at], is_wide ? kF32 : kF16));
  const Value result = builder.emit(std::move(op), operands[0].type, shape);
  return recipe.range == Range::Bounded ? builder.narrowed(result) : result;
}

Recipe recipe_of(OpKind arithmetic) {
  if (arithmetic == OpKind::Add) return {"plus", "$0 + $1"};
  if (arithmetic == OpKind::Sub) return {"minus", "$0 - $1"};
  return arithmetic == OpKind::Mul ? Recipe{"times", "$0 * $1"} : Recipe{"over", "$0 / $1"};
}

std::optional<Value> power(Builder& builder, const Value& value, double exponent) {
  constexpr double kLargest = 16;
  const double size = std::abs(exponent);
  if (!(size <= kLargest) || std::fmod(size, 0.25) != 0) return std::nullopt;
  if (exponent == 0) return builder.filled(value.type, value.shape, 1);
  if (exponent == 1) return value;
  const auto quarters = static_cast<std::size_t>(4 * size);
  std::vector<std::string_view> factors(quarters / 4, "$0");
  if (quarters % 4 >= 2) factors.emplace_back("sqrt($0)");
  if (quarters % 2 == 1) factors.emplace_back("sqrt(sqrt($0))");
  const std::string product = fmt::to_string(fmt::join(factors, " * "));
  return apply(builder,
               {"power", exponent > 0 ? product : fmt::format("1 / ({})", product),
                exponent > 0 && exponent < 1 ? Range::OfOperands : Range::Unbounded},
               {value});
}

Value error_function(Builder& builder, const Value& value) {
  // A minimax fit from 0 to 4, beyond which erf is 1 in F32.
  return apply(builder,
               {"erf", "tanh($0 * (1.1281434 + min($0 * $0, 16) * (0.10408119 - 0.00178648 * min($0 * $0, 16))))",
                Range::Bounded},
               {value});
}

Value where(Builder& builder, const Value& condition, const Value& chosen, const Value& other) {
  const Shape shape = broadcast_shape(condition.shape, broadcast_shape(chosen.shape, other.shape));
  if (condition.is_constant()) {
    builder.spend(condition.count());
    if (condition.is_all(1) || condition.is_all(0))
      return broadcast(builder, condition.is_all(1) ? chosen : other, shape);
    if (chosen.is_constant() && other.is_constant()) return choose(builder, condition, chosen, other, shape);
  }
  return apply(builder, {"where", "select($2, $0, $1)"}, {chosen, other, condition});
}

Value fold_axes(Builder& builder, const Value& value, const Shape& axes, Scalar join, std::string_view term) {
  require(value.count() > 0, "it reduces an empty tensor");
  const auto [word, name, neutral] = join_of(join);
  const bool is_wide = join == Scalar::Add || join == Scalar::Mul || overflows_f16(builder, value);
  const Shape result = collapsed(value.shape, axes);
  const std::int64_t count = element_count(result);
  Value rows = transpose(builder, value, axes_last(value.rank(), axes));
  for (std::int64_t width = value.count() / count;; term = "x") {
    const std::int64_t runs = ceil_div(width, kLongestRun);
    const std::int64_t run = ceil_div(width, runs);
    rows = pad(builder, reshape(rows, {count, width}), {0, 0}, {0, runs * run - width},
               builder.filled(value.type, {}, neutral));
    rows = builder.emit({.kind = OpKind::Fold,
                         .operands = {stored_in_rows(builder, rows, run, is_wide ? kF32 : kF16)},
                         .kernel = builder.kernel(name, fmt::format("(x) = fold({}, {})", word, term))},
                        value.type, {count, runs});
    if (runs == 1) return reshape(rows, result);
    width = runs;
  }
}

Value mean_square(Builder& builder, const Value& value, const Shape& axes) {
  const Value total = fold_axes(builder, value, axes, Scalar::Add, "x * x");
  return scaled(builder, total, static_cast<double>(total.count()) / static_cast<double>(value.count()));
}

}  // namespace tileproof::onnx
