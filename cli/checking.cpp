#include "cli/checking.h"

#include <fmt/format.h>

#include <algorithm>

#include "props/campaign/isolate.h"

namespace tileproof::cli {
namespace {

/// About one transformer layer.
constexpr std::int64_t kLargeModel = 1 << 24;

}  // namespace

Outcome check_with_progress(const Case& content, Verifier verifier) {
  const std::chrono::seconds quiet(model_elements(content.program) >= kLargeModel ? 0 : 10);
  verifier.on_progress = [quiet, start = Clock::now()](const std::string& line) {
    const auto passed = std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - start);
    if (passed >= quiet) fmt::print(stderr, "[{:>4} s] {}\n", passed.count(), line);
  };
  return check_isolated(content, verifier);
}

std::chrono::milliseconds default_proof_limit(const Program& program) {
  constexpr std::int64_t kMostTimes = 10;
  return smt::Options{}.timeout * std::clamp<std::int64_t>(model_elements(program) / kLargeModel, 1, kMostTimes);
}

}  // namespace tileproof::cli
