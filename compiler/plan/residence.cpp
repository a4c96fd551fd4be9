#include "compiler/plan/residence.h"

#include <algorithm>
#include <span>

#include "compiler/plan/layouts.h"

namespace tileproof {
namespace {

std::vector<Bytes> part_sizes(const Op& op) {
  return map_each(part_boxes(*op.layout), [&](const Box& box) {
    return physical_bytes(part_storage(*op.layout, op.type.element, box.extents));
  });
}

std::span<const Tile> tiles_holding(const Layout& layout, const Shape& element) {
  return std::span(layout.tiles).subspan(part_holding(layout, element) * layout.replicas, layout.replicas);
}

}  // namespace

void even_out_parameters(Graph& planned, const std::vector<LooseParameter>& loose) {
  if (loose.empty()) return;
  std::vector<Bytes> held(planned.machine.tiles);
  const auto count = [&](const Op& op, int sign) {
    const std::vector<Bytes> sizes = part_sizes(op);
    for (std::size_t shard = 0; shard < op.layout->tiles.size(); ++shard)
      held[op.layout->tiles[shard]] += sign * sizes[shard / op.layout->replicas];
  };
  for (const Op& op : planned.ops) {
    if (op.kind == OpKind::Param) count(op, 1);
  }
  struct Part {
    Bytes size;
    const LooseParameter* owner;
    std::size_t index;
    std::span<const Tile> candidates;
  };
  const std::vector<Tile> all_tiles = numbers_from<Tile>(0, planned.machine.tiles);
  std::vector<Part> parts;
  for (const LooseParameter& parameter : loose) {
    const Op& stored = planned[whole_tensor(planned, parameter.value)];
    count(stored, -1);
    const std::vector<Bytes> sizes = part_sizes(stored);
    const std::vector<Box> boxes = part_boxes(*planned[parameter.value].layout);
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      parts.push_back({sizes[index], &parameter, index,
                       parameter.used_in ? tiles_holding(*parameter.used_in, boxes[index].origin) : all_tiles});
    }
  }
  // Those that may go anywhere fill the gaps that the others leave.
  std::ranges::stable_sort(parts, std::ranges::greater{},
                           [](const Part& part) { return std::pair(part.owner->used_in.has_value(), part.size); });
  // A tile sends what it keeps, so it takes a second part of one parameter only when it must.
  std::map<const LooseParameter*, std::vector<int>> kept_of;
  for (const Part& part : parts) {
    std::vector<int>& kept = kept_of.try_emplace(part.owner, held.size()).first->second;
    const auto burden = [&](Tile tile) { return std::pair(kept[tile], held[tile]); };
    const Tile tile = std::ranges::min(part.candidates, {}, burden);
    held[tile] += part.size;
    ++kept[tile];
    planned[part.owner->value].layout->tiles[part.index] =
        planned[whole_tensor(planned, part.owner->value)].layout->tiles[part.index] = tile;
  }
}

Bytes working_bytes(const Graph& graph) {
  Bytes resident = 0;
  for (const Op& op : graph.ops) {
    if (op.kind == OpKind::Param) resident += logical_bytes(op.type);
  }
  return graph.machine.sram_end - graph.machine.sram_begin - resident / graph.machine.tiles;
}

}  // namespace tileproof
