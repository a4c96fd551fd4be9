// Kernel calls with every address and extent worked out, so that running one needs no look at the program.
#pragma once

#include <functional>
#include <span>

#include "sim/kernels/packing.h"
#include "sim/kernels/rows.h"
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

/// The linear form, which converts padding too.
struct BoundCast {
  Location y, x;
  ElementType to, from;
  std::int64_t count;
  /// Set if padding is converted to FP8. It converts the logical elements alone, since only they count as saturated.
  std::unique_ptr<const Packing> logical;
};

/// A pack, or a cast into panels.
struct BoundPack {
  Location y, x;
  std::unique_ptr<const Packing> packing;
};

/// The logical elements of `x` go to scratch as dense F16 rows, are changed there, and go on to `y`. A kernel thus
/// knows nothing of orders, padding, FP8 or working in place.
struct BoundRows {
  struct Stages {
    Packing gather;
    RowKernel* kernel;
    Packing scatter;
    std::int64_t rows, width;
    std::array<Location, 2> parameters;
    float epsilon;
  };
  Location y, x;
  std::unique_ptr<const Stages> stages;
};

/// Kernels whose operands differ in shape from their result. The operands go to scratch, where `compute` leaves an F16
/// result, to be scattered.
struct BoundStaged {
  struct Stages {
    std::vector<Location> operands{};
    std::vector<Packing> gathers{};  ///< To dense rows. If there are none, operands are read where they lie.
    std::vector<Bytes> offsets{};    ///< In scratch: of each gathered operand, the result, and the working space.
    Bytes scratch_bytes = 0;
    std::optional<Packing> scatter{};
    std::function<void(const VectorKernels&, std::array<std::uint8_t*, 2> operands, std::uint8_t* result, float* work)>
        compute{};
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

using BoundCall = std::variant<BoundFill, BoundCopy, BoundGemm, BoundReduce, BoundElementwise, BoundCast, BoundPack,
                               BoundRows, BoundStaged, BoundOpaque>;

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

/// In staged_call.cpp, for a block_softmax, merge or reduce_pack that its family accepts.
BoundStaged bind_staged(const TileProgram& program, const Sram& sram, const Call& call, std::int64_t trips);
void execute(const BoundStaged& call, const Context& context);

}  // namespace tileproof::sim
