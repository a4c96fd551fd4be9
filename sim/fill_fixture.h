// The hardware's fill fixture, on the simulator's kernel: every byte of each row is cleared, and no other byte is.
#pragma once

#include "sim/kernels/moves.h"

namespace tileproof::sim {

struct FillFixtureResult {
  Arrangement arrangement{};
  int shapes = 0;
  std::vector<std::string> failures{};  ///< For each shape that failed, its first wrong byte.
};

using FillKernel = std::function<void(std::uint8_t* first, const FillCall& call)>;

/// One result for each strided arrangement, forced whatever it costs, over 1 to 73 rows of 1 to 448 words.
std::vector<FillFixtureResult> run_fill_fixture(const FillKernel& kernel = [](auto first, auto call) {
  fill(first, call);
});

}  // namespace tileproof::sim
