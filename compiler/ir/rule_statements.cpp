#include "compiler/ir/rule_statements.h"

#include <fmt/format.h>

#include "compiler/ir/common_syntax.h"
#include "compiler/ir/formula.h"

namespace tileproof {
namespace {

using namespace std::string_view_literals;
using Kind = RuleStep::Kind;

std::size_t find_buffer(const Rule& rule, std::string_view name) {
  return std::ranges::find(rule.buffers, name, &RuleBuffer::name) - rule.buffers.begin();
}

std::size_t any_buffer(Scanner& in, Rule& rule) {
  const std::string_view name = in.name("a buffer's name");
  const std::size_t index = find_buffer(rule, name);
  if (index == rule.buffers.size()) rule.buffers.push_back({std::string(name)});
  return index;
}

std::size_t declared_buffer(Scanner& in, Rule& rule) {
  const Position where = in.position();
  const std::size_t index = any_buffer(in, rule);
  if (!rule.buffers[index].storage)
    in.fail(where, fmt::format("'{}' needs a type here: declare it by 'buffer' or 'view'", rule.buffers[index].name));
  return index;
}

/// A span, or a declared buffer's name for all its bytes.
RuleSpan call_operand(Scanner& in, Rule& rule, bool needs_type) {
  Scanner ahead = in;
  ahead.name("a buffer's name");
  if (ahead.peek() != '[') {
    const std::size_t buffer = declared_buffer(in, rule);
    return {.buffer = buffer, .high = physical_bytes(*rule.buffers[buffer].storage), .whole = true};
  }
  if (ahead = in; needs_type) declared_buffer(ahead, rule);
  return parse_rule_span(in, rule);
}

RuleStep call(Scanner& in, Rule& rule) {
  const Position where = in.position();
  RuleStep step{.kind = Kind::Call, .transfers = {{}}, .callee = std::string(in.name("a kernel's name"))};
  const Formula* formula = formula_of(rule.machine, step.callee);
  auto& [to, from] = step.transfers[0];
  const auto operands = [&](std::vector<RuleSpan>& spans) {
    do {
      check_rule_room(in, spans.size(), "operands in a call");
      spans.push_back(call_operand(in, rule, formula != nullptr));
    } while (in.accept(","));
  };
  operands(to);
  if (!in.at_statement_end()) in.expect("<-");
  if (!in.at_statement_end()) operands(from);
  if (formula != nullptr && (to.size() != 1 || from.size() != formula->parameters))
    in.fail(where, fmt::format("{} takes one destination, and as many sources as its formula has", step.callee));
  return step;
}

RuleStep exchange(Scanner& in, Rule& rule) {
  const Position where = in.position();
  RuleStep step{Kind::Exchange};
  parse_block(in, where, [&] {
    if (!in.accept_word("send")) in.fail_expecting("'send' or '}'");
    check_rule_room(in, step.transfers.size(), "sends in an exchange");
    RuleTransfer& send = step.transfers.emplace_back();
    do {
      check_rule_room(in, send.to.size(), "receivers of a send");
      send.to.push_back(parse_rule_span(in, rule));
    } while (in.accept(","));
    in.expect("<-");
    send.from.push_back(parse_rule_span(in, rule));
  });
  return step;
}

RuleStep kernel(Scanner& in, Rule& rule, const KernelSyntax& syntax) {
  Call call{syntax.kernel, buffer_id(declared_buffer(in, rule))};
  for (std::size_t operand = 0; operand < syntax.operands; ++operand) {
    in.expect(operand == 0 ? "<-" : ",");
    call.operands.push_back(buffer_id(declared_buffer(in, rule)));
  }
  if (syntax.attribute == "accumulate") {
    const bool comma = in.accept(",");
    call.accumulate = in.accept_word("accumulate");
    if (comma && !call.accumulate) in.fail_expecting("'accumulate'");
  } else if (!syntax.attribute.empty() && in.accept_word(syntax.attribute)) {
    in.expect("=");
    (syntax.attribute == "epsilon" ? call.epsilon : call.scale) = parse_factor(in);
  }
  return {.kind = Kind::Kernel, .kernel = std::move(call)};
}

std::optional<ValueId> find_value(const RuleGraph& graph, const std::vector<RuleOp>& side, std::string_view name) {
  std::size_t index = 0;
  for (const auto* ops : {&graph.inputs, &side}) {
    for (const RuleOp& op : *ops) {
      if (op.op.name == name) return value_id(index);
      ++index;
    }
  }
  return std::nullopt;
}

std::string new_value(Scanner& in, const RuleGraph& graph, const std::vector<RuleOp>& side) {
  const Position where = in.position();
  const std::string_view name = in.name("a value's name");
  if (find_value(graph, side, name)) in.fail(where, fmt::format("'{}' is defined twice", name));
  return std::string(name);
}

/// Those that say what it computes. The others are choices of the planner, which a rule leaves open.
void op_attributes(Scanner& in, const Rule& rule, RuleOp& made) {
  static constexpr std::array kPlanned{""sv, "grid"sv, "stage"sv, "kblock"sv, "seeds"sv};
  Op& op = made.op;
  const OpDescription& description = description_of(op.kind);
  std::vector<std::string_view> keys(description.keys.begin(), description.keys.end());
  std::erase_if(keys, [](std::string_view key) { return std::ranges::count(kPlanned, key) > 0; });
  Options options(in, keys);
  while (const auto key = options.next()) {
    if (!parse_op_option(in, *key, op)) made.lists[std::string(*key)] = parse_shape(in, rule.variables);
  }
  options.require_first(description.required_keys);
}

}  // namespace

void check_rule_room(Scanner& in, std::size_t used, std::string_view what) {
  constexpr std::size_t kMost = 64;
  if (used >= kMost) in.fail(in.position(), fmt::format("a rule has at most {} {}", kMost, what));
}

void parse_rule_buffer(Scanner& in, Rule& rule, bool is_view) {
  static constexpr std::array kKeys{"pad"sv, "order"sv, "block"sv, "scale"sv, "of"sv, "offset"sv};
  const Position where = in.position();
  check_rule_room(in, rule.buffers.size(), "declared buffers and views");
  RuleBuffer buffer{std::string(in.name("a name"))};
  RuleStorage storage;
  Options options(in, std::span(kKeys).first(is_view ? kKeys.size() : kKeys.size() - 2));
  while (true) {
    if (storage.logical.empty() && at_type(in)) {
      storage.element.format = parse_format(in);
      storage.logical = parse_shape(in, rule.variables);
    }
    const auto key = options.next();
    if (!key) break;
    if (parse_order_option(in, *key, storage.order)) continue;
    if (key == "pad") storage.pad = parse_shape(in, rule.variables);
    if (key == "scale") storage.element.scale = parse_scale(in);
    if (key == "of") buffer.parent = any_buffer(in, rule);
    if (key == "offset") buffer.offset = parse_integer(in, rule.variables);
  }
  const std::size_t rank = storage.logical.size();
  if (rank == 0) in.fail_expecting("a type such as f16[2,16]");
  if (is_view && !buffer.parent) in.fail_expecting("of=BUFFER");
  if (storage.physical().size() != rank) in.fail(where, fmt::format("pad= must have {} extents", rank));
  if (const auto cause = type_defect({storage.element, {1}})) in.fail(where, *cause);
  if (const auto cause = order_defect(storage.order, storage.element, rank)) in.fail(where, *cause);
  if (find_buffer(rule, buffer.name) < rule.buffers.size())
    in.fail(where, fmt::format("'{}' is declared twice, or after its first use", buffer.name));
  buffer.storage = std::move(storage);
  rule.buffers.push_back(std::move(buffer));
}

RuleSpan parse_rule_span(Scanner& in, Rule& rule) {
  RuleSpan span{any_buffer(in, rule)};
  in.expect("[");
  const Position where = in.position();
  span.low = parse_integer(in, rule.variables);
  in.expect(":");
  span.high = parse_integer(in, rule.variables);
  parse_stride(in, where, [&](std::string_view key) {
    if (!span.stride) span.stride = RuleSpan::Stride{};
    (key == "rows" ? span.stride->rows : span.stride->pitch) = parse_integer(in, rule.variables);
  });
  return span;
}

RuleStep parse_rule_step(Scanner& in, Rule& rule) {
  std::vector words{"fill"sv, "copy"sv, "exchange"sv, "call"sv};
  const std::size_t first_kernel = words.size();
  for (const KernelSyntax& syntax : kernel_syntax()) words.push_back(syntax.word);
  words.push_back("after");  // So that a slip in it gets a suggestion.
  const Position where = in.position();
  if (in.accept_word("send")) in.fail(where, "a send must stand inside 'exchange {'");
  if (Scanner ahead = in; is_name_start(ahead.peek()) && !ahead.name("").empty() && ahead.peek() == '=')
    in.fail(where, "a rule of graphs needs 'input' lines above");
  const std::size_t index = in.one_of(words, "a step of a rule");
  if (words[index] == "after") in.fail(where, "a rule has one 'after'");
  if (index >= first_kernel) return kernel(in, rule, kernel_syntax()[index - first_kernel]);
  if (words[index] == "exchange") return exchange(in, rule);
  if (words[index] == "call") return call(in, rule);
  RuleTransfer transfer{{parse_rule_span(in, rule)}};
  if (words[index] == "fill") return {Kind::Fill, {std::move(transfer)}};
  in.expect("<-");
  transfer.from.push_back(parse_rule_span(in, rule));
  return {Kind::Copy, {std::move(transfer)}};
}

RuleOp parse_rule_input(Scanner& in, const Rule& rule) {
  const Position where = in.position();
  RuleOp input{{.kind = OpKind::Input, .name = new_value(in, *rule.graph, {})}};
  ElementType& element = input.op.type.element;
  element.format = parse_format(in);
  input.lists["shape"] = parse_shape(in, rule.variables);
  if (in.accept_word("scale")) {
    in.expect("=");
    element.scale = parse_scale(in);
  }
  if (const auto cause = type_defect({element, {1}})) in.fail(where, *cause);
  return input;
}

RuleOp parse_rule_op(Scanner& in, const Rule& rule, const std::vector<RuleOp>& side) {
  std::vector<std::string_view> words;
  for (const OpDescription& description : kOperations) {
    if (does_work(description.kind) && description.kind != OpKind::Fold) words.push_back(description.word);
  }
  RuleOp made{{.name = new_value(in, *rule.graph, side)}};
  Op& op = made.op;
  in.expect("=");
  const Position where = in.position();
  op.kind =
      std::ranges::find(kOperations, words[in.one_of(words, "an operation of a rule")], &OpDescription::word)->kind;
  std::int64_t wanted = description_of(op.kind).operands;
  if (op.kind == OpKind::Call) {
    op.kernel = in.name("a kernel's name");
    const Formula* formula = formula_of(rule.machine, op.kernel);
    if (formula == nullptr) in.fail(where, fmt::format("no line above declares the kernel '{}'", op.kernel));
    if (formula->fold) op.kind = OpKind::Fold;
    wanted = static_cast<std::int64_t>(formula->parameters);
  }
  do {
    check_rule_room(in, op.operands.size(), "operands in an operation");
    const Position at = in.position();
    const std::string_view name = in.name("a value's name");
    const auto value = find_value(*rule.graph, side, name);
    if (!value) in.fail(at, fmt::format("no input, and no value of this side, is named '{}'", name));
    op.operands.push_back(*value);
  } while (in.accept(","));
  if (wanted >= 0 && std::ssize(op.operands) != wanted)
    in.fail(where, fmt::format("this takes {} operand{}, not {}", wanted, wanted == 1 ? "" : "s", op.operands.size()));
  op_attributes(in, rule, made);
  if (const auto cause = type_defect({op.type.element, {1}})) in.fail(where, *cause);
  return made;
}

}  // namespace tileproof
