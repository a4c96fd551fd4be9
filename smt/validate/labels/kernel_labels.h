// What each kernel computes, as labels. The call must have passed the static rules.
#pragma once

#include "compiler/ir/graph.h"
#include "compiler/kernels/families.h"
#include "smt/validate/labels/store.h"

namespace tileproof::smt {

/// The buffers whose physical bytes the call is given: its operands, then its result if it accumulates.
std::vector<BufferId> inputs_of(const Call& call);

/// The logical extents of one of those inputs, and with them any padding that enters the result's logical elements.
Shape needed_extents(const TileProgram& program, const Call& call, std::size_t input);

/// All the physical bytes of the result.
Piece label_call(Store& store, const TileProgram& program, const Call& call, const std::vector<Contents>& inputs,
                 Finite finite);

/// All the bytes of a fill that is not empty.
Piece label_fill(Store& store, const TileProgram& program, const Fill& fill);

/// The bytes of all the destinations, one after another. There must be some.
Piece label_opaque(Store& store, const Opaque& call, const std::vector<Contents>& inputs, Finite finite);

/// A formula kernel, on labels and on what a call of it reads. That must write something.
Labels label_formula(Store& store, const FormulaUse& use, std::span<const Labels> operands, std::int64_t results);
Piece label_formula(Store& store, const TileProgram& program, const Opaque& call, const std::vector<Contents>& inputs);

/// Where the rows or the columns of a matrix lie in a sequence of labels.
struct Vectors {
  std::int64_t first;
  std::int64_t count;
  std::int64_t distance;  ///< From one vector to the next.
  std::int64_t length;
  std::int64_t step = 1;  ///< Within a vector.
};

Factors factors_of(Store& store, ElementType element, const Labels& from, const Vectors& where);

/// The labels of a graph's attention, made of the same steps as its lowering.
/// From the labels of its queries, keys and values, with the keys cut into blocks of `key_block`.
Labels label_attention(Store& store, const Graph& graph, const Op& attention, std::int64_t key_block,
                       const std::array<const Labels*, 3>& operands, Finite finite,
                       const std::function<void(const Labels&)>& on_inner_value);

}  // namespace tileproof::smt
