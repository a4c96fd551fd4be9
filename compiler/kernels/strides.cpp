#include "compiler/kernels/strides.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "compiler/ir/lists.h"

namespace tileproof {
namespace {

/// Where the indices of one axis lie: evenly spaced within a period, as the periods are within a block.
struct Axis {
  static constexpr std::int64_t kEndless = std::numeric_limits<std::int32_t>::max() + std::int64_t{1};

  Bytes stride = 0;
  std::int64_t period = kEndless;
  Bytes period_stride = 0;
  std::int64_t block = kEndless;
  Bytes block_stride = 0;

  std::int64_t within_period(std::int64_t index) const { return index < period ? index : index % period; }

  Bytes offset(std::int64_t index) const {
    if (index < period) return stride * index;
    const Bytes within = stride * (index % period);
    if (index < block) return period_stride * (index / period) + within;
    return block_stride * (index / block) + period_stride * (index % block / period) + within;
  }
};

Axis axis_of(const Storage& storage, std::size_t axis) {
  const Shape& physical = storage.physical;
  const std::size_t rank = physical.size();
  const Bytes element = element_bytes(storage.element);
  const auto product = [&](std::size_t first, std::size_t end) {
    return std::accumulate(physical.data() + first, physical.data() + end, std::int64_t{1}, std::multiplies{});
  };
  if (storage.order.kind == OrderKind::AmpLeft) {
    if (axis + 1 < rank) return {kPanelRowBytes * product(axis + 1, rank - 1)};
    return {element, panel_lanes(storage.element), kPanelRowBytes * product(0, rank - 1)};
  }
  if (storage.order.kind == OrderKind::Linear || axis + 2 < rank) return {element * product(axis + 1, rank)};
  const bool blocked = storage.order.kind == OrderKind::BlockMajor;
  const std::int64_t block_rows = blocked ? storage.order.block_rows : physical[rank - 2];
  const std::int64_t block_columns = blocked ? storage.order.block_columns : kPanelColumns;
  if (axis + 1 == rank) return {kPanelRowBytes, block_columns, element * block_rows * block_columns};
  return {element, panel_lanes(storage.element), kPanelRowBytes * block_columns, block_rows,
          element * block_rows * physical[rank - 1]};
}

/// One loop of a nest: how far each side moves with each of its trips.
struct Loop {
  std::int64_t count = 1;
  Bytes to = 0;
  Bytes from = 0;
  bool operator==(const Loop&) const = default;
};

/// Indices of one axis that two nested loops reach: along a panel's row, and from panel to panel.
struct Segment {
  Bytes to = 0;
  Bytes from = 0;
  Loop inner{};
  Loop outer{};
};

bool extend(Segment& segment, const Segment& run) {
  if (segment.inner != run.inner) return false;
  Loop& outer = segment.outer;
  if (outer.count == 1) outer = {1, run.to - segment.to, run.from - segment.from};
  if (run.to != segment.to + outer.count * outer.to || run.from != segment.from + outer.count * outer.from)
    return false;
  ++outer.count;
  return true;
}

void find_segments(const Storage& to, const Storage& from, const Mapping& mapping, std::size_t axis,
                   std::vector<Segment>& found) {
  const std::int64_t step = mapping.from_step[axis];
  const std::size_t source = step == 0 ? 0 : mapping.from_axis[axis];
  const Axis to_axis = axis_of(to, axis);
  const Axis from_axis = axis_of(from, source);
  const Bytes from_base = from_axis.offset(mapping.from_origin[source]);
  found.clear();
  for (std::int64_t done = 0; done < mapping.extents[axis];) {
    const std::int64_t i = mapping.to_origin[axis] + done;
    const std::int64_t j = mapping.from_origin[source] + done * step;
    std::int64_t count = std::min(mapping.extents[axis] - done, to_axis.period - to_axis.within_period(i));
    if (step != 0) {
      const std::int64_t within = from_axis.within_period(j);
      count = std::min(count, (step > 0 ? from_axis.period - 1 - within : within) / std::abs(step) + 1);
    }
    Segment run{to_axis.offset(i), from_axis.offset(j) - from_base};
    if (count > 1) run.inner = {count, to_axis.stride, step * from_axis.stride};
    // Where the two sides' panels are out of phase, runs of two lengths alternate.
    const std::size_t size = found.size();
    const bool joined = (size >= 1 && extend(found[size - 1], run)) || (size >= 2 && extend(found[size - 2], run));
    if (!joined) found.push_back(run);
    done += count;
  }
}

/// Joins each loop that carries on exactly where another stops, on both sides.
void fuse(std::vector<Loop>& loops) {
  std::ranges::sort(loops, {}, &Loop::to);
  for (std::size_t inner = 0; inner < loops.size(); ++inner) {
    for (std::size_t outer = inner + 1; outer < loops.size();) {
      Loop& loop = loops[inner];
      if (loops[outer].to == loop.count * loop.to && loops[outer].from == loop.count * loop.from) {
        loop.count *= loops[outer].count;
        loops.erase(loops.begin() + static_cast<std::ptrdiff_t>(outer));
      } else {
        ++outer;
      }
    }
  }
}

/// A nest becomes copies: its contiguous loop is their width, its longest forward loop their rows, and the rest unroll.
void append_nest(std::vector<Copy>& copies, Bytes to, Bytes from, std::vector<Loop>& loops, Bytes element) {
  fuse(loops);
  Bytes width = element;
  if (!loops.empty() && loops.front().to == element && loops.front().from == element) {
    width *= loops.front().count;
    loops.erase(loops.begin());
  }
  Loop rows{1, width, width};
  const auto longest =
      std::ranges::max_element(loops, {}, [&](const Loop& loop) { return loop.from >= width ? loop.count : 0; });
  if (longest != loops.end() && longest->from >= width) {
    rows = *longest;
    loops.erase(longest);
  }
  if (loops.empty())
    return copies.push_back({{{}, to, width, rows.count, rows.to}, {{}, from, width, rows.count, rows.from}});
  const Shape counts = map_each(loops, &Loop::count);
  Shape index(counts.size(), 0);
  do {
    Copy copy{{{}, to, width, rows.count, rows.to}, {{}, from, width, rows.count, rows.from}};
    for (std::size_t level = 0; level < loops.size(); ++level) {
      copy.to.offset += index[level] * loops[level].to;
      copy.from.offset += index[level] * loops[level].from;
    }
    copies.push_back(copy);
  } while (advance(index, counts));
}

}  // namespace

Bytes axis_offset(const Storage& storage, std::size_t axis, std::int64_t index) {
  return axis_of(storage, axis).offset(index);
}

std::size_t inner_axis(ElementOrder order, std::size_t rank) {
  return order.kind == OrderKind::Linear || order.kind == OrderKind::AmpLeft ? rank - 1 : rank - 2;
}

Mapping straight_mapping(const Shape& to_origin, const Shape& extents, const Shape& from_origin) {
  return {to_origin, extents, from_origin, numbers_from(0, std::ssize(extents)), Shape(extents.size(), 1)};
}

std::vector<Copy> strided_copies(const Storage& to, const Storage& from, const Mapping& mapping) {
  const std::size_t rank = mapping.extents.size();
  Bytes from_base = 0;
  for (std::size_t axis = 0; axis < mapping.from_origin.size(); ++axis) {
    from_base += axis_offset(from, axis, mapping.from_origin[axis]);
  }
  // Most calls make one copy, which costs less than allocating these would.
  thread_local std::vector<std::vector<Segment>> axes;
  thread_local std::vector<Loop> loops;
  thread_local Shape counts;
  thread_local Shape index;
  axes.resize(std::max(axes.size(), rank));
  counts.resize(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    find_segments(to, from, mapping, axis, axes[axis]);
    counts[axis] = std::ssize(axes[axis]);
  }
  std::vector<Copy> copies;
  index.assign(rank, 0);
  do {
    Bytes to_offset = 0;
    Bytes from_offset = from_base;
    loops.clear();
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const Segment& segment = axes[axis][index[axis]];
      to_offset += segment.to;
      from_offset += segment.from;
      if (segment.inner.count > 1) loops.push_back(segment.inner);
      if (segment.outer.count > 1) loops.push_back(segment.outer);
    }
    append_nest(copies, to_offset, from_offset, loops, element_bytes(to.element));
  } while (advance(index, counts));
  return copies;
}

std::vector<Span> box_spans(const Storage& storage, const Shape& extents) {
  if (extents == storage.physical) return {plain_span({}, 0, physical_bytes(storage))};
  const Shape origin(extents.size(), 0);
  return map_each(strided_copies(storage, storage, straight_mapping(origin, extents, origin)), &Copy::to);
}

ByteSet box_bytes(const Storage& storage, const Shape& extents) {
  std::vector<ByteRange> ranges;
  for (const Span& span : box_spans(storage, extents)) append_rows(ranges, span);
  return ByteSet(std::move(ranges));
}

ByteSet padding_bytes(const Storage& storage) {
  return ByteSet({{0, physical_bytes(storage)}}) - box_bytes(storage, storage.logical);
}

}  // namespace tileproof
