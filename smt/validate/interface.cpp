#include "smt/validate/interface.h"

#include <fmt/format.h>

namespace tileproof::smt {
namespace {

using Ports = std::map<std::string, PortType>;

std::optional<std::string> ports_difference(const Ports& before, const Ports& after) {
  for (const auto& [name, port] : after) {
    if (!before.contains(name)) return fmt::format("'{}' is new", name);
  }
  for (const auto& [name, was] : before) {
    const auto found = after.find(name);
    if (found == after.end()) return fmt::format("'{}' is gone", name);
    const PortType& is = found->second;
    if (was.role != is.role || was.type != is.type) return fmt::format("'{}' has another role or type", name);
    // An input may come to need less, and an output to promise more.
    const bool binds = was.role == Role::Param || !(was.role == Role::Input ? is : was).pattern.is_zero();
    if (binds && was.pattern != is.pattern) return fmt::format("the padding of '{}' has another pattern", name);
    if (was.role == Role::Input && was.zero_padding == false && is.zero_padding == true) {
      return fmt::format("the input '{}' now needs zero padding", name);
    }
    if (was.role == Role::Output && was.zero_padding == true && is.zero_padding == false) {
      return fmt::format("the output '{}' no longer promises zero padding", name);
    }
  }
  return std::nullopt;
}

Interface interface_of_form(const Graph& graph) {
  Interface interface;
  for (const Op& op : graph.ops) {
    if (is_source(op.kind)) interface.inputs[op.name] = {op.kind == OpKind::Input ? Role::Input : Role::Param, op.type};
    if (op.kind != OpKind::Output) continue;
    const Op& value = graph[op.operands[0]];
    interface.outputs[value.name] = {Role::Output, value.type};
  }
  return interface;
}

Interface interface_of_form(const TileProgram& program) {
  Interface interface{.assumptions = program.assumptions};
  const auto type_of = [](const Port& port) { return PortType{port.role, port.type, port.zero_padding, port.pattern}; };
  for (const Port& port : program.inputs) interface.inputs[port.name] = type_of(port);
  for (const Port& port : program.outputs) interface.outputs[port.name] = type_of(port);
  return interface;
}

}  // namespace

Interface interface_of(const Program& program) {
  return std::visit([](const auto& form) { return interface_of_form(form); }, program);
}

std::optional<std::string> interface_difference(const Interface& before, const Interface& after,
                                                const Tensors& constants) {
  const auto unknown = [&](Ports ports) {
    std::erase_if(ports, [&](const auto& port) { return constants.contains(port.first); });
    return ports;
  };
  if (auto difference = ports_difference(unknown(before.inputs), unknown(after.inputs))) return difference;
  return ports_difference(before.outputs, after.outputs);
}

}  // namespace tileproof::smt
