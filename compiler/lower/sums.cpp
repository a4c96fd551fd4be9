
#include <algorithm>
#include <array>

#include "compiler/ir/lists.h"
#include "compiler/kernels/costs.h"
#include "compiler/lower/lowerings.h"
#include "compiler/plan/matmul_layouts.h"

namespace tileproof {
namespace {

/// What contributor `index` gives to a box of the result.
using Contributor = std::function<Piece(std::int64_t index, const Box& box)>;

/// Each part of the result starts from its seed. Each stage then costs one exchange, which brings a dense stack of
/// contributors, and one kernel, which adds them into the other of two accumulators.
///
///     seed -> sum[0] --+--> sum[1] --+--> sum[0] -> result
///              stack --+     stack --+
class Reduction {
 public:
  /// Of these `parts` of the result.
  Reduction(Emitter& emitter, const Op& op, Contributor contributor, Sharded& result, std::vector<std::size_t> parts)
      : emitter_(emitter), op_(op), contributor_(std::move(contributor)), result_(result), parts_(std::move(parts)) {
    for (const std::size_t part : parts_) std::ranges::copy(result.replicas(part), std::back_inserter(shards_));
  }

  void emit(std::int64_t contributors) {
    if (contributors == 1) {
      for (const std::size_t part : parts_)
        gather_or_pack(emitter_, result_.replicas(part), std::array{contributor_(0, result_.boxes[part])});
      return emitter_.writes(result_);
    }
    std::array<Sharded, 2> sums{like_result("_seed", 0), like_result("_sum", 0)};
    fetch(sums[0], 1, [&](std::size_t part, std::int64_t) { return seed(part); });
    for (std::int64_t first = 0; first < contributors - 1; first += op_.stage) {
      const std::int64_t depth = std::min(op_.stage, contributors - 1 - first);
      const Sharded stack = like_result("_stack", depth);
      fetch(stack, depth,
            [&](std::size_t part, std::int64_t slot) { return first + slot + (first + slot >= seed(part) ? 1 : 0); });
      for (std::size_t shard = 0; shard < stack.buffers.size(); ++shard) {
        emitter_.step(Call{Kernel::Reduce, sums[1].buffers[shard], {sums[0].buffers[shard], stack.buffers[shard]}});
      }
      std::swap(sums[0], sums[1]);
    }
    for (std::size_t shard = 0; shard < shards_.size(); ++shard) {
      const Span whole = whole_span(emitter_.program(), shards_[shard]);
      emitter_.step(Copy{whole, plain_span(sums[0].buffers[shard], 0, whole.width)});
    }
  }

 private:
  std::int64_t seed(std::size_t part) const { return op_.sum_order->seeds[part]; }

  /// The kernel adds physical arrays, so these are flat: one row of whole granules for each of `depth` contributors,
  /// or a single bare row.
  Sharded like_result(const std::string& suffix, std::int64_t depth) {
    Sharded flat{.layout = {.replicas = result_.layout.replicas}};
    for (const BufferId shard : shards_) {
      const Buffer& buffer = emitter_.program()[shard];
      const std::int64_t width = round_up(element_count(buffer.storage.physical), kReduceGranule);
      const Shape shape = depth == 0 ? Shape{width} : Shape{depth, width};
      flat.buffers.push_back(emitter_.buffer(buffer.name + suffix, buffer.tile, dense_storage(kF16, shape)));
    }
    return flat;
  }

  template <typename Pick>
  void fetch(const Sharded& into, std::int64_t depth, const Pick& pick) {
    for (std::size_t at = 0; at < parts_.size(); ++at) {
      const std::size_t part = parts_[at];
      const Storage geometry = emitter_.program()[result_.replicas(part)[0]].storage;
      const Bytes pitch = physical_bytes(emitter_.program()[into.replicas(at)[0]].storage) / depth;
      std::vector<Piece> pieces;
      for (std::int64_t slot = 0; slot < depth; ++slot) {
        pieces.push_back(contributor_(pick(part, slot), result_.boxes[part]));
        pieces.back().base = slot * pitch;
      }
      gather(emitter_, into.replicas(at), geometry, pieces);
    }
  }

