#include "compiler/passes/fuse_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "compiler/kernels/producers.h"
#include "compiler/plan/layouts.h"
#include "compiler/plan/shardwise.h"

namespace tileproof {
namespace {

/// The producer, the moves after it, the cast, and the copy that alone reads the cast, if there is one.
struct Chain {
  std::vector<ValueId> ops{};
  ValueId cast{};
};

std::optional<Chain> chain_to(const Graph& graph, ValueId cast) {
  if (graph[cast].kind != OpKind::Cast || graph[cast].type.element.format != Format::F8) return std::nullopt;
  Chain chain{{cast}, cast};
  do {
    chain.ops.insert(chain.ops.begin(), graph[chain.ops.front()].operands[0]);
  } while (is_move(graph[chain.ops.front()].kind));
  const Op& producer = graph[chain.ops.front()];
  if (!may_write_f8(producer.kind) || producer.type.element != kF16) return std::nullopt;
  for (std::size_t index = index_of(cast) + 1;
       count_uses(graph)[index_of(cast)] == 1 && has_value(graph.ops[index].kind); ++index) {
    if (graph.ops[index].kind != OpKind::Copy || graph.ops[index].operands[0] != cast) continue;
    chain.ops.push_back(value_id(index));
    break;
  }
  return chain;
}

std::optional<std::string_view> chain_refusal(const Graph& graph, const Chain& chain, const PassContext& context) {
  const std::vector<int> uses = count_uses(graph);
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
  if (!context.holds("whole-column-groups",
                     producer.type.shape.back() % output_capability(kernel_of(producer.kind))->column_granule == 0)) {
    return "the columns are not whole groups for the kernel";
  }
  return std::nullopt;
}

/// The graph with the chain replaced, where its last operation stood, by `fused` and the copies that this needs.
Graph rewritten(const Graph& graph, const Chain& chain, Op fused) {
  const Op& last = graph[chain.ops.back()];
  Graph result{graph.name, graph.machine};
  FreshNames names(graph);
  std::vector<ValueId> renamed(graph.ops.size());
  const auto append = [&](Op op) {
    for (ValueId& operand : op.operands) operand = renamed[index_of(operand)];
    result.ops.push_back(std::move(op));
    return value_id(result.ops.size() - 1);
  };
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    if (std::ranges::count(chain.ops, value_id(index)) == 0) renamed[index] = append(graph.ops[index]);
    if (value_id(index) != chain.ops.back()) continue;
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
    renamed[index] = append(fused);
    if (moved) result.ops.back().operands[0] = *moved;
    if (arrives) continue;
    renamed[index] =
        add_op(result, {.kind = OpKind::Copy, .name = last.name, .operands = {renamed[index]}, .layout = last.layout});
  }
  return result;
}

class Fuser {
 public:
  Fuser(Graph graph, const GraphPrice& price, const PassContext& context)
      : graph_(std::move(graph)), price_(price), context_(context) {}

  Graph run() && {
    // By name, since each fusion renumbers the operations.
    std::vector<std::string> casts;
    for (const Op& op : graph_.ops) {
      if (op.kind == OpKind::Cast) casts.push_back(op.name);
    }
    for (const std::string& name : casts) {
      const ValueId cast = value_id(std::ranges::find(graph_.ops, name, &Op::name) - graph_.ops.begin());
      if (const auto chain = chain_to(graph_, cast)) consider(*chain);
    }
    return std::move(graph_);
  }

 private:
  struct Offer {
    std::string_view place{};
    Graph graph{};
    Cycles cycles = 0;
  };

  static std::string price_text(std::optional<Cycles> cycles) {
    return cycles ? fmt::format("{} modelled cycles", *cycles) : "does not fit";
  }

  void consider(const Chain& chain) {
    const Op& producer = graph_[chain.ops.front()];
    const Op& last = graph_[chain.ops.back()];
    context_.explain(
        fmt::format("{} = {}, cast as {}:", producer.name, op_word(producer.kind), graph_[chain.cast].name));
    if (const auto refusal = chain_refusal(graph_, chain, context_))
      return context_.explain(fmt::format("  refused: {}", *refusal));
    if (!cycles_) cycles_ = price_(graph_);
    context_.explain(fmt::format("  {:<13}{}", "unfused", price_text(cycles_)));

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
    if (!best || (cycles_ && best->cycles >= *cycles_))
      return context_.explain("  refused: no place is faster than not fusing");
    context_.explain(fmt::format("  taken {}", best->place));
    context_.conditions->chose(best->place);
    cycles_ = best->cycles;
    graph_ = std::move(best->graph);
  }

  void offer(std::string_view place, const Chain& chain, Op fused, const Layout& layout,
             std::optional<Offer>& best) const {
    if (!context_.only_variant.empty() && context_.only_variant != place) return;
    const auto refusal = result_refusal(graph_, fused, layout);
    if (!context_.holds("within-the-capability", !refusal))
      return context_.explain(fmt::format("  {:<13}impossible: {}", place, *refusal));
    fused.layout = refusal ? layout : working_layout(graph_, fused, layout);
    Graph trial = rewritten(graph_, chain, std::move(fused));
    const auto cycles = price_(trial);
    context_.explain(fmt::format("  {:<13}{}", place, price_text(cycles)));
    if (cycles && (!best || *cycles < best->cycles)) best = Offer{place, std::move(trial), *cycles};
  }

  Graph graph_;
  const GraphPrice& price_;
  const PassContext& context_;
  std::optional<Cycles> cycles_;
};

}  // namespace

Graph fuse_output(Graph graph, const GraphPrice& price, const PassContext& context) {
  return Fuser(std::move(graph), price, context).run();
}

}  // namespace tileproof
