#include "compiler/cost/exchange_tables.h"

#include <utility>

#include "compiler/kernels/transfer.h"

namespace tileproof {
namespace {

constexpr Bytes kPhaseBytes = 8;
constexpr Bytes kFragmentBytes = 8;
constexpr Bytes kLongSendBytes = 4;  ///< More, to send a fragment that is longer than this:
constexpr Bytes kShortFragment = 64 * kExchangeWordBytes;
constexpr Bytes kPointerBytes = kScatteredFragmentBytes - kFragmentBytes;

/// One tile's part of one exchange.
struct Row {
  Bytes bytes = 0;
  std::pair<BufferId, Bytes> pointer{{}, -1};  ///< A root buffer and an offset; once placed, just an address.
};

Bytes sending_bytes(const Fragments& fragments) {
  const Bytes rest = fragments.run_bytes % kLongestFragment;
  const std::int64_t long_ones = fragments.run_bytes / kLongestFragment + (rest > kShortFragment ? 1 : 0);
  return kFragmentBytes * fragments.count() + kLongSendBytes * fragments.runs * long_ones;
}

/// Where a buffer or view begins, as a pointer names it.
struct Start {
  Tile tile = 0;
  BufferId memory{};
  Bytes base = 0;
};

/// A program has many more spans than buffers, and these are a tenth of the buffers' size.
std::vector<Start> starts_of(const TileProgram& program) {
  std::vector<Start> starts(program.buffers.size());
  for (std::size_t index = 0; index < starts.size(); ++index) {
    const Alias alias = resolve(program, buffer_id(index));
    const std::optional<Bytes>& address = program[alias.root].address;
    starts[index] = {program.buffers[index].tile, address ? BufferId{} : alias.root,
                     address.value_or(0) + alias.offset};
  }
  return starts;
}

void receive(Row& row, const Start& start, const Span& span, const Fragments& fragments) {
  const auto& [tile, memory, base] = start;
  const std::int64_t jumps =
      (row.pointer == std::pair(memory, base + span.offset) ? 0 : 1) + (span.pitch == span.width ? 0 : span.rows - 1);
  row.bytes += kFragmentBytes * fragments.count() + kPointerBytes * jumps;
  row.pointer = {memory, base + end_of(span)};
}

}  // namespace

Bytes table_bytes(const TileProgram& program) {
  const std::vector<Start> starts = starts_of(program);
  Tile tiles = 1;
  for (const Start& start : starts) tiles = std::max(tiles, start.tile + 1);
  std::vector<Bytes> tables(tiles);
  std::vector<Row> rows(tiles);
  std::vector<Tile> busy;
  const auto row_of = [&](const Span& span) -> Row& {
    const Tile tile = starts[index_of(span.buffer)].tile;
    if (rows[tile].bytes == 0) busy.push_back(tile);
    return rows[tile];
  };
  std::int64_t phases = 0;
  for (const Step& step : program.steps) {
    const auto* exchange = std::get_if<Exchange>(&step);
    if (exchange == nullptr) continue;
    ++phases;
    for (const Send& send : exchange->sends) {
      if (is_empty(send.from)) continue;
      const Fragments fragments = fragments_of(send);
      row_of(send.from).bytes += sending_bytes(fragments);
      for (const Span& to : send.to) receive(row_of(to), starts[index_of(to.buffer)], to, fragments);
    }
    for (const Tile tile : busy) tables[tile] += round_up(std::exchange(rows[tile], {}).bytes, kPhaseBytes);
    busy.clear();
  }
  // A tile that takes no part still waits at the barrier.
  return std::ranges::max(tables) + kPhaseBytes * phases;
}

}  // namespace tileproof
