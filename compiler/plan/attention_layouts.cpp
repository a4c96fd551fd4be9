#include "compiler/plan/attention_layouts.h"

#include <algorithm>

#include "compiler/kernels/costs.h"
#include "compiler/kernels/transfer.h"
#include "compiler/plan/layouts.h"

namespace tileproof {
namespace {

std::int64_t rows_of(const Graph& graph, ValueId value) { return graph[value].type.shape.end()[-2]; }

}  // namespace

AttentionLayouts::AttentionLayouts(const Graph& graph, const Op& attention)
    : tiles_(graph.machine.tiles),
      heads_(attention.heads),
      depth_(graph[attention.operands[0]].type.shape.back() / heads_),
      width_(attention.type.shape.back() / heads_),
      batch_(leading_runs(attention.type.shape, true)),
      rows_(deal(rows_of(graph, attention.operands[0]), attention.grid->rows)),
      blocks_(deal(rows_of(graph, attention.operands[1]), attention.grid->k, key_block(graph, attention))) {}

Tile AttentionLayouts::tile(std::int64_t entry, std::int64_t head, std::int64_t row, std::int64_t block) const {
  return static_cast<Tile>((((entry * heads_ + head) * std::ssize(rows_) + row) * std::ssize(blocks_) + block) %
                           tiles_);
}

Layout AttentionLayouts::queries() const {
  return with_tiles(matrix_layout(OrderKind::AmpLeft, batch_, rows_, by_head(depth_), {1, kPanelColumns}),
                    std::ssize(blocks_),
                    [&](auto entry, auto row, auto head, auto block) { return tile(entry, head, row, block); });
}

Layout AttentionLayouts::keys() const {
  return with_tiles(
      matrix_layout(OrderKind::AmpRight, batch_, by_head(depth_), blocks_, {kPanelColumns, kPanelColumns}),
      std::ssize(rows_), [&](auto entry, auto head, auto block, auto row) { return tile(entry, head, row, block); });
}

Layout AttentionLayouts::values() const {
  return with_tiles(
      matrix_layout(OrderKind::AmpRight, batch_, blocks_, by_head(width_), {kPanelColumns, kPanelColumns}),
      std::ssize(rows_), [&](auto entry, auto block, auto head, auto row) { return tile(entry, head, row, block); });
}

Layout AttentionLayouts::staged(OrderKind order, std::int64_t key_ways, const Shape& head_runs) const {
  const Subdivision keys = subdivide(blocks_, key_ways, kPanelColumns);
  Shape columns;
  for (std::int64_t head = 0; head < heads_; ++head) columns.insert(columns.end(), head_runs.begin(), head_runs.end());
  const std::int64_t runs = std::ssize(head_runs);
  return with_tiles(matrix_layout(order, batch_, keys.runs, columns, {kPanelColumns, kPanelColumns}), 1,
                    [&](auto entry, auto key, auto column, auto) {
                      return tile(entry, column / runs, (keys.place[key] * runs + column % runs) % std::ssize(rows_),
                                  keys.parent[key]);
                    });
}

// Sixteen keys in amp_left order are, byte for byte, one column of panels of their transpose in amp_right order.
Layout AttentionLayouts::staged_keys() const { return staged(OrderKind::AmpLeft, std::ssize(rows_), {depth_}); }

// The pack kernel is several times faster on a single panel of columns.
Layout AttentionLayouts::staged_values() const {
  const Shape columns = deal(width_, std::ssize(rows_), kPanelColumns);
  return staged(OrderKind::AmpRight, std::ssize(rows_) / std::ssize(columns), columns);
}

Layout AttentionLayouts::of_block(std::int64_t block, std::int64_t width) const {
  return with_tiles(matrix_layout(OrderKind::AmpLeft, batch_, rows_, by_head(width), {1, kPanelColumns}), 1,
                    [&](auto entry, auto row, auto head, auto) { return tile(entry, head, row, block); });
}

Layout AttentionLayouts::result() const {
  const Subdivision rows = subdivide(rows_, std::ssize(blocks_), 1);
  return with_tiles(
      matrix_layout(OrderKind::Linear, batch_, rows.runs, by_head(width_), {1, 1}), 1,
      [&](auto entry, auto row, auto head, auto) { return tile(entry, head, rows.parent[row], rows.place[row]); });
}

Grid choose_attention_grid(const Graph& graph, const Op& attention, Bytes budget) {
  const std::int64_t queries = rows_of(graph, attention.operands[0]);
  const std::int64_t panels = ceil_div(rows_of(graph, attention.operands[1]), kPanelColumns);
  const std::int64_t depth = round_up(graph[attention.operands[0]].type.shape.back() / attention.heads, kPanelColumns);
  const std::int64_t width = attention.type.shape.back() / attention.heads;
  const std::int64_t padded_width = round_up(width, kPanelColumns);
  const std::int64_t tiles =
      std::max<std::int64_t>(1, graph.machine.tiles / matrix_count(attention.type.shape) / attention.heads);
  const auto price = [&](const Grid& grid) {
    const std::int64_t rows = ceil_div(queries, grid.rows);
    const std::int64_t keys = ceil_div(panels, grid.k) * kPanelColumns;
    const Bytes operands = element_bytes(kF16) * (rows * depth + keys * (depth + padded_width));
    const Bytes partials = element_bytes(kF16) * rows * padded_width;
    const Cycles cycles = exchange_cycles(load_cycles({.in = operands})) + gemm_cycles(kF16, rows, depth, keys) +
                          block_softmax_cycles(rows, keys, keys) + gemm_cycles(kF16, rows, keys, padded_width) +
                          (grid.k > 1 ? exchange_cycles(load_cycles({.in = partials})) : 0) +
                          merge_cycles(grid.k, ceil_div(rows, grid.k), width);
    return std::pair(std::max(budget, operands + partials + 2 * element_bytes(kF16) * rows * keys), cycles);
  };
  Grid best;
  for (const std::int64_t rows : useful_ways(queries, tiles)) {
    for (const std::int64_t blocks : useful_ways(panels, tiles / rows)) {
      if (const Grid grid{rows, 1, blocks}; price(grid) < price(best)) best = grid;
    }
  }
  return best;
}

}  // namespace tileproof
