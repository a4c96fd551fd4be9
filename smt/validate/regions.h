// Strided sets of bytes: spans that no longer name a buffer.
#pragma once

#include <span>

#include "compiler/ir/tile_program.h"
#include "smt/validate/budget.h"

namespace tileproof::smt {

/// It is not empty, and its rows do not overlap. If they touch they are one row, and one row has its width for a pitch.
struct Region {
  Bytes offset = 0;
  Bytes width = 0;
  std::int64_t rows = 1;
  Bytes pitch = 0;

  Bytes end() const { return offset + (rows - 1) * pitch + width; }
  Bytes row_begin(std::int64_t row) const { return offset + row * pitch; }
  Region shifted(Bytes distance) const { return {offset + distance, width, rows, pitch}; }

  bool contains(Bytes byte) const { return byte >= offset && byte < end() && (byte - offset) % pitch < width; }

  /// How many of its bytes come before this one of them, and the reverse.
  Bytes position_of(Bytes byte) const { return (byte - offset) / pitch * width + (byte - offset) % pitch; }
  Bytes byte_at(Bytes position) const { return row_begin(position / width) + position % width; }

  auto operator<=>(const Region&) const = default;
};

constexpr Region plain_region(Bytes offset, Bytes size) { return {offset, size, 1, size}; }

/// The span must be in bounds, and not empty.
Region region_of(const Span& span);

/// Adds a range that lies after all the regions, as one more row of the last if it can.
void append_range(std::vector<Region>& regions, Bytes begin, Bytes end);

/// A buffer or view on one trip. Before placement each root buffer is a memory of its own, and afterwards each tile.
struct Location {
  std::size_t memory = 0;
  Bytes address = 0;
  BufferId root{};
};

Location locate(const TileProgram& program, BufferId buffer, std::int64_t trip);

struct Use {
  Region region{};
  bool is_write = false;
  auto operator<=>(const Use&) const = default;
};

struct Collision {
  std::size_t writer = 0;  ///< Positions in the list of uses.
  std::size_t other = 0;
  Bytes byte = 0;
};

/// The lowest byte that one use writes and another reads or writes.
std::optional<Collision> find_collision(std::span<const Use> uses, Budget& budget);

}  // namespace tileproof::smt
