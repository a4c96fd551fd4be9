// A value that passes through many steps, round a loop above all, needs each of them. One transfer can stand for them.
#include <algorithm>

#include "compiler/kernels/steps.h"
#include "props/generators/edits/slices.h"

namespace tileproof {
namespace {

/// In place of the steps from `first` to `last`, moves the start of `from` to the start of what the last one wrote.
void bridge(TileProgram& program, std::size_t first, std::size_t last, const Span& from) {
  constexpr Bytes kWord = 4;
  const Span to = accesses(program, program.steps[last]).writes.front();
  const Bytes width = std::max(kWord, round_down(std::min(to.width, from.width), kWord));
  const std::set<BufferId> written = written_roots(program, std::span(program.steps).subspan(first, last - first + 1));
  program.steps[last] = transfer(program, plain_span(to.buffer, round_down(to.offset, kWord), width),
                                 plain_span(from.buffer, round_down(from.offset, kWord), width));
  program.steps.erase(program.steps.begin() + static_cast<std::ptrdiff_t>(first),
                      program.steps.begin() + static_cast<std::ptrdiff_t>(last));
  feed(program, written);
  drop_idle_inputs(program);
}

}  // namespace

std::vector<TileEdit> bridge_edits(const TileProgram& program) {
  std::vector<TileEdit> edits;
  const std::span steps(program.steps);
  for (const std::size_t length : {8, 4, 3, 2}) {
    for (std::size_t first = 0; first + length <= steps.size(); ++first) {
      const std::size_t last = first + length - 1;
      if (std::ranges::any_of(steps.subspan(first, length), is_loop_marker) ||
          accesses(program, steps[last]).writes.empty())
        continue;
      std::set<BufferId> tried;
      for (const Span& from : accesses(program, steps[first]).reads) {
        if (tried.insert(from.buffer).second)
          edits.emplace_back([=](TileProgram& edited) { bridge(edited, first, last, from); });
      }
    }
  }
  return edits;
}

}  // namespace tileproof
