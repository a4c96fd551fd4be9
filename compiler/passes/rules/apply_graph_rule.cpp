// A graph has no memory, so a proved rule may be applied wherever its operations are found, in one loop.
#include <algorithm>

#include "compiler/ir/attempt.h"
#include "compiler/ir/common_syntax.h"
#include "compiler/passes/rules/apply_rule.h"
#include "compiler/passes/rules/rule_equations.h"
#include "compiler/passes/rules/rule_premises.h"

namespace tileproof {
namespace {

constexpr int kTriesPerOperation = 4096;

/// For each input and operation of `before`, the value that it stands for.
using Binding = std::vector<std::optional<ValueId>>;

class Sweep {
 public:
  Sweep(Graph graph, const Rule& rule)
      : graph_(std::move(graph)),
        rule_(rule),
        pattern_(*rule.graph),
        inputs_(pattern_.inputs.size()),
        is_new_(graph_.ops.size()),
        loops_(enclosing_loops(graph_)) {}

  std::optional<Graph> run() && {
    bool changed = false;
    for (anchor_ = 0; anchor_ < graph_.ops.size();) {
      Binding binding(inputs_ + pattern_.before.size());
      binding.back() = value_id(anchor_);
      tries_ = kTriesPerOperation;
      // A rewrite leaves `anchor_` at the next operation.
      if (match(binding, pattern_.before.size())) {
        changed = true;
      } else {
        ++anchor_;
      }
    }
    return changed ? std::optional(std::move(graph_)) : std::nullopt;
  }

 private:
  /// Matches the first `count` operations of `before`, from the last.
  bool match(Binding binding, std::size_t count) {
    if (count == 0) return solve(binding);
    const Op& wanted = pattern_.before[count - 1].op;
    std::optional<ValueId>& value = binding[inputs_ + count - 1];
    if (!value) {
      for (std::size_t index = 0; index < graph_.ops.size() && tries_ > 0; ++index) {
        if (graph_.ops[index].kind != wanted.kind || std::ranges::count(binding, value_id(index)) > 0) continue;
        value = value_id(index);
        if (--tries_; match(binding, count)) return true;
      }
      return false;
    }
    const Op& op = graph_[*value];
    if (op.kind != wanted.kind || op.kernel != wanted.kernel || is_pinned(op) || is_new_[index_of(*value)] ||
        loops_[index_of(*value)] != loops_[anchor_])
      return false;
    const auto binds = [&](ValueId name, ValueId operand) {
      std::optional<ValueId>& known = binding[index_of(name)];
      return (known = known.value_or(operand)) == operand;
    };
    return std::ranges::equal(wanted.operands, op.operands, binds) && match(binding, count - 1);
  }

  bool solve(const Binding& binding) {
    if (std::ranges::count(binding, std::optional<ValueId>{}) > 0) return false;
    RuleEquations equations(rule_);
    for (std::size_t name = 0; name < binding.size(); ++name) {
      const Op& op = graph_[*binding[name]];
      for (const auto& [key, list] : (name < inputs_ ? pattern_.inputs[name] : pattern_.before[name - inputs_]).lists) {
        if (list.size() != op.type.shape.size()) return false;
        for (std::size_t axis = 0; axis < list.size(); ++axis) {
          const RuleEquations::Equation equation{&list[axis], nullptr, attribute(op, key, axis)};
          // Several stops give one slice, if it skips elements.
          key == "stop" && std::abs(op.step[axis]) != 1 ? equations.hint(equation) : equations.add(equation);
        }
      }
    }
    return equations.solve([&](RuleValues values) { return is_solution(binding, values) && rewrite(binding, values); });
  }

  std::int64_t attribute(const Op& op, const std::string& key, std::size_t axis) const {
    if (key == "start") return op.start[axis];
    if (key == "step") return op.step[axis];
    if (key == "stop") return slice_stop(op)[axis];
    if (key == "before") return op.before[axis];
    return key == "after" ? pad_after(graph_, op)[axis] : op.type.shape[axis];
  }

