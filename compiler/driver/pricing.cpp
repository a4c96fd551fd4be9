#include "compiler/driver/pricing.h"

#include <algorithm>
#include <future>
#include <utility>

#include "compiler/cost/timeline.h"
#include "compiler/driver/pipeline.h"
#include "compiler/lower/lower.h"
#include "compiler/plan/residence.h"

namespace tileproof {
namespace {

bool ends_section(const Op& op) {
  return op.kind == OpKind::Matmul || op.kind == OpKind::Attention || op.kind == OpKind::Repeat ||
         op.kind == OpKind::End;
}

/// Whether compiling the whole graph for every variant would take minutes.
bool is_large(const Graph& graph) {
  constexpr std::int64_t kFewSections = 4;
  constexpr std::int64_t kManySections = 16;
  constexpr std::int64_t kFewElements = std::int64_t{1} << 16;
  const auto is_sizeable = [](const Op& op) { return ends_section(op) && element_count(op.type.shape) > kFewElements; };
  return std::ranges::count_if(graph.ops, is_sizeable) > kFewSections ||
         std::ranges::count_if(graph.ops, ends_section) > kManySections;
}

/// The operations from `first` up to `end`, as a graph whose sources are what they read, each lying where it did.
/// The parameters of the whole graph leave `room` bytes of a tile.
Graph section(const Graph& graph, std::size_t first, std::size_t end, Bytes room) {
  Graph cut{graph.name, graph.machine};

  std::map<ValueId, ValueId> renamed;
  const auto append = [&](Op op) {
    cut.ops.push_back(std::move(op));
    return value_id(cut.ops.size() - 1);
  };
  const auto within = [&](ValueId id) {
    if (const auto known = renamed.find(id); known != renamed.end()) return known->second;
    const Op& op = graph[id];
    const bool resident = op.kind == OpKind::Param || op.kind == OpKind::Each;
    return renamed[id] = append({.kind = resident ? OpKind::Param : OpKind::Input,
                                 .name = op.name,
                                 .type = op.type,
                                 .layout = op.layout});
  };
  for (std::size_t index = first; index < end; ++index) {
    Op op = graph.ops[index];
    if (op.kind == OpKind::Next) {
      const Op& carried = graph[op.operands[0]];
      op = {.kind = OpKind::Copy,
            .name = carried.name + ".next",
            .type = carried.type,
            .operands = {op.operands[1]},
            .layout = carried.layout};
    }
    if (is_source(op.kind) || op.kind >= OpKind::Carry) continue;
    for (ValueId& operand : op.operands) operand = within(operand);
    renamed[value_id(index)] = append(std::move(op));
  }
  const std::vector<int> uses = count_uses(cut);
  for (std::size_t index = 0; index < uses.size(); ++index) {
    if (uses[index] == 0) append({.kind = OpKind::Output, .operands = {value_id(index)}});
  }
  const Bytes others = working_bytes(cut) - room;
  cut.machine.sram_begin =
      std::min(cut.machine.sram_begin + round_down(others, cut.machine.align), cut.machine.sram_end);
  return cut;
}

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

/// Where no thread can be had, the work is done when its result is asked for.
std::future<std::optional<Cycles>> price_aside(const Graph& graph) {
  return std::async(std::launch::async | std::launch::deferred, price_graph, std::cref(graph));
}

}  // namespace

std::optional<Cycles> price_graph(const Graph& planned) {
  try {
    return model_cycles(compile(lower(planned), {.level = 1}));
  } catch (const DoesNotFit&) {
    return std::nullopt;
  }
}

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
    Graph cut = section(planned, std::exchange(first, end), end, room);
    Graph key = key_of(cut);
    auto known = std::ranges::find(sections_, key, &decltype(sections_)::value_type::first);
    if (known == sections_.end()) {
      known = sections_.emplace(known, std::move(key), std::nullopt);
      unpriced.emplace_back(&known->second, std::move(cut));
    }
    terms.emplace_back(&known->second, trips.back());
    if (last.kind == OpKind::Repeat) trips.push_back(trips.back() * last.trips);
    if (last.kind == OpKind::End) trips.pop_back();
  }
  // Two at a time: a change seldom touches more.
  for (std::size_t at = 0; at < unpriced.size(); at += 2) {
    auto second =
        at + 1 < unpriced.size() ? price_aside(unpriced[at + 1].second) : std::future<std::optional<Cycles>>{};
    *unpriced[at].first = price_graph(unpriced[at].second);
    if (second.valid()) *unpriced[at + 1].first = second.get();
  }
  Cycles total = 0;
  for (const auto& [cycles, count] : terms) {
    if (!*cycles) return std::nullopt;
    total += **cycles * count;
  }
  return total;
}

bool Pricer::confirms(const Graph& before, const Graph& after) const {
  if (!by_sections_ || after == before) return true;
  auto old_price = price_aside(before);
  const std::optional<Cycles> new_price = price_graph(after);
  return !is_lower(old_price.get(), new_price);
}

}  // namespace tileproof
