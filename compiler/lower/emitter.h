// Builds a tile program phase by phase.
#pragma once

#include <span>

#include "compiler/ir/graph.h"
#include "compiler/ir/tile_program.h"
#include "compiler/lower/hash_index.h"

namespace tileproof {

/// A tensor of the graph, as buffers.
struct Sharded {
  Layout layout{};
  std::vector<Box> boxes{};         ///< One for each part.
  std::vector<Shape> cuts{};        ///< For each axis, where each run begins, and then the extent.
  std::vector<BufferId> buffers{};  ///< In the order of `layout.tiles`.
  std::size_t phase = 0;            ///< The last phase whose moves write it. 0 for none.

  std::span<const BufferId> replicas(std::size_t part) const {
    return std::span(buffers).subspan(part * layout.replicas, layout.replicas);
  }
};

/// The geometry of a tensor, with no buffers yet.
Sharded unallocated(const Layout& layout);

/// Moves that do not depend on each other share a *phase*: their clears, one exchange, then their local steps.
/// A clear may cover live bytes, so it has to come before every write of its phase.
class Emitter {
 public:
  explicit Emitter(const Graph& graph);

  TileProgram& program() { return program_; }

  /// Named after `hint`, with a number if that is taken.
  BufferId buffer(const std::string& hint, Tile tile, Storage storage);
  Sharded allocate(const std::string& hint, ElementType element, const Layout& layout);

  BufferId view(const std::string& suffix, BufferId parent, Bytes offset, Storage storage);
  /// A buffer whose leading extents are all 1, with only its last two axes.
  BufferId as_matrix(BufferId buffer);

  /// No copy moves a single byte. So FP8 elements that lie at odd places travel *widened*: the buffer's bytes, each
  /// followed by a zero, where every offset is twice what it was. This gives `source` so, from before the exchange.
  BufferId widened(BufferId source);

  /// A widened buffer for `target`, and the call that packs it back.
  std::pair<BufferId, Call> widened_target(BufferId target);

  void clear(const Span& span) { clears_.emplace_back(Fill{span}); }
  void send(Send send);
  void after_exchange(auto step) { local_.emplace_back(std::move(step)); }

  /// Notes that this phase writes `tensor`.
  void writes(Sharded& tensor) const { tensor.phase = phase_; }

  /// Ends the phase if it writes `tensor`, so that moves may read it.
  void await(const Sharded& tensor);

  /// Ends the phase, and appends a step after it.
  void step(Step step);
  void end_phase();

 private:
  TileProgram program_;
  TakenNames names_;
  std::map<std::string, int> next_number_;
  std::size_t phase_ = 1;
  std::map<BufferId, BufferId> widened_;
  std::vector<Step> clears_;
  Exchange exchange_;
  HashIndex send_of_source_;
  std::vector<Step> local_;
};

}  // namespace tileproof
