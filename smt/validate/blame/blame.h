// Turns a fault that the labels have found into a report. No verdict depends on anything here.
#pragma once

#include "smt/validate/obligations/survival.h"
#include "smt/validate/walk/walk.h"

namespace tileproof::smt {

/// A byte of `buffer` that the step `reader`, or else the host, needed.
Failure blame_loss(const TileProgram& program, const History& history, const char* obligation,
                   std::optional<std::size_t> reader, BufferId buffer, const Loss& loss,
                   std::string_view wanted = "zero");

/// Follows the junk in an element of an output's shard back to the read that let it in.
Failure blame_junk(const TileProgram& program, const Walk& walk, Store& store, const Port& port, const Shard& shard,
                   const Shape& element);

/// The slots of a parameter's shard, as they began and as they ended.
Failure blame_parameter(const TileProgram& program, const History& history, Store& store, BufferId buffer,
                        const Labels& before, const Labels& after);

/// An output of `after` that should have had the labels `expected`.
Failure blame_difference(const Program& after, const Walk& walk, Store& store, const std::string& output,
                         const TensorType& type, const Labels& expected, const Labels& found);

// Where the junk in a kernel's result came from. It serves reports, and no verdict depends on it.

struct InputSlot {
  std::size_t input = 0;  ///< Among those that inputs_of() gives.
  std::int64_t slot = 0;
};

/// A junk element that makes this slot of the result junk.
std::optional<InputSlot> junk_source(Store& store, const TileProgram& program, const Call& call,
                                     const std::vector<Contents>& inputs, std::int64_t slot);

}  // namespace tileproof::smt
