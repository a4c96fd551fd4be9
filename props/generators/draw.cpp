#include "props/generators/draw.h"

#include <rapidcheck/Gen.h>
#include <rapidcheck/Random.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "props/generators/shrinkable.h"

namespace tileproof {
namespace {

/// `gen::exec` would record every pick, to shrink it. That takes most of a generator's time, and our shrinks are edits.
thread_local rc::Random* picks = nullptr;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

void drawing_from(rc::Random random, const std::function<void()>& work) {
  struct Guard {
    rc::Random* outer;
    ~Guard() { picks = outer; }
  } guard{std::exchange(picks, &random)};
  work();
}

}  // namespace

rc::Gen<Generated> generator_of(std::function<Generated()> build) {
  return [build = std::move(build)](const rc::Random& random, int /*size*/) {
    return shrinkable([=] {
      Generated built;
      drawing_from(random, [&] { built = build(); });
      return built;
    });
  };
}

void draw::from_seed(std::uint64_t seed, const std::function<void()>& work) { drawing_from(rc::Random(seed), work); }

std::int64_t draw::count(std::int64_t least, std::int64_t most) {
  const std::int64_t pick = between(0, 99);
  if (pick < 75) return std::min(most, least + between(0, pick < 45 ? 2 : 8));
  const std::int64_t power = std::int64_t{1}
                             << between(2, std::max(2, 63 - std::countl_zero(static_cast<std::uint64_t>(most))));
  return std::clamp(power + (pick < 94 ? one_of({-1, 0, 1, 1, 1, 2, 3}) : between(0, power)), least, most);
}

std::int64_t draw::between(std::int64_t least, std::int64_t most) {
  if (picks == nullptr || most < least) throw InternalError("a draw is outside any generator, or from nothing");
  if (least == most) return least;
  return least + static_cast<std::int64_t>(picks->next() % static_cast<std::uint64_t>(most - least + 1));
}

}  // namespace tileproof
