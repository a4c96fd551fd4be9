// Kernel calls with every address and extent worked out, so that running one needs no look at the program.
#pragma once

#include <functional>
#include <span>

#include "sim/kernels/packing.h"
#include "sim/sram.h"

namespace tileproof::sim {

struct BoundFill {
  Location first;
  FillCall call;
  Pattern value{};
};

/// A local copy, or one end of a transfer.
struct BoundCopy {
  Location to, from;
  Rows rows;
  bool sends = false;  ///< It writes to a wire.
};

struct BoundGemm {
  VectorKernels::Gemm* VectorKernels::* kernel;
  Location y, a, w;
  GemmShape shape;
  Bytes element_bytes;  ///< Of the operands.
};

struct BoundReduce {
  Location y, seed, stack;
  std::int64_t count, partials;
};

/// `b` is the last operand. It has `width` elements, and repeats for each of the `rows`.
struct BoundElementwise {
  Kernel kernel;
  Location y, a, b;
  std::int64_t rows, width;
};

/// A pack or a cast.
struct BoundConversion {
  Location y, x;
  ElementType to, from;
  std::int64_t linear_count;  ///< The elements of a linear cast, which converts padding too. Otherwise 0.
  /// Of the logical elements. A linear cast has it only if it converts padding to FP8, since only they count as
  /// saturated.
  std::unique_ptr<const Packing> logical;
};

/// Logical elements go to scratch as dense F16 rows, where `compute` leaves an F16 result, which goes on to `y`. A
/// kernel thus knows nothing of orders, padding, FP8 or working in place.
struct BoundStaged {
  using Operands = std::array<std::uint8_t*, 3>;
  struct Stages {
    std::array<Location, 3> operands{};
    /// Of the first operands, each with its place in scratch. The others are read where they lie.
    std::vector<std::pair<Packing, Bytes>> gathers{};
    Bytes result = 0, work = 0;  ///< Places in scratch.
    Bytes scratch_bytes = 0;
    std::optional<Packing> scatter{};
    std::function<void(const VectorKernels&, Operands operands, std::uint8_t* result, float* work)> compute{};
  };
  Location y;
  std::unique_ptr<const Stages> stages;
};

/// The mixing function that stands in for an opaque kernel.
struct BoundOpaque {
  struct Operand {
    Location first;
    Bytes width, rows, pitch;
    ElementType type;
  };
  std::uint64_t seed;  ///< The state after the name and the destinations' sizes.
  std::vector<Operand> to, from;
  std::shared_ptr<const Formula> formula;  ///< Unless the kernel is opaque.
};

using BoundCall = std::variant<BoundFill, BoundCopy, BoundGemm, BoundReduce, BoundElementwise, BoundConversion,
                               BoundStaged, BoundOpaque>;

/// Each binds a step that runs on `trips` trips of the outermost loop, or throws InternalError. No span may be empty.
BoundCall bind_call(const TileProgram& program, const Sram& sram, const Fill& fill, std::int64_t trips);
BoundCall bind_call(const TileProgram& program, const Sram& sram, const Copy& copy, std::int64_t trips);
BoundCall bind_call(const TileProgram& program, const Sram& sram, const Call& call, std::int64_t trips);

/// Its spans may be empty.
BoundCall bind_call(const TileProgram& program, const Sram& sram, const Opaque& call, std::int64_t trips);

/// The working memory that the call needs, in whole cache lines.
Bytes scratch_bytes(const BoundCall& call);

/// What a call needs that binding cannot know.
struct Context {
  const VectorKernels& kernels;
  std::int64_t trip;
  std::uint8_t* scratch;             ///< The running thread's own. It starts on a cache line.
  std::int64_t& saturated;           ///< Grows by one for each logical element that saturates on its way to FP8.
  std::span<const BoundCall> later;  ///< The calls that this thread is likely to run next. Only a hint.
};

void run_call(const BoundCall& call, const Context& context);

/// In staged_call.cpp, for a call that its family accepts, that reads no padding, and that is no pack or cast.
BoundStaged bind_staged(const TileProgram& program, const Sram& sram, const Call& call, std::int64_t trips);
void execute(const BoundStaged& call, const Context& context);

}  // namespace tileproof::sim
