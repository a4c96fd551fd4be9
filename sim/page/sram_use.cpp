#include <algorithm>

#include "sim/page/activity.h"

namespace tileproof::sim::page {
namespace {

struct Change {
  Cycles time;
  Tile tile;
  Bytes bytes;
};

/// The live buffers of one tile, which never share an address.
class Residents {
 public:
  Residents(const TileProgram& program, std::vector<Change>& changes) : program_(program), changes_(changes) {}

  void touch(BufferId root, Cycles start, Cycles end) {
    const Bytes address = program_[root].address.value_or(0);
    auto next = by_address_.lower_bound(address);
    if (next != by_address_.end() && next->second.root == root) {
      next->second.end = std::max(next->second.end, end);
      return;
    }
    const Bytes size = allocated_bytes(program_[root].storage);
    if (next != by_address_.begin() && std::prev(next)->first + std::prev(next)->second.size > address) --next;
    for (; next != by_address_.end() && next->first < address + size; next = by_address_.erase(next)) {
      record(next->second, start);
    }
    by_address_.emplace_hint(next, address, Life{root, size, start, end});
  }

  void finish() {
    for (const auto& [address, life] : by_address_) record(life, life.end);
  }

 private:
  struct Life {
    BufferId root;
    Bytes size;
    Cycles start, end;
  };

  void record(const Life& life, Cycles limit) {
    const Cycles end = std::min(life.end, limit);
    if (end <= life.start) return;
    changes_.push_back({life.start, program_[life.root].tile, life.size});
    changes_.push_back({end, program_[life.root].tile, -life.size});
  }

  const TileProgram& program_;
  std::vector<Change>& changes_;
  std::map<Bytes, Life> by_address_;
};

std::vector<Change> sorted_changes(const TileProgram& program, const Lanes& lanes, Cycles cycles) {
  std::vector<Change> changes;
  std::vector<Residents> tiles(lanes.tiles.size(), Residents(program, changes));
  const auto touch_shards = [&](const Port& port, Cycles start, Cycles end) {
    for (const Shard& shard : port.shards) {
      tiles[program[shard.buffer].tile].touch(resolve(program, shard.buffer).root, start, end);
    }
  };
  for (const Port& port : program.inputs) touch_shards(port, 0, port.role == Role::Param ? cycles : 0);
  for (const Span& span : program.kept)
    tiles[program[span.buffer].tile].touch(resolve(program, span.buffer).root, 0, cycles);
  for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
    for (const Interval& interval : lanes.tiles[tile]) {
      for (const BufferId root : lanes.activities[interval.activity].roots) {
        tiles[tile].touch(root, interval.start, interval.end);
      }
    }
  }
  for (const Port& port : program.outputs) touch_shards(port, cycles, cycles);
  for (Residents& residents : tiles) residents.finish();
  std::ranges::sort(changes, {}, &Change::time);
  return changes;
}

}  // namespace

std::vector<SramLevel> sram_use(const TileProgram& placed, const Lanes& lanes, Cycles cycles, Cycles resolution) {
  // A tournament: the tiles are the second half, and each node before them is the larger of its two children.
  const std::size_t tiles = lanes.tiles.size();
  std::vector<Bytes> fullest(2 * tiles);
  Bytes total = 0;
  SramLevel settled;
  std::vector<SramLevel> levels{settled};
  const std::vector<Change> changes = sorted_changes(placed, lanes, std::max<Cycles>(cycles, 1));
  for (std::size_t at = 0; at < changes.size(); ++at) {
    const Change& change = changes[at];
    total += change.bytes;
    fullest[tiles + change.tile] += change.bytes;
    for (std::size_t node = (tiles + change.tile) / 2; node > 0; node /= 2) {
      fullest[node] = std::max(fullest[2 * node], fullest[2 * node + 1]);
    }
    if (at + 1 < changes.size() && changes[at + 1].time == change.time) continue;
    if (const Cycles over = levels.back().start + resolution; change.time >= over) {
      // A merged level shows its peak for `resolution` only, and then what it had settled to.
      if (change.time > over && settled != levels.back()) levels.push_back({over, settled.fullest, settled.total});
      levels.push_back({change.time});
    }
    settled = {levels.back().start, fullest[1], total};
    levels.back().fullest = std::max(levels.back().fullest, settled.fullest);
    levels.back().total = std::max(levels.back().total, settled.total);
  }
  return levels;
}

}  // namespace tileproof::sim::page
