#include "props/generators/draw.h"

#include <rapidcheck/Gen.h>
#include <rapidcheck/gen/Exec.h>
#include <rapidcheck/gen/Numeric.h>
#include <rapidcheck/gen/Transform.h>

namespace tileproof::draw {

Case run(std::uint64_t seed, const std::function<Case()>& build) {
  // The case leaves by reference, since RapidCheck would want to print a generated value and we print our own.
  Case built;
  const rc::Gen<bool> generator = rc::gen::exec([&] {
    built = build();
    return true;
  });
  generator(rc::Random(seed), rc::kNominalSize).value();
  return built;
}

// `inRange` scales with the size, and spans its whole range only at the nominal one, which `run` always uses.
std::int64_t between(std::int64_t least, std::int64_t most) {
  return least == most ? least : *rc::gen::inRange<std::int64_t>(least, most + 1);
}

}  // namespace tileproof::draw
