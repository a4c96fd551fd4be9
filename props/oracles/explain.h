// Turns what a run showed into a finding that a person can read. The caller adds the pass and the listing.
#pragma once

#include "interp/tile/tile_interpreter.h"
#include "props/cases/values.h"
#include "props/findings/outcome.h"

namespace tileproof {

/// Runs a placed program, and keeps its final bytes.
using Engine = std::function<interp::Execution(const TileProgram&, const TrialData&)>;

/// The first logical element, by output name and then row-major, whose bits differ.
struct Difference {
  std::string output{};
  std::int64_t element = 0;
};

/// The row-major index, in the whole tensor, of a shard's element.
std::int64_t element_of(const Port& port, const Shard& shard, Shape at);

std::optional<Difference> find_difference(const Tensors& expected, const Tensors& actual);

/// How a sentence names the two sides, as in "is 1 before the pass and 2 after it".
struct Sides {
  std::string_view before = "before the pass";
  std::string_view after = "after it";
};

/// `expected` holds the outputs before the pass, if there was one.
Finding explain_fault(const TileProgram& program, const TrialData& data, const interp::Execution& run,
                      const Tensors* expected, Sides sides);

Finding explain_difference(const Program& after, const TrialData& data, const Tensors& expected, const Tensors& actual,
                           const Difference& difference, Sides sides);

/// The first byte of a buffer on which the simulator and the interpreter differ.
Finding explain_disagreement(const TileProgram& program, const TrialData& data, interp::Place place,
                             std::uint8_t interpreted, std::uint8_t simulated);

}  // namespace tileproof
