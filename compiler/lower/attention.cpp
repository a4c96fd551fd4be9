

#include "compiler/ir/lists.h"
#include "compiler/lower/lowerings.h"
#include "compiler/plan/attention_layouts.h"

namespace tileproof {
namespace {

Storage in_panels(Shape extents) {
  Storage storage{kF16, extents, extents, {OrderKind::AmpLeft}};
  storage.physical.back() = round_up(extents.back(), kPanelColumns);
  return storage;
}

Storage with_columns(const Storage& storage, std::int64_t columns) {
  Shape extents = storage.logical;
  extents.back() = columns;
  return in_panels(std::move(extents));
}

/// The same buffers, as a tensor in which their padding counts as elements.
Sharded with_padding(const Sharded& tensor) {
  Layout layout = tensor.layout;
  for (std::size_t axis = 0; axis < layout.parts.size(); ++axis) {
    for (std::int64_t& run : layout.parts[axis]) run = round_up(run, layout.align[axis]);
  }
  Sharded padded = unallocated(layout);
  padded.buffers = tensor.buffers;
  return padded;
}

class AttentionLowering {
 public:
  AttentionLowering(Emitter& emitter, const Graph& graph, const Op& op)
      : emitter_(emitter),
        graph_(graph),
        op_(op),
        layouts_(graph, op),
        scale_(score_scale(graph, op)),
        width_(op.type.shape.back() / op.heads) {}

  void emit(std::span<const Sharded* const> operands, const Sharded& result) {
    Op transpose{.kind = OpKind::Transpose, .perm = numbers_from(0, std::ssize(op_.type.shape))};
    std::swap(transpose.perm.back(), transpose.perm.end()[-2]);
    const bool queries_are_ready = is_ready(0, layouts_.queries());
    for (std::size_t position = queries_are_ready ? 1 : 0; position < operands.size(); ++position)
      emitter_.await(*operands[position]);
    const Sharded queries =
        queries_are_ready ? *operands[0] : moved("_queries", {OpKind::Copy}, *operands[0], layouts_.queries(), false);
    const Sharded keys = moved("_keys", transpose, *operands[1], layouts_.keys(), is_ready(1, layouts_.staged_keys()));
    const Sharded values =
        moved("_values", {OpKind::Copy}, *operands[2], layouts_.values(), is_ready(2, layouts_.staged_values()));

    const std::int64_t blocks = std::ssize(layouts_.key_blocks());
    const std::int64_t rows = std::ssize(layouts_.rows());
    for (std::int64_t block = 0; block < blocks; ++block) {
      partials_.push_back(emitter_.allocate(op_.name + "_partial", kF16, layouts_.of_block(block, width_)));
      statistics_.push_back(unallocated(layouts_.of_block(block, kRowStatistics)));
      for (std::int64_t part = 0; part < std::ssize(queries.boxes); ++part) {
        const std::int64_t head = part % op_.heads;
        const std::int64_t row = part / op_.heads % rows;
        const std::int64_t entry = part / op_.heads / rows;
        attend(queries.replicas(part)[block], keys.replicas((entry * op_.heads + head) * blocks + block)[row],
               values.replicas((entry * blocks + block) * op_.heads + head)[row], partials_.back().buffers[part]);
      }
    }
    merge(result);
  }

 private:
  /// Whether the operand lies in this layout with zero padding. The host leaves junk in that of an input.
  bool is_ready(std::size_t position, const Layout& layout) const {
    const Op& operand = graph_[op_.operands[position]];
    return operand.layout == layout && (is_move(operand.kind) || operand.kind == OpKind::Param);
  }

  /// Staged operands travel in `whole_panels`: nothing then needs clearing, and an odd last key splits no word.
  Sharded moved(const std::string& suffix, const Op& move, const Sharded& from, const Layout& layout,
                bool whole_panels) {
    const Sharded to = emitter_.allocate(op_.name + suffix, kF16, layout);
    const Sharded source = whole_panels ? with_padding(from) : from;
    Sharded target = whole_panels ? with_padding(to) : to;
    lower_move(emitter_, move, std::array{&source}, target);
    return to;
  }

  void attend(BufferId queries, BufferId keys, BufferId values, BufferId partial) {
    const Tile tile = emitter_.program()[queries].tile;
    const Storage scored =
        with_columns(emitter_.program()[queries].storage, emitter_.program()[keys].storage.logical.back());
    const BufferId scores = emitter_.buffer(op_.name + "_scores", tile, scored);
    const BufferId softened =
        emitter_.buffer(op_.name + "_weights", tile, with_columns(scored, scored.physical.back() + kRowStatistics));
    emitter_.step(Call{Kernel::Gemm, scores, {queries, emitter_.as_matrix(keys)}});
    emitter_.step(Call{.kernel = Kernel::BlockSoftmax, .result = softened, .operands = {scores}, .scale = scale_});
    emitter_.step(
        Call{Kernel::Gemm, partial, {emitter_.view("_keys", softened, 0, scored), emitter_.as_matrix(values)}});
    statistics_.back().buffers.push_back(
        emitter_.view("_statistics", softened, physical_bytes(scored), with_columns(scored, kRowStatistics)));
  }

  /// Brings `box` of each block's tensor to one tile, as [blocks, rows, columns].
  BufferId stacked_up(const std::string& suffix, const std::vector<Sharded>& sources, const Box& box, Tile tile,
                      bool panels) {
    const std::int64_t rank = std::ssize(box.origin);
    const Shape extents{std::ssize(sources), box.extents[rank - 2], box.extents.back()};
    const Storage storage = panels ? in_panels(extents) : dense_storage(kF16, extents);
    const BufferId stack = emitter_.buffer(op_.name + suffix, tile, storage);
    std::vector<Piece> pieces;
    pieces.reserve(sources.size());
    for (const Sharded& source : sources) {
      pieces.push_back(
          {&source,
           {{std::ssize(pieces), 0, 0}, {1, extents[1], extents[2]}, box.origin, {0, rank - 2, rank - 1}, {0, 1, 1}}});
    }
    gather(emitter_, {&stack, 1}, storage, pieces);
    return stack;
  }

  void merge(const Sharded& result) {
    std::vector<Call> merges;
    for (std::size_t part = 0; part < result.boxes.size(); ++part) {
      const Tile tile = result.layout.tiles[part];
      Box box = result.boxes[part];
      const BufferId partials = stacked_up("_stack", partials_, box, tile, true);
      box.origin.back() = box.origin.back() / width_ * kRowStatistics;
      box.extents.back() = kRowStatistics;
      merges.push_back({.kernel = Kernel::Merge,
                        .result = result.buffers[part],
                        .operands = {partials, stacked_up("_sums", statistics_, box, tile, false)},
                        .scale = scale_});
    }
    for (Call& call : merges) emitter_.step(std::move(call));
  }

  Emitter& emitter_;
  const Graph& graph_;
  const Op& op_;
  AttentionLayouts layouts_;
  float scale_;
  std::int64_t width_;
  std::vector<Sharded> partials_;  ///< One for each block of keys.
  std::vector<Sharded> statistics_;
};

}  // namespace

void lower_attention(Emitter& emitter, const Graph& graph, const Op& op, std::span<const Sharded* const> operands,
                     Sharded& result) {
  AttentionLowering(emitter, graph, op).emit(operands, result);
}

}  // namespace tileproof
