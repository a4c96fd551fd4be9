#include <fmt/format.h>

#include <future>

#include "compiler/driver/pipeline.h"
#include "compiler/driver/pricing.h"
#include "compiler/ir/attempt.h"
#include "compiler/passes/graph/fuse_output.h"
#include "compiler/passes/tile/place.h"

namespace tileproof {
namespace {

std::optional<Price> price(const TileProgram& tiles) {
  return unless_refused<DoesNotFit>([&] { return is_placed(tiles) ? price_of(tiles) : price_of(place(tiles)); });
}

std::string text_of(const std::optional<Price>& price) {
  const bool is_over = price && price->over_cap > 0;
  return price_text(cycles_of(price)) +
         (is_over ? fmt::format(" with tables {} bytes over their cap", price->over_cap) : "");
}

std::pair<std::optional<Price>, std::optional<Price>> prices(const Program& first, const Program& second) {
  constexpr std::size_t kWorthAThread = 5000;
  if (const auto* graph = std::get_if<Graph>(&first)) return full_prices(*graph, std::get<Graph>(second));
  const auto& tiles = std::get<TileProgram>(second);
  const std::launch policy =
      tiles.buffers.size() > kWorthAThread ? std::launch::async | std::launch::deferred : std::launch::deferred;
  auto aside = std::async(policy, price, std::cref(tiles));
  return {price(std::get<TileProgram>(first)), aside.get()};
}

}  // namespace

Pass only_if_it_pays(Pass pass) {
  pass.run = [run = std::move(pass.run)](Program before, const PassContext& context) -> Program {
    Program after = run(before, context);
    if (after == before) return before;
    const auto [was, is] = prices(before, after);
    const bool pays = is_no_worse(is, was);
    context.explain(fmt::format("{}: before, {}; after, {}", pays ? "taken" : "refused", text_of(was), text_of(is)));
    return pays ? std::move(after) : std::move(before);
  };
  return pass;
}

}  // namespace tileproof
