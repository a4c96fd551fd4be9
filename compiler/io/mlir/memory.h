// Tensors and memrefs while a function runs. Both are views of a buffer; a tensor's buffer is written only while it is
// made.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "compiler/io/mlir/terms.h"
#include "compiler/io/mlir/types.h"

namespace tileproof::mlir {

/// Behaviour that MLIR leaves undefined. Like that of Unsupported, the message goes on from an operation's name.
struct Fault : std::runtime_error {
  enum class Kind { Bounds, Lifetime, Race, Operands };
  Fault(Kind which, const std::string& message) : std::runtime_error(message), kind(which) {}
  Kind kind;
};

struct Datum {
  enum class Kind : std::uint8_t {
    Junk,     ///< `bits` is the line that made it, its complement once it is used, or kOnOnePath.
    Integer,  ///< Extended by its sign, so that true is -1.
    Term,
    Address,      ///< `bits` is the number of a buffer.
    Layout,       ///< An integer that depends on a `?` of a layout, of which only a few values are tried.
    Unspecified,  ///< Memory that the function has handed over, and that may hold anything.
    Gap,          ///< Between the elements of a strided buffer.
  };
  Kind kind{};
  std::int64_t bits = 0;
  bool operator==(const Datum&) const = default;
};

/// Marks junk that only one side of a branch on data leaves. That side may never be taken where the value is used.
constexpr std::int64_t kOnOnePath = INT64_MIN;

/// What an operation makes of junk is not known, and yet may not be just anything: `absf` of it is not negative.
constexpr Datum used_junk(std::int64_t bits) { return {Datum::Kind::Junk, bits < 0 ? bits : ~bits}; }

constexpr Datum integer_datum(std::int64_t value) { return {Datum::Kind::Integer, value}; }
constexpr Datum term_datum(TermId id) { return {Datum::Kind::Term, id}; }

struct Cell {
  Datum datum{};
  std::int64_t line = 0;  ///< Of the last write.
  std::uint32_t written_at = 0;
  std::uint32_t read_at = 0;
};

struct Allocation {
  enum class Owner { Heap, Stack, Global, Constant, Borrowed, Tensor };
  Owner owner{};
  std::int64_t number = 0;
  std::vector<Cell> cells{};
  std::shared_ptr<bool> is_live{};  ///< The buffers of one stack frame share it.
  bool is_shared = false;           ///< A tensor that the iterations of an `scf.forall` write.
  std::int64_t writes = 0;
  /// Of a tensor that was made of a memref: that buffer, which must not change while the tensor is used, and its
  /// `writes`.
  std::shared_ptr<const Allocation> lender{};
  std::int64_t lender_writes = 0;
  bool is_cloned = false;  ///< It is either side of a `bufferization.clone`, and the two may be one memory.
  bool has_open_layout = false;
  std::string name{};                        ///< Of one that comes from outside, where its alignment is decided.
  std::int64_t alignment = 1;                ///< In bytes, of any other.
  std::optional<std::size_t> first_taker{};  ///< The id of the first operation that made a tensor of it.
  bool is_restricted = false;                ///< Such an operation has said that it is the only one.
};

/// For a buffer that may be the same memory as `from`.
inline void share_lender(const Allocation& from, Allocation& to) {
  if (!from.lender) return;
  if (to.lender && to.lender != from.lender) throw Unsupported("gives a tensor whose memref depends on data");
  to.lender = from.lender;
  to.lender_writes = from.lender_writes;
}

struct View {
  std::shared_ptr<Allocation> buffer{};
  std::int64_t offset = 0;
  Shape sizes{};
  Shape strides{};
};

/// `a * b + c`. Throws Unsupported if it overflows.
std::int64_t multiply_add(std::int64_t a, std::int64_t b, std::int64_t c = 0);

/// Throws Fault if a size is negative.
std::int64_t count_of(const Shape& sizes);

/// False only if no two of its elements are the same memory.
bool may_repeat(const View& view);

/// The same elements in the same row-major order, with other sizes.
View reshaped(const View& view, const Shape& sizes);

/// Elements, each as a view of rank 0 with a value, by the number of its buffer and its place there.
using Writes = std::map<std::pair<std::int64_t, std::int64_t>, std::pair<View, Datum>>;

class Memory {
 public:
  /// Counts work toward the limit.
  void spend(std::int64_t work);
  std::int64_t spent() const { return work_; }

