#include <fmt/format.h>

#include "compiler/ir/lists.h"
#include "props/findings/lines.h"
#include "props/outside/json_parts.h"
#include "props/outside/program_json.h"

namespace tileproof {
namespace {

std::string_view class_word(OpClass op_class) {
  switch (op_class) {
    case OpClass::Source: return "source";
    case OpClass::Move: return "move";
    case OpClass::Elementwise: return "elementwise";
    case OpClass::Row: return "row";
    case OpClass::Sum: return "sum";
    case OpClass::LoopValue: return "loop_value";
    case OpClass::Statement: return "statement";
  }
  throw InternalError("a class of operation has no word");
}

PassJson only_if(bool is_set, const auto& value) { return is_set ? PassJson(value) : PassJson(); }

PassJson grid_json(const Op& op) {
  if (!op.grid) return {};
  const auto [rows, columns, k] = *op.grid;
  return op.kind == OpKind::Attention ? Shape{rows, k} : Shape{rows, columns, k};
}

/// With its default, even where the text leaves that out. Null if it is left to planning, or does not apply.
PassJson attribute_json(const Graph& graph, const Op& op, std::string_view key) {
  if (key == "mean") return op.source.mean;
  if (key == "sigma") return only_if(op.source.sigma.has_value(), op.source.sigma.value_or(0));
  if (key == "data") return only_if(!op.source.data.empty(), op.source.data);
  if (key == "grid") return grid_json(op);
  if (key == "stage") return only_if(op.stage != 0, op.stage);
  if (key == "kblock") return op.sum_order ? only_if(op.sum_order->k_block != 0, op.sum_order->k_block) : PassJson();
  if (key == "seeds") return op.sum_order ? PassJson(op.sum_order->seeds) : PassJson();
  if (key == "axis") return op.axis;
  if (key == "heads") return op.heads;
  if (key == "to") return to_text(ElementType{op.type.element.format});
  if (key == "scale") return only_if(op.type.element.format == Format::F8, op.type.element.scale);
  if (key == "epsilon") return op.epsilon;
  if (key == "perm") return op.perm;
  if (key == "shape") return op.type.shape;
  if (key == "start") return op.start;
  if (key == "stop") return slice_stop(op);
  if (key == "step") return op.step;
  if (key == "before") return op.before;
  if (key == "after") return pad_after(graph, op);
  throw InternalError(fmt::format("the attribute '{}' has no JSON", key));
}

PassJson layout_json(const Layout& layout) {
  PassJson json{TILEPROOF_MEMBERS(layout, parts, align, replicas, tiles), {"order", order_word(layout.order.kind)}};
  if (layout.order.kind == OrderKind::BlockMajor)
    json["block"] = Shape{layout.order.block_rows, layout.order.block_columns};
  return json;
}

PassJson operation_json(const Graph& graph, const Op& op, const std::string& line) {
  const OpDescription& description = description_of(op.kind);
  PassJson json;
  json["text"] = line.substr(line.find_first_not_of(' '));
  json["op"] = op.kind == OpKind::End ? "end" : description.word;
  json["class"] = class_word(description.op_class);
  json["operands"] = map_each(op.operands, [&](ValueId operand) { return graph[operand].name; });
  json["attributes"] = PassJson::object();
  for (const std::string_view key : description.keys) {
    if (key.empty()) break;
    if (PassJson value = attribute_json(graph, op, key); !value.is_null())
      json["attributes"][std::string(key)] = std::move(value);
  }
  if (has_formula(op.kind)) json["kernel"] = op.kernel;
  if (op.kind == OpKind::Repeat) json["trips"] = op.trips;
  if (!has_value(op.kind)) return json;
  json["name"] = op.name;
  json["type"] = to_text(op.type.element);
  json["scale"] = op.type.element.scale;
  json["shape"] = op.type.shape;
  json["layout"] = op.layout ? layout_json(*op.layout) : PassJson();
  return json;
}

}  // namespace

std::string to_json(const Graph& graph, Assumptions allowed) {
  std::string header = print_heading("graph", graph.name, graph.machine);
  // The printer gives each operation one line.
  const std::vector<std::string> lines = lines_of(to_text(graph).substr(header.size()));
  header.pop_back();
  PassJson json = request_json("graph", std::move(header), graph.machine, allowed);
  PassJson& operations = json["operations"] = PassJson::array();
  for (std::size_t index = 0; index < graph.ops.size(); ++index)
    operations.push_back(operation_json(graph, graph.ops[index], lines.at(index)));
  return stored_text(json) + '\n';
}

}  // namespace tileproof
