// What copies and exchanges cost.
#pragma once

#include "compiler/ir/tile_program.h"

namespace tileproof {

constexpr Bytes kCopyWordBytes = 2;
constexpr Bytes kExchangeWordBytes = 4;

/// Whether the span is made of whole words of this size, at whole words from the start of its buffer.
constexpr bool is_aligned(const Span& span, Bytes word) {
  return ((span.offset | span.width | span.pitch) & (word - 1)) == 0;
}

constexpr bool is_aligned(const Copy& copy, Bytes word) {
  return is_aligned(copy.to, word) && is_aligned(copy.from, word);
}

constexpr bool is_dense(const Span& span) { return span.rows == 1 || span.pitch == span.width; }

/// The kernel with the widest word that the two spans allow.
Cycles copy_cycles(const Copy& copy);

constexpr Bytes kLongestFragment = 4148 * kExchangeWordBytes;

/// A send moves contiguous runs, each in as few fragments as hold it.
struct Fragments {
  std::int64_t runs = 0;
  Bytes run_bytes = 0;

  std::int64_t count() const { return runs * ceil_div(run_bytes, kLongestFragment); }
};

/// Each row is a run, unless the rows are adjacent on every side.
Fragments fragments_of(const Send& send);

/// What one tile does in one exchange.
struct TileLoad {
  Bytes out = 0;
  Bytes in = 0;
  Cycles control = 0;
};

/// The busiest of a tile's sending port, receiving port and control stream, in cycles.
Cycles load_cycles(const TileLoad& load);

/// Cycles from the last arrival until a tile resumes, given the largest `load_cycles` of itself and its partners.
Cycles exchange_cycles(Cycles load);

/// Cycles from the last arrival to the last exit, for a schedule whose length is known.
Cycles scheduled_exchange_cycles(Cycles schedule);

/// For each tile that takes part, in ascending order, the cycles from the last arrival until it resumes.
std::vector<std::pair<Tile, Cycles>> exchange_cycles(const TileProgram& program, const Exchange& exchange);

}  // namespace tileproof
