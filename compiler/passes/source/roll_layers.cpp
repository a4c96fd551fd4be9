// The operations other than sources are taken as a sequence of steps. Layers are a stretch of it that repeats, and in
// which each operand is fed in the same one of four ways every time:
//
//     Inside     by the same step of its own layer
//     Carried    by the same step of the layer before, and in the first layer by any earlier value       carry
//     Fixed      by one earlier value
//     Stacked    by a parameter                                                                          each
#include <algorithm>
#include <utility>

#include "compiler/ir/limits.h"
#include "compiler/passes/source/restructuring.h"
#include "compiler/passes/source/rewriter.h"

namespace tileproof {
namespace {

constexpr std::int64_t kFewestLayers = 3;
constexpr std::int64_t kLongestLayer = 1024;

enum class Feed { Inside, Carried, Fixed, Stacked };

struct Layers {
  std::int64_t first = 0;  ///< Counted in steps, as the next is.
  std::int64_t length = 0;
  std::int64_t count = 0;
  std::int64_t carried_elements = 0;

  std::int64_t start(std::int64_t layer) const { return first + layer * length; }

  /// The same layers may be cut at any of their steps. The best cut saves the most steps, and then carries the least.
  auto merit() const { return std::pair((count - 1) * length, -carried_elements); }
};

class Roller {
 public:
  Roller(const Graph& graph, const PassContext& context)
      : graph_(graph), context_(context), uses_(count_uses(graph)), places_(graph.ops.size(), -1) {
    const auto loops = enclosing_loops(graph);
    std::map<std::tuple<OpKind, Format, int, Shape>, std::int64_t> sorts;
    for (std::size_t index = 0; index < graph.ops.size(); ++index) {
      const Op& op = graph.ops[index];
      if (is_source(op.kind)) continue;
      const std::int64_t place = places_[index] = std::ssize(steps_);
      steps_.push_back(value_id(index));
      const bool can_roll = does_work(op.kind) && !loops[index] && !is_pinned(op);
      const std::tuple sort(op.kind, op.type.element.format, op.type.element.scale, op.type.shape);
      sorts_.push_back(can_roll ? sorts.try_emplace(sort, place).first->second : place);
      matmuls_before_.push_back(matmuls_before_.back() + (op.kind == OpKind::Matmul ? 1 : 0));
      last_readers_.push_back(place);
      for (const ValueId operand : op.operands) {
        if (place_of(operand) >= 0) last_readers_[place_of(operand)] = place;
      }
    }
  }

  std::optional<Layers> best() const {
    std::optional<Layers> best;
    const std::int64_t size = std::ssize(steps_);
    for (std::int64_t length = 1; length <= std::min(kLongestLayer, size / kFewestLayers); ++length) {
      for (std::int64_t first = 0, last = 0; first + length < size; first = ++last) {
        while (last + length < size && sorts_[last] == sorts_[last + length]) ++last;
        const std::int64_t repeated = last - first;
        if (repeated < (kFewestLayers - 1) * length || matmuls_before_[first + length] == matmuls_before_[first])
          continue;
        // The first layer may differ from the others in how it is fed.
        for (std::int64_t cut = 0; cut < 2 * length && (!best || repeated - cut >= best->merit().first); ++cut) {
          const auto found = most_layers({first + cut, length, 1 + (repeated - cut) / length});
          if (found && (!best || found->merit() > best->merit())) best = found;
        }
      }
    }
    return best;
  }

  Graph rolled(const Layers& layers) const {
    Rewriter rewriter(graph_);
    for (std::int64_t place = 0; place < layers.first; ++place) rewriter.keep(steps_[place]);
    write_loop(rewriter, layers);
    for (std::int64_t place = layers.start(layers.count); place < std::ssize(steps_); ++place)
      rewriter.keep(steps_[place]);
    return std::move(rewriter).finish();
  }

 private:
  /// Below 0 for a source.
  std::int64_t place_of(ValueId id) const { return places_[index_of(id)]; }

  const Op& step(const Layers& layers, std::int64_t layer, std::int64_t at) const {
    return graph_[steps_[layers.start(layer) + at]];
  }

