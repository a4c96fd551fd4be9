#include "compiler/kernels/strides.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "compiler/ir/lists.h"

namespace tileproof {
namespace {

/// `axis_offset` is linear between multiples of this.
std::int64_t period(const Storage& storage, std::size_t axis) {
  const std::size_t rank = storage.physical.size();
  const OrderKind kind = storage.order.kind;
  if (kind != OrderKind::Linear && axis == inner_axis(storage.order, rank)) return panel_lanes(storage.element);
  if (kind == OrderKind::AmpRight && axis == rank - 1) return kPanelColumns;
  if (kind == OrderKind::BlockMajor && axis == rank - 1) return storage.order.block_columns;
  return std::numeric_limits<std::int32_t>::max() + std::int64_t{1};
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

std::vector<Segment> segments(const Storage& to, const Storage& from, const Mapping& mapping, std::size_t axis) {
  const std::int64_t step = mapping.from_step[axis];
  const std::size_t source = step == 0 ? 0 : mapping.from_axis[axis];
  const std::int64_t to_period = period(to, axis);
  const std::int64_t from_period = period(from, source);
  const Bytes from_base = axis_offset(from, source, mapping.from_origin[source]);
  std::vector<Segment> found;
  for (std::int64_t done = 0; done < mapping.extents[axis];) {
    const std::int64_t i = mapping.to_origin[axis] + done;
    const std::int64_t j = mapping.from_origin[source] + done * step;
    std::int64_t count = std::min(mapping.extents[axis] - done, to_period - i % to_period);
    if (step != 0)
      count = std::min(count, (step > 0 ? from_period - 1 - j % from_period : j % from_period) / std::abs(step) + 1);
    Segment run{axis_offset(to, axis, i), axis_offset(from, source, j) - from_base};
    if (count > 1) {
      run.inner = {count, axis_offset(to, axis, i + 1) - run.to,
                   axis_offset(from, source, j + step) - from_base - run.from};
    }
    // Where the two sides' panels are out of phase, runs of two lengths alternate.
    const std::size_t size = found.size();
    const bool joined = (size >= 1 && extend(found[size - 1], run)) || (size >= 2 && extend(found[size - 2], run));
    if (!joined) found.push_back(run);
    done += count;
  }
  return found;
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
  const Shape& physical = storage.physical;
  const std::size_t rank = physical.size();
  const Bytes element = element_bytes(storage.element);
  const std::int64_t lanes = panel_lanes(storage.element);
  const auto product = [&](std::size_t first, std::size_t end) {
    std::int64_t count = 1;
    for (std::size_t at = first; at < end; ++at) count *= physical[at];
    return count;
  };
  if (storage.order.kind == OrderKind::AmpLeft) {
    if (axis + 1 < rank) return kPanelRowBytes * product(axis + 1, rank - 1) * index;
    return kPanelRowBytes * product(0, rank - 1) * (index / lanes) + element * (index % lanes);
  }
  if (storage.order.kind == OrderKind::Linear || axis + 2 < rank) return element * product(axis + 1, rank) * index;
  const bool blocked = storage.order.kind == OrderKind::BlockMajor;
  const std::int64_t block_rows = blocked ? storage.order.block_rows : physical[rank - 2];
  const std::int64_t block_columns = blocked ? storage.order.block_columns : kPanelColumns;
  if (axis + 1 == rank) {
    return element * block_rows * block_columns * (index / block_columns) + kPanelRowBytes * (index % block_columns);
  }
  return element * block_rows * physical[rank - 1] * (index / block_rows) +
         kPanelRowBytes * block_columns * (index % block_rows / lanes) + element * (index % lanes);
}

std::size_t inner_axis(ElementOrder order, std::size_t rank) {
  return order.kind == OrderKind::Linear || order.kind == OrderKind::AmpLeft ? rank - 1 : rank - 2;
}

Mapping straight_mapping(const Shape& to_origin, const Shape& extents, const Shape& from_origin) {
  Mapping mapping{to_origin, extents, from_origin, Shape(extents.size()), Shape(extents.size(), 1)};
  std::iota(mapping.from_axis.begin(), mapping.from_axis.end(), 0);
  return mapping;
}

std::vector<Copy> strided_copies(const Storage& to, const Storage& from, const Mapping& mapping) {
  const std::size_t rank = mapping.extents.size();
  Bytes from_base = 0;
  for (std::size_t axis = 0; axis < mapping.from_origin.size(); ++axis) {
    from_base += axis_offset(from, axis, mapping.from_origin[axis]);
  }
  std::vector<std::vector<Segment>> axes(rank);
  Shape counts(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    axes[axis] = segments(to, from, mapping, axis);
    counts[axis] = std::ssize(axes[axis]);
  }
  std::vector<Copy> copies;
  std::vector<Loop> loops;
  Shape index(rank, 0);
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
