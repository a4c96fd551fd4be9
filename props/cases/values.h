// Values for inputs and parameters. Each tensor's depend only on the seed, its name and its type.
#pragma once

#include "compiler/ir/program.h"

namespace tileproof {

/// An input or parameter of either program form.
struct Feed {
  std::string name{};
  TensorType type{};
  bool is_parameter = false;
  ValueSource source{};
};

std::vector<Feed> feeds_of(const Program& program);

/// Gaussian, with the feed's `sigma` or its default: what a model would really see.
HostTensor draw_gaussian(const Feed& feed, std::uint64_t seed);

/// What the interpreter is given in one trial.
struct TrialData {
  Tensors inputs{};
  std::uint64_t junk = 0;
};

/// Values that expose faults. By the seed's low three bits: for 0 to 3, every element is finite and different from
/// its 10,000 neighbours; 4 makes them all negative, 5 puts in one Inf, 6 sprinkles zeros, subnormals, extremes and
/// NaNs, and 7 draws any bit pattern. With `finite`, there is no Inf or NaN, and nothing near overflow.
TrialData draw_trial(const Program& program, std::uint64_t seed, bool finite);

}  // namespace tileproof
