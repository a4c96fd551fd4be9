#include "compiler/passes/tile/coalesce_copies.h"

#include <algorithm>
#include <list>

#include "compiler/analysis/footprint.h"
#include "compiler/ir/lists.h"
#include "compiler/kernels/transfer.h"
#include "compiler/passes/tile/join_spans.h"
#include "compiler/target/loopback.h"

namespace tileproof {
namespace {

using Join = std::optional<Span> (*)(const Span&, const Span&, const PassContext&);

std::optional<Send> join_all_sides(const Send& a, const Send& b, Join join, const PassContext& context) {
  const auto from = join(a.from, b.from, context);
  if (!from) return std::nullopt;
  Send joined{{}, *from};
  for (std::size_t side = 0; side < a.to.size(); ++side) {
    const auto to = join(a.to[side], b.to[side], context);
    if (!to) return std::nullopt;
    joined.to.push_back(*to);
  }
  return joined;
}

/// Two transfers between the same buffers as one, whichever of them lies first.
std::optional<Send> join_transfers(const Send& a, const Send& b, const PassContext& context) {
  for (const Join join : {join_beside, join_below}) {
    if (auto joined = join_all_sides(a, b, join, context)) return joined;
    if (auto joined = join_all_sides(b, a, join, context)) return joined;
  }
  return std::nullopt;
}

Send flattened(Send send) {
  if (!has_adjacent_rows(send.from) || !std::ranges::all_of(send.to, has_adjacent_rows)) return send;
  send.from = flattened(send.from);
  for (Span& span : send.to) span = flattened(span);
  return send;
}

constexpr std::size_t kNoSend = SIZE_MAX;

/// The sends of an exchange are independent, so any two may join. But one loopback may read the memory element that
/// another writes. `last_from` is scratch space: kNoSend for each buffer, before and after.
void coalesce_sends(const TileProgram& program, Exchange& exchange, std::int64_t trips,
                    std::vector<std::size_t>& last_from, const PassContext& context) {
  // Most exchanges have nothing to join, so no send is copied until that is known.
  std::vector<const Send*> sends;
  std::list<Send> made;
  std::vector<std::size_t> previous;  // For each of `sends`, the one before it from the same buffer.
  for (const Send& send : exchange.sends) {
    std::size_t& last = last_from[index_of(send.from.buffer)];
    std::size_t alike = is_empty(send.from) ? kNoSend : last;
    while (alike != kNoSend && !std::ranges::equal(sends[alike]->to, send.to, {}, &Span::buffer, &Span::buffer))
      alike = previous[alike];
    auto both = alike == kNoSend ? std::nullopt : join_transfers(*sends[alike], send, context);
    if (both && context.holds("loopback-stays-apart", obeys_loopback_rule(program, *both, trips))) {
      sends[alike] = &made.emplace_back(std::move(*both));
      continue;
    }
    previous.push_back(last);
    if (!is_empty(send.from)) last = sends.size();
    sends.push_back(&send);
  }
  for (const Send& send : exchange.sends) last_from[index_of(send.from.buffer)] = kNoSend;
  if (made.empty()) return;
  Exchange joined{map_each(sends, [](const Send* send) { return is_empty(send->from) ? *send : flattened(*send); })};
  const auto no_later = [](const auto& after, const auto& before) { return after.second <= before.second; };
  if (std::ranges::equal(exchange_cycles(program, joined), exchange_cycles(program, exchange), no_later)) {
    exchange = std::move(joined);
  }
}

struct Chain {
  Send joined{};
  std::vector<std::size_t> steps{};
  Cycles apart = 0;
};

std::vector<Chain> find_chains(const TileProgram& program, const PassContext& context) {
  std::optional<TouchIndex> index;
  const auto extend = [&](Chain& chain, const Copy& copy, std::size_t step) {
    const auto joined = join_transfers(chain.joined, {{copy.to}, copy.from}, context);
    if (!joined) return false;
    if (!index) index.emplace(program, buffers_touched(program, is_a<Copy>));
    const std::size_t first = chain.steps.front();
    const Footprint to = footprint(program, copy.to);
    const bool legal = context.holds("same-loop", index->in_one_stretch(first, step)) &&
                       context.holds("spans-disjoint", !may_overlap(program, joined->to[0], joined->from)) &&
                       context.holds("source-not-written-between",
                                     !index->written_between(footprint(program, copy.from), first, step)) &&
                       context.holds("destination-not-written-between", !index->written_between(to, first, step)) &&
                       context.holds("destination-not-read-between", !index->read_between(to, first, step));
    if (legal) chain.joined = *joined;
    return legal;
  };
  std::vector<Chain> chains;
  std::map<std::pair<BufferId, BufferId>, std::size_t> latest_of;
  for (std::size_t step = 0; step < program.steps.size(); ++step) {
    const auto* copy = std::get_if<Copy>(&program.steps[step]);
    if (copy == nullptr || is_empty(copy->to)) continue;
    const auto [latest, fresh] = latest_of.try_emplace({copy->to.buffer, copy->from.buffer});
    if (fresh || !extend(chains[latest->second], *copy, step)) {
      latest->second = chains.size();
      chains.push_back({{{copy->to}, copy->from}});
    }
    chains[latest->second].steps.push_back(step);
    chains[latest->second].apart += copy_cycles(*copy);
  }
  return chains;
}

}  // namespace

TileProgram coalesce_copies(TileProgram program, const PassContext& context) {
  std::vector<bool> doomed(program.steps.size());
  for (const Chain& chain : find_chains(program, context)) {
    if (chain.steps.size() < 2) continue;
    const Send joined = flattened(chain.joined);
    const Copy copy{joined.to[0], joined.from};
    if (copy_cycles(copy) >= chain.apart) continue;
    for (const std::size_t step : chain.steps) doomed[step] = step != chain.steps.front();
    program.steps[chain.steps.front()] = copy;
  }
  remove_steps(program, doomed);
  const std::vector<std::int64_t> trips = outermost_trips(program);
  std::vector<std::size_t> last_from(program.buffers.size(), kNoSend);
  for (std::size_t step = 0; step < trips.size(); ++step) {
    if (auto* exchange = std::get_if<Exchange>(&program.steps[step]))
      coalesce_sends(program, *exchange, trips[step], last_from, context);
  }
  return program;
}

Pass coalesce_copies_pass() {
  return {.name = "coalesce-copies",
          .summary = "join copies and sends that continue each other",
          .stage = Stage::Tile,
          .level = 1,
          .run = on_form(coalesce_copies),
          .conditions = {"equal-widths", "rows-apart", "evenly-spaced", "equal-pitches", "adjacent", "equal-rows",
                         "rows-in-step", "rows-have-room", "same-loop", "spans-disjoint", "source-not-written-between",
                         "destination-not-written-between", "destination-not-read-between", "loopback-stays-apart"},
          .rules = kCoalesceCopiesRules};
}

}  // namespace tileproof
