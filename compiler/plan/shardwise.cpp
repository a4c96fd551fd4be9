#include "compiler/plan/shardwise.h"

#include <algorithm>
#include <numeric>

#include "compiler/kernels/costs.h"
#include "compiler/kernels/families.h"
#include "compiler/plan/layouts.h"

namespace tileproof {
namespace {

bool writes_f8(const Op& op) { return op.type.element.format == Format::F8; }

bool columns_divide_by(const Layout& layout, std::int64_t granule) {
  return std::ranges::all_of(layout.parts.back(), [&](std::int64_t run) { return run % granule == 0; });
}

bool can_write_order(const Graph& graph, const Op& op, ElementOrder order) {
  if (order_defect(order, op.type.element, op.type.shape.size())) return false;
  if (order.kind == OrderKind::Linear) return true;
  if (op.kind == OpKind::Cast) return writes_f8(op) && graph[op.operands[0]].type.element == kF16;
  if (writes_f8(op)) return is_f8_output_order(order.kind);
  return op.kind == OpKind::Softmax ? order.kind == OrderKind::AmpLeft : !has_row_parameters(op.kind);
}

std::optional<std::string_view> columns_refusal(const Op& op, const Layout& layout) {
  if (op.kind == OpKind::Call) return std::nullopt;
  const bool needs_complete_rows = description_of(kernel_of(op.kind)).reach == Reach::Row;
  if (needs_complete_rows && layout.parts.back().size() > 1) return "the kernel needs complete rows";
  const std::int64_t granule =
      may_write_f8(op.kind) && writes_f8(op) ? kF8ColumnGranule : (op.kind == OpKind::BiasGelu ? 2 : 1);
  if (!columns_divide_by(layout, granule)) return "a shard's columns are not whole groups for the kernel";
  return std::nullopt;
}

}  // namespace

bool is_full_operand(const Graph& graph, const Op& op, std::size_t position) {
  if (has_row_parameters(op.kind)) return position == 0;
  return graph[op.operands[position]].type.shape == op.type.shape;
}

std::optional<std::string_view> result_refusal(const Graph& graph, const Op& op, const Layout& layout) {
  if (!can_write_order(graph, op, layout.order)) return "the kernel cannot write this order";
  if (op.kind == OpKind::Gelu && !writes_f8(op) && with_size_granule(layout, 2) != layout)
    return "the kernel takes pairs of elements";
  return columns_refusal(op, layout);
}

Layout working_layout(const Graph& graph, const Op& op, Layout wanted) {
  if (columns_refusal(op, wanted)) wanted = whole_rows_layout(op.type, graph.machine);
  if (!can_write_order(graph, op, wanted.order)) wanted = as_linear(std::move(wanted));
  const Shape granules = order_granules(wanted.order, op.type.element, wanted.align.size());
  std::ranges::transform(wanted.align, granules, wanted.align.begin(), [](auto a, auto b) { return std::lcm(a, b); });
  return op.kind == OpKind::Gelu && !writes_f8(op) ? with_size_granule(std::move(wanted), 2) : wanted;
}

Layout operand_layout(const Graph& graph, const Op& op, const Layout& result) {
  if (!writes_f8(op) || !writes_own_padding(op, result)) return result;
  if (op.kind != OpKind::Cast) return as_linear(result);
  Layout layout = result;
  layout.align = order_granules(layout.order, graph[op.operands[0]].type.element, layout.align.size());
  return layout;
}

bool can_read(const Op& op, const Layout& operand, const Layout& result) {
  if (!writes_own_padding(op, result)) return operand == result;
  if (operand.parts != result.parts || operand.replicas != result.replicas || operand.tiles != result.tiles)
    return false;
  const bool is_linear = operand.order.kind == OrderKind::Linear;
  if (op.kind == OpKind::Softmax) return operand.order == result.order;
  if (op.kind != OpKind::Cast) return is_linear;
  return operand.order.kind == result.order.kind ||
         (is_linear && result.order.kind == OrderKind::AmpLeft && columns_divide_by(result, 4));
}

std::optional<Layout> folded_layout(Layout operand) {
  if (operand != as_linear(operand) || operand.parts.back().size() > 1 || operand.align.back() > 1) return std::nullopt;
  if (operand.parts.size() == 1) {
    operand.parts = {{1}};
  } else {
    operand.parts.pop_back();
    operand.align.pop_back();
  }
  return operand;
}

bool writes_own_padding(const Op& op, const Layout& result) {
  if (op.kind == OpKind::Cast) return result.order.kind != OrderKind::Linear;
  return op.kind == OpKind::Softmax || has_row_parameters(op.kind) || writes_f8(op);
}

}  // namespace tileproof
