// The text of a rule. With numbers for its expressions, a side of a rule of graphs is the text of a graph.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "compiler/ir/common_syntax.h"
#include "compiler/ir/lists.h"
#include "compiler/ir/rule.h"

namespace tileproof {
namespace {

using Spell = std::function<std::string(const RuleExpr&)>;

std::string listed(const auto& items, std::string_view separator, const auto& print) {
  return fmt::to_string(fmt::join(map_each(items, print), separator));
}

std::string print(const RuleShape& shape, const Spell& spell) { return '[' + listed(shape, ",", spell) + ']'; }

std::string print_type(ElementType element, const RuleShape& shape, const Spell& spell) {
  return to_text(ElementType{element.format}) + print(shape, spell) +
         (element.scale != 0 ? fmt::format(" scale={}", element.scale) : "");
}

std::string print(const Rule& rule, const RuleSpan& span) {
  const std::string& name = rule.buffers[span.buffer].name;
  if (span.whole) return name;
  std::string out = fmt::format("{}[{}:{}", name, to_text(rule, span.low), to_text(rule, span.high));
  if (span.stride)
    out += fmt::format(", rows={}, pitch={}", to_text(rule, span.stride->rows), to_text(rule, span.stride->pitch));
  return out + ']';
}

std::string print(const Rule& rule, const RuleTransfer& transfer) {
  const auto span = [&](const RuleSpan& each) { return print(rule, each); };
  return listed(transfer.to, ", ", span) + (transfer.from.empty() ? "" : " <- " + listed(transfer.from, ", ", span));
}

std::string print(const Rule& rule, const Call& call) {
  const auto name = [&](BufferId buffer) { return rule.buffers[index_of(buffer)].name; };
  std::string out =
      fmt::format("{} {} <- {}", syntax_of(call.kernel).word, name(call.result), listed(call.operands, ", ", name));
  if (call.accumulate) out += " accumulate";
  if (call.epsilon != kUsualEpsilon) out += fmt::format(" epsilon={}", call.epsilon);
  if (call.scale != 1) out += fmt::format(" scale={}", call.scale);
  return out;
}

std::string print(const Rule& rule, const RuleBuffer& buffer, const Spell& spell) {
  const RuleStorage& storage = *buffer.storage;
  std::string out = buffer.parent ? fmt::format("view {} of={} offset={} ", buffer.name,
                                                rule.buffers[*buffer.parent].name, spell(buffer.offset))
                                  : fmt::format("buffer {} ", buffer.name);
  out += print_type(storage.element, storage.logical, spell);
  if (!storage.pad.empty()) out += " pad=" + print(storage.pad, spell);
  print_order(out, storage.order);
  return out + '\n';
}

std::string print_inputs(const RuleGraph& graph, const Spell& spell) {
  return listed(graph.inputs, "", [&](const RuleOp& input) {
    return fmt::format("input {} {}\n", input.op.name,
                       print_type(input.op.type.element, input.lists.at("shape"), spell));
  });
}

std::string print_ops(const RuleGraph& graph, const std::vector<RuleOp>& side, const Spell& spell) {
  const auto name = [&](ValueId value) {
    const std::size_t index = index_of(value);
    return (index < graph.inputs.size() ? graph.inputs[index] : side[index - graph.inputs.size()]).op.name;
  };
  std::string out;
  for (const auto& [op, lists] : side) {
    out += fmt::format("  {} = {} {}{}", op.name, op_word(op.kind), has_formula(op.kind) ? op.kernel + ' ' : "",
                       listed(op.operands, ", ", name));
    if (op.kind == OpKind::Sum || op.kind == OpKind::Concat) print_option(out, " axis=", op.axis);
    if (op.kind == OpKind::Cast || op.type.element != kF16) out += " to=" + to_text(op.type.element);
    if (op.heads != 1) print_option(out, " heads=", op.heads);
    if (op.epsilon != kUsualEpsilon) out += fmt::format(" epsilon={}", op.epsilon);
    if (!op.perm.empty()) print_integers(out, " perm=", op.perm);
    for (const auto& [key, list] : lists) out += fmt::format(" {}={}", key, print(list, spell));
    out += '\n';
  }
  return out;
}

std::string print_outputs(const RuleGraph& graph) {
  return listed(graph.outputs, "", [](const std::string& name) { return "output " + name + '\n'; });
}

}  // namespace

std::string to_text(const Rule& rule, const RuleStep& step) {
  switch (step.kind) {
    case RuleStep::Kind::Fill: return "fill " + print(rule, step.transfers[0]);
    case RuleStep::Kind::Copy: return "copy " + print(rule, step.transfers[0]);
    case RuleStep::Kind::Call: return fmt::format("call {} {}", step.callee, print(rule, step.transfers[0]));
    case RuleStep::Kind::Kernel: return print(rule, step.kernel);
    case RuleStep::Kind::Exchange: break;
  }
  const auto send = [&](const RuleTransfer& transfer) { return "    send " + print(rule, transfer) + '\n'; };
  return "exchange {\n" + listed(step.transfers, "", send) + "  }";
}

std::string to_text(const Rule& rule) {
  const Spell spell = [&](const RuleExpr& expression) { return to_text(rule, expression); };
  std::string out = print_heading("rule", rule.name, rule.machine);
  for (const std::string& name : assumption_names(rule.assumptions)) out += "assume " + name + '\n';
  std::vector<std::string> variables = rule.variables;
  std::erase_if(variables, [](const std::string& name) { return !is_name(name); });
  if (!variables.empty()) out += fmt::format("forall {}\n", fmt::join(variables, ", "));
  for (const RuleExpr& condition : rule.requirements) out += fmt::format("require {}\n", spell(condition));
  if (const auto& graph = rule.graph) {
    return out + print_inputs(*graph, spell) + "before\n" + print_ops(*graph, graph->before, spell) + "after\n" +
           print_ops(*graph, graph->after, spell) + print_outputs(*graph);
  }
  for (const RuleBuffer& buffer : rule.buffers) {
    if (buffer.storage) out += print(rule, buffer, spell);
    if (buffer.zero_padding) out += fmt::format("zero padding of {}\n", buffer.name);
    if (buffer.scratch) out += fmt::format("scratch {}\n", buffer.name);
  }
  for (const RuleSpan& span : rule.zeros) out += fmt::format("zero {}\n", print(rule, span));
  const auto step = [&](const RuleStep& each) { return fmt::format("  {}\n", to_text(rule, each)); };
  return out + "before\n" + listed(rule.before, "", step) + "after\n" + listed(rule.after, "", step);
}

Graph instantiate(const Rule& rule, const std::vector<RuleOp>& side, RuleValues values) {
  const Spell spell = [&](const RuleExpr& expression) {
    const auto value = evaluate(expression, values);
    if (const auto* number = std::get_if<std::int64_t>(&value)) return std::to_string(*number);
    throw InputError(to_text(rule, expression) +
                     (std::get<NoValue>(value) == NoValue::ZeroDivisor ? " divides by zero" : " is too large"));
  };
  const std::string text = print_heading("graph", rule.name, rule.machine) + print_inputs(*rule.graph, spell) +
                           print_ops(*rule.graph, side, spell) + print_outputs(*rule.graph);
  try {
    return parse_graph(text, "");
  } catch (const InputError& error) {
    // The message is `:LINE:COLUMN: cause`, and nobody has seen that text. So the line is quoted.
    const std::string message = error.what();
    Scanner lines(text, "");
    std::string_view line;
    for (int left = std::stoi(message.substr(1)); left > 0 && lines.next_statement(); --left)
      line = lines.rest_of_line();
    throw InputError(fmt::format("in '{}',{}", line, message.substr(message.find(' '))));
  }
}

}  // namespace tileproof
