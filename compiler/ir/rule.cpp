// What the expressions of a rule mean.
#include "compiler/ir/rule.h"

#include <algorithm>
#include <limits>

namespace tileproof {
namespace {

using Op = RuleExpr::Op;
using Wide = __int128_t;

Evaluated<std::int64_t> narrow(Wide value) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (value < Limits::min() || value > Limits::max()) return NoValue::Overflow;
  return static_cast<std::int64_t>(value);
}

Evaluated<std::int64_t> calculate(Op op, Wide a, Wide b) {
  switch (op) {
    case Op::Negate: return narrow(-a);
    case Op::Add: return narrow(a + b);
    case Op::Subtract: return narrow(a - b);
    case Op::Multiply: return narrow(a * b);
    case Op::Divide:
    case Op::Remainder: {
      if (b == 0) return NoValue::ZeroDivisor;
      const Wide magnitude = b < 0 ? -b : b;
      const Wide remainder = (a % magnitude + magnitude) % magnitude;
      return narrow(op == Op::Remainder ? remainder : (a - remainder) / b);
    }
    default: throw InternalError("a condition stands where an integer must");
  }
}

bool compare(Op op, std::int64_t a, std::int64_t b) {
  switch (op) {
    case Op::Equal: return a == b;
    case Op::Unequal: return a != b;
    case Op::Less: return a < b;
    case Op::AtMost: return a <= b;
    case Op::Greater: return a > b;
    case Op::AtLeast: return a >= b;
    default: throw InternalError("an integer stands where a condition must");
  }
}

/// Whether the condition is known to be `wanted`.
bool is(bool wanted, const RuleExpr& condition, RuleValues values) {
  const std::vector<RuleExpr>& operands = condition.operands;
  if (condition.op == Op::Not) return is(!wanted, operands[0], values);
  if (condition.op == Op::And || condition.op == Op::Or) {
    const bool first = is(wanted, operands[0], values);
    const bool second = is(wanted, operands[1], values);
    return (condition.op == Op::And) == wanted ? first && second : first || second;
  }
  const auto a = evaluate(operands[0], values);
  const auto b = evaluate(operands[1], values);
  if (std::holds_alternative<NoValue>(a) || std::holds_alternative<NoValue>(b)) return false;
  return compare(condition.op, std::get<std::int64_t>(a), std::get<std::int64_t>(b)) == wanted;
}

/// Unwraps values, and remembers the first that is missing.
struct Unwrapper {
  std::int64_t operator()(const Evaluated<std::int64_t>& result) {
    if (const auto* value = std::get_if<std::int64_t>(&result)) return *value;
    if (!missing) missing = std::get<NoValue>(result);
    return 0;
  }

  std::optional<NoValue> missing{};
};

}  // namespace

Evaluated<std::int64_t> evaluate(const RuleExpr& integer, RuleValues values) {
  if (integer.op == Op::Number) return integer.value;
  if (integer.op == Op::Variable) return values[integer.value];
  Unwrapper unwrap;
  const std::int64_t a = unwrap(evaluate(integer.operands[0], values));
  const std::int64_t b = integer.op == Op::Negate ? 0 : unwrap(evaluate(integer.operands[1], values));
  if (unwrap.missing) return *unwrap.missing;
  return calculate(integer.op, a, b);
}

bool meets_requirements(const Rule& rule, RuleValues values) {
  return std::ranges::all_of(rule.requirements, [&](const RuleExpr& condition) { return is(true, condition, values); });
}

Evaluated<Step> instantiate(const RuleStep& step, RuleValues values, std::span<const BufferId> buffers) {
  Unwrapper unwrap;
  const auto span_of = [&](const RuleSpan& pattern) {
    const Bytes low = unwrap(evaluate(pattern.low, values));
    const Bytes high = unwrap(evaluate(pattern.high, values));
    Span span = plain_span(buffers[pattern.buffer], low, unwrap(calculate(Op::Subtract, high, low)));
    if (pattern.stride) {
      span.rows = unwrap(evaluate(pattern.stride->rows, values));
      span.pitch = unwrap(evaluate(pattern.stride->pitch, values));
    }
    return span;
  };
  const Span to = span_of(step.to);
  Step result = step.from ? Step{Copy{to, span_of(*step.from)}} : Step{Fill{to}};
  if (unwrap.missing) return *unwrap.missing;
  return result;
}

}  // namespace tileproof
