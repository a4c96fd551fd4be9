#include "compiler/lower/sums.h"

#include <array>

#include "compiler/kernels/reduce.h"
#include "compiler/lower/moves.h"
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
  Reduction(Emitter& emitter, const Op& op, Contributor contributor, Sharded& result)
      : emitter_(emitter), op_(op), contributor_(std::move(contributor)), result_(result) {}

  void emit(std::int64_t contributors) {
    if (contributors == 1) {
      for (std::size_t part = 0; part < result_.boxes.size(); ++part) {
        gather_or_pack(emitter_, result_.replicas(part), std::array{contributor_(0, result_.boxes[part])});
      }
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
    for (std::size_t shard = 0; shard < result_.buffers.size(); ++shard) {
      const Span whole = whole_span(emitter_.program(), result_.buffers[shard]);
      emitter_.step(Copy{whole, plain_span(sums[0].buffers[shard], 0, whole.width)});
    }
  }

 private:
  std::int64_t seed(std::size_t part) const { return op_.sum_order->seeds[part]; }

  /// The kernel adds physical arrays, so these are flat: one row of whole granules for each of `depth` contributors,
  /// or a single bare row.
  Sharded like_result(const std::string& suffix, std::int64_t depth) {
    Sharded flat{.layout = {.replicas = result_.layout.replicas}};
    for (const BufferId shard : result_.buffers) {
      const Buffer& buffer = emitter_.program()[shard];
      const std::int64_t width = round_up(element_count(buffer.storage.physical), kReduceGranule);
      const Shape shape = depth == 0 ? Shape{width} : Shape{depth, width};
      flat.buffers.push_back(emitter_.buffer(buffer.name + suffix, buffer.tile, dense_storage(kF16, shape)));
    }
    return flat;
  }

  template <typename Pick>
  void fetch(const Sharded& into, std::int64_t depth, const Pick& pick) {
    for (std::size_t part = 0; part < result_.boxes.size(); ++part) {
      const Storage geometry = emitter_.program()[result_.replicas(part)[0]].storage;
      const Bytes pitch = physical_bytes(emitter_.program()[into.replicas(part)[0]].storage) / depth;
      std::vector<Piece> pieces;
      for (std::int64_t slot = 0; slot < depth; ++slot) {
        pieces.push_back(contributor_(pick(part, slot), result_.boxes[part]));
        pieces.back().base = slot * pitch;
      }
      gather(emitter_, into.replicas(part), geometry, pieces);
    }
  }

  Emitter& emitter_;
  const Op& op_;
  Contributor contributor_;
  Sharded& result_;
};

}  // namespace

void lower_matmul(Emitter& emitter, const Graph& graph, const Op& op, const Sharded& left, const Sharded& right,
                  Sharded& result) {
  const MatmulLayouts layouts(*op.grid, graph[op.operands[0]].type, graph[op.operands[1]].type, graph.machine);
  const Grid& grid = layouts.grid();
  const bool direct = grid.k == 1 && result.layout == layouts.partial(0);
  std::vector<Sharded> partials;
  partials.reserve(grid.k);
  for (std::int64_t k = 0; k < grid.k; ++k) {
    partials.push_back(direct ? result : emitter.allocate(op.name + "_partial", kF16, layouts.partial(k)));
    // Each matrix of a batch has rows of its own.
    for (std::int64_t row = 0; row < layouts.matrices() * grid.rows; ++row) {
      for (std::int64_t column = 0; column < grid.columns; ++column) {
        const BufferId weights =
            right.replicas((row / grid.rows * grid.k + k) * grid.columns + column)[row % grid.rows];
        emitter.step(Call{Kernel::Gemm,
                          partials.back().buffers[row * grid.columns + column],
                          {left.replicas(row * grid.k + k)[column], emitter.as_matrix(weights)}});
      }
    }
  }
  if (direct) return;
  const auto contributor = [&](std::int64_t k, const Box& box) { return same_box(partials[k], box); };
  Reduction(emitter, op, contributor, result).emit(grid.k);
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
  Reduction(emitter, op, contributor, result).emit(contributor_count(graph, op));
}

}  // namespace tileproof
