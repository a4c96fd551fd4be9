#include "sim/fill_fixture.h"

#include <fmt/format.h>

namespace tileproof::sim {
namespace {

// Either side of the multiples of six, where a worker's share changes, and the published cases.
constexpr std::int64_t kRows[] = {1, 2, 3, 5, 6, 7, 12, 13, 73};
constexpr std::int64_t kWords[] = {1, 2, 5, 6, 7, 13, 64, 192, 448};
constexpr std::int64_t kGapWords[] = {0, 1, 7};

/// Never zero, and different from its neighbours.
std::uint8_t marker(Bytes at) { return static_cast<std::uint8_t>(1 + at % 251); }

std::optional<std::string> first_wrong_byte(const FillKernel& kernel, Arrangement arrangement, Span span) {
  // Each guard has room for one more row from every worker.
  const Bytes guard = kWorkers * span.pitch;
  span.offset = guard;
  std::vector<std::uint8_t> memory(end_of(span) + guard);
  for (Bytes at = 0; at < std::ssize(memory); ++at) memory[at] = marker(at);

  const auto bound = bind_fill(span, 0, std::ssize(memory));
  if (!std::holds_alternative<FillCall>(bound)) return "the fill was refused";
  FillCall call = std::get<FillCall>(bound);
  call.arrangement = arrangement;
  kernel(memory.data() + call.address, call);

  for (Bytes at = 0; at < std::ssize(memory); ++at) {
    const bool inside = at >= span.offset && at < end_of(span);
    const bool cleared = inside && (at - span.offset) % span.pitch < span.width;
    if (memory[at] == (cleared ? 0 : marker(at))) continue;
    if (cleared) return fmt::format("byte {} was not cleared", at - span.offset);
    return fmt::format("{} byte {} was changed", inside ? "gap" : "guard", at - span.offset);
  }
  return std::nullopt;
}

FillFixtureResult run_arrangement(const FillKernel& kernel, Arrangement arrangement) {
  FillFixtureResult result{arrangement};
  for (const std::int64_t rows : kRows) {
    for (const std::int64_t words : kWords) {
      for (const std::int64_t gap : kGapWords) {
        const Span span{.width = words * kFillWordBytes, .rows = rows, .pitch = (words + gap) * kFillWordBytes};
        ++result.shapes;
        if (const auto wrong = first_wrong_byte(kernel, arrangement, span)) {
          result.failures.push_back(fmt::format("{} x {} B at pitch {}: {}", rows, span.width, span.pitch, *wrong));
        }
      }
    }
  }
  return result;
}

}  // namespace

std::vector<FillFixtureResult> run_fill_fixture(const FillKernel& kernel) {
  return {run_arrangement(kernel, Arrangement::RowsPerWorker), run_arrangement(kernel, Arrangement::SharedRows)};
}

}  // namespace tileproof::sim
