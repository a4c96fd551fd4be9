#include "smt/validate/obligations/survival.h"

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

/// Calls `visit(begin, end)` on the ranges of the piece that are known to hold the pattern, in order. `byte_at` says
/// where each byte of the piece lies in the reader's buffer, since a pattern that has slipped by a byte is another.
void for_each_match(Store& store, Piece piece, Pattern pattern, const std::function<Bytes(Bytes)>& byte_at,
                    const std::function<void(Bytes, Bytes)>& visit) {
  if (pattern.is_zero()) return store.for_each_zero_range(piece, visit);
  const Labels bytes = store.elements({piece}, 1);
  Bytes begin = 0;
  for (Bytes at = 0; at <= piece.size; ++at) {
    store.budget().tick();
    if (at < piece.size && bytes.at(at) == store.terms().literal(pattern.byte_at(byte_at(at)))) continue;
    if (begin < at) visit(begin, at);
    begin = at + 1;
  }
}

/// The bytes near the need to which a write gave the pattern.
std::vector<Region> matches_written(const Write& write, const Need& need, Pattern pattern, Store& store) {
  const Region region = write.to.region.shifted(-need.location.address);
  std::vector<std::pair<Bytes, Bytes>> positions;
  Bytes position = 0;
  for (const Piece& piece : *write.contents) {
    store.budget().tick();
    const auto byte_at = [&](Bytes at) { return region.byte_at(position + at); };
    for_each_match(store, piece, pattern, byte_at, [&](Bytes begin, Bytes end) {
      if (positions.empty() || positions.back().second != position + begin) positions.emplace_back(position + begin, 0);
      positions.back().second = position + end;
    });
    position += piece.size;
  }
  if (positions.size() == 1 && positions.front() == std::pair(Bytes{0}, position)) return {region};

  std::vector<Region> matches;
  for (auto [begin, end] : positions) {
    while (begin < end) {
      store.budget().tick();
      const Bytes size = std::min(end - begin, region.width - begin % region.width);
      const Bytes byte = region.byte_at(begin);
      if (byte < need.regions.back().end() && byte + size > need.regions.front().offset) {
        append_range(matches, byte, byte + size);
      }
      begin += size;
    }
  }
  return matches;
}

}  // namespace

std::optional<Loss> find_lost_pattern(const Need& need, Pattern pattern, const History& history, Store& store,
                                      Obligations& obligations) {
  if (need.regions.empty()) return std::nullopt;
  std::optional<Loss> loss;
  // The pattern may be older than the buffer's present life: cleared before a loop, or left by another buffer. Leaving
  // out the writes before them only makes Z3's claim stronger.
  WriteId first = history.start_of_life(need.location.root).value_or(history.size());
  for_each_cell(need, history, [&](const Cell& cell) {
    if (loss) return;
    Bytes matches = 0;
    const auto byte_at = [&](Bytes at) { return cell.begin + at - need.location.address; };
    for_each_match(store, cell.piece, pattern, byte_at,
                   [&](Bytes begin, Bytes end) { matches = begin == 0 ? end : matches; });
    if (matches < cell.piece.size) loss = Loss{cell.begin + matches - need.location.address, cell.write};
    if (matches > 0) first = std::min(first, *cell.write);
  });

  Survives question{{need.regions.begin(), need.regions.end()}, false};
  for (const WriteId id : writes_since(first, need, history)) {
    const Region region = history[id].to.region.shifted(-need.location.address);
    const std::vector<Region> matches = matches_written(history[id], need, pattern, store);
    if (matches != std::vector{region}) question.writes.push_back({region, false});
    for (const Region& match : matches) question.writes.push_back({match, true});
  }
  obligations.pose(obligation::kPaddingSurvival, std::move(question), !loss);
  return loss;
}

std::optional<Loss> find_clobbered_byte(const Need& need, const History& history, Obligations& obligations) {
  const std::optional<WriteId> first = history.start_of_life(need.location.root);
  if (!first) return std::nullopt;
  const auto is_own = [&](WriteId id) { return history.root_written(id) == need.location.root; };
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
