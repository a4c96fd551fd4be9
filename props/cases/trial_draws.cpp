#include "props/cases/trial_draws.h"

#include <cmath>

#include "interp/numbers.h"
#include "props/cases/random.h"

namespace tileproof {
namespace {

TrialData draw_flood(const Program& program, std::uint64_t seed, bool everything) {
  TrialData data = draw_trial(program, seed - seed % 8, false);
  for (const Feed& feed : feeds_of(program)) {
    const ElementType element = feed.type.element;
    const Bytes size = element_bytes(element);
    const std::int64_t width = feed.type.shape.back();
    const std::uint64_t stream = hash_text(feed.name, seed);
    std::vector<std::uint8_t>& bytes = data.inputs.at(feed.name).bytes;
    for (std::int64_t row = 0; row < element_count(feed.type.shape) / width; ++row) {
      // FP8 has no Inf.
      const bool infinite =
          element.format != Format::F8 && (everything || (!feed.is_parameter && random_at(stream, row) % 2 == 0));
      for (Bytes at = row * width * size; at < (row + 1) * width * size; at += size) {
        bytes[at + size - 1] &= 0x7F;
        if (infinite) interp::encode(element, HUGE_VAL, &bytes[at]);
      }
    }
  }
  return data;
}

}  // namespace

TrialData draw_nth_trial(const Program& program, std::uint64_t seed, int trial, int count, bool finite) {
  return is_flood(trial, count, finite) ? draw_flood(program, seed, trial == count - 1)
                                        : draw_trial(program, seed + trial, finite);
}

}  // namespace tileproof
