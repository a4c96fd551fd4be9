#include <map>

#include "compiler/ir/step_queries.h"
#include "compiler/passes/tile/place.h"
#include "compiler/target/loopback.h"

namespace tileproof {

void copy_refused_loopbacks(TileProgram& program) {
  const std::vector<std::int64_t> trips = outermost_trips(program);
  std::multimap<std::size_t, Copy> copies;
  for (std::size_t step = 0; step < trips.size(); ++step) {
    for (Send& send : sends_of(program.steps[step])) {
      const auto is_refused = [&](const Span& to) {
        return is_bound_loopback(program, to, send.from) && first_breaching_trip(program, to, send.from, trips[step]);
      };
      const std::size_t earlier = copies.size();
      for (const Span& to : send.to) {
        if (is_refused(to)) copies.emplace(step, Copy{to, send.from});
      }
      if (copies.size() > earlier) std::erase_if(send.to, is_refused);
    }
  }
  if (copies.empty()) return;
  std::vector<Step> steps;
  steps.reserve(trips.size() + copies.size());
  auto copy = copies.begin();
  for (std::size_t step = 0; step < trips.size(); ++step) {
    steps.push_back(std::move(program.steps[step]));
    for (; copy != copies.end() && copy->first == step; ++copy) steps.emplace_back(copy->second);
  }
  program.steps = std::move(steps);
}

}  // namespace tileproof
