#include <algorithm>
#include <cmath>

#include "interp/exact/reals.h"
#include "interp/graph/graph_evaluator.h"
#include "interp/numbers/numbers.h"
#include "props/cases/values.h"
#include "props/generators/edits/edits.h"
#include "props/jobs/case_jobs.h"

namespace tileproof {
namespace {

using Renaming = std::map<std::string, std::string>;

std::set<std::string> names_in(const Program& program) {
  std::set<std::string> names;
  if (const auto* graph = std::get_if<Graph>(&program)) {
    for (const Op& op : graph->ops) names.insert(op.name);
  }
  for (const Feed& feed : feeds_of(program)) names.insert(feed.name);
  return names;
}

/// An output has the name of its value, which must then stay.
bool is_an_output(const Program& program, const std::string& name) {
  const auto* graph = std::get_if<Graph>(&program);
  return graph != nullptr && std::ranges::any_of(graph->ops, [&](const Op& op) {
           return op.kind == OpKind::Output && (*graph)[op.operands[0]].name == name;
         });
}

void rename(Program& program, const Renaming& renaming) {
  const auto apply = [&](std::string& name) { name = renaming.contains(name) ? renaming.at(name) : name; };
  if (auto* graph = std::get_if<Graph>(&program)) {
    for (Op& op : graph->ops) apply(op.name);
  } else {
    for (Port& port : std::get<TileProgram>(program).inputs) apply(port.name);
  }
}

class Matcher {
 public:
  Matcher(Case& pair, Tensors ours, Tensors theirs)
      : pair_(pair), ours_(std::move(ours)), theirs_(std::move(theirs)), taken_(names_in(pair.program)) {
    taken_.merge(names_in(*pair.target));
  }

  void run() && {
    rename_theirs();
    if (auto* graph = std::get_if<Graph>(&pair_.program)) take_folded_weights(*graph);
    const std::map<std::string, ValueSource*> sources = sources_of(pair_.program);
    for (const auto& [name, source] : sources_of(*pair_.target)) {
      if (ours_.contains(name) && theirs_.contains(name)) source->data = sources.at(name)->data;
    }
    if (ours_ == theirs_) return;
    pair_.weights = std::move(ours_);
    pair_.weights.merge(theirs_);
  }

 private:
  std::string fresh(const std::string& hint) {
    for (int number = 2;; ++number) {
      if (std::string name = hint + '_' + std::to_string(number); taken_.insert(name).second) return name;
    }
  }

  /// The one weight of ours that has these values, if only one of theirs has them too.
  std::optional<std::string> counterpart(const std::string& name, const HostTensor& values) const {
    if (ours_.contains(name) && ours_.at(name) == values) return name;
    const auto has_them = [&](const auto& weight) { return weight.second == values; };
    if (std::ranges::count_if(ours_, has_them) != 1 || std::ranges::count_if(theirs_, has_them) != 1)
      return std::nullopt;
    return std::ranges::find_if(ours_, has_them)->first;
  }

  void rename_theirs() {
    const std::set<std::string> our_names = names_in(pair_.program);
    const std::set<std::string> their_names = names_in(*pair_.target);
    Renaming renaming;
    for (const auto& [name, values] : theirs_) {
      const auto same = counterpart(name, values);
      if (same == name) continue;
      if (!same && !our_names.contains(name)) continue;
      renaming[name] = same ? *same : fresh(name);
      // Some value that is no weight may be in the way.
      if (same && their_names.contains(*same) && !theirs_.contains(*same)) renaming[*same] = fresh(*same);
    }
    rename(*pair_.target, renaming);
    Tensors renamed;
    for (auto& [name, values] : theirs_)
      renamed[renaming.contains(name) ? renaming.at(name) : name] = std::move(values);
    theirs_ = std::move(renamed);
  }

  /// The operations that depend on nothing but weights, and among them on one that the target lacks.
  std::vector<std::size_t> foldable(const Graph& graph) const {
    std::vector<bool> is_constant(graph.ops.size());
    std::vector<bool> is_lost(graph.ops.size());
    std::vector<std::size_t> found;
    const auto loops = enclosing_loops(graph);
    for (std::size_t index = 0; index < graph.ops.size(); ++index) {
      const Op& op = graph.ops[index];
      if (is_source(op.kind)) {
        is_constant[index] = ours_.contains(op.name);
        is_lost[index] = !theirs_.contains(op.name);
      } else if (does_work(op.kind) && !loops[index]) {
        is_constant[index] = std::ranges::all_of(op.operands, [&](ValueId id) { return is_constant[index_of(id)]; });
        is_lost[index] = std::ranges::any_of(op.operands, [&](ValueId id) { return is_lost[index_of(id)]; });
        if (is_constant[index] && is_lost[index]) found.push_back(index);
      }
    }
    return found;
  }

