#include "compiler/plan/search.h"

#include <algorithm>
#include <array>
#include <limits>

#include "compiler/cost/exchange_tables.h"
#include "compiler/ir/lists.h"
#include "compiler/kernels/costs.h"
#include "compiler/kernels/transfer.h"
#include "compiler/plan/host_budget.h"
#include "compiler/plan/layouts.h"
#include "compiler/plan/matmul_layouts.h"

namespace tileproof {
namespace {

/// Each round is written out, so more would take too long to compile.
constexpr std::int64_t kMostRounds = 64;

Cycles dense_copy_cycles(Bytes bytes) { return copy_cycles({plain_span({}, 0, bytes), plain_span({}, 0, bytes)}); }

/// Prices the fullest tile of one matmul, from the arrival of its operands to the elementwise work on its result.
class Estimator {
 public:
  /// A grid that `is_pinned` gets all the replicas that it asks of the host.
  Estimator(const Graph& graph, ValueId matmul, Budget budget, bool is_pinned)
      : op_(graph[matmul]),
        left_(graph[op_.operands[0]]),
        right_(graph[op_.operands[1]]),
        tiles_(graph.machine.tiles),
        batch_(matrix_count(left_.type.shape) / matrix_count(right_.type.shape)),
        budget_(budget.tile) {
    if (graph[whole_tensor(graph, op_.operands[1])].kind == OpKind::Param)
      resident_ = logical_bytes(right_.type) / tiles_;
    for (std::size_t side = 0; side < allowances_.size(); ++side) {
      const ValueId operand = op_.operands[side];
      if (graph[operand].kind != OpKind::Input) continue;
      allowances_[side] = is_pinned ? std::numeric_limits<Bytes>::max() : host_allowance(graph, operand, budget.host);
    }
    for (const Op& reader : graph.ops) {
      if (std::ranges::count(reader.operands, matmul) > 0) readers_.push_back(reader.kind);
    }
  }

  bool better(const MatmulChoice& a, const MatmulChoice& b) const {
    return std::pair(std::max(a.tile_bytes, budget_), a.estimate) <
           std::pair(std::max(b.tile_bytes, budget_), b.estimate);
  }

  /// Of the largest block of the left operand, the right one and the result.
  std::array<Bytes, 3> block_bytes(const GridSplit& split) const {
    const std::int64_t rows = batch_ * ceil_div(left_.type.shape.end()[-2], split.grid.rows);
    const std::int64_t columns = round_up(ceil_div(right_.type.shape.back(), split.grid.columns), kPanelColumns);
    return {rows * split.k_block * element_bytes(left_.type.element),
            split.k_block * columns * element_bytes(right_.type.element), rows * columns * element_bytes(kF16)};
  }

  /// The best way to slice and stage the reduction on this grid.
  MatmulChoice best_on(const GridSplit& split) const {
    const Grid& grid = split.grid;
    const std::int64_t panels = ceil_div(ceil_div(right_.type.shape.back(), kPanelColumns), grid.columns);
    std::optional<MatmulChoice> best;
    for (std::int64_t across = std::min(panels, grid.k); across >= 1; --across) {
      if (across > 1 && ceil_div(panels, across - 1) == ceil_div(panels, across)) continue;
      for (std::int64_t stage = op_.stage > 0 ? op_.stage : std::max<std::int64_t>(grid.k - 1, 1);;
           stage = ceil_div(stage, 2)) {
        const MatmulChoice choice = price({grid, grid.k / across, across, stage}, split.k_block, panels);
        if (!best || better(choice, *best)) best = choice;
        if (choice.tile_bytes <= budget_ || stage == 1 || op_.stage > 0) break;
      }
    }
    return *best;
  }

