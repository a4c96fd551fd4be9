// What the operations on tensors and those on memrefs have in common.
#pragma once

#include "compiler/io/mlir/executor.h"

namespace tileproof::mlir {

/// The part of a view that an operation's offsets, sizes and strides choose. Their operands begin at `next`. It has
/// the rank of `type`, which may leave out dimensions of size 1.
View slice_of(Executor& run, const Operation& op, const View& whole, std::size_t next, const Type& type);

/// The sizes of the result, with the operands from `next` on for each `?`.
Shape result_sizes(const Executor& run, const Operation& op, std::size_t next = 0);

/// Holds an element of a memref to the operation's `alignment`, if it has one. No index stands for the first element.
void check_alignment(Executor& run, const Operation& op, std::size_t memref, const Shape& index = {});

/// Where an operation writes the operand at this place: the memref itself, or a copy of the tensor.
View destination(Executor& run, const Operation& op, std::size_t at);

}  // namespace tileproof::mlir
