#include "compiler/plan/layouts.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "compiler/ir/lists.h"

namespace tileproof {
namespace {

/// What every part's physical element count is a multiple of.
std::int64_t common_size(const Layout& layout) {
  std::int64_t size = 1;
  for (std::size_t axis = 0; axis < layout.parts.size(); ++axis) {
    std::int64_t common = 0;
    for (const std::int64_t run : layout.parts[axis]) common = std::gcd(common, round_up(run, layout.align[axis]));
    size *= common;
  }
  return size;
}

}  // namespace

Subdivision subdivide(const Shape& runs, std::int64_t ways, std::int64_t granule) {
  Subdivision result;
  for (std::int64_t parent = 0; parent < std::ssize(runs); ++parent) {
    std::int64_t place = 0;
    for (const std::int64_t run : deal(runs[parent], ways, granule)) {
      result.runs.push_back(run);
      result.parent.push_back(parent);
      result.place.push_back(place++);
    }
  }
  return result;
}

std::int64_t run_holding(const Shape& runs, std::int64_t index) {
  std::int64_t run = 0;
  for (; index >= runs[run]; ++run) index -= runs[run];
  return run;
}

std::int64_t part_holding(const Layout& layout, const Shape& element) {
  std::int64_t part = 0;
  for (std::size_t axis = 0; axis < element.size(); ++axis)
    part = part * std::ssize(layout.parts[axis]) + run_holding(layout.parts[axis], element[axis]);
  return part;
}

std::int64_t matrix_count(const Shape& shape) { return element_count(shape) / shape.back() / shape.end()[-2]; }

std::vector<Shape> leading_runs(const Shape& shape, bool apart) {
  std::vector<Shape> runs;
  for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis)
    runs.push_back(deal(shape[axis], apart ? shape[axis] : 1));
  return runs;
}

Layout matrix_layout(OrderKind order, std::vector<Shape> leading, Shape rows, Shape columns, const Shape& align) {
  Layout layout{.order = {order}, .align = Shape(leading.size(), 1)};
  layout.parts = std::move(leading);
  layout.parts.push_back(std::move(rows));
  layout.parts.push_back(std::move(columns));
  layout.align.insert(layout.align.end(), align.begin(), align.end());
  return layout;
}

Shape useful_ways(std::int64_t extent, std::int64_t most) {
  Shape ways;
  for (std::int64_t count = 1; count <= std::min(extent, most); ++count) {
    if (count == 1 || ceil_div(extent, count) < ceil_div(extent, count - 1)) ways.push_back(count);
  }
  return ways;
}

Layout default_layout(const TensorType& type, const Machine& machine, Bytes work) {
  constexpr Bytes kWorthwhileShare = 2048;
  std::int64_t wanted = std::clamp<std::int64_t>(work / kWorthwhileShare, 1, machine.tiles);
  Layout layout{.align = Shape(type.shape.size(), 1)};
  for (std::size_t axis = 0; axis < type.shape.size(); ++axis) {
    layout.parts.push_back(deal(type.shape[axis], wanted, axis + 1 == type.shape.size() ? kPanelColumns : 1));
    wanted /= std::ssize(layout.parts.back());
  }
  layout.tiles = numbers_from<Tile>(0, part_count(layout));
  return layout;
}

Layout whole_rows_layout(const TensorType& type, const Machine& machine) {
  Shape ways(type.shape.size(), 1);
  std::int64_t tiles = machine.tiles;
  for (std::size_t axis = 0; axis + 1 < ways.size(); tiles /= ways[axis++])
    ways[axis] = std::min(tiles, type.shape[axis]);
  return even_layout(type, {}, ways, machine.tiles);
}

Layout stored_once(const Layout& layout, ElementType element) {
  if (layout.replicas == 1) return layout;
  const std::size_t last = layout.parts.size() - 1;
  const std::size_t first = last == 0 ? 0 : last - 1;
  const Shape granules = order_granules(layout.order, element, last + 1);
  const auto share = [&](std::size_t axis, std::int64_t ways) {
    return ceil_div(ceil_div(std::ranges::max(layout.parts[axis]), granules[axis]), ways);
  };
  Shape ways(last + 1, 1);
  std::int64_t smallest = std::numeric_limits<std::int64_t>::max();
  for (std::int64_t across = first == last ? 1 : layout.replicas; across >= 1; --across) {
    const std::int64_t along = layout.replicas / across;
    if (const std::int64_t size = share(first, across) * share(last, along); size < smallest) {
      smallest = size;
      ways[first] = across;
      ways[last] = along;
    }
  }

  Layout once{.order = layout.order, .align = granules};
  std::vector<Subdivision> axes;
  Shape counts;
  for (std::size_t axis = 0; axis <= last; ++axis) {
    axes.push_back(subdivide(layout.parts[axis], ways[axis], granules[axis]));
    once.parts.push_back(axes.back().runs);
    counts.push_back(std::ssize(axes.back().runs));
  }
  Shape index(last + 1, 0);
  do {
    std::int64_t part = 0;
    std::int64_t replica = 0;
    for (std::size_t axis = 0; axis <= last; ++axis) {
      part = part * std::ssize(layout.parts[axis]) + axes[axis].parent[index[axis]];
      replica = replica * ways[axis] + axes[axis].place[index[axis]];
    }
    once.tiles.push_back(layout.tiles[part * layout.replicas + replica]);
  } while (advance(index, counts));
  return once;
}

Layout as_linear(Layout layout) {
  if (layout.order.kind == OrderKind::Linear) return layout;
  layout.order = {};
  std::ranges::fill(layout.align, 1);
  return layout;
}

Layout with_size_granule(Layout layout, std::int64_t granule) {
  if (common_size(layout) % granule != 0) layout.align.back() = std::lcm(layout.align.back(), granule);
  return layout;
}

Layout stacked(Layout entry, std::int64_t count) {
  entry.parts.insert(entry.parts.begin(), Shape{count});
  entry.align.insert(entry.align.begin(), 1);
  return entry;
}

std::optional<Layout> entry_layout(const Layout& all, ElementType element, const Machine& machine) {
  const OrderKind kind = all.order.kind;
  if (all.parts[0].size() != 1 || kind == OrderKind::AmpLeft || (kind != OrderKind::Linear && all.parts.size() < 3)) {
    return std::nullopt;
  }
  Layout entry = all;
  entry.parts.erase(entry.parts.begin());
  entry.align.erase(entry.align.begin());
  const Bytes alignment = kind == OrderKind::AmpRight ? machine.gemm_align : 8;
  if (common_size(entry) * element_bytes(element) % alignment != 0) return std::nullopt;
  return entry;
}

}  // namespace tileproof
