#include <algorithm>
#include <numeric>
#include <set>

#include "props/generators/edits/edits.h"

namespace tileproof {
namespace {

void replace_uses(Graph& graph, ValueId from, ValueId to) {
  for (Op& op : graph.ops) std::ranges::replace(op.operands, from, to);
}

/// The input goes to the front, where it is outside any loop.
void turn_into_input(Graph& graph, ValueId value) {
  const Op& old = graph[value];
  insert_op(graph, 0, {.kind = OpKind::Input, .name = old.name, .type = old.type, .layout = old.layout});
  replace_uses(graph, value_id(index_of(value) + 1), value_id(0));
}

/// One trip, with no loop: entries become inputs, and carried values what they start and end as.
void unwrap_loop(Graph& graph, std::size_t repeat) {
  const auto loops = enclosing_loops(graph);
  std::vector<bool> doomed(graph.ops.size());
  doomed[repeat] = true;
  std::size_t end = repeat;
  while (graph.ops[end].kind != OpKind::End || loops[end] != repeat) ++end;
  for (std::size_t index = repeat + 1; index <= end; ++index) {
    Op& op = graph.ops[index];
    if (loops[index] != repeat) continue;
    if (op.kind == OpKind::Carry) op.kind = OpKind::Copy;
    if (op.kind == OpKind::Each) op = {.kind = OpKind::Input, .name = op.name, .type = op.type, .layout = op.layout};
    doomed[index] = op.kind == OpKind::Next || op.kind == OpKind::End;
    for (std::size_t later = end; op.kind == OpKind::Next && later < graph.ops.size(); ++later) {
      std::ranges::replace(graph.ops[later].operands, op.operands[0], op.operands[1]);
    }
  }
  remove_ops(graph, doomed);
}

void forget_record(Op& op) { op.sum_order.reset(); }

/// Deals each axis as many ways as before, for the extent that it has now.
void refit_layout(Op& op) {
  Layout& layout = *op.layout;
  for (std::size_t axis = 0; axis < layout.parts.size(); ++axis) {
    Shape& runs = layout.parts[axis];
    if (std::reduce(runs.begin(), runs.end()) != op.type.shape[axis])
      runs = deal(op.type.shape[axis], std::ssize(runs));
  }
  layout.tiles.resize(part_count(layout) * layout.replicas);
}

/// Each makes one attribute simpler.
std::vector<void (*)(Op&)> simplifications(const Op& op) {
  std::vector<void (*)(Op&)> changes;
  if (op.sum_order) changes.push_back(forget_record);
  if (op.stage != 0) changes.push_back([](Op& edited) { edited.stage = 0; });
  if (op.grid) {
    changes.push_back([](Op& edited) { edited.grid = {1, 1, edited.grid->k}; });
    changes.push_back([](Op& edited) { edited.grid->k = std::min<std::int64_t>(edited.grid->k, 2); });
    changes.push_back([](Op& edited) { edited.grid.reset(); });
  }
  if (!op.layout) return changes;
  changes.push_back([](Op& edited) {
    edited.layout.reset();
    forget_record(edited);
  });
  changes.push_back([](Op& edited) {
    edited.layout = even_layout(edited.type, edited.layout->order, Shape(edited.type.shape.size(), 1), 1);
  });
  changes.push_back([](Op& edited) { edited.layout->order = {}; });
  changes.push_back([](Op& edited) {
    edited.layout->align = order_granules(edited.layout->order, edited.type.element, edited.type.shape.size());
  });
  changes.push_back([](Op& edited) {
    edited.layout->replicas = 1;
    refit_layout(edited);
  });
  return changes;
}

}  // namespace

void insert_op(Graph& graph, std::size_t position, Op op) {
  graph.ops.insert(graph.ops.begin() + static_cast<std::ptrdiff_t>(position), std::move(op));
  for (Op& each : graph.ops) {
    for (ValueId& operand : each.operands)
      operand = value_id(index_of(operand) + (index_of(operand) >= position ? 1 : 0));
  }
}

void output_only(Graph& graph, ValueId value) {
  std::vector<bool> doomed = map_each(graph.ops, [](const Op& op) { return op.kind == OpKind::Output; });
  graph.ops.push_back({.kind = OpKind::Output, .operands = {value}});
  doomed.push_back(false);
  remove_ops(graph, doomed);
}

void remove_dead(Graph& graph) {
  std::vector<bool> doomed(graph.ops.size(), true);
  const auto loops = enclosing_loops(graph);
  for (bool changed = true; changed;) {
    changed = false;
    const auto keep = [&](std::size_t index) {
      changed = changed || doomed[index];
      doomed[index] = false;
    };
    for (std::size_t index = graph.ops.size(); index-- > 0;) {
      const Op& op = graph.ops[index];
      if (op.kind == OpKind::Output || (op.kind == OpKind::Next && !doomed[index_of(op.operands[0])]) ||
          (op.kind == OpKind::End && !doomed[*loops[index]])) {
        keep(index);
      }
      if (doomed[index]) continue;
      for (const ValueId operand : op.operands) keep(index_of(operand));
      if (loops[index]) keep(*loops[index]);
    }
  }
  remove_ops(graph, doomed);
}

std::int64_t longest_slice(const Op& slice, const Shape& from, std::size_t axis) {
  const std::int64_t room = slice.step[axis] > 0 ? from[axis] - 1 - slice.start[axis] : slice.start[axis];
  return room / std::abs(slice.step[axis]) + 1;
}

void refit_result(Op& op, const Shape& old, const Shape& now) {
  Shape& shape = op.type.shape;
  for (std::size_t axis = 0; axis < now.size(); ++axis) {
    if (op.kind == OpKind::Pad) shape[axis] += now[axis] - old[axis];
    if (op.kind == OpKind::Broadcast && old[axis] != 1) shape[shape.size() - now.size() + axis] = now[axis];
    if (op.kind != OpKind::Slice) continue;
    op.start[axis] = std::min(op.start[axis], now[axis] - 1);
    shape[axis] = std::min(shape[axis], longest_slice(op, now, axis));
  }
  if (op.kind == OpKind::Reshape)
    shape.back() = std::max<std::int64_t>(1, element_count(now) / (element_count(shape) / shape.back()));
}

void replace_extent(Graph& graph, std::int64_t from, std::int64_t to) {
  const Graph old = graph;
  for (Op& op : graph.ops) {
    if (is_source(op.kind)) std::ranges::replace(op.type.shape, from, to);
    if (op.kind == OpKind::Repeat && op.trips == from) op.trips = to;
    if (!op.operands.empty()) refit_result(op, old[op.operands[0]].type.shape, graph[op.operands[0]].type.shape);
    op.type = infer_type(graph, op);
    if (op.layout) refit_layout(op);
    forget_record(op);
  }
}

std::vector<GraphEdit> graph_edits(const Graph& graph) {
  std::vector<GraphEdit> edits;
  const auto add = [&](const GraphEdit& edit) {
    edits.emplace_back([edit](Graph& edited) {
      edit(edited);
      remove_dead(edited);
    });
  };
  std::set<std::int64_t> extents;
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    const Op& op = graph.ops[index];
    const ValueId value = value_id(index);
    if (op.kind == OpKind::Repeat) add([=](Graph& edited) { unwrap_loop(edited, index); });
    if (!has_value(op.kind)) continue;
    add([=](Graph& edited) { output_only(edited, value); });
    if (is_source(op.kind)) {
      extents.insert(op.type.shape.begin(), op.type.shape.end());
    } else if (op.kind != OpKind::Carry) {
      add([=](Graph& edited) { turn_into_input(edited, value); });
    }
    for (const ValueId operand : op.operands) {
      if (graph[operand].type == op.type) add([=](Graph& edited) { replace_uses(edited, value, operand); });
    }
  }
  for (const std::int64_t from : extents) {
    for (const std::int64_t to : std::set<std::int64_t>{1, 2, 17, from / 2, from - 1}) {
      if (to >= 1 && to < from) add([=](Graph& edited) { replace_extent(edited, from, to); });
    }
  }
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    for (const auto change : simplifications(graph.ops[index])) add([=](Graph& edited) { change(edited.ops[index]); });
  }
  add(use_usual_machine<Graph, false>);
  add(use_usual_machine<Graph, true>);
  return edits;
}

}  // namespace tileproof
