#include "compiler/ir/tile_program.h"
#include "smt/validate/labels/kernel_labels.h"

namespace tileproof::smt {

Factors factors_of(Store& store, ElementType element, const Labels& from, const Vectors& where) {
  std::vector<Labels> vectors(where.count);
  for (std::int64_t index = 0; index < where.count; ++index) {
    vectors[index].append(from, where.first + index * where.distance, where.length, where.step);
    store.budget().tick(vectors[index].runs().size());
  }
  return {store.terms(), element, vectors};
}

Labels label_attention(Store& store, const Graph& graph, const Op& attention, std::int64_t key_block,
                       const std::array<const Labels*, 3>& operands, Finite finite,
                       const std::function<void(const Labels&)>& on_inner_value) {
  const Shape& key_shape = graph[attention.operands[1]].type.shape;
  const std::int64_t queries = attention.type.shape.end()[-2];
  const std::int64_t keys = key_shape.end()[-2];
  const std::int64_t key_pitch = key_shape.back();
  const std::int64_t value_pitch = attention.type.shape.back();
  const std::int64_t depth = key_pitch / attention.heads;
  const std::int64_t width = value_pitch / attention.heads;
  const float scale = score_scale(graph, attention);
  const auto multiply = [&](Factors& rows, Factors columns) {
    Labels products = store.dot_products().multiply(rows, columns, panel_lanes(kF16), finite);
    on_inner_value(products);
    return products;
  };

  const auto label_head = [&](std::int64_t entry, std::int64_t head) {
    Factors asking =
        factors_of(store, kF16, *operands[0], {entry * queries * key_pitch + head * depth, queries, key_pitch, depth});
    Labels partials;
    Labels statistics;
    for (std::int64_t first = 0; first < keys; first += key_block) {
      const std::int64_t count = std::min(key_block, keys - first);
      const std::int64_t row = entry * keys + first;
      const Labels scores = multiply(
          asking, factors_of(store, kF16, *operands[1], {row * key_pitch + head * depth, count, key_pitch, depth}));
      const Labels weights = store.rows().block_softmax(scores, count, scale);
      on_inner_value(weights);
      const std::int64_t pitch = weights.size() / queries;
      for (std::int64_t end = pitch; end <= weights.size(); end += pitch)
        statistics.append(weights, end - kRowStatistics, kRowStatistics);
      Factors weighing = factors_of(store, kF16, weights, {0, queries, pitch, count});
      const Labels weighed = multiply(
          weighing,
          factors_of(store, kF16, *operands[2], {row * value_pitch + head * width, width, 1, count, value_pitch}));
      partials.append(weighed, 0, weighed.size());
    }
    return store.rows().merge(partials, statistics, queries, width, scale);
  };

  Labels result;
  for (std::int64_t entry = 0; entry * queries * key_pitch < operands[0]->size(); ++entry) {
    std::vector<Labels> heads(attention.heads);
    for (std::int64_t head = 0; head < attention.heads; ++head) heads[head] = label_head(entry, head);
    for (std::int64_t query = 0; query < queries; ++query) {
      for (const Labels& head : heads) result.append(head, query * width, width);
    }
  }
  return result;
}

}  // namespace tileproof::smt