  /// By the operand in the first layer, and in the second.
  Feed feed_of(const Layers& layers, ValueId first, ValueId second) const {
    if (place_of(first) >= layers.first) return Feed::Inside;
    if (place_of(second) >= layers.first && place_of(second) < layers.start(1)) return Feed::Carried;
    return first == second ? Feed::Fixed : Feed::Stacked;
  }

  /// A matrix that something else reads too would be stored twice.
  bool can_stack(ValueId id, std::int64_t layers) const {
    const Op& op = graph_[id];
    const Shape& shape = op.type.shape;
    return op.kind == OpKind::Param && !is_pinned(op) && (shape.size() == 1 || uses_[index_of(id)] == 1) &&
           shape.size() < kMaxRank && element_count(shape) <= kMaxElements / layers;
  }

  bool is_like_the_first(const Layers& layers, std::int64_t layer, std::int64_t at) const {
    const Op& first = step(layers, 0, at);
    const Op& own = step(layers, layer, at);
    if (own.operands.size() != first.operands.size()) return false;
    for (std::size_t slot = 0; slot < own.operands.size(); ++slot) {
      const ValueId operand = own.operands[slot];
      const ValueId of_first = first.operands[slot];
      const ValueId of_second = step(layers, 1, at).operands[slot];
      const Feed feed = feed_of(layers, of_first, of_second);
      if (graph_[operand].type != graph_[of_first].type) return false;
      if (feed == Feed::Stacked && !(can_stack(of_first, layer + 1) && can_stack(operand, layer + 1))) return false;
      const std::int64_t shift = layer * layers.length;
      if ((feed == Feed::Inside && !context_.holds("same-wiring", place_of(operand) == place_of(of_first) + shift)) ||
          (feed == Feed::Carried &&
           !context_.holds("carries-the-same", place_of(operand) == place_of(of_second) + shift - layers.length)) ||
          (feed == Feed::Fixed && !context_.holds("shares-the-same", operand == of_first))) {
        return false;
      }
    }
    Op renamed = own;
    std::tie(renamed.name, renamed.operands) = std::tie(first.name, first.operands);
    return context_.holds("same-attributes", renamed == first);
  }

  /// Calls `visit(at, slot, feed)` on each operand of a layer.
  void for_each_operand(const Layers& layers, const auto& visit) const {
    for (std::int64_t at = 0; at < layers.length; ++at) {
      const std::vector<ValueId>& operands = step(layers, 0, at).operands;
      for (std::size_t slot = 0; slot < operands.size(); ++slot)
        visit(at, slot, feed_of(layers, operands[slot], step(layers, 1, at).operands[slot]));
    }
  }

  /// Each step of a layer that the next one reads, with what the first layer reads in its place.
  std::set<std::pair<std::int64_t, ValueId>> carried(const Layers& layers) const {
    std::set<std::pair<std::int64_t, ValueId>> found;
    for_each_operand(layers, [&](std::int64_t at, std::size_t slot, Feed feed) {
      if (feed == Feed::Carried)
        found.emplace(place_of(step(layers, 1, at).operands[slot]) - layers.first, step(layers, 0, at).operands[slot]);
    });
    return found;
  }

  /// As many of these layers as make a loop. Only what the last one carries can be read after it.
  std::optional<Layers> most_layers(const Layers& candidate) const {
    std::optional<Layers> most;
    std::set<std::int64_t> carried_steps;
    std::int64_t carried_elements = 0;
    std::int64_t furthest_reader = 0;  // Of the layers before the last.
    for (std::int64_t layer = 1; layer < std::min(candidate.count, kMaxTrips); ++layer) {
      for (std::int64_t at = 0; at < candidate.length; ++at) {
        if (!is_like_the_first(candidate, layer, at)) return most;
        furthest_reader = std::max(furthest_reader, last_readers_[candidate.start(layer - 1) + at]);
      }
      if (layer == 1) {
        for (const auto& [at, start] : carried(candidate)) {
          carried_steps.insert(at);
          carried_elements += element_count(graph_[start].type.shape);
        }
      }
      if (layer + 1 < kFewestLayers || carried_steps.empty()) continue;
      const std::int64_t end = candidate.start(layer + 1);
      bool escapes = furthest_reader >= end;
      for (std::int64_t at = 0; at < candidate.length; ++at)
        escapes = escapes || (last_readers_[candidate.start(layer) + at] >= end && !carried_steps.contains(at));
      if (context_.holds("only-the-carried-is-read-later", !escapes))
        most = Layers{candidate.first, candidate.length, layer + 1, carried_elements};
    }
    return most;
  }

