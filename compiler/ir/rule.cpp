// What the parts of a rule mean.
#include "compiler/ir/rule.h"

#include <algorithm>
#include <limits>

namespace tileproof {
namespace {

using Operator = RuleExpr::Op;
using Wide = __int128_t;

Evaluated<std::int64_t> narrow(Wide value) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (value < Limits::min() || value > Limits::max()) return NoValue::Overflow;
  return static_cast<std::int64_t>(value);
}

Evaluated<std::int64_t> calculate(Operator op, Wide a, Wide b) {
  switch (op) {
    case Operator::Negate: return narrow(-a);
    case Operator::Add: return narrow(a + b);
    case Operator::Subtract: return narrow(a - b);
    case Operator::Multiply: return narrow(a * b);
    case Operator::Divide:
    case Operator::Remainder: {
      if (b == 0) return NoValue::ZeroDivisor;
      const Wide magnitude = b < 0 ? -b : b;
      const Wide remainder = (a % magnitude + magnitude) % magnitude;
      return narrow(op == Operator::Remainder ? remainder : (a - remainder) / b);
    }
    default: throw InternalError("a condition stands where an integer must");
  }
}

bool compare(Operator op, std::int64_t a, std::int64_t b) {
  switch (op) {
    case Operator::Equal: return a == b;
    case Operator::Unequal: return a != b;
    case Operator::Less: return a < b;
    case Operator::AtMost: return a <= b;
    case Operator::Greater: return a > b;
    case Operator::AtLeast: return a >= b;
    default: throw InternalError("an integer stands where a condition must");
  }
}

/// Whether the condition is known to be `wanted`.
bool is(bool wanted, const RuleExpr& condition, RuleValues values) {
  const std::vector<RuleExpr>& operands = condition.operands;
  if (condition.op == Operator::Not) return is(!wanted, operands[0], values);
  if (condition.op == Operator::And || condition.op == Operator::Or) {
    const bool first = is(wanted, operands[0], values);
    const bool second = is(wanted, operands[1], values);
    return (condition.op == Operator::And) == wanted ? first && second : first || second;
  }
  const auto a = evaluate(operands[0], values);
  const auto b = evaluate(operands[1], values);
  if (std::holds_alternative<NoValue>(a) || std::holds_alternative<NoValue>(b)) return false;
  return compare(condition.op, std::get<std::int64_t>(a), std::get<std::int64_t>(b)) == wanted;
}

/// Unwraps values, and remembers the first that is missing.
struct Unwrapper {
  template <typename T>
  T operator()(const Evaluated<T>& result) {
    if (const auto* value = std::get_if<T>(&result)) return *value;
    if (!missing) missing = std::get<NoValue>(result);
    return {};
  }

  template <typename T>
  Evaluated<T> unless_missing(T value) const {
    return missing ? Evaluated<T>(*missing) : Evaluated<T>(std::move(value));
  }

  std::optional<NoValue> missing{};
};

std::vector<bool> used_by(const Rule& rule, const std::vector<RuleStep>& side, std::vector<bool> used) {
  for (const RuleStep& step : side) {
    for (const RuleSpan* span : spans_of(step)) used[span->buffer] = true;
    if (step.kind != RuleStep::Kind::Kernel) continue;
    used[index_of(step.kernel.result)] = true;
    for (const BufferId operand : step.kernel.operands) used[index_of(operand)] = true;
  }
  for (std::size_t index = used.size(); index-- > 0;) {
    if (const auto parent = rule.buffers[index].parent; parent && used[index]) used[*parent] = true;
  }
  return used;
}

}  // namespace

Evaluated<std::int64_t> evaluate(const RuleExpr& integer, RuleValues values) {
  if (integer.op == Operator::Number) return integer.value;
  if (integer.op == Operator::Variable) return values[integer.value];
  Unwrapper unwrap;
  const std::int64_t a = unwrap(evaluate(integer.operands[0], values));
  const std::int64_t b = integer.op == Operator::Negate ? 0 : unwrap(evaluate(integer.operands[1], values));
  if (unwrap.missing) return *unwrap.missing;
  return calculate(integer.op, a, b);
}

bool is_true(const RuleExpr& condition, RuleValues values) { return is(true, condition, values); }

bool meets_requirements(const Rule& rule, RuleValues values) {
  return std::ranges::all_of(rule.requirements, [&](const RuleExpr& condition) { return is_true(condition, values); });
}

Evaluated<Storage> instantiate(const RuleStorage& storage, RuleValues values) {
  Unwrapper unwrap;
  Storage made{.element = storage.element, .order = storage.order};
  for (const RuleExpr& extent : storage.logical) made.logical.push_back(unwrap(evaluate(extent, values)));
  for (const RuleExpr& extent : storage.physical()) made.physical.push_back(unwrap(evaluate(extent, values)));
  return unwrap.unless_missing(std::move(made));
}

