// Kernel calls with every address and extent worked out, so that running one needs no look at the program.
//
// A new kernel takes a struct here (or, if it has the shape of one, a row of VectorKernels), a case in `bind_call` and
// an `execute`.
#pragma once

#include "sim/kernels/moves.h"
#include "sim/kernels/vector_kernels.h"
#include "sim/sram.h"

namespace tileproof::sim {

struct BoundFill {
  Location first;
  FillCall call;
};

/// A local copy, or one end of a transfer.
struct BoundCopy {
  Location to, from;
  Rows rows;
};

struct BoundGemm {
  Location y, a, w;
  GemmShape shape;
};

struct BoundReduce {
  Location y, seed, stack;
  std::int64_t count, partials;
};

/// `b` has `width` elements, and repeats for each of the `rows`.
struct BoundBinary {
  VectorKernels::Binary* VectorKernels::* kernel;
  Location y, a, b;
  std::int64_t rows, width;
};

struct BoundGelu {
  Location y, x;
  std::int64_t count;
};

struct BoundCast {
  VectorKernels::Unary* VectorKernels::* kernel;
  Location y, x;
  std::int64_t count;
};

struct BoundPack {
  Location y, x;
  Bytes cleared;  ///< All of `y` if it has padding, and otherwise nothing.
  std::unique_ptr<const Rearrangement> elements;
};

using BoundCall =
    std::variant<BoundFill, BoundCopy, BoundGemm, BoundReduce, BoundBinary, BoundGelu, BoundCast, BoundPack>;

/// Each binds a step that runs on `trips` trips of the outermost loop, or throws InternalError. No span may be empty.
BoundCall bind_call(const TileProgram& program, const Sram& sram, const Fill& fill, std::int64_t trips);
BoundCall bind_call(const TileProgram& program, const Sram& sram, const Copy& copy, std::int64_t trips);
BoundCall bind_call(const TileProgram& program, const Sram& sram, const Call& call, std::int64_t trips);

/// The working memory that the call needs, in whole cache lines.
Bytes scratch_bytes(const BoundCall& call);

/// What a call needs that binding cannot know.
struct Context {
  const VectorKernels& kernels;
  std::int64_t trip;
  float* scratch;  ///< The running thread's own.
};

void run_call(const BoundCall& call, const Context& context);

}  // namespace tileproof::sim