  ValueId stack(Rewriter& rewriter, const Layers& layers, std::int64_t at, std::size_t slot) const {
    const Op& first = graph_[step(layers, 0, at).operands[slot]];
    Shape entry = first.type.shape;
    entry.insert(entry.begin(), 1);
    Op concat{OpKind::Concat};
    for (std::int64_t layer = 0; layer < layers.count; ++layer)
      concat.operands.push_back(rewriter.reshaped(rewriter.now(step(layers, layer, at).operands[slot]), entry));
    return rewriter.add(std::move(concat), first.name + "_layers");
  }

  void write_loop(Rewriter& rewriter, const Layers& layers) const {
    std::map<std::pair<std::int64_t, std::size_t>, ValueId> stacks;
    for_each_operand(layers, [&](std::int64_t at, std::size_t slot, Feed feed) {
      if (feed == Feed::Stacked) stacks[{at, slot}] = stack(rewriter, layers, at, slot);
    });
    rewriter.add({.kind = OpKind::Repeat, .trips = layers.count}, "");
    std::map<std::pair<std::int64_t, ValueId>, ValueId> carries;
    for (const auto& [at, start] : carried(layers))
      carries[{at, start}] = rewriter.add({.kind = OpKind::Carry, .operands = {rewriter.now(start)}}, "carried");

    std::vector<ValueId> operands;
    for_each_operand(layers, [&](std::int64_t at, std::size_t slot, Feed feed) {
      const Op& op = step(layers, 0, at);
      const ValueId own = op.operands[slot];
      if (feed == Feed::Stacked) {
        operands.push_back(
            rewriter.add({.kind = OpKind::Each, .operands = {stacks.at({at, slot})}}, graph_[own].name + "_each"));
      } else if (feed == Feed::Carried) {
        operands.push_back(carries.at({place_of(step(layers, 1, at).operands[slot]) - layers.first, own}));
      } else {
        operands.push_back(rewriter.now(own));
      }
      if (slot + 1 == op.operands.size()) rewriter.keep(steps_[layers.first + at], std::exchange(operands, {}));
    });
    for (const auto& [fed, carry] : carries)
      rewriter.add({.kind = OpKind::Next, .operands = {carry, rewriter.now(steps_[layers.first + fed.first])}}, "");
    rewriter.add({OpKind::End}, "");

    // A step may be carried twice, from two starts.
    std::set<std::int64_t> named;
    for (const auto& [fed, carry] : carries) {
      if (named.insert(fed.first).second) rewriter.replace(steps_[layers.start(layers.count - 1) + fed.first], carry);
    }
  }

  const Graph& graph_;
  const PassContext& context_;
  std::vector<int> uses_;
  std::vector<std::int64_t> places_;
  std::vector<ValueId> steps_;
  std::vector<std::int64_t> sorts_;  ///< Equal for two steps of one kind and type, if both may be in a layer.
  std::vector<std::int64_t> last_readers_;
  std::vector<std::int64_t> matmuls_before_{0};
};

}  // namespace

Graph roll_layers(const Graph& graph, const PassContext& context) {
  const Roller roller(graph, context);
  const std::optional<Layers> layers = roller.best();
  return layers ? roll_layers(roller.rolled(*layers), context) : graph;
}

Pass roll_layers_pass() {
  return {.name = "roll-layers",
          .summary = "make a loop of layers that differ only in their weights",
          .stage = Stage::Source,
          .level = kImportLevel,
          .run = on_form(roll_layers),
          .conditions = {"same-wiring", "carries-the-same", "shares-the-same", "same-attributes",
                         "only-the-carried-is-read-later"}};
}

}  // namespace tileproof
