#include "props/oracles/structure.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/assumptions.h"
#include "compiler/ir/formula.h"
#include "compiler/ir/pattern.h"
#include "compiler/ir/text.h"
#include "compiler/kernels/fill.h"
#include "compiler/kernels/steps.h"
#include "compiler/plan/plan.h"
#include "compiler/target/memory_rules.h"
#include "props/oracles/pass_order.h"

namespace tileproof {
namespace {

struct Terms {
  Role role{};
  const TensorType* type = nullptr;
  bool zero_padding = false;
  Pattern pattern{};
  std::string_view data{};
};

/// Inputs and parameters share one set of names, and outputs have another.
using Interface = std::map<std::pair<bool, std::string_view>, Terms>;

/// A graph leaves it to its lowering how the host lays out an input, zero padding included.
Interface interface_of(const Graph& graph) {
  Interface ports;
  for (const Op& op : graph.ops) {
    if (is_source(op.kind))
      ports[{false, op.name}] = {
          op.kind == OpKind::Input ? Role::Input : Role::Param, &op.type, true, {}, op.source.data};
    if (op.kind == OpKind::Output)
      ports[{true, graph[op.operands[0]].name}] = {Role::Output, &graph[op.operands[0]].type};
  }
  return ports;
}

Interface interface_of(const TileProgram& program) {
  Interface ports;
  for (const auto* list : {&program.inputs, &program.outputs}) {
    for (const Port& port : *list)
      ports[{port.role == Role::Output, port.name}] = {port.role, &port.type, port.zero_padding, port.pattern,
                                                       port.source.data};
  }
  return ports;
}

std::string_view role_word(Role role) {
  return role == Role::Input ? "input" : (role == Role::Param ? "parameter" : "output");
}

std::optional<std::string> port_change(std::string_view name, const Terms& old, const Terms& now) {
  const std::string_view role = role_word(old.role);
  if (old.role != now.role)
    return fmt::format("the {} {} became an {}", role, name,
                       now.role == Role::Input ? "input" : "unchanging parameter");
  if (*old.type != *now.type)
    return fmt::format("the {} {} was {} and is {}", role, name, to_text(*old.type), to_text(*now.type));
  if (!old.data.empty() && now.data.empty())
    return fmt::format("the {} {} had the values of {}, and has none", role, name, old.data);
  if (!old.data.empty() && old.data != now.data)
    return fmt::format("the {} {} had the values of {}, and has those of {}", role, name, old.data, now.data);
  // An input may come to need less, and an output to promise more.
  const bool binds = old.role == Role::Param || !(old.role == Role::Input ? now : old).pattern.is_zero();
  if (binds && old.pattern != now.pattern) {
    const auto text = [](const Terms& port) {
      const bool known = port.role == Role::Param || port.zero_padding || !port.pattern.is_zero();
      return known ? to_text(port.pattern, port.type->element) : "junk";
    };
    return fmt::format("the padding of the {} {} was {} and is {}", role, name, text(old), text(now));
  }
  if (old.role == Role::Output && old.zero_padding && !now.zero_padding) {
    return fmt::format("the output {} no longer promises zero padding", name);
  }
  if (old.role == Role::Input && now.zero_padding && !old.zero_padding) {
    return fmt::format("the input {} now needs the host to zero its padding", name);
  }
  return std::nullopt;
}

std::optional<std::string> ports_change(const Interface& old_ports, const Interface& new_ports) {
  for (const auto& [key, old] : old_ports) {
    const auto now = new_ports.find(key);
    if (now == new_ports.end()) return fmt::format("the {} {} is gone", role_word(old.role), key.second);
    if (auto change = port_change(key.second, old, now->second)) return change;
  }
  for (const auto& [key, now] : new_ports) {
    if (!old_ports.contains(key)) return fmt::format("the {} {} is new", role_word(now.role), key.second);
  }
  return std::nullopt;
}

/// Most passes leave them as they are.
bool have_same_ports(const Program& before, const Program& after) {
  const auto* first = std::get_if<TileProgram>(&before);
  const auto* second = std::get_if<TileProgram>(&after);
  return first != nullptr && second != nullptr && first->inputs == second->inputs && first->outputs == second->outputs;
}

/// The operations without copies, each with only what the user can mean by it.
std::vector<Op> erased(const Graph& graph) {
  std::vector<Op> ops;
  ops.reserve(graph.ops.size());
  std::vector<ValueId> renamed(graph.ops.size());
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    Op op = graph.ops[index];
    if (op.kind == OpKind::Copy) {
      renamed[index] = renamed[index_of(op.operands[0])];
      continue;
    }
    if (!is_source(op.kind)) op.name = op.kind == OpKind::Output ? graph[op.operands[0]].name : "";
    for (ValueId& operand : op.operands) operand = renamed[index_of(operand)];
    op.layout.reset();
    op.grid.reset();
    op.sum_order.reset();
    op.stage = 0;
    renamed[index] = value_id(ops.size());
    ops.push_back(std::move(op));
  }
  return ops;
}

std::optional<std::string> erasure_fault(const Graph& source, const Graph& planned) {
  if (erased(source) != erased(planned)) return "erasing the plan's layouts and copies does not give back the source";
  std::map<std::string_view, const Op*> by_name;
  for (const Op& op : planned.ops) by_name[op.name] = &op;
  for (const Op& op : source.ops) {
    if (!op.layout && !op.grid && op.stage == 0) continue;
    const auto found = by_name.find(op.name);
    if (found == by_name.end()) return fmt::format("the plan loses {}", op.name);
    const Op& named = *found->second;
    // A copy into the pinned layout may have taken the name.
    const Op& worker = named.kind == op.kind ? named : planned[named.operands.at(0)];
    if ((op.layout && op.layout != named.layout) || (op.grid && op.grid != worker.grid) ||
        (op.stage != 0 && op.stage != worker.stage) || (op.sum_order && op.sum_order != worker.sum_order)) {
      return fmt::format("the plan changes what {} pins", op.name);
    }
  }
  return std::nullopt;
}

std::optional<std::string> missing_promise(const Graph& graph, const TileProgram& lowered) {
  for (const Op& op : graph.ops) {
    if (op.kind != OpKind::Output || !is_move(graph[op.operands[0]].kind)) continue;
    const auto port = std::ranges::find(lowered.outputs, graph[op.operands[0]].name, &Port::name);
    if (port != lowered.outputs.end() && !port->zero_padding) {
      return fmt::format("a move writes the output {}, which does not promise zero padding", port->name);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> form_fault(const Program& program) {
  if (const auto defect = find_defect(program)) return defect->cause;
  try {
    if (!std::visit([](const auto& form) { return round_trips(form); }, program))
      return "its text parses to another program";
  } catch (const InputError& error) {
    return fmt::format("its text does not parse: {}", error.what());
  }
  return std::nullopt;
}

std::optional<std::string> interface_change(const Program& before, const Program& after, Assumptions allowed,
                                            const Tensors& weights) {
  const auto ports_of = [&](const Program& program) {
    Interface ports = std::visit([](const auto& form) { return interface_of(form); }, program);
    for (const auto& [name, values] : weights) ports.erase({false, name});
    return ports;
  };
  if (machine_of(before).tiles != machine_of(after).tiles)
    return fmt::format("the machine is another one: it had {} tiles, and has {}", machine_of(before).tiles,
                       machine_of(after).tiles);
  if (hardware_of(machine_of(before)) != hardware_of(machine_of(after))) return "the machine is another one";
  if (!have_same_ports(before, after)) {
    if (auto change = ports_change(ports_of(before), ports_of(after))) return change;
  }
  if (assumptions_of(after).finite_scratch && !assumptions_of(before).finite_scratch && !allowed.finite_scratch) {
    return "it now assumes finite_scratch, which --finite-scratch has not allowed";
  }
  if (assumptions_of(after).finite_values && !assumptions_of(before).finite_values && !allowed.finite_values) {
    return "it now assumes finite_values, which --assume-finite has not allowed";
  }
  return std::nullopt;
}

bool differ_only_in_plan(const Program& before, const Program& after) {
  const auto* first = std::get_if<Graph>(&before);
  const auto* second = std::get_if<Graph>(&after);
  return first != nullptr && second != nullptr && first->machine == second->machine &&
         erased(*first) == erased(*second);
}

std::optional<std::string> stage_fault(Stage stage, const Program& before, const Program& after) {
  const auto* graph = std::get_if<Graph>(&after);
  if ((graph != nullptr) != (stage < Stage::Lower)) return "the result is a program of the other form";
  if (graph != nullptr) {
    if (stage == Stage::Source) return std::nullopt;
    if (stage == Stage::Graph) return lost_plan(*graph);
    if (auto gap = find_plan_gap(*graph)) return gap;
    if (auto fault = erasure_fault(std::get<Graph>(before), *graph)) return fault;
    return interface_change(before, after, {});
  }
  const auto& tiles = std::get<TileProgram>(after);
  if (stage == Stage::Lower) return missing_promise(std::get<Graph>(before), tiles);
  if ((stage == Stage::Place || is_placed(std::get<TileProgram>(before))) && !tiles.buffers.empty() &&
      !is_placed(tiles))
    return "the buffers have no addresses";
  return std::nullopt;
}

std::optional<std::string> binding_disagreement(const TileProgram& program, std::optional<std::size_t> faulty_step) {
  for (std::size_t index = faulty_step.value_or(0); index < (faulty_step ? *faulty_step + 1 : program.steps.size());
       ++index) {
    const Step& step = program.steps[index];
    if (const auto* call = std::get_if<Call>(&step); call != nullptr && !faulty_step) {
      if (const Refusal refusal = call_refusal(program, *call)) {
        return fmt::format("the interpreter runs `{}`, but {}", to_text(program, step), *refusal);
      }
    }
    const auto* fill = std::get_if<Fill>(&step);
    // A stepping view can leave its parent on a later trip, which is no matter for binding.
    if (fill == nullptr || resolve(program, fill->span.buffer).step != 0) continue;
    const BufferId view = fill->span.buffer;
    const bool bound = std::holds_alternative<FillCall>(
        bind_fill(fill->span, address_of(program, view, 0), allocated_bytes(program[view].storage)));
    if (bound == faulty_step.has_value()) {
      return fmt::format(
          "`{}` {}", to_text(program, step),
          bound ? "binds to a call, though the interpreter rejects it" : "is refused, though the interpreter runs it");
    }
  }
  return std::nullopt;
}

}  // namespace tileproof