 private:
  MatmulChoice price(MatmulChoice choice, std::int64_t k_block, std::int64_t panels) const {
    const Grid& grid = choice.grid;
    const std::int64_t at_once = rows_at_once(grid, matrix_count(right_.type.shape), tiles_);
    const std::int64_t rounds = choice.rounds = ceil_div(grid.rows, at_once);
    const std::int64_t rows = ceil_div(left_.type.shape.end()[-2], grid.rows);
    const std::int64_t columns = panels * kPanelColumns;
    const auto [left, right, partial] = block_bytes({grid, k_block});

    // The host delivers an input wherever it is wanted while its bytes last, but a parameter only to one tile.
    const auto is_delivered = [&](const Op& operand, std::int64_t lines, std::int64_t replicas, Bytes allowance) {
      const Bytes copy =
          matrix_count(operand.type.shape) * lines * grid.k * k_block * element_bytes(operand.type.element);
      return is_source(operand.kind) && (replicas == 1 || copy <= allowance / replicas);
    };
    const std::int64_t all_columns = round_up(right_.type.shape.back(), kPanelColumns);
    const bool has_left = rounds == 1 && is_delivered(left_, left_.type.shape.end()[-2], grid.columns, allowances_[0]);
    const bool has_right = is_delivered(right_, all_columns, at_once, allowances_[1]);
    const auto arrival = [](Bytes in) { return in > 0 ? exchange_cycles(load_cycles({.in = in})) : 0; };
    const std::int64_t fragments =
        (has_left ? 0 : left / kPanelRowBytes) + (has_right ? 0 : grid.rows) + 2 * (grid.k - 1);
    choice.table_bytes = kScatteredFragmentBytes * fragments;
    Cycles each_round = gemm_cycles(left_.type.element, batch_ * rows, k_block, columns);
    choice.tile_bytes = left + right + partial;

    const std::int64_t slice_panels = ceil_div(panels, choice.column_slices);
    const std::int64_t slice = batch_ * ceil_div(rows, choice.row_slices) * slice_panels * kPanelColumns;
    const Bytes slice_bytes = slice * element_bytes(kF16);
    Bytes reducing = 0;
    if (grid.k > 1) {
      const std::int64_t stages = ceil_div(grid.k - 1, choice.stage);
      const std::int64_t depth = std::min(choice.stage, grid.k - 1);
      each_round += 2 * dense_copy_cycles(slice_bytes) +
                    stages * (exchange_cycles(load_cycles({.out = partial / stages, .in = depth * slice_bytes})) +
                              reduce_cycles(slice, depth + 1));
      reducing = (depth + 2) * slice_bytes;
    }
    for (const OpKind reader : readers_) {
      if (reader == OpKind::Gelu || reader == OpKind::BiasGelu) each_round += gelu_cycles(slice);
      if (reader == OpKind::Add || reader == OpKind::Mul) each_round += add_cycles(1, slice);
    }
    choice.estimate =
        arrival((has_left ? 0 : left) + (has_right ? 0 : right)) + rounds * each_round + (rounds - 1) * arrival(left);
    // The budget has left out a parameter's share, and one that has no replicas is read where it is stored.
    const Bytes counted = at_once == 1 ? std::min(right, resident_) : 0;
    choice.tile_bytes = std::max(choice.tile_bytes - counted, partial + reducing);
    if (rounds == 1) return choice;

    // The staged left operand shrinks as the result grows, but the gaps that it leaves are of little use.
    const std::int64_t k_panels = k_block / panel_lanes(left_.type.element);
    const Bytes staged = ceil_div(rounds * k_panels, grid.columns) * (left / k_panels);
    const std::int64_t slice_fragments = choice.row_slices > 1 ? batch_ * slice_panels : 1;
    choice.table_bytes =
        kScatteredFragmentBytes * (rounds * (std::min(grid.columns, k_panels) + 2 * grid.k * slice_fragments) +
                                   at_once * panels + (is_source(left_.kind) ? 0 : 2 * staged / kPanelRowBytes));
    choice.tile_bytes = staged + right - counted + partial + std::max(left, reducing) +
                        (grid.k > 1 ? rounds : rounds - 1) * slice_bytes + table_excess(choice.table_bytes);
    return choice;
  }

