// The state of a walk: what each memory holds, and the writes that led there.
//
// Verdicts need only the writes that are still visible. The others serve reports, and a long walk forgets each once a
// later write has covered the very same bytes, so that a loop needs no more memory than its first trips.
#pragma once

#include <memory>

#include "smt/validate/labels/store.h"

namespace tileproof::smt {

/// A position in the log of writes.
using WriteId = std::uint32_t;

/// Bytes of a buffer or view on one trip. The region holds addresses in its memory.
struct Access {
  BufferId buffer{};
  Location location{};
  Region region{};
};

struct Write {
  std::optional<std::size_t> step{};  ///< None for the host.
  std::int64_t trip = 0;
  Access to{};
  std::shared_ptr<const Contents> contents{};
  std::optional<Access> copied_from{};
  std::shared_ptr<const std::vector<Contents>> call_inputs{};
  std::optional<std::size_t> suspect{};  ///< For reports: a failed survival that may have flowed into it.
};

/// Neighbouring bytes that one write left.
struct Cell {
  Bytes begin = 0;
  Piece piece{};
  std::optional<WriteId> write{};  ///< None where nothing has written, and the piece is junk.

  Bytes end() const { return begin + piece.size; }
  Cell clipped(Bytes from, Bytes to) const {
    from = std::max(from, begin);
    return {from, piece.slice(from - begin, std::min(to, end()) - from), write};
  }
};

class History {
 public:
  History(const TileProgram& program, Budget& budget);

  void write(Write write);

  /// For writes that meet neither each other nor any read until the next settle(), as those of one step. Strided
  /// writes that interleave are then merged into their memory in one pass, and not in one each.
  void write_later(Write write);
  void settle();

  /// Visits cells that are together the region, in order.
  void for_each_cell(std::size_t memory, const Region& region, const std::function<void(const Cell&)>& visit) const;
  Contents read(const Access& access) const;

  const Write& operator[](WriteId id) const { return *log_[id]; }
  BufferId root_written(WriteId id) const { return roots_written_[id]; }
  std::size_t memory_count() const { return memories_.size(); }

  /// What it has charged to the budget.
  std::size_t footprint() const { return footprint_; }
  WriteId size() const { return static_cast<WriteId>(log_.size()); }

  /// The first write under the name of a root buffer or of its views, on the last trip that had one.
  std::optional<WriteId> start_of_life(BufferId root) const { return lives_[index_of(root)].start; }

  /// The writes from `first` on that reach into the addresses `begin` to `end`, in order, by their spans alone. Of
  /// writes to the very same bytes, only the last is given.
  std::vector<WriteId> writes_since(WriteId first, std::size_t memory, Bytes begin, Bytes end) const;

  /// Whether no write from `first` up to `limit` has been forgotten.
  bool remembers(WriteId first, WriteId limit) const;

  /// The last remembered write to a byte before the write `limit`, if given only among those under the name of `root`.
  std::optional<WriteId> last_write(std::size_t memory, Bytes address, WriteId limit,
                                    std::optional<BufferId> root = std::nullopt) const;

 private:
  struct Footprint {
    Region region;
    WriteId write;
  };
  struct Memory {
    std::vector<Cell> cells{};  ///< In order, and disjoint.
    std::vector<Footprint> footprints{};
    std::size_t tidy_footprints = 0;
  };

  /// A write that is not yet in the cells of its memory.
  struct Unsettled {
    Region region;
    const Contents* contents;
    WriteId write;
  };

  struct Life {
    std::optional<WriteId> start{};
    std::int64_t trip = 0;
    std::vector<Unsettled> unsettled{};
  };

  /// These two set `fresh_` to the cells that the writes leave. The second is false unless they are a replica's: the
  /// same as those that `fresh_` is of, but for one distance in their addresses and another in the log.
  void cut_into_cells(std::span<const Unsettled> writes);
  bool move_cells(std::span<const Unsettled> from, std::span<const Unsettled> to);
  /// With `fresh_`.
  void overwrite(std::vector<Cell>& cells);
  void tidy(Memory& memory);
  void charge(std::size_t more, std::size_t less);

  /// Returns those that it has dropped.
  static std::vector<WriteId> drop_repeats(std::vector<Footprint>& footprints);

  Budget& budget_;
  std::size_t footprint_ = 0;
  std::vector<Memory> memories_;
  std::deque<std::unique_ptr<const Write>> log_;
  std::vector<BufferId> roots_written_;  ///< Beside the log, since every read of a cell asks.
  std::vector<Life> lives_;
  std::vector<BufferId> unsettled_roots_;
  std::vector<Cell> fresh_;   ///< In order, and disjoint.
  std::vector<Cell> merged_;  ///< Scratch space for overwrite().
};

}  // namespace tileproof::smt