  /// What `wanted` needs of the graph, with that as its output.
  static Graph cone_of(Graph graph, std::size_t wanted) {
    output_only(graph, value_id(wanted));
    remove_dead(graph);
    return graph;
  }

  /// Whether the weights could have been rounded from values of which `folded` is the rounded result.
  bool agrees_to_rounding(const Graph& cone, const HostTensor& folded) const {
    if (std::ranges::all_of(cone.ops, [](const Op& op) { return !does_work(op.kind) || is_move(op.kind); }))
      return false;
    interp::RealInputs inputs{.are_rounded = true};
    for (const Feed& feed : feeds_of(cone)) inputs.values[feed.name] = interp::to_doubles(ours_.at(feed.name));
    interp::Reals reals(interp::enclosures_of_53_bits(), inputs);
    return std::ranges::equal(interp::real_outputs(cone, reals).begin()->second, interp::to_doubles(folded),
                              [&](interp::Real exact, double value) {
                                const auto [middle, radius] = reals.numbers().enclosure(exact.number);
                                const double slack = radius + std::max(std::abs(value) * 0x1p-11, 0x1p-25);
                                return exact.is_finite() && std::isfinite(slack) && std::abs(value - middle) <= slack;
                              });
  }

  void take_folded_weights(Graph& graph) {
    for (const auto& [name, folded] : theirs_) {
      if (ours_.contains(name)) continue;
      std::vector<std::size_t> candidates = foldable(graph);
      std::ranges::reverse(candidates);
      for (const std::size_t at : candidates) {
        const TensorType& type = graph.ops[at].type;
        if (type.element != folded.type.element || element_count(type.shape) != element_count(folded.type.shape))
          continue;
        const Graph cone = cone_of(graph, at);
        const bool is_exact = interp::evaluate(cone, ours_).begin()->second.bytes == folded.bytes;
        if (!is_exact && !agrees_to_rounding(cone, folded)) continue;
        pair_.weights_were_rounded = pair_.weights_were_rounded || !is_exact;
        replace(graph, at, name);
        break;
      }
    }
  }

  /// Makes the operation a reshape of the target's weight, and removes what only it needed.
  void replace(Graph& graph, std::size_t index, const std::string& weight) {
    const std::set<std::string> needed = names_in(cone_of(graph, index));
    insert_op(graph, 0, {.kind = OpKind::Param, .name = weight, .type = theirs_.at(weight).type});
    Op& op = graph.ops[index + 1];
    op = {.kind = OpKind::Reshape, .name = op.name, .type = op.type, .operands = {value_id(0)}};
    ours_[weight] = theirs_.at(weight);
    std::vector<int> uses = count_uses(graph);
    std::vector<bool> doomed(graph.ops.size());
    for (std::size_t at = index + 1; at-- > 0;) {
      const Op& other = graph.ops[at];
      doomed[at] =
          uses[at] == 0 && needed.contains(other.name) && has_value(other.kind) && !theirs_.contains(other.name);
      if (!doomed[at]) continue;
      for (const ValueId operand : other.operands) --uses[index_of(operand)];
      ours_.erase(other.name);
    }
    remove_ops(graph, doomed);
  }

  Case& pair_;
  Tensors ours_;
  Tensors theirs_;
  std::set<std::string> taken_;
};

}  // namespace

void match_weights(Case& pair, Tensors ours, Tensors theirs) {
  // Such a one is known by its name, and so is one to which the other side gives no values.
  const auto drop_named = [](Tensors& weights, const Program& own, const Tensors& others, const Program& other) {
    const std::vector<Feed> feeds = feeds_of(other);
    std::erase_if(weights, [&](const auto& weight) {
      const auto same = std::ranges::find(feeds, weight.first, &Feed::name);
      return is_an_output(own, weight.first) || is_an_output(other, weight.first) ||
             (same != feeds.end() && !others.contains(weight.first));
    });
  };
  drop_named(ours, pair.program, theirs, *pair.target);
  drop_named(theirs, *pair.target, ours, pair.program);
  Matcher(pair, std::move(ours), std::move(theirs)).run();
}

}  // namespace tileproof
