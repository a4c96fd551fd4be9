#include "smt/validate/walk/history.h"

#include <utility>

#include "compiler/ir/lists.h"

namespace tileproof::smt {
namespace {

/// Up to this many writes, none is forgotten.
constexpr WriteId kShortWalk = 1 << 19;

std::size_t footprint_of(const Write& write) {
  std::size_t pieces = write.contents->size();
  if (write.call_inputs) {
    for (const Contents& input : *write.call_inputs) pieces += input.size();
  }
  return sizeof(Write) + pieces * sizeof(Piece);
}

}  // namespace

History::History(const TileProgram& program, Budget& budget)
    : budget_(budget),
      memories_(is_placed(program) ? static_cast<std::size_t>(program.machine.tiles) : program.buffers.size()),
      lives_(program.buffers.size()) {}

void History::charge(std::size_t more, std::size_t less) {
  budget_.keep(more);
  budget_.release(less);
  footprint_ += more - less;
}

void History::write(Write write) {
  write_later(std::move(write));
  settle();
}

void History::write_later(Write write) {
  const WriteId id = size();
  Memory& memory = memories_[write.to.location.memory];
  charge(sizeof(log_.front()) + footprint_of(write), 0);
  memory.footprints.push_back({write.to.region, id});
  const BufferId root = roots_written_.emplace_back(write.to.location.root);
  Life& life = lives_[index_of(root)];
  if (!life.start || life.trip != write.trip) std::tie(life.start, life.trip) = std::pair(id, write.trip);
  if (life.unsettled.empty()) unsettled_roots_.push_back(root);
  life.unsettled.push_back({write.to.region, write.contents.get(), id});
  log_.push_back(std::make_unique<const Write>(std::move(write)));
  // Without this, a loop would search the footprints of all its earlier trips.
  if (memory.footprints.size() > 2 * memory.tidy_footprints + 8) tidy(memory);
}

void History::tidy(Memory& memory) {
  for (const WriteId hidden : drop_repeats(memory.footprints)) {
    if (size() <= kShortWalk) break;
    charge(0, footprint_of(*log_[hidden]));
    log_[hidden].reset();
  }
  memory.tidy_footprints = memory.footprints.size();
}

void History::settle() {
  std::vector<Unsettled> last;
  for (const BufferId root : unsettled_roots_) {
    std::vector<Unsettled> writes = std::exchange(lives_[index_of(root)].unsettled, {});
    if (!move_cells(last, writes)) cut_into_cells(writes);
    if (!fresh_.empty()) overwrite(memories_[(*this)[writes.front().write].to.location.memory].cells);
    last = std::move(writes);
  }
  unsettled_roots_.clear();
}

void History::cut_into_cells(std::span<const Unsettled> writes) {
  fresh_.clear();
  for (const auto& [region, contents, id] : writes) {
    auto piece = contents->begin();
    Bytes used = 0;
    for (std::int64_t row = 0; row < region.rows; ++row) {
      const Bytes begin = region.row_begin(row);
      for (Bytes done = begin; done < begin + region.width;) {
        budget_.tick();
        if (piece == contents->end()) throw InternalError("a write has fewer bytes than its span");
        const Bytes size = std::min(piece->size - used, begin + region.width - done);
        fresh_.push_back({done, piece->slice(used, size), id});
        done += size;
        used = (used + size) % piece->size;
        if (used == 0) ++piece;
      }
    }
  }
  if (!std::ranges::is_sorted(fresh_, {}, &Cell::begin)) std::ranges::sort(fresh_, {}, &Cell::begin);
  if (std::ranges::adjacent_find(fresh_, [](const Cell& a, const Cell& b) { return a.end() > b.begin; }) !=
      fresh_.end())
    throw InternalError("writes that were taken to be apart share a byte");
}

bool History::move_cells(std::span<const Unsettled> from, std::span<const Unsettled> to) {
  if (from.empty()) return false;
  const Bytes distance = to.front().region.offset - from.front().region.offset;
  const WriteId later = to.front().write - from.front().write;
  const auto is_moved = [&](const Unsettled& was, const Unsettled& is) {
    return is.contents == was.contents && is.region == was.region.shifted(distance) && is.write == was.write + later;
  };
  if (!std::ranges::equal(from, to, is_moved)) return false;
  budget_.tick(fresh_.size());
  for (Cell& cell : fresh_) cell = {cell.begin + distance, cell.piece, *cell.write + later};
  return true;
}

void History::overwrite(std::vector<Cell>& cells) {
  const auto first = std::ranges::upper_bound(cells, fresh_.front().begin, {}, &Cell::end);
  const auto last = std::ranges::lower_bound(first, cells.end(), fresh_.back().end(), {}, &Cell::begin);
  merged_.clear();
  auto old = first;
  const auto keep_old = [&](Bytes from, Bytes to) {
    while (old != last && old->end() <= from) ++old;
    if (from == to) return;
    // Strided writes that interleave pass over many cells, of which only the first and the last can be cut.
    const auto kept = old;
    while (old != last && old->begin < to) ++old;
    if (kept == old) return;
    const auto copy = merged_.insert(merged_.end(), kept, old);
    *copy = copy->clipped(from, to);
    merged_.back() = merged_.back().clipped(from, to);
    --old;
  };

  Bytes done = 0;
  for (const Cell& cell : fresh_) {
    keep_old(done, cell.begin);
    merged_.push_back(cell);
    done = cell.end();
  }
  keep_old(done, std::numeric_limits<Bytes>::max());

  const std::ptrdiff_t replaced = last - first;
  const std::ptrdiff_t common = std::min(replaced, std::ssize(merged_));
  charge(merged_.size() * sizeof(Cell), replaced * sizeof(Cell));
  budget_.tick((cells.end() - last) / 16);
  std::copy_n(merged_.begin(), common, first);
  cells.insert(cells.erase(first + common, last), merged_.begin() + common, merged_.end());
}

void History::for_each_cell(std::size_t memory, const Region& region,
                            const std::function<void(const Cell&)>& visit) const {
  const std::vector<Cell>& cells = memories_[memory].cells;
  auto cell = cells.begin();
  for (std::int64_t row = 0; row < region.rows; ++row) {
    Bytes at = region.row_begin(row);
    const Bytes end = at + region.width;
    while (at < end) {
      budget_.tick();
      if (cell != cells.end() && cell->end() <= at) ++cell;
      if (cell != cells.end() && cell->end() <= at)
        cell = std::ranges::upper_bound(cell, cells.end(), at, {}, &Cell::end);
      const Bytes written = cell == cells.end() ? end : std::min(cell->begin, end);
      const Cell found = written > at ? Cell{at, {BlobId::Junk, 0, written - at}} : cell->clipped(at, end);
      visit(found);
      at = found.end();
    }
  }
}

Contents History::read(const Access& access) const {
  Contents contents;
  for_each_cell(access.location.memory, access.region, [&](const Cell& cell) { append(contents, cell.piece); });
  return contents;
}

std::vector<WriteId> History::drop_repeats(std::vector<Footprint>& footprints) {
  std::ranges::sort(footprints, std::greater{}, [](const Footprint& at) { return std::tie(at.region, at.write); });
  std::vector<WriteId> dropped;
  for (std::size_t at = 1; at < footprints.size(); ++at) {
    if (footprints[at].region == footprints[at - 1].region) dropped.push_back(footprints[at].write);
  }
  footprints.erase(std::ranges::unique(footprints, {}, &Footprint::region).begin(), footprints.end());
  std::ranges::sort(footprints, {}, &Footprint::write);
  return dropped;
}

bool History::remembers(WriteId first, WriteId limit) const {
  return std::find(log_.begin() + first, log_.begin() + limit, nullptr) == log_.begin() + limit;
}

std::vector<WriteId> History::writes_since(WriteId first, std::size_t memory, Bytes begin, Bytes end) const {
  const std::vector<Footprint>& all = memories_[memory].footprints;
  const auto start = std::ranges::lower_bound(all, first, {}, &Footprint::write);
  budget_.tick(1 + (all.end() - start) / 16);
  std::vector<Footprint> near;
  std::copy_if(start, all.end(), std::back_inserter(near),
               [&](const Footprint& at) { return at.region.offset < end && begin < at.region.end(); });
  budget_.tick(near.size());
  drop_repeats(near);
  return map_each(near, &Footprint::write);
}

std::optional<WriteId> History::last_write(std::size_t memory, Bytes address, WriteId limit,
                                           std::optional<BufferId> root) const {
  for (WriteId id = limit; id-- > 0;) {
    if (!log_[id]) continue;
    const Access& to = log_[id]->to;
    if (to.location.memory == memory && to.region.contains(address) && (!root || to.location.root == *root)) return id;
  }
  return std::nullopt;
}

}  // namespace tileproof::smt
