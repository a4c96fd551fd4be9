// The usual end-to-end test, to set beside the verifier: zeroed memory, finite inputs, and a tolerance on the outputs.
#pragma once

#include "props/oracles/check.h"

namespace tileproof {

constexpr std::uint64_t kBaselineCases = 2000;

/// Whether it tells `faulty` from the real compiler on this safe case. It gets the benefit of every doubt: a pass that
/// throws, and a program that the interpreter would refuse to start, count as caught.
bool baseline_catches(const Case& content, const Verifier& faulty);

}  // namespace tileproof
