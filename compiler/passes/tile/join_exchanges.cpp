#include "compiler/passes/tile/join_exchanges.h"

#include <algorithm>

#include "compiler/analysis/footprint.h"

namespace tileproof {
namespace {

bool is_light(const TileProgram& program, const Exchange& exchange) {
  constexpr Bytes kSharesOfSram = 16;
  const Bytes most = (program.machine.sram_end - program.machine.sram_begin) / kSharesOfSram;
  std::unordered_map<Tile, Bytes> received;
  for (const Send& send : exchange.sends) {
    for (const Span& to : send.to) {
      Bytes& bytes = received[program[to.buffer].tile];
      bytes += is_empty(to) ? 0 : to.rows * to.width;
      if (bytes > most) return false;
    }
  }
  return true;
}

bool can_move_up(const TileProgram& program, const TouchIndex& index, std::size_t step, std::size_t earlier,
                 const PassContext& context) {
  // The earlier exchange counts as lying between: the transfers of one exchange must not meet.
  const auto untouched = [&](const Span& span, bool by_writes) {
    return !index.touched(footprint(program, span), earlier, step, by_writes);
  };
  const std::vector<Send>& sends = std::get<Exchange>(program.steps[step]).sends;
  const auto receivers_untouched = [&](bool by_writes) {
    return std::ranges::all_of(sends, [&](const Send& send) {
      return std::ranges::all_of(send.to, [&](const Span& to) { return untouched(to, by_writes); });
    });
  };
  return context.holds("same-loop", index.in_one_stretch(earlier, step)) &&
         context.holds("source-not-written-between",
                       std::ranges::all_of(sends, [&](const Send& send) { return untouched(send.from, true); })) &&
         context.holds("destination-not-written-between", receivers_untouched(true)) &&
         context.holds("destination-not-read-between", receivers_untouched(false));
}

}  // namespace

TileProgram join_exchanges(TileProgram program, const PassContext& context) {
  if (std::ranges::count_if(program.steps, is_a<Exchange>) < 2) return program;
  const TouchIndex index(program);
  std::vector<bool> doomed(program.steps.size());
  std::optional<std::size_t> earlier;
  for (std::size_t step = 0; step < program.steps.size(); ++step) {
    auto* exchange = std::get_if<Exchange>(&program.steps[step]);
    if (exchange == nullptr) continue;
    doomed[step] = earlier && can_move_up(program, index, step, *earlier, context) && is_light(program, *exchange);
    if (doomed[step]) {
      std::ranges::move(exchange->sends, std::back_inserter(std::get<Exchange>(program.steps[*earlier]).sends));
    } else {
      earlier = step;
    }
  }
  remove_steps(program, doomed);
  return program;
}

Pass join_exchanges_pass() {
  return {.name = "join-exchanges",
          .summary = "make one exchange of two that are independent",
          .stage = Stage::Tile,
          .level = 2,
          .run = on_form(join_exchanges),
          .must_pay = true,
          .conditions = {"same-loop", "source-not-written-between", "destination-not-written-between",
                         "destination-not-read-between"}};
}

}  // namespace tileproof
