#include "compiler/kernels/transfer.h"

#include <algorithm>

namespace tileproof {
namespace {

struct Endpoint {
  TileLoad load{};
  Cycles pace = 0;  ///< The largest load among this tile and its partners.
  bool active = false;
  BufferId last_root{};  ///< Where the receive pointer stands.
  Bytes last_end = -1;
};

void receive(Endpoint& endpoint, const TileProgram& program, const Span& span, std::int64_t fragments) {
  const Alias alias = resolve(program, span.buffer);
  const bool follows = endpoint.last_root == alias.root && endpoint.last_end == alias.offset + span.offset;
  const std::int64_t pointer_resets = (follows ? 0 : 1) + (is_dense(span) ? 0 : span.rows - 1);
  endpoint.load.in += span.rows * span.width;
  endpoint.load.control += 2 * fragments + pointer_resets;
  endpoint.last_root = alias.root;
  endpoint.last_end = alias.offset + end_of(span);
  endpoint.active = true;
}

}  // namespace

Cycles copy_cycles(const Copy& copy) {
  if (is_empty(copy.to)) return 0;
  const Bytes bytes = copy.to.rows * copy.to.width;
  const bool dense = is_dense(copy.to) && is_dense(copy.from);
  const auto allows = [&](Bytes word) {
    return dense ? (copy.to.offset | copy.from.offset | bytes) % word == 0 : is_aligned(copy, word);
  };
  // No strided 2-byte kernel is published; it is priced as the contiguous one.
  if (!allows(4)) return 112 + 129 * (bytes / 2);
  if (!dense) return 294 + 6 * ceil_div(copy.to.rows, 6) * (2 * copy.to.width / (allows(8) ? 8 : 4) + 6);
  const Cycles by_supervisor = 104 + 23 * (bytes / 4);
  return allows(8) && bytes >= 48 ? std::min(by_supervisor, 246 + 12 * ceil_div(bytes, 48)) : by_supervisor;
}

Fragments fragments_of(const Send& send) {
  const Span& from = send.from;
  if (is_dense(from) && std::ranges::all_of(send.to, is_dense)) return {1, from.rows * from.width};
  return {from.rows, from.width};
}

Cycles load_cycles(const TileLoad& load) {
  return std::max({ceil_div(load.out, kExchangeWordBytes), ceil_div(load.in, kExchangeWordBytes), load.control});
}

Cycles scheduled_exchange_cycles(Cycles schedule) { return 253 + schedule; }

Cycles exchange_cycles(Cycles load) { return scheduled_exchange_cycles(127 + ceil_div(121 * load, 100)); }

std::vector<std::pair<Tile, Cycles>> exchange_cycles(const TileProgram& program, const Exchange& exchange) {
  std::vector<Endpoint> endpoints;
  const auto endpoint_of = [&](const Span& span) -> Endpoint& {
    const std::size_t tile = program[span.buffer].tile;
    if (tile >= endpoints.size()) endpoints.resize(tile + 1);
    return endpoints[tile];
  };
  for (const Send& send : exchange.sends) {
    if (is_empty(send.from)) continue;
    const std::int64_t fragments = fragments_of(send).count();
    Endpoint& sender = endpoint_of(send.from);
    sender.load.out += send.from.rows * send.from.width;
    sender.load.control += 2 * fragments;
    sender.active = true;
    for (const Span& span : send.to) receive(endpoint_of(span), program, span, fragments);
  }
  for (const Send& send : exchange.sends) {
    if (is_empty(send.from)) continue;
    Endpoint& sender = endpoint_of(send.from);
    for (const Span& span : send.to) {
      Endpoint& receiver = endpoint_of(span);
      const Cycles pace = std::max(load_cycles(sender.load), load_cycles(receiver.load));
      sender.pace = std::max(sender.pace, pace);
      receiver.pace = std::max(receiver.pace, pace);
    }
  }
  std::vector<std::pair<Tile, Cycles>> cycles;
  for (std::size_t tile = 0; tile < endpoints.size(); ++tile) {
    if (endpoints[tile].active) cycles.emplace_back(static_cast<Tile>(tile), exchange_cycles(endpoints[tile].pace));
  }
  return cycles;
}

}  // namespace tileproof
