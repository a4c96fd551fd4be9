// `tileproof verify` as a function, for the tests of a project that writes a pass. Link `tileproof::verify`.
//
//     const tileproof::Verification result = tileproof::verify_pass(my_pass, {.after = "lower"});
//     EXPECT_TRUE(result.passed()) << result.report;
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>

#include "compiler/ir/tile_program.h"

namespace tileproof {

/// Each means what the option of `tileproof verify` with its name does.
struct VerifyOptions {
  std::uint64_t seed = 1;
  std::uint64_t cases = 200;
  std::vector<std::string> families{};  ///< Empty for all.
  std::string after{};                  ///< Empty for just before `keep-clears` and `place`.
  bool may_round = false;
  std::uint64_t validate_every = 8;
  int jobs = 1;
  std::chrono::milliseconds pass_timeout = std::chrono::seconds(10);
  std::filesystem::path out = "findings";  ///< Made only if there is a failing case to save.
};

struct Verification {
  enum class Verdict { Pass, Fail, Unknown };

  Verdict verdict = Verdict::Unknown;
  std::uint64_t cases = 0;
  std::uint64_t changed = 0;            ///< The cases whose program the pass changed.
  std::vector<std::string> findings{};  ///< Each fault, shrunk and explained.
  std::string report{};                 ///< What `tileproof verify` would print: the findings, or why it is unknown.

  /// False for an unknown verdict too, such as that of a pass that changed no program.
  bool passed() const { return verdict == Verdict::Pass; }
};

/// Runs a campaign with `pass` as the pass `external`. It runs in forked processes, so a crash or a hang is a finding,
/// and its side effects never reach the caller, which should have no other threads. Throws InputError for bad options.
[[nodiscard]] Verification verify_pass(const std::function<TileProgram(TileProgram, Assumptions)>& pass,
                                       const VerifyOptions& options = {});

}  // namespace tileproof