  bool is_solution(const Binding& binding, RuleValues values) const {
    auto before = unless_refused([&] { return instantiate(rule_, pattern_.before, values); });
    if (!before) return false;
    for (std::size_t name = 0; name < binding.size(); ++name) {
      const Op& found = graph_[*binding[name]];
      Op& made = before->ops[name];
      made.name = found.name;
      made.operands = found.operands;
      if (name < inputs_ ? made.type != found.type : made != found) return false;
    }
    return true;
  }

  bool rewrite(const Binding& binding, RuleValues values) {
    const Graph after = instantiate(rule_, pattern_.after, values);
    std::map<std::string, ValueId> replaced;
    std::size_t place = 0;
    for (std::size_t name = inputs_; name < binding.size(); ++name) {
      const std::string& output = pattern_.before[name - inputs_].op.name;
      if (std::ranges::count(pattern_.outputs, output) == 0) continue;
      if (std::ranges::any_of(replaced, [&](const auto& other) { return other.second == *binding[name]; }))
        return false;
      replaced[output] = *binding[name];
      place = std::max(place, index_of(*binding[name]) + 1);
    }
    if (std::any_of(binding.begin(), binding.begin() + std::ssize(pattern_.inputs),
                    [&](auto value) { return index_of(*value) >= place; }))
      return false;

    // Old operations are numbered anew in `renamed`, and those of `after` in `placed`.
    Graph result{
        graph_.name, graph_.machine, {graph_.ops.begin(), graph_.ops.begin() + static_cast<std::ptrdiff_t>(place)}};
    const std::size_t added = pattern_.after.size();
    std::vector<ValueId> renamed(graph_.ops.size());
    for (std::size_t index = 0; index < renamed.size(); ++index)
      renamed[index] = value_id(index < place ? index : index + added);
    const auto placed = [&](ValueId value) {
      return index_of(value) < inputs_ ? *binding[index_of(value)] : value_id(place + index_of(value) - inputs_);
    };
    std::vector<bool> doomed(graph_.ops.size() + added);
    for (std::size_t name = inputs_; name < binding.size(); ++name)
      doomed[index_of(renamed[index_of(*binding[name])])] = true;
    FreshNames names(graph_);
    for (Op op : std::span(after.ops).subspan(inputs_, added)) {
      std::ranges::transform(op.operands, op.operands.begin(), placed);
      const auto old = replaced.find(op.name);
      if (old != replaced.end()) renamed[index_of(old->second)] = value_id(result.ops.size());
      op.name = old != replaced.end() ? graph_[old->second].name : names.like(op.name);
      result.ops.push_back(std::move(op));
    }
    for (Op op : std::span(graph_.ops).subspan(place)) {
      for (ValueId& operand : op.operands) operand = renamed[index_of(operand)];
      result.ops.push_back(std::move(op));
    }
    spare_operands(result, doomed);
    // An output is read before its replacement stands.
    if (std::ranges::any_of(replaced, [&](const auto& output) { return !doomed[index_of(output.second)]; }))
      return false;

    is_new_.insert(is_new_.begin() + static_cast<std::ptrdiff_t>(place), added, true);
    anchor_ += anchor_ >= place ? added + 1 : 1;
    for (std::size_t index = doomed.size(); index-- > 0;) {
      if (!doomed[index]) continue;
      is_new_.erase(is_new_.begin() + static_cast<std::ptrdiff_t>(index));
      if (index < anchor_) --anchor_;
    }
    remove_ops(result, doomed);
    graph_ = std::move(result);
    loops_ = enclosing_loops(graph_);
    return true;
  }

  Graph graph_;
  const Rule& rule_;
  const RuleGraph& pattern_;
  std::size_t inputs_;
  std::vector<bool> is_new_;  ///< What a rewrite has made is not matched again, so the sweep ends.
  std::vector<std::optional<std::size_t>> loops_;
  std::size_t anchor_ = 0;  ///< What the last operation of `before` stands for.
  int tries_ = 0;
};

}  // namespace

Graph apply_rule(const Graph& graph, const Rule& rule) {
  Graph adopted = graph;
  if (!adopt_kernels(adopted.machine, rule, [](const std::string&) { return false; })) return graph;
  return Sweep(std::move(adopted), rule).run().value_or(graph);
}

}  // namespace tileproof
