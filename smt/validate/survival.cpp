#include "smt/validate/survival.h"

namespace tileproof::smt {
namespace {

void for_each_cell(const Need& need, const History& history, const std::function<void(const Cell&)>& visit) {
  for (const Region& region : need.regions) {
    history.for_each_cell(need.location.memory, region.shifted(need.location.address), visit);
  }
}

std::vector<WriteId> writes_since(WriteId first, const Need& need, const History& history) {
  const Bytes address = need.location.address;
  return history.writes_since(first, need.location.memory, address + need.regions.front().offset,
                              address + need.regions.back().end());
}

/// The bytes near the need that a write made zero.
std::vector<Region> zeros_written(const Write& write, const Need& need, Store& store) {
  const Region region = write.to.region.shifted(-need.location.address);
  std::vector<std::pair<Bytes, Bytes>> positions;
  Bytes position = 0;
  for (const Piece& piece : *write.contents) {
    store.budget().tick();
    store.for_each_zero_range(piece, [&](Bytes begin, Bytes end) {
      if (positions.empty() || positions.back().second != position + begin) positions.emplace_back(position + begin, 0);
      positions.back().second = position + end;
    });
    position += piece.size;
  }
  if (positions.size() == 1 && positions.front() == std::pair(Bytes{0}, position)) return {region};

  std::vector<Region> zeros;
  for (auto [begin, end] : positions) {
    while (begin < end) {
      store.budget().tick();
      const Bytes size = std::min(end - begin, region.width - begin % region.width);
      const Bytes byte = region.byte_at(begin);
      if (byte < need.regions.back().end() && byte + size > need.regions.front().offset) {
        append_range(zeros, byte, byte + size);
      }
      begin += size;
    }
  }
  return zeros;
}

}  // namespace

std::optional<Loss> find_lost_zero(const Need& need, const History& history, Store& store, Obligations& obligations) {
  if (need.regions.empty()) return std::nullopt;
  std::optional<Loss> loss;
  // Zeros may be older than the buffer's present life: cleared before a loop, or left by another buffer. Leaving out
  // the writes before them only makes Z3's claim stronger.
  WriteId first = history.start_of_life(need.location.root).value_or(history.size());
  for_each_cell(need, history, [&](const Cell& cell) {
    if (loss) return;
    Bytes zeros = 0;
    store.for_each_zero_range(cell.piece, [&](Bytes begin, Bytes end) { zeros = begin == 0 ? end : zeros; });
    if (zeros < cell.piece.size) loss = Loss{cell.begin + zeros - need.location.address, cell.write};
    if (zeros > 0) first = std::min(first, *cell.write);
  });

  Survives question{{need.regions.begin(), need.regions.end()}, false};
  for (const WriteId id : writes_since(first, need, history)) {
    const Region region = history[id].to.region.shifted(-need.location.address);
    const std::vector<Region> zeros = zeros_written(history[id], need, store);
    if (zeros != std::vector{region}) question.writes.push_back({region, false});
    for (const Region& zero : zeros) question.writes.push_back({zero, true});
  }
  obligations.pose(obligation::kPaddingSurvival, std::move(question), !loss);
  return loss;
}

std::optional<Loss> find_clobbered_byte(const Need& need, const History& history, Obligations& obligations) {
  const std::optional<WriteId> first = history.start_of_life(need.location.root);
  if (!first) return std::nullopt;
  const auto is_own = [&](WriteId id) { return history[id].to.location.root == need.location.root; };
  std::optional<Loss> loss;
  for_each_cell(need, history, [&](const Cell& cell) {
    if (!loss && cell.write > first && !is_own(*cell.write))
      loss = Loss{cell.begin - need.location.address, cell.write};
  });

  const std::vector<WriteId> writes = writes_since(*first, need, history);
  const auto intruder = std::ranges::find_if_not(writes, is_own);
  if (intruder == writes.end() && !loss) return std::nullopt;
  Survives question{{need.regions.begin(), need.regions.end()}, true};
  for (const WriteId id : std::span(intruder, writes.end())) {
    question.writes.push_back({history[id].to.region.shifted(-need.location.address), is_own(id)});
  }
  obligations.pose(obligation::kAlias, std::move(question), !loss);
  return loss;
}

}  // namespace tileproof::smt
