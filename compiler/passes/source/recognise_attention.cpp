
#include "compiler/ir/formula.h"
#include "compiler/ir/lists.h"
#include "compiler/passes/source/restructuring.h"
#include "compiler/passes/source/rewriter.h"

namespace tileproof {
namespace {

/// As the matmuls take them: [...,Q,D], [...,D,K] and [...,K,V].
struct Spelling {
  ValueId queries{};
  ValueId keys{};
  ValueId values{};
};

/// The number c, if the formula is `x * c`.
std::optional<float> factor_of(const Formula& formula, const PassContext& context) {
  const std::vector<FormulaNode>& nodes = formula.nodes;
  if (formula.parameters != 1 || nodes.size() != 3 || nodes[0].op != Scalar::Parameter ||
      nodes[1].op != Scalar::Number || !context.holds("formula-multiplies", nodes[2].op == Scalar::Mul)) {
    return std::nullopt;
  }
  return nodes[1].number;
}

std::optional<Spelling> ending_at(const Graph& graph, ValueId last, const std::vector<int>& uses,
                                  const std::vector<std::optional<std::size_t>>& loops, const PassContext& context) {
  if (graph[last].kind != OpKind::Matmul || is_pinned(graph[last])) return std::nullopt;
  ValueId inner = last;
  const auto step_to = [&](OpKind kind) {
    const ValueId next = graph[inner].operands[0];
    // Otherwise the scores would be computed twice, or more often.
    const bool is_its_own = uses[index_of(next)] == 1 && loops[index_of(next)] == loops[index_of(last)];
    if (graph[next].kind != kind || !is_its_own || is_pinned(graph[next])) return false;
    inner = next;
    return true;
  };
  if (!step_to(OpKind::Softmax)) return std::nullopt;
  const Formula* formula = step_to(OpKind::Call) ? formula_of(graph.machine, graph[inner].kernel) : nullptr;
  const std::optional<float> factor = formula != nullptr ? factor_of(*formula, context) : 1;
  if (!factor || !step_to(OpKind::Matmul)) return std::nullopt;

  const Spelling found{graph[inner].operands[0], graph[inner].operands[1], graph[last].operands[1]};
  const Shape& keys = graph[found.keys].type.shape;
  if (keys.size() != graph[found.values].type.shape.size() || keys.back() == 1) return std::nullopt;
  const float scale = score_scale(graph, {.operands = {found.queries}});
  const bool is_legal = context.holds("operands-are-f16", graph[found.queries].type.element == kF16) &&
                        context.holds("same-scale", *factor == scale);
  return is_legal ? std::optional(found) : std::nullopt;
}

/// Whether the last axis of the batch was made by transposing, as that of heads is. A true batch stays one.
bool has_heads(const Graph& graph, ValueId values) {
  if (graph[values].type.shape.size() < 3) return false;
  while (graph[values].kind == OpKind::Reshape || graph[values].kind == OpKind::Slice)
    values = graph[values].operands[0];
  return graph[values].kind == OpKind::Transpose;
}

/// `last` orders the last axes, and counts from the first of those.
ValueId transposed(Rewriter& rewriter, ValueId id, const Shape& last, const std::string& hint) {
  const std::int64_t first = std::ssize(rewriter.shape(id)) - std::ssize(last);
  Shape perm = numbers_from(0, first);
  for (const std::int64_t axis : last) perm.push_back(first + axis);
  return rewriter.add({.kind = OpKind::Transpose, .operands = {id}, .perm = perm}, hint);
}

ValueId by_heads(Rewriter& rewriter, const Spelling& now, const std::string& name) {
  const auto side_by_side = [&](ValueId id, const Shape& last, const std::string& hint) {
    id = transposed(rewriter, id, last, name + hint);
    Shape shape = rewriter.shape(id);
    shape.end()[-2] *= shape.back();
    shape.pop_back();
    return rewriter.reshaped(id, shape);
  };
  const std::int64_t heads = rewriter.shape(now.values).end()[-3];
  const ValueId joined =
      rewriter.add({.kind = OpKind::Attention,
                    .operands = {side_by_side(now.queries, {1, 0, 2}, "_q"), side_by_side(now.keys, {2, 0, 1}, "_k"),
                                 side_by_side(now.values, {1, 0, 2}, "_v")},
                    .heads = heads},
                   name + "_heads");
  Shape apart = rewriter.shape(joined);
  apart.back() /= heads;
  apart.insert(apart.end() - 1, heads);
  return transposed(rewriter, rewriter.reshaped(joined, apart), {1, 0, 2}, name);
}

ValueId with_one_head(Rewriter& rewriter, Spelling now, const std::string& name) {
  // One matrix of keys serves a whole batch of queries.
  if (const Shape shape = rewriter.shape(now.queries); rewriter.shape(now.keys).size() == 2)
    now.queries = rewriter.reshaped(now.queries, {element_count(shape) / shape.back(), shape.back()});
  return rewriter.add({.kind = OpKind::Attention,
                       .operands = {now.queries, transposed(rewriter, now.keys, {1, 0}, name + "_k"), now.values}},
                      name);
}

}  // namespace

Graph recognise_attention(const Graph& graph, const PassContext& context) {
  const std::vector<int> uses = count_uses(graph);
  const auto loops = enclosing_loops(graph);
  Rewriter rewriter(graph);
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    const ValueId id = value_id(index);
    const std::optional<Spelling> found = ending_at(graph, id, uses, loops, context);
    if (!found) {
      rewriter.keep(id);
      continue;
    }
    const Spelling now{rewriter.now(found->queries), rewriter.now(found->keys), rewriter.now(found->values)};
    const std::string& name = graph[id].name;
    const ValueId result =
        has_heads(graph, found->values) ? by_heads(rewriter, now, name) : with_one_head(rewriter, now, name);
    rewriter.replace(id, rewriter.reshaped(result, graph[id].type.shape));
  }
  return std::move(rewriter).finish();
}

Pass recognise_attention_pass() {
  return {.name = "recognise-attention",
          .summary = "make an attention of two matmuls and a softmax",
          .stage = Stage::Source,
          .level = kImportLevel,
          .may_round = true,
          .run = on_form(recognise_attention),
          .conditions = {"formula-multiplies", "operands-are-f16", "same-scale"}};
}

}  // namespace tileproof
