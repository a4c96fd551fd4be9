#include "smt/validate/labels/orders.h"

#include <utility>

namespace tileproof::smt {
namespace {

/// Whether neighbouring slots hold neighbouring rows, and not neighbouring columns.
bool runs_down_columns(const Storage& storage) {
  return storage.order.kind == OrderKind::AmpRight || storage.order.kind == OrderKind::BlockMajor;
}

/// Whether the slots are the elements below `extents`, in row-major order.
bool is_dense(const Storage& storage, const Shape& extents) {
  return storage.order.kind == OrderKind::Linear && storage.physical == extents;
}

Labels first_of(const Labels& labels, std::int64_t count, Budget& budget) {
  budget.tick(labels.runs().size());
  return labels.size() == count ? labels : labels.slice(0, count);
}

/// amp_right is block_major with blocks of all K rows and 16 columns.
struct Blocks {
  std::int64_t rows, columns;
};

Blocks blocks_of(const Storage& storage) {
  const std::int64_t k = storage.physical[storage.physical.size() - 2];
  if (storage.order.kind == OrderKind::AmpRight) return {k, kPanelColumns};
  return {storage.order.block_rows, storage.order.block_columns};
}

std::int64_t folded_row(const Storage& storage, const Shape& coordinates) {
  std::int64_t row = 0;
  for (std::size_t axis = 0; axis + 1 < coordinates.size(); ++axis) {
    row = row * storage.physical[axis] + coordinates[axis];
  }
  return row;
}

void set_coordinates(Shape& coordinates, const Shape& shape, std::int64_t flat_index) {
  coordinates.resize(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 1; flat_index /= shape[axis]) {
    coordinates[axis] = flat_index % shape[axis];
  }
  coordinates[0] = flat_index;
}

/// The row-major position, among the physical elements, of the one in a slot.
std::int64_t element_in(const Storage& storage, std::int64_t slot) {
  const std::int64_t lanes = panel_lanes(storage.element);
  const std::int64_t width = storage.physical.back();
  const auto next_digit = [&](std::int64_t base) { return std::exchange(slot, slot / base) % base; };
  if (storage.order.kind == OrderKind::Linear) return slot;
  const std::int64_t lane = next_digit(lanes);
  if (storage.order.kind == OrderKind::AmpLeft) {
    const std::int64_t row = next_digit(element_count(storage.physical) / width);
    return row * width + slot * lanes + lane;
  }
  const Blocks blocks = blocks_of(storage);
  const std::int64_t column = next_digit(blocks.columns);
  const std::int64_t panel = next_digit(blocks.rows / lanes);
  const std::int64_t block_column = next_digit(width / blocks.columns);
  return (slot * blocks.rows + panel * lanes + lane) * width + block_column * blocks.columns + column;
}

/// Slots that lie side by side and hold neighbours along one axis.
struct Line {
  std::size_t axis;
  std::int64_t length;
  std::int64_t slot = 0;
  Shape first{};

  /// How many of its elements lie below `extents`. They are its first.
  std::int64_t count_below(const Shape& extents) const {
    for (std::size_t other = 0; other < first.size(); ++other) {
      if (first[other] >= extents[other]) return 0;
    }
    return std::min(length, extents[axis] - first[axis]);
  }
};

void for_each_line(const Storage& storage, Budget& budget, const auto& visit) {
  Line line{storage.physical.size() - (runs_down_columns(storage) ? 2 : 1),
            storage.order.kind == OrderKind::Linear ? storage.physical.back() : panel_lanes(storage.element)};
  for (const std::int64_t slots = element_count(storage.physical); line.slot < slots; line.slot += line.length) {
    budget.tick();
    set_coordinates(line.first, storage.physical, element_in(storage, line.slot));
    visit(line);
  }
}

}  // namespace

std::int64_t slot_of(const Storage& storage, std::int64_t row, std::int64_t column) {
  const std::int64_t lanes = panel_lanes(storage.element);
  const std::int64_t width = storage.physical.back();
  if (storage.order.kind == OrderKind::Linear) return row * width + column;
  if (storage.order.kind == OrderKind::AmpLeft) {
    return (column / lanes * (element_count(storage.physical) / width) + row) * lanes + column % lanes;
  }
  // Blocks never straddle two matrices, so the stack of matrices is laid out as one tall matrix.
  const Blocks blocks = blocks_of(storage);
  const std::int64_t block = row / blocks.rows * (width / blocks.columns) + column / blocks.columns;
  const std::int64_t panel = block * (blocks.rows / lanes) + row % blocks.rows / lanes;
  return (panel * blocks.columns + column % blocks.columns) * lanes + row % lanes;
}

std::int64_t slot_of(const Storage& storage, const Shape& coordinates) {
  return slot_of(storage, folded_row(storage, coordinates), coordinates.back());
}

Shape coordinates_of(const Storage& storage, std::int64_t slot) {
  return coordinates_of(storage.physical, element_in(storage, slot));
}

std::int64_t flat_index(const Shape& shape, const Shape& coordinates) {
  std::int64_t index = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) index = index * shape[axis] + coordinates[axis];
  return index;
}

