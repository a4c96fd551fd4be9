#include "compiler/driver/pricing.h"

#include <algorithm>
#include <deque>
#include <future>
#include <utility>

#include "compiler/cost/exchange_tables.h"
#include "compiler/cost/timeline.h"
#include "compiler/driver/pipeline.h"
#include "compiler/ir/attempt.h"
#include "compiler/lower/lower.h"
#include "compiler/plan/residence.h"
#include "compiler/plan/sections.h"

namespace tileproof {
namespace {

/// Layers that are written out differ in their names and their weights' files. And any change of plan moves some
/// parameters to other tiles, which hardly changes what a section costs.
Graph key_of(Graph section) {
  for (Op& op : section.ops) {
    op.name.clear();
    op.source = {};
    if (op.kind == OpKind::Param) op.layout->tiles.clear();
  }
  return section;
}

Shape outline_of(const Graph& section) {
  Shape outline;
  for (const Op& op : section.ops) outline.insert(outline.end(), op.type.shape.begin(), op.type.shape.end());
  return outline;
}

std::optional<Price> compiled_price(const Graph& planned) {
  return unless_refused<DoesNotFit>([&] { return price_of(compile(lower(planned), {.level = 1})); });
}

/// The latest first.
thread_local std::deque<std::pair<Graph, std::optional<Price>>> latest_prices;

const std::optional<Price>* remembered_price(const Graph& planned) {
  const auto known = std::ranges::find(latest_prices, planned, &decltype(latest_prices)::value_type::first);
  return known != latest_prices.end() ? &known->second : nullptr;
}

std::optional<Price> remember_price(const Graph& planned, std::optional<Price> price) {
  constexpr std::size_t kRemembered = 128;
  if (latest_prices.size() == kRemembered) latest_prices.pop_back();
  return latest_prices.emplace_front(planned, price).second;
}

bool has_many_shards(const Graph& planned) {
  constexpr std::size_t kShards = 2500;
  std::size_t shards = 0;
  for (const Op& op : planned.ops) shards += op.layout ? op.layout->tiles.size() : 0;
  return shards > kShards;
}

}  // namespace

Price price_of(const TileProgram& placed) {
  return {model_cycles(placed), std::max<Bytes>(table_bytes(placed) - kTableCapBytes, 0)};
}

std::optional<Price> full_price(const Graph& planned) {
  const std::optional<Price>* known = remembered_price(planned);
  return known != nullptr ? *known : remember_price(planned, compiled_price(planned));
}

std::pair<std::optional<Price>, std::optional<Price>> full_prices(const Graph& first, const Graph& second) {
  if (!has_many_shards(second) || remembered_price(first) != nullptr || remembered_price(second) != nullptr)
    return {full_price(first), full_price(second)};
  // Where no thread can be had, the work is done when its result is asked for.
  auto aside = std::async(std::launch::async | std::launch::deferred, compiled_price, std::cref(second));
  return {full_price(first), remember_price(second, aside.get())};
}

std::optional<Cycles> price_graph(const Graph& planned) { return cycles_of(full_price(planned)); }

Pricer::Pricer(const Graph& graph) : by_sections_(is_large(graph)) {}

std::optional<Cycles> Pricer::operator()(const Graph& planned) {
  if (!by_sections_) return price_graph(planned);
  std::vector<std::pair<const std::optional<Cycles>*, std::int64_t>> terms;
  std::vector<std::pair<std::optional<Cycles>*, Graph>> unpriced;
  Shape trips{1};
  const Bytes room = working_bytes(planned);
  for (std::size_t first = 0, end = 1; end <= planned.ops.size(); ++end) {
    const Op& last = planned.ops[end - 1];
    if (!ends_section(last) && end < planned.ops.size()) continue;
    Graph cut = excerpt(planned, std::exchange(first, end), end, room).graph;
    Graph key = key_of(cut);
    auto& alike = sections_[outline_of(key)];
    auto known = std::ranges::find(alike, key, &Priced::first);
    if (known == alike.end()) {
      known = alike.emplace(known, std::move(key), std::nullopt);
      unpriced.emplace_back(&known->second, std::move(cut));
    }
    terms.emplace_back(&known->second, trips.back());
    if (last.kind == OpKind::Repeat) trips.push_back(trips.back() * last.trips);
    if (last.kind == OpKind::End) trips.pop_back();
  }
  // Two at a time: a change seldom touches more.
  for (std::size_t at = 1; at < unpriced.size(); at += 2) {
    const auto [first, second] = full_prices(unpriced[at - 1].second, unpriced[at].second);
    *unpriced[at - 1].first = cycles_of(first);
    *unpriced[at].first = cycles_of(second);
  }
  if (unpriced.size() % 2 == 1) *unpriced.back().first = price_graph(unpriced.back().second);
  Cycles total = 0;
  for (const auto& [cycles, count] : terms) {
    if (!*cycles) return std::nullopt;
    total += **cycles * count;
  }
  return total;
}

bool Pricer::confirms(const Graph& before, const Graph& after) const {
  if (after == before) return true;
  if (!by_sections_) {
    // Its cycles are known to be fewer.
    const std::optional<Price> price = full_price(after);
    return (price && price->over_cap == 0) || is_no_worse(price, full_price(before));
  }
  const auto [before_price, new_price] = full_prices(before, after);
  return !before_price || is_no_worse(new_price, before_price);
}

}  // namespace tileproof