  const Op& op_;
  const Op& left_;
  const Op& right_;
  Tile tiles_;
  std::int64_t batch_;  ///< Left matrices for each right one.
  Bytes budget_;
  Bytes resident_ = 0;                 ///< A tile's share of the right operand, if that is a parameter.
  std::array<Bytes, 2> allowances_{};  ///< What the host may write of each operand.
  std::vector<OpKind> readers_;
};

/// The numbers of ways to split an extent, up to `most`, that are worth a look.
using Ways = Shape (*)(std::int64_t extent, std::int64_t most);

Shape all_ways(std::int64_t extent, std::int64_t most) { return numbers_from(1, 1 + std::min(extent, most)); }

/// Those that run at once on so many tiles.
std::vector<GridSplit> grids_on(std::int64_t tiles, const TensorType& left, const TensorType& right, Ways ways) {
  std::vector<GridSplit> grids;
  for (const std::int64_t rows : ways(left.shape.end()[-2], tiles)) {
    for (const std::int64_t columns : ways(ceil_div(right.shape.back(), kPanelColumns), tiles / rows)) {
      for (const std::int64_t k :
           useful_ways(ceil_div(left.shape.back(), panel_lanes(left.element)), tiles / rows / columns))
        grids.push_back(split_by_grid({rows, columns, k}, left, right));
    }
  }
  return grids;
}

/// For each way to split the columns and K, the fewest rounds that fit, if any do.
std::vector<MatmulChoice> choices_in_rounds(const Graph& graph, const Op& matmul, const Estimator& estimator,
                                            Bytes budget) {
  const TensorType& left = graph[matmul.operands[0]].type;
  const TensorType& right = graph[matmul.operands[1]].type;
  const std::int64_t tiles = std::max<std::int64_t>(1, graph.machine.tiles / matrix_count(right.shape));
  const std::int64_t rows = left.shape.end()[-2];
  std::vector<MatmulChoice> choices;
  for (GridSplit split : grids_on(tiles, {left.element, {1, left.shape.back()}}, right, useful_ways)) {
    const std::int64_t row = split.grid.columns * split.grid.k;
    for (std::int64_t rounds = 2; split.grid.rows < rows && rounds <= kMostRounds; rounds += ceil_div(rounds, 8)) {
      split.grid.rows = std::min(rows, rounds * (tiles / row));
      if (split.grid.rows * row <= graph.machine.tiles) continue;
      const MatmulChoice choice = estimator.best_on(split);
      if (choice.tile_bytes > budget) continue;
      choices.push_back(choice);
      break;
    }
  }
  return choices;
}

}  // namespace

std::vector<MatmulChoice> rank_matmul_choices(const Graph& graph, ValueId matmul, Budget budget, std::size_t count) {
  const Op& op = graph[matmul];
  const TensorType& left = graph[op.operands[0]].type;
  const TensorType& right = graph[op.operands[1]].type;
  const Estimator estimator(graph, matmul, budget, op.grid.has_value());
  if (op.grid) return {estimator.best_on(split_by_grid(*op.grid, left, right))};

  const std::int64_t tiles = std::max<std::int64_t>(1, graph.machine.tiles / matrix_count(right.shape));
  std::vector<MatmulChoice> choices;
  for (const GridSplit& split : grids_on(tiles, left, right, useful_ways)) choices.push_back(estimator.best_on(split));
  if (std::ranges::min(choices, {}, &MatmulChoice::tile_bytes).tile_bytes > budget.tile)
    std::ranges::copy(choices_in_rounds(graph, op, estimator, budget.tile), std::back_inserter(choices));
  std::ranges::stable_sort(choices,
                           [&](const MatmulChoice& a, const MatmulChoice& b) { return estimator.better(a, b); });
  std::size_t kept = 1;
  while (kept < std::min(count, choices.size()) && choices[kept].tile_bytes <= budget.tile) ++kept;
  choices.resize(kept);
  return choices;
}

std::vector<MatmulChoice> pinnable_matmul_choices(const Graph& graph, ValueId matmul, Budget budget) {
  const Op& op = graph[matmul];
  if (op.grid) return rank_matmul_choices(graph, matmul, budget, 1);
  const Estimator estimator(graph, matmul, budget, true);
  std::vector<MatmulChoice> choices;
  for (const GridSplit& split :
       grids_on(graph.machine.tiles, graph[op.operands[0]].type, graph[op.operands[1]].type, all_ways)) {
    const auto [left, right, partial] = estimator.block_bytes(split);
    if (left + right + partial <= graph.machine.sram_end - graph.machine.sram_begin)
      choices.push_back(estimator.best_on(split));
  }
  std::ranges::stable_sort(choices, {}, &MatmulChoice::tile_bytes);
  return choices;
}

}  // namespace tileproof
