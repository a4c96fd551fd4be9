// Right: drops a fill if the next step overwrites all of it, and cannot have read it first.
#include <tileproof/plugin.h>

#include <algorithm>

namespace {

using namespace tileproof;

bool may_alias(const TileProgram& program, BufferId a, BufferId b) {
  const BufferId root_a = resolve(program, a).root;
  const BufferId root_b = resolve(program, b).root;
  // Placed buffers of one tile may overlap.
  return is_placed(program) ? program[root_a].tile == program[root_b].tile : root_a == root_b;
}

bool covers(const Span& outer, const Span& inner) {
  return outer == inner || (outer.buffer == inner.buffer && outer.rows == 1 && outer.offset <= inner.offset &&
                            end_of(inner) <= end_of(outer));
}

bool is_overwritten(const TileProgram& program, const Span& cleared, const Step& next) {
  const Accesses touched = accesses(program, next);
  const auto may_read = [&](const Span& read) { return may_alias(program, read.buffer, cleared.buffer); };
  const auto overwrites = [&](const Span& write) { return covers(write, cleared); };
  return std::ranges::none_of(touched.reads, may_read) && std::ranges::any_of(touched.writes, overwrites);
}

TileProgram drop_overwritten_fills(TileProgram program, Assumptions /*allowed*/) {
  std::vector<Step> kept;
  for (std::size_t index = 0; index < program.steps.size(); ++index) {
    const auto* fill = std::get_if<Fill>(&program.steps[index]);
    const bool is_dead = fill != nullptr && !is_empty(fill->span) && index + 1 < program.steps.size() &&
                         is_overwritten(program, fill->span, program.steps[index + 1]);
    if (!is_dead) kept.push_back(program.steps[index]);
  }
  program.steps = std::move(kept);
  return program;
}

}  // namespace

TILEPROOF_PLUGIN(drop_overwritten_fills)
