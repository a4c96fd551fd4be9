#include <fmt/format.h>

#include <future>

#include "compiler/driver/pipeline.h"
#include "compiler/driver/pricing.h"
#include "compiler/passes/graph/fuse_output.h"
#include "compiler/passes/tile/place.h"

namespace tileproof {
namespace {

std::optional<Price> price(const Program& program) {
  if (const auto* graph = std::get_if<Graph>(&program)) return full_price(*graph);
  const auto& tiles = std::get<TileProgram>(program);
  try {
    return is_placed(tiles) ? price_of(tiles) : price_of(place(tiles));
  } catch (const DoesNotFit&) {
    return std::nullopt;
  }
}

std::string text_of(const std::optional<Price>& price) {
  const bool is_over = price && price->over_cap > 0;
  return price_text(cycles_of(price)) +
         (is_over ? fmt::format(" with tables {} bytes over their cap", price->over_cap) : "");
}

bool is_worth_a_thread(const Program& program) {
  constexpr std::size_t kShards = 5000;
  const auto* graph = std::get_if<Graph>(&program);
  if (graph == nullptr) return std::get<TileProgram>(program).buffers.size() > kShards;
  std::size_t shards = 0;
  for (const Op& op : graph->ops) shards += op.layout ? op.layout->tiles.size() : 0;
  return shards > kShards;
}

}  // namespace

Pass only_if_it_pays(Pass pass) {
  pass.run = [run = std::move(pass.run)](Program before, const PassContext& context) -> Program {
    Program after = run(before, context);
    if (after == before) return before;
    auto old_price =
        std::async(is_worth_a_thread(before) ? std::launch::async | std::launch::deferred : std::launch::deferred,
                   price, std::cref(before));
    const std::optional<Price> is = price(after);
    const std::optional<Price> was = old_price.get();
    const bool pays = is_no_worse(is, was);
    context.explain(fmt::format("{}: before, {}; after, {}", pays ? "taken" : "refused", text_of(was), text_of(is)));
    return pays ? std::move(after) : std::move(before);
  };
  return pass;
}

}  // namespace tileproof