  Emitter& emitter_;
  const Op& op_;
  Contributor contributor_;
  Sharded& result_;
  std::vector<std::size_t> parts_;
  std::vector<BufferId> shards_;  ///< Every replica of those parts.
};

/// The rows of the grid that run in one round. Each matrix of a batch has rows of its own.
Shape rows_in_round(const MatmulLayouts& layouts, std::int64_t round) {
  const std::int64_t all = layouts.grid().rows;
  Shape rows;
  for (std::int64_t matrix = 0; matrix < layouts.matrices(); ++matrix) {
    for (std::int64_t row = round * layouts.rows_at_once(); row < std::min(all, (round + 1) * layouts.rows_at_once());
         ++row)
      rows.push_back(matrix * all + row);
  }
  return rows;
}

/// Brings the `blocks` of the left operand that these rows of the grid multiply.
void fetch_blocks(Emitter& emitter, const Sharded& left, const Sharded& blocks, const Shape& rows, std::int64_t k) {
  emitter.await(left);
  for (const std::int64_t row : rows) {
    for (std::int64_t part = row * k; part < (row + 1) * k; ++part)
      gather_or_pack(emitter, blocks.replicas(part), std::array{same_box(left, blocks.boxes[part])});
  }
}

}  // namespace

void lower_matmul(Emitter& emitter, const Graph& graph, const Op& op, const Sharded& left, const Sharded& right,
                  Sharded& result) {
  const TensorType& left_type = graph[op.operands[0]].type;
  const MatmulLayouts layouts(graph, op);
  const Grid& grid = layouts.grid();
  const bool in_rounds = layouts.rounds() > 1;
  const Sharded fetched =
      in_rounds ? emitter.allocate(op.name + "_left", left_type.element, layouts.left()) : Sharded{};
  const Sharded& blocks = in_rounds ? fetched : left;
  const bool direct = grid.k == 1 && result.layout == layouts.partial(0);
  std::vector<std::vector<std::size_t>> completed(layouts.rounds());
  for (std::size_t part = 0; part < result.boxes.size(); ++part)
    completed[layouts.round_completing(result.boxes[part])].push_back(part);
  std::vector<Sharded> partials;
  partials.reserve(grid.k);
  const auto contributor = [&](std::int64_t k, const Box& box) { return same_box(partials[k], box); };
  for (std::int64_t round = 0; round < layouts.rounds(); ++round) {
    const Shape rows = rows_in_round(layouts, round);
    if (in_rounds) fetch_blocks(emitter, left, blocks, rows, grid.k);
    for (std::int64_t k = 0; k < grid.k; ++k) {
      if (round == 0)
        partials.push_back(direct ? result : emitter.allocate(op.name + "_partial", kF16, layouts.partial(k)));
      for (const std::int64_t row : rows) {
        for (std::int64_t column = 0; column < grid.columns; ++column) {
          const BufferId weights = right.replicas((row / grid.rows * grid.k + k) * grid.columns +
                                                  column)[row % grid.rows % layouts.rows_at_once()];
          emitter.step(Call{Kernel::Gemm,
                            partials[k].buffers[row * grid.columns + column],
                            {blocks.replicas(row * grid.k + k)[column], emitter.as_matrix(weights)}});
        }
      }
    }
    if (!direct && !completed[round].empty())
      Reduction(emitter, op, contributor, result, completed[round]).emit(grid.k);
  }
}

void lower_sum(Emitter& emitter, const Graph& graph, const Op& op, const Sharded& operand, Sharded& result) {
  const auto contributor = [&](std::int64_t index, const Box& box) {
    Piece piece = same_box(operand, box);
    Mapping& mapping = piece.mapping;
    if (operand.cuts.size() == 1) {
      mapping.from_origin = {index};
      mapping.from_step = {0};
      return piece;
    }
    mapping.from_origin.insert(mapping.from_origin.begin() + op.axis, index);
    for (std::int64_t& axis : mapping.from_axis) axis += axis >= op.axis ? 1 : 0;
    return piece;
  };
  emitter.await(operand);
  auto parts = numbers_from<std::size_t>(0, std::ssize(result.boxes));
  Reduction(emitter, op, contributor, result, std::move(parts)).emit(contributor_count(graph, op));
}

}  // namespace tileproof
