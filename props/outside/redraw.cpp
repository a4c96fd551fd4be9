#include "props/outside/redraw.h"

#include "props/cases/random.h"

namespace tileproof {
namespace {

/// Each costs a run of the pass, which is all that a pass that never fires ever gets for it.
constexpr std::uint64_t kMostDraws = 8;

bool exercises(const Generated& generated, const std::string& name, const Joining& joining) {
  if (generated.safety != Safety::Safe) return false;
  const PassContext context{generated.content.allowed};
  Program program = generated.content.program;
  try {
    for (const std::string& next : join_passes(generated.content.passes, joining)) {
      const Pass& pass = find_pass(next, joining.known);
      if (next == name) return pass.run(program, context) != program;
      program = pass.run(std::move(program), context);
    }
  } catch (const DoesNotFit&) {
    return false;
  } catch (const std::exception&) {
    // The check will meet the same fault, and knows whom to blame.
    return true;
  }
  return false;
}

}  // namespace

Generated draw_exercising(std::uint64_t seed, std::uint64_t index, const std::function<Generated(std::uint64_t)>& draw,
                          const Joining& joining) {
  Generated generated = draw(seed);
  if (joining.known.empty() || joining.passes.empty()) return generated;
  const std::string& name = joining.passes[random_at(seed, index) % joining.passes.size()];
  for (std::uint64_t drawn = 1; drawn < kMostDraws && !exercises(generated, name, joining); ++drawn)
    generated = draw(random_at(seed, drawn));
  return generated;
}

}  // namespace tileproof
