#include "props/generators/graphs.h"

#include <algorithm>

#include "compiler/plan/matmul_layouts.h"
#include "props/generators/draw.h"
#include "props/generators/graph_builder.h"
#include "props/generators/tensor_types.h"

namespace tileproof {
namespace {

/// On a larger machine, a matmul with several rounds is not a small case.
constexpr Tile kMostTilesInRounds = 16;

/// From `fewest` to `most` panels of `lanes`, less one of the `tails`.
std::int64_t draw_short_of_panels(int lanes, int fewest, int most, std::initializer_list<int> tails) {
  const std::int64_t whole = lanes * (draw::percent(6) ? draw::count(most, 18) : draw::between(fewest, most));
  return whole - draw::one_of(tails);
}

/// Long enough to be added in F32: along its rows or in levels, which seldom divide it evenly.
ValueId long_sum(GraphBuilder& builder, const Machine& machine) {
  const std::int64_t terms = draw::percent(8) ? draw::between(257, 600) : draw::between(33, 80);
  Shape shape = draw_shape(draw::between(0, 2), terms > 80 ? 2 : 6);
  const std::int64_t axis = draw::between(0, std::ssize(shape));
  shape.insert(shape.begin() + axis, terms);
  Op sum{.kind = OpKind::Sum, .operands = {builder.source({kF16, shape})}, .axis = axis};
  if (draw::percent(85)) return builder.append(std::move(sum));
  shape.erase(shape.begin() + axis);
  sum.layout = draw_layout({kF16, shape.empty() ? Shape{1} : shape}, machine);
  sum.sum_order = SumOrder{.seeds = Shape(part_count(*sum.layout), draw::between(0, terms - 1))};
  return builder.append(std::move(sum), false);
}

/// With more blocks than the machine has tiles, and its result in any layout.
ValueId matmul_in_rounds(GraphBuilder& builder, const Machine& machine) {
  const ElementType element = draw::percent(80) ? kF16 : draw_f8();
  const std::int64_t k = draw_short_of_panels(16, 1, 3, {0, 0, 1, 4});
  const std::int64_t columns = draw_extent(33);
  Grid grid{.k = draw::between(1, std::min(machine.tiles, 3))};
  grid.columns = draw::between(1, std::min<std::int64_t>(machine.tiles / grid.k, 3));
  TensorType left{element, {1, k}};
  TensorType right{element, {k, columns}};
  grid = split_by_grid(grid, left, right).grid;
  grid.rows = machine.tiles / (grid.columns * grid.k) + draw::between(1, 4);
  left.shape.front() = grid.rows + draw::between(0, 3);
  if (draw::percent(20)) left.shape.insert(left.shape.begin(), 2);
  if (left.shape.size() > 2 && draw::percent(50)) right.shape.insert(right.shape.begin(), 2);
  const MatmulLayouts layouts(grid, left, right, machine);
  TensorType result{kF16, left.shape};
  result.shape.back() = columns;
  Op op{.kind = OpKind::Matmul, .operands = {builder.source(left), builder.source(right)}, .grid = grid};
  op.layout = draw::percent(50) ? layouts.result(grid.k, 1) : draw_layout(result, machine);
  op.sum_order = SumOrder{layouts.k_block(), layouts.seeds(*op.layout)};
  return builder.append(std::move(op), false);
}

/// Large enough that planning cuts it into blocks.
ValueId large_transpose(GraphBuilder& builder) {
  Shape shape{draw::between(33, 48), draw::between(33, 48)};
  if (draw::percent(50)) shape = {draw::between(9, 12), draw::between(9, 12), draw::between(13, 17)};
  Op op{.kind = OpKind::Transpose, .operands = {builder.source({kF32, shape})}, .perm = draw_permutation(shape.size())};
  return builder.append(std::move(op), false);
}

}  // namespace

Graph draw_copy_chain(const Machine& machine) {
  GraphBuilder builder("copy_chain", machine);
  if (draw::percent(1)) {
    const ValueId transposed = large_transpose(builder);
    return std::move(builder).finish(transposed);
  }
  const ElementType element = draw::percent(75) ? kF16 : kF32;
  ValueId last = builder.source({element, draw_shape(draw::one_of({1, 2, 2, 2, 3, 3, 4}), 300)});
  for (std::int64_t moves = draw::between(1, 4); moves > 0; --moves) last = builder.move(builder.recent());
  return std::move(builder).finish(last);
}

Graph draw_reduction(const Machine& machine) {
  GraphBuilder builder("reduction", machine);
  ValueId last{};
  if (draw::percent(18)) {
    last = long_sum(builder, machine);
  } else if (machine.tiles <= kMostTilesInRounds && draw::percent(10)) {
    last = matmul_in_rounds(builder, machine);
  } else if (draw::percent(50)) {
    Shape shape = draw_shape(draw::between(0, 2), 64);
    const std::int64_t extent = draw::percent(8) ? draw::count(9, 40) : draw::between(1, 8);
    shape.insert(shape.begin() + (draw::percent(70) ? 0 : draw::between(0, std::ssize(shape))), extent);
    last = builder.sum(builder.source({kF16, shape}));
  } else {
    const std::int64_t k = draw_short_of_panels(16, 2, 5, {0, 0, 1, 4, 15});
    last = builder.matmul(builder.source({kF16, {draw::between(1, 6), k}}));
  }
  if (draw::percent(36)) last = builder.cast(last, draw_f8());
  if (draw::percent(25)) last = builder.any(last);
  return std::move(builder).finish(last);
}

Graph draw_epilogue(const Machine& machine) {
  GraphBuilder builder("epilogue", machine);
  const std::int64_t columns = draw::one_of<std::int64_t>({2, 4, 4, 5, 6, 8, 12, 28, 32, 36, 64, 96});
  const std::int64_t rows = columns <= 8 && draw::percent(50) ? columns : draw::one_of<std::int64_t>({1, 1, 2, 3, 4});
  const Shape shape{rows, columns};
  // Fusion pays where it spreads rows out or saves an exchange, so layouts by rows get their share.
  const auto any_layout = [&](ElementType element) {
    if (draw::percent(35)) return draw_layout({element, shape}, machine);
    const Shape ways{draw::one_of<std::int64_t>({1, 1, 2, rows}), draw::percent(20) ? 2 : 1};
    Layout layout = even_layout({element, shape}, {draw::percent(70) ? OrderKind::Linear : OrderKind::AmpLeft}, ways,
                                machine.tiles);
    if (draw::percent(50))
      std::ranges::transform(layout.tiles, layout.tiles.begin(), [&](Tile tile) { return (tile + 1) % machine.tiles; });
    return layout;
  };
  const ValueId input = builder.source({kF16, shape});
  builder.pin(input, any_layout(kF16));
  ValueId last = builder.row_operation(input, draw::percent(10));
  for (std::int64_t copies = draw::one_of({0, 1, 1, 2}); copies > 0; --copies) {
    last = draw::percent(12) ? builder.move(last) : builder.copy(last, draw_layout(builder.type(last), machine));
    if (builder.type(last).shape == shape) builder.pin(last, any_layout(builder.type(last).element));
  }
  if (draw::percent(8)) last = builder.rearrange(last);
  if (draw::percent(6)) builder.loop(input);
  last = builder.cast(last, draw_f8());
  if (builder.type(last).shape == shape)
    builder.pin(last, draw::percent(75) ? std::optional(any_layout(kF8)) : std::nullopt);
  if (draw::percent(30)) last = builder.matmul(last);
  return std::move(builder).finish(last);
}

Graph draw_fp8_graph(const Machine& machine) {
  GraphBuilder builder("fp8", machine);
  const Shape shape = draw::percent(50)
                          ? Shape{draw::between(1, 4), draw_short_of_panels(32, 1, 3, {0, 0, 1, 4, 16, 17, 28})}
                          : draw_shape(draw::one_of({1, 2, 2, 3}), 200);
  ValueId last = builder.source({draw::one_of({kF16, kF16, kF32, draw_f8()}), shape});
  if (builder.type(last).element.format != Format::F8) last = builder.cast(last, draw_f8());
  for (std::int64_t steps = draw::between(0, 2); steps > 0; --steps) {
    const bool can_multiply = builder.type(last).shape.back() <= 100 && element_count(builder.type(last).shape) <= 400;
    const std::int64_t pick = draw::between(0, 99);
    last = pick < 45 && can_multiply
               ? builder.matmul(last)
               : (pick < 75 ? builder.move(last) : builder.cast(last, draw::one_of({kF16, kF32, draw_f8()})));
  }
  return std::move(builder).finish(last);
}

Graph draw_mixed_graph(const Machine& machine) {
  GraphBuilder builder("mixed", machine);
  ValueId last = builder.source({draw::percent(90) ? kF16 : kF32, draw_shape(draw::one_of({1, 2, 2, 2, 2, 3}), 160)});
  for (std::int64_t steps = draw::between(1, 4); steps > 0; --steps) {
    const ValueId from = builder.recent();
    last = draw::percent(12) && element_count(builder.type(from).shape) <= 200 ? builder.loop(from) : builder.any(from);
  }
  return std::move(builder).finish(last);
}

}  // namespace tileproof