Shape coordinates_of(const Shape& shape, std::int64_t flat_index) {
  Shape coordinates;
  set_coordinates(coordinates, shape, flat_index);
  return coordinates;
}

bool is_padding(const Storage& storage, Bytes byte) {
  if (byte >= physical_bytes(storage)) return false;
  const Shape coordinates = coordinates_of(storage, byte / element_bytes(storage.element));
  return !std::ranges::equal(coordinates, storage.logical, std::less{});
}

Labels lay_out(const Storage& storage, const Labels& tensor, const Shape& shape, const Shape& origin, Label padding,
               Budget& budget) {
  if (is_dense(storage, shape) && storage.logical == shape) return first_of(tensor, element_count(shape), budget);
  const std::int64_t start = flat_index(shape, origin);
  const std::int64_t step = runs_down_columns(storage) ? shape.back() : 1;
  Labels slots;
  for_each_line(storage, budget, [&](const Line& line) {
    const std::int64_t logical = line.count_below(storage.logical);
    if (logical > 0) slots.append(tensor, start + flat_index(shape, line.first), logical, step);
    slots.append(repeated(padding, line.length - logical));
  });
  return slots;
}

Labels gather(const Storage& storage, const Labels& slots, const Shape& extents, Budget& budget) {
  if (is_dense(storage, extents)) return first_of(slots, element_count(extents), budget);
  // Along a row, slots are evenly spaced as far as the edge of a panel or block.
  const std::int64_t lanes = panel_lanes(storage.element);
  std::int64_t stretch = storage.order.kind == OrderKind::Linear ? storage.physical.back() : lanes;
  if (runs_down_columns(storage)) stretch = blocks_of(storage).columns;
  const std::int64_t step = runs_down_columns(storage) ? lanes : 1;

  Labels elements;
  Shape rows = extents;
  rows.back() = 1;
  Shape coordinates(extents.size(), 0);
  do {
    const std::int64_t row = folded_row(storage, coordinates);
    for (std::int64_t column = 0; column < extents.back(); column += stretch) {
      budget.tick();
      elements.append(slots, slot_of(storage, row, column), std::min(stretch, extents.back() - column), step);
    }
  } while (advance(coordinates, rows));
  return elements;
}

std::vector<Region> regions_between(const Storage& storage, const std::optional<Shape>& inner, const Shape& outer,
                                    Budget& budget) {
  if (inner == outer) return {};
  if (!inner && outer == storage.physical) return {plain_region(0, physical_bytes(storage))};
  const Bytes size = element_bytes(storage.element);
  std::vector<Region> regions;
  Bytes begin = 0;
  Bytes end = 0;
  for_each_line(storage, budget, [&](const Line& line) {
    const Bytes first = (line.slot + (inner ? line.count_below(*inner) : 0)) * size;
    const Bytes last = (line.slot + line.count_below(outer)) * size;
    if (first >= last) return;
    if (first != end) {
      if (begin < end) append_range(regions, begin, end);
      begin = first;
    }
    end = last;
  });
  if (begin < end) append_range(regions, begin, end);
  return regions;
}

}  // namespace tileproof::smt
