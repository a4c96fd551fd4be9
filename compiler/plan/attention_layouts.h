#pragma once

#include "compiler/ir/graph.h"

namespace tileproof {

/// Where a grid puts an attention. Tile (head, row, block) scores a run of the head's queries against a block of its
/// keys, and weighs that block's values. The tiles of one head and row then share out its queries, and merge.
///
///     queries x keys -> scores -> block_softmax -> weights x values -> partials ---+--> merge
///                                              \-> statistics ---------------------+
class AttentionLayouts {
 public:
  AttentionLayouts(const Graph& graph, const Op& attention);

  const Shape& rows() const { return rows_; }
  const Shape& key_blocks() const { return blocks_; }

  /// As the GEMMs read them. The keys are transposed.
  Layout queries() const;
  Layout keys() const;
  Layout values() const;

  /// Each element once, already in whole panels, so that it is packed by one tile and reaches the others in long runs.
  Layout staged_keys() const;
  Layout staged_values() const;

  /// What one block of keys leaves of each query: `width` columns for each head.
  Layout of_block(std::int64_t block, std::int64_t width) const;
  Layout result() const;

 private:
  Shape by_head(std::int64_t width) const { return Shape(heads_, width); }
  /// `entry` is that of the batch, counted flat. Past the machine's last tile, they start again at 0.
  Tile tile(std::int64_t entry, std::int64_t head, std::int64_t row, std::int64_t block) const;
  Layout staged(OrderKind order, std::int64_t key_ways, const Shape& head_runs) const;

  Tile tiles_;
  std::int64_t heads_;
  std::int64_t depth_;
  std::int64_t width_;
  std::vector<Shape> batch_;
  Shape rows_;
  Shape blocks_;
};

/// The grid whose estimated cycles are fewest, of those that need at most `budget` bytes of a tile; if none does, the
/// one that needs least.
Grid choose_attention_grid(const Graph& graph, const Op& attention, Bytes budget);

}  // namespace tileproof
