// What every proof takes and gives.
#pragma once

#include <algorithm>
#include <chrono>
#include <filesystem>

namespace tileproof::smt {

/// Unknown is never a pass: it stands for a time-out, an unsupported step, or premises that nothing meets.
enum class Verdict { Holds, Refuted, Unknown };

struct Options {
  std::chrono::milliseconds timeout{30000};  ///< For a whole proof, not for each of its queries.
  std::filesystem::path smt2_dir{};          ///< If set, each query is written there as an SMT-LIB file.
};

using Clock = std::chrono::steady_clock;

/// The clock counts nanoseconds in 64 bits, so a limit that means "never" must not be added to it as it is.
inline Clock::time_point from_now(std::chrono::milliseconds limit) {
  return Clock::now() + std::min<std::chrono::milliseconds>(limit, std::chrono::years(1));
}

constexpr const char* kOutOfTime = "the time limit was reached";

}  // namespace tileproof::smt