Evaluated<Span> instantiate(const RuleSpan& span, RuleValues values, std::span<const BufferId> buffers) {
  Unwrapper unwrap;
  const Bytes low = unwrap(evaluate(span.low, values));
  const Bytes high = unwrap(evaluate(span.high, values));
  Span made = plain_span(buffers[span.buffer], low, unwrap(calculate(Operator::Subtract, high, low)));
  if (span.stride) {
    made.rows = unwrap(evaluate(span.stride->rows, values));
    made.pitch = unwrap(evaluate(span.stride->pitch, values));
  }
  return unwrap.unless_missing(made);
}

Evaluated<Step> instantiate(const RuleStep& step, RuleValues values, std::span<const BufferId> buffers) {
  Unwrapper unwrap;
  std::vector<Opaque> made;
  for (const RuleTransfer& transfer : step.transfers) {
    Opaque& spans = made.emplace_back(Opaque{step.callee});
    for (const RuleSpan& span : transfer.to) spans.to.push_back(unwrap(instantiate(span, values, buffers)));
    for (const RuleSpan& span : transfer.from) spans.from.push_back(unwrap(instantiate(span, values, buffers)));
  }
  if (unwrap.missing) return *unwrap.missing;
  switch (step.kind) {
    case RuleStep::Kind::Fill: return Fill{made[0].to[0]};
    case RuleStep::Kind::Copy: return Copy{made[0].to[0], made[0].from[0]};
    case RuleStep::Kind::Call: return made[0];
    case RuleStep::Kind::Exchange: {
      Exchange exchange;
      for (const Opaque& spans : made) exchange.sends.push_back({spans.to, spans.from[0]});
      return exchange;
    }
    case RuleStep::Kind::Kernel: break;
  }
  Step call = step.kernel;
  for_each_mention(call, [&](BufferId& buffer) { buffer = buffers[index_of(buffer)]; });
  return call;
}

std::size_t root_of(const Rule& rule, std::size_t buffer) {
  while (const auto parent = rule.buffers[buffer].parent) buffer = *parent;
  return buffer;
}

std::vector<const RuleSpan*> spans_of(const RuleStep& step) {
  std::vector<const RuleSpan*> spans;
  for (const RuleTransfer& transfer : step.transfers) {
    for (const RuleSpan& span : transfer.to) spans.push_back(&span);
    for (const RuleSpan& span : transfer.from) spans.push_back(&span);
  }
  return spans;
}

std::vector<bool> used_before(const Rule& rule) {
  std::vector<bool> zeroed = map_each(rule.buffers, &RuleBuffer::zero_padding);
  for (const RuleSpan& span : rule.zeros) zeroed[span.buffer] = true;
  return used_by(rule, rule.before, std::move(zeroed));
}

std::vector<bool> used_after(const Rule& rule) {
  return used_by(rule, rule.after, std::vector<bool>(rule.buffers.size()));
}

bool is_new_buffer(const Rule& rule, std::size_t buffer) {
  return rule.buffers[buffer].scratch && rule.buffers[buffer].storage && !used_before(rule)[buffer];
}

RuleExpr physical_bytes(const RuleStorage& storage) {
  RuleExpr bytes{Operator::Number, element_bytes(storage.element)};
  for (const RuleExpr& extent : storage.physical()) bytes = {Operator::Multiply, 0, {bytes, extent}};
  return bytes;
}

void for_each_expression(Rule& rule, const std::function<void(RuleExpr&)>& visit) {
  const auto in_shape = [&](RuleShape& shape) { std::ranges::for_each(shape, visit); };
  const auto in_span = [&](RuleSpan& span) {
    if (span.whole) return;
    visit(span.low);
    visit(span.high);
    if (!span.stride) return;
    visit(span.stride->rows);
    visit(span.stride->pitch);
  };
  in_shape(rule.requirements);
  for (RuleBuffer& buffer : rule.buffers) {
    if (buffer.parent) visit(buffer.offset);
    if (!buffer.storage) continue;
    in_shape(buffer.storage->logical);
    in_shape(buffer.storage->pad);
  }
  std::ranges::for_each(rule.zeros, in_span);
  for (auto* side : {&rule.before, &rule.after}) {
    for (RuleStep& step : *side) {
      for (RuleTransfer& transfer : step.transfers) {
        std::ranges::for_each(transfer.to, in_span);
        std::ranges::for_each(transfer.from, in_span);
      }
    }
  }
  if (!rule.graph) return;
  for (auto* ops : {&rule.graph->inputs, &rule.graph->before, &rule.graph->after}) {
    for (RuleOp& op : *ops) {
      for (auto& [key, list] : op.lists) in_shape(list);
    }
  }
}

}  // namespace tileproof
