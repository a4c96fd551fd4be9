#include "compiler/passes/graph/fuse_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "compiler/kernels/costs.h"
#include "compiler/plan/layouts.h"
#include "compiler/plan/residence.h"
#include "compiler/plan/sections.h"
#include "compiler/plan/shardwise.h"

namespace tileproof {
namespace {

/// The producer, the moves after it, the cast, and the copy that alone reads the cast, if there is one.
struct Chain {
  std::vector<ValueId> ops{};
  ValueId cast{};
};

/// A chain, and the one operation that is to do its work. No two share an operation.
struct Fusion {
  Chain chain{};
  Op fused{};
};

std::optional<Chain> chain_to(const Graph& graph, const std::vector<int>& uses, ValueId cast) {
  if (graph[cast].kind != OpKind::Cast || graph[cast].type.element.format != Format::F8) return std::nullopt;
  Chain chain{{cast}, cast};
  do {
    chain.ops.insert(chain.ops.begin(), graph[chain.ops.front()].operands[0]);
  } while (is_move(graph[chain.ops.front()].kind));
  const Op& producer = graph[chain.ops.front()];
  if (!may_write_f8(producer.kind) || producer.type.element != kF16) return std::nullopt;
  for (std::size_t index = index_of(cast) + 1; uses[index_of(cast)] == 1 && has_value(graph.ops[index].kind); ++index) {
    if (graph.ops[index].kind != OpKind::Copy || graph.ops[index].operands[0] != cast) continue;
    chain.ops.push_back(value_id(index));
    break;
  }
  return chain;
}

std::optional<std::string_view> chain_refusal(const Graph& graph, const std::vector<int>& uses, const Chain& chain,
                                              const PassContext& context) {
  const Op& producer = graph[chain.ops.front()];
  const std::span before_cast(chain.ops.begin(), std::ranges::find(chain.ops, chain.cast));
  const auto is_copy = [&](ValueId id) { return graph[id].kind == OpKind::Copy; };
  const auto has_one_user = [&](ValueId id) { return uses[index_of(id)] == 1; };
  const auto is_loop_edge = [](const Op& op) { return op.kind == OpKind::Repeat || op.kind == OpKind::End; };
  const std::span between(&producer, &graph[chain.cast]);
  if (producer.type.shape != graph[chain.cast].type.shape ||
      !context.holds("coordinates-kept", std::ranges::all_of(before_cast.subspan(1), is_copy))) {
    return "a move on the way changes coordinates";
  }
  if (!context.holds("no-other-users", std::ranges::all_of(before_cast, has_one_user)))
    return "an F16 value on the way has another user";
  if (!context.holds("no-loop-between", std::ranges::none_of(between, is_loop_edge)))
    return "a loop lies between producer and cast";
  if (!context.holds("whole-column-groups", producer.type.shape.back() % kF8ColumnGranule == 0)) {
    return "the columns are not whole groups for the kernel";
  }
  return std::nullopt;
}

/// The graph with each chain replaced, where its last operation stood, by the fused one and the copies that this needs.
Graph rewritten(const Graph& graph, const std::vector<Fusion>& fusions) {
  std::vector<const Fusion*> part_of(graph.ops.size());
  for (const Fusion& fusion : fusions) {
    for (const ValueId id : fusion.chain.ops) part_of[index_of(id)] = &fusion;
  }
  Graph result{graph.name, graph.machine};
  FreshNames names(graph);
  std::vector<ValueId> renamed(graph.ops.size());
  const auto append = [&](Op op) {
    for (ValueId& operand : op.operands) operand = renamed[index_of(operand)];
    result.ops.push_back(std::move(op));
    return value_id(result.ops.size() - 1);
  };
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    const Op& last = graph.ops[index];
    if (part_of[index] == nullptr) renamed[index] = append(last);
    if (part_of[index] == nullptr || value_id(index) != part_of[index]->chain.ops.back()) continue;
    Op fused = part_of[index]->fused;
    const Op& input = graph[fused.operands[0]];
    std::optional<ValueId> moved;
    if (!can_read(fused, *input.layout, *fused.layout)) {
      moved = append({.kind = OpKind::Copy,
                      .name = names.like(input.name + "_moved"),
                      .type = input.type,
                      .operands = {fused.operands[0]},
                      .layout = operand_layout(graph, fused, *fused.layout)});
    }
    const bool arrives = fused.layout == last.layout;
    fused.name = arrives ? last.name : fused.name;
    renamed[index] = append(std::move(fused));
    if (moved) result.ops.back().operands[0] = *moved;
    if (arrives) continue;
    renamed[index] =
        add_op(result, {.kind = OpKind::Copy, .name = last.name, .operands = {renamed[index]}, .layout = last.layout});
  }
  return result;
}

/// Decides cast by cast, on the graph as it was given, and rewrites it once. With no price, it takes the first offer.
class Fuser {
 public:
  Fuser(const Graph& graph, const GraphPrice& price, const PassContext& context)
      : graph_(graph),
        price_(price),
        context_(context),
        uses_(count_uses(graph)),
        room_(working_bytes(graph)),
        is_large_(is_large(graph)) {}

  std::vector<Fusion> choose() && {
    for (std::size_t index = 0; index < graph_.ops.size(); ++index) {
      if (const auto chain = chain_to(graph_, uses_, value_id(index))) consider(*chain);
    }
    return std::move(taken_);
  }

 private:
  struct Offer {
    std::string_view place{};
    Op fused{};
    Cycles cycles = 0;
  };

