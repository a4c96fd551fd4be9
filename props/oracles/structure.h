// The checks that need no run. Each returns a sentence if it finds a fault.
#pragma once

#include "compiler/driver/pipeline.h"

namespace tileproof {

/// The program is well formed, and its text parses back to it.
std::optional<std::string> form_fault(const Program& program);

/// `after` has the machine, inputs, parameters and outputs of `before`, keeps its weights and promises, and assumes
/// nothing beyond it and `allowed`. Either may have or lack those in `weights`.
std::optional<std::string> interface_change(const Program& before, const Program& after, Assumptions allowed,
                                            const Tensors& weights = {});

/// Whether two graphs are one, but for their layouts, copies, orders of sums and the names of inner values.
bool differ_only_in_plan(const Program& before, const Program& after);

/// What a stage owes beside refinement. A graph is planned, and erasing its plan gives back the source, with its pins.
/// Lowering promises zero padding on every output that a move writes. Once placed, a program stays placed.
std::optional<std::string> stage_fault(Stage stage, const Program& before, const Program& after);

/// The kernels refuse to bind a fill or call of a program that the interpreter accepts, or bind the fill that it
/// rejects at `faulty_step`.
std::optional<std::string> binding_disagreement(const TileProgram& program, std::optional<std::size_t> faulty_step);

}  // namespace tileproof
