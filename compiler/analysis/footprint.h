// Which real bytes steps touch, whatever names, views and addresses they use.
#pragma once

#include <span>
#include <unordered_map>

#include "compiler/kernels/byte_set.h"

namespace tileproof {

/// Before placement each root buffer is a memory of its own. After it, each tile's SRAM is one.
using MemoryId = std::uint32_t;

struct Footprint {
  MemoryId memory = 0;
  Span span{};      ///< With its offset counted from the start of the memory, on trip 0.
  Bytes step = 0;   ///< How far it moves with each trip of the outermost loop.
  Bytes limit = 0;  ///< The end of its root buffer, which it never passes.
};

Footprint footprint(const TileProgram& program, const Span& span);

/// Of all its physical bytes.
inline Footprint footprint(const TileProgram& program, BufferId buffer) {
  return footprint(program, whole_span(program, buffer));
}

/// Whether the two can share a byte within one trip.
bool may_overlap(const Footprint& a, const Footprint& b);
bool may_overlap(const TileProgram& program, const Span& a, const Span& b);

/// Every byte that it covers on some trip, and perhaps more if it moves.
ByteSet reach(const Footprint& footprint);

/// The set as spans of this buffer, with evenly spaced ranges of one width joined.
std::vector<Span> spans_of(const ByteSet& bytes, BufferId buffer);

struct Touch {
  std::size_t step = 0;
  Footprint where{};
  bool is_write = false;
};

/// The touches of each memory in program order, a step's reads before its writes.
class TouchIndex {
 public:
  explicit TouchIndex(const TileProgram& program);

  /// The same answers, and faster if only the memories of the `likely` buffers are asked about: the others are indexed
  /// at the first question about one of them. So the program must outlive this, and not change.
  TouchIndex(const TileProgram& program, const std::vector<BufferId>& likely);

  /// Records that `now`, in this order, stands at index `step` in place of `old`. None of them begins or ends a loop.
  void replace(const TileProgram& program, std::size_t step, const Step& old, std::span<const Step> now);

  std::span<const Touch> of(MemoryId memory) const;

  /// Those of the steps from `first` up to, but without, `end`.
  std::span<const Touch> of(MemoryId memory, std::size_t first, std::size_t end) const;

  /// Whether one of those steps may write, or else may read, a byte of `where`.
  bool touched(const Footprint& where, std::size_t first, std::size_t end, bool writes) const;

  /// The same of the steps strictly between two.
  bool written_between(const Footprint& where, std::size_t after, std::size_t before) const {
    return touched(where, after + 1, before, true);
  }
  bool read_between(const Footprint& where, std::size_t after, std::size_t before) const {
    return touched(where, after + 1, before, false);
  }

  /// Whether no loop begins or ends between two steps.
  bool in_one_stretch(std::size_t a, std::size_t b) const { return stretch_[a] == stretch_[b]; }

  struct Loop {
    std::size_t begin = 0;  ///< The Repeat.
    std::size_t end = 0;    ///< The End.
  };

  /// Inner loops come before the loops around them.
  const std::vector<Loop>& loops() const { return loops_; }

  /// Follows `bytes` of a memory from just after `step`, along every way that the program can run, until they are
  /// overwritten. Calls `on_read` with each touch that may read some of them, and those bytes, until it returns false.
  /// Returns the bytes that survive the last step, or nothing if `on_read` stopped it.
  std::optional<ByteSet> follow(MemoryId memory, ByteSet bytes, std::size_t step,
                                const std::function<bool(const Touch&, const ByteSet&)>& on_read) const;

 private:
  void find_loops(const TileProgram& program);
  void add(const TileProgram& program, std::size_t index, const Span& span, bool is_write) const;
  /// Adds the touches of the memories that are put off, or else of the others.
  void add_all(const TileProgram& program, bool put_off) const;
  bool is_put_off(MemoryId memory) const { return memory < put_off_.size() && put_off_[memory]; }

  const TileProgram* program_ = nullptr;  ///< Only if some memories are put off.
  mutable std::vector<bool> put_off_;
  mutable std::vector<std::vector<Touch>> touches_;
  std::vector<std::size_t> stretch_;
  std::vector<Loop> loops_;
};

/// The bytes that the host looks at after the last step: outputs, their promised padding, parameters and kept spans.
class FinalBytes {
 public:
  explicit FinalBytes(const TileProgram& program);
  ByteSet among(MemoryId memory, const ByteSet& bytes) const;
  bool meet(MemoryId memory, const ByteSet& bytes) const { return !among(memory, bytes).empty(); }

 private:
  struct Watched {
    BufferId buffer;
    bool with_padding;
  };
  const TileProgram& program_;
  std::unordered_map<MemoryId, std::vector<Watched>> watched_;
  std::unordered_map<MemoryId, std::vector<ByteRange>> kept_;
};

/// The buffers that the chosen steps touch, some more than once.
std::vector<BufferId> buffers_touched(const TileProgram& program, bool (*is_chosen)(const Step&));

template <typename Form>
bool is_a(const Step& step) {
  return std::holds_alternative<Form>(step);
}

bool has_fill(const TileProgram& program);

/// The program without the marked steps.
void remove_steps(TileProgram& program, const std::vector<bool>& doomed);

}  // namespace tileproof
