#include "props/generators/graphs.h"

#include "props/generators/draw.h"
#include "props/generators/graph_builder.h"

namespace tileproof {

Graph draw_copy_chain(const Machine& machine) {
  GraphBuilder builder("copy_chain", machine);
  const ElementType element = draw::percent(75) ? kF16 : kF32;
  ValueId last = builder.source({element, draw_shape(draw::one_of({1, 2, 2, 2, 3, 3, 4}), 300)});
  for (std::int64_t moves = draw::between(1, 4); moves > 0; --moves) last = builder.move(builder.recent());
  return std::move(builder).finish(last);
}

Graph draw_reduction(const Machine& machine) {
  GraphBuilder builder("reduction", machine);
  ValueId last{};
  if (draw::percent(50)) {
    Shape shape = draw_shape(draw::between(0, 2), 64);
    shape.insert(shape.begin() + (draw::percent(70) ? 0 : draw::between(0, std::ssize(shape))), draw::between(1, 8));
    last = builder.sum(builder.source({kF16, shape}));
  } else {
    const std::int64_t k = 16 * draw::between(2, 5) - draw::one_of({0, 0, 1, 4, 15});
    last = builder.matmul(builder.source({kF16, {draw::between(1, 6), k}}));
  }
  if (draw::percent(25)) last = builder.any(last);
  return std::move(builder).finish(last);
}

Graph draw_mixed_graph(const Machine& machine) {
  GraphBuilder builder("mixed", machine);
  ValueId last = builder.source({draw::percent(90) ? kF16 : kF32, draw_shape(draw::one_of({1, 2, 2, 2, 2, 3}), 160)});
  for (std::int64_t steps = draw::between(1, 4); steps > 0; --steps) {
    const ValueId from = builder.recent();
    last = draw::percent(12) && element_count(builder.type(from).shape) <= 200 ? builder.loop(from) : builder.any(from);
  }
  return std::move(builder).finish(last);
}

}  // namespace tileproof