  /// Counts elements toward the limit. Those of a buffer stop counting when nothing refers to it.
  void hold(std::int64_t cells);

  /// Calls `visit` with each index below `sizes`, in row-major order.
  void for_each(const Shape& sizes, const auto& visit) {
    std::int64_t count = count_of(sizes);
    spend(count);
    for (Shape index(sizes.size()); count > 0; --count, advance(index, sizes)) visit(std::as_const(index));
  }

  /// Full of junk, and laid out as the type says. Where that is `?`, it is dense.
  View allocate(const Type& type, const Shape& sizes, Allocation::Owner owner = Allocation::Owner::Heap);
  View copy_of(const View& view, const Type& type);
  void free(const View& view);

  /// Throws Fault unless it is live.
  void use(const Allocation& buffer);
  Cell& cell(const View& view, std::span<const std::int64_t> index);
  Datum load(const View& view, std::span<const std::int64_t> index);
  void store(const View& view, std::span<const std::int64_t> index, Datum datum);
  void copy(const View& from, const View& to);

  /// For a destination whose elements are written in no stated order.
  void doubt_repeats(const View& view);

  /// The iterations of a parallel loop run in order, and any two that touch one element must only read it.
  void begin_parallel() { loops_.push_back({now_ + 1, now_ + 1}); }
  void next_iteration() { loops_.back().iteration = ++now_; }
  void end_parallel() { loops_.pop_back(); }

  /// Runs the body of an operation that visits its elements in no stated order. It may not change an older buffer, nor
  /// read one of `outputs`.
  void as_body(std::span<const Allocation* const> outputs, const auto& work) {
    bodies_.push_back({allocations_, outputs});
    work();
    bodies_.pop_back();
  }

  bool is_unordered() const { return !loops_.empty() || !bodies_.empty(); }

  /// A trial runs one side of a branch on data. Its end undoes the writes to older buffers, and returns them.
  void begin_trial() { trials_.push_back({allocations_}); }
  Writes end_trial();
  /// For an effect that cannot be undone.
  void require_no_trial() const;

  /// The number of the newest buffer.
  std::int64_t last_buffer() const { return allocations_; }

  void begin_frame() { frames_.push_back(std::make_shared<bool>(true)); }
  void end_frame();

  std::int64_t line = 0;  ///< Of the operation that is running.

  /// Notes that MLIR allows a run with other results than this one, or gives it no meaning.
  void doubt(std::string_view why);
  const std::string& first_doubt() const { return doubt_; }

  /// Counts the stores to each cell that is in it.
  std::map<const Cell*, std::int64_t> watched;

 private:
  struct Loop {
    std::uint32_t begin;
    std::uint32_t iteration;
  };

  struct Trial {
    std::int64_t last_buffer;
    Writes replaced{};
  };

  struct Body {
    std::int64_t last_buffer;
    std::span<const Allocation* const> outputs;
  };

  void note_change(const Allocation& buffer);
  bool is_concurrent(std::uint32_t time) const;
  void race(const View& view, std::span<const std::int64_t> index, std::string_view what);

  std::int64_t work_ = 0;
  std::int64_t allocations_ = 0;
  std::shared_ptr<std::int64_t> held_ = std::make_shared<std::int64_t>(0);
  std::vector<std::shared_ptr<bool>> frames_;
  std::vector<Loop> loops_;
  std::vector<Trial> trials_;
  std::vector<Body> bodies_;
  std::string doubt_;
  std::uint32_t now_ = 0;
};

/// Watches one operation whose source and destination share a buffer, and whose steps have no stated order.
class Overlap {
 public:
  explicit Overlap(Memory& memory) : memory_(memory) {}
  void next_step() { ++step_; }
  void note(const View& view, std::span<const std::int64_t> index, bool writes);

 private:
  Memory& memory_;
  std::int64_t step_ = 1;
  std::map<const Cell*, std::array<std::int64_t, 2>> first_steps_;  ///< That read it, and that wrote it.
};

}  // namespace tileproof::mlir