  /// With the fusions taken so far, and this one if there is one. Of a large graph, only the sections around the chain.
  std::optional<Cycles> price(const Chain& chain, const Op* fused) const {
    constexpr std::size_t kFurthest = 64;
    std::size_t first = is_large_ ? index_of(chain.ops.front()) : 0;
    std::size_t end = is_large_ ? index_of(chain.ops.back()) + 1 : graph_.ops.size();
    for (std::size_t more = 0; more < kFurthest && first > 0 && !ends_section(graph_.ops[first - 1]); ++more) --first;
    for (std::size_t more = 0; more < kFurthest && end < graph_.ops.size() && !ends_section(graph_.ops[end - 1]);
         ++more)
      ++end;
    std::vector<Fusion> fusions;
    for (auto old = taken_.rbegin(); old != taken_.rend() && index_of(old->chain.cast) >= first; ++old) {
      if (index_of(old->chain.ops.front()) >= first && index_of(old->chain.ops.back()) < end) fusions.push_back(*old);
    }
    if (fused != nullptr) fusions.push_back({chain, *fused});
    if (!is_large_) return price_(rewritten(graph_, fusions));
    const Excerpt around = excerpt(graph_, first, end, room_);
    for (Fusion& fusion : fusions) {
      for (auto* ids : {&fusion.chain.ops, &fusion.fused.operands}) {
        for (ValueId& id : *ids) id = around.renamed.at(id);
      }
    }
    return price_(rewritten(around.graph, fusions));
  }

  void consider(const Chain& chain) {
    const Op& producer = graph_[chain.ops.front()];
    const Op& last = graph_[chain.ops.back()];
    context_.explain(
        fmt::format("{} = {}, cast as {}:", producer.name, op_word(producer.kind), graph_[chain.cast].name));
    if (const auto refusal = chain_refusal(graph_, uses_, chain, context_))
      return context_.explain(fmt::format("  refused: {}", *refusal));
    if (price_) {
      if (!cycles_ || is_large_) cycles_ = price(chain, nullptr);
      context_.explain(fmt::format("  {:<13}{}", "unfused", price_text(cycles_)));
    }

    Op fused = producer;
    fused.type = last.type;
    Layout own = as_linear(*producer.layout);
    if (last.layout->order.kind == OrderKind::AmpLeft) own.order = last.layout->order;
    const bool same_owners = own.parts == last.layout->parts && own.tiles == last.layout->tiles;
    std::optional<Offer> best;
    // With the same owners, the producer may as well write the padding that the consumer wants.
    if (same_owners && own.order == last.layout->order) own = *last.layout;
    offer(kAtProducer, chain, fused, own, best);
    if (!same_owners || context_.only_variant == kAtConsumer) offer(kAtConsumer, chain, fused, *last.layout, best);
    if (!price_ && !best) return context_.explain("  refused: no place is possible");
    if (price_ && (!best || (cycles_ && best->cycles >= *cycles_)))
      return context_.explain("  refused: no place is faster than not fusing");
    context_.explain(fmt::format("  taken {}", best->place));
    context_.conditions->chose(best->place);
    cycles_ = best->cycles;
    taken_.push_back({chain, std::move(best->fused)});
  }

  void offer(std::string_view place, const Chain& chain, Op fused, const Layout& layout,
             std::optional<Offer>& best) const {
    if (!context_.only_variant.empty() && context_.only_variant != place) return;
    const auto refusal = result_refusal(graph_, fused, layout);
    if (!context_.holds("within-the-capability", !refusal))
      return context_.explain(fmt::format("  {:<13}impossible: {}", place, *refusal));
    fused.layout = refusal ? layout : working_layout(graph_, fused, layout);
    if (!price_) {
      if (!best) best = Offer{place, std::move(fused)};
      return;
    }
    const auto cycles = price(chain, &fused);
    context_.explain(fmt::format("  {:<13}{}", place, price_text(cycles)));
    if (cycles && (!best || *cycles < best->cycles)) best = Offer{place, std::move(fused), *cycles};
  }

  const Graph& graph_;
  const GraphPrice& price_;
  const PassContext& context_;
  std::vector<int> uses_;
  Bytes room_;
  bool is_large_;
  std::vector<Fusion> taken_;  ///< In the order of their casts.
  std::optional<Cycles> cycles_;
};

}  // namespace

std::string price_text(std::optional<Cycles> cycles) {
  return cycles ? fmt::format("{} modelled cycles", *cycles) : "does not fit";
}

Graph fuse_output(Graph graph, const GraphPrice& price, const PassContext& context) {
  const std::vector<Fusion> fusions = Fuser(graph, price, context).choose();
  return fusions.empty() ? std::move(graph) : rewritten(graph, fusions);
}

Graph force_fusion(Graph graph, const PassContext& context) { return fuse_output(std::move(graph), nullptr, context); }

Pass fuse_output_pass(PassRun priced) {
  return {
      .name = "fuse-output",
      .summary = "fold an FP8 cast into its producer, where that is faster",
      .stage = Stage::Graph,
      .level = 1,
      .run = std::move(priced),
      .variants = {kAtProducer, kAtConsumer},
      .conditions = {
          "coordinates-kept",
          "no-other-users",
          {"no-loop-between",
           "The cast sees the producer, so every loop around the producer is around the cast too, and no carried value "
           "that the producer reads changes between them. Fusing only computes the same value later, or on each trip."},
          {"whole-column-groups",
           "If the columns are not whole groups, neither are those of some shard, and within-the-capability refuses "
           "every "
           "place. The pass gives the same program, with another explanation."},
          "within-the-capability"}};
}

}  // namespace tileproof
