#include <algorithm>
#include <array>
#include <utility>

#include "compiler/lower/gather.h"
#include "compiler/lower/lowerings.h"

namespace tileproof {
namespace {

Shape shape_of(const Sharded& tensor) {
  return map_each(tensor.cuts, [](const Shape& cuts) { return cuts.back(); });
}

Piece transposed(const Sharded& source, const Box& box, const Shape& perm) {
  Piece piece = same_box(source, box);
  piece.mapping.from_axis = perm;
  for (std::size_t axis = 0; axis < perm.size(); ++axis) piece.mapping.from_origin[perm[axis]] = box.origin[axis];
  return piece;
}

Piece sliced(const Sharded& source, const Box& box, const Op& op) {
  Piece piece = same_box(source, box);
  piece.mapping.from_step = op.step;
  for (std::size_t axis = 0; axis < op.step.size(); ++axis) {
    piece.mapping.from_origin[axis] = op.start[axis] + box.origin[axis] * op.step[axis];
  }
  return piece;
}

/// Appends what `box` sees of a source that lies at `corner` of the result.
void append_embedded(std::vector<Piece>& pieces, const Sharded& source, const Box& box, const Shape& corner) {
  Piece piece = same_box(source, box);
  for (std::size_t axis = 0; axis < corner.size(); ++axis) {
    const std::int64_t begin = std::max(box.origin[axis], corner[axis]);
    const std::int64_t end = std::min(box.origin[axis] + box.extents[axis], corner[axis] + source.cuts[axis].back());
    if (begin >= end) return;
    piece.mapping.to_origin[axis] = begin - box.origin[axis];
    piece.mapping.from_origin[axis] = begin - corner[axis];
    piece.mapping.extents[axis] = end - begin;
  }
  pieces.push_back(std::move(piece));
}

/// Axes that both shapes begin with map one to one. Behind them, each row of the box is a range of flat indices, cut
/// where the source's rows end.
std::vector<Piece> reshaped(const Sharded& source, const Box& box, const Shape& to) {
  const Shape from = shape_of(source);
  const std::size_t last = to.size() - 1;
  std::size_t shared = 0;
  while (shared < last && shared + 1 < from.size() && to[shared] == from[shared]) ++shared;

  Mapping row{Shape(to.size(), 0), Shape(to.size(), 1), Shape(from.size(), 0), Shape(to.size(), 0),
              Shape(to.size(), 0)};
  Shape rows = box.extents;
  for (std::size_t axis = 0; axis < shared; ++axis) {
    row.extents[axis] = std::exchange(rows[axis], 1);
    row.from_origin[axis] = box.origin[axis];
    row.from_axis[axis] = static_cast<std::int64_t>(axis);
    row.from_step[axis] = 1;
  }
  rows[last] = 1;
  row.from_axis[last] = std::ssize(from) - 1;
  row.from_step[last] = 1;

  std::vector<Piece> pieces;
  Shape index(to.size(), 0);
  do {
    std::int64_t flat = 0;
    for (std::size_t axis = shared; axis <= last; ++axis) flat = flat * to[axis] + box.origin[axis] + index[axis];
    row.to_origin = index;
    for (std::int64_t done = 0; done < box.extents[last]; done += row.extents[last]) {
      std::int64_t rest = flat + done;
      for (std::size_t axis = from.size(); axis-- > shared; rest /= from[axis])
        row.from_origin[axis] = rest % from[axis];
      row.to_origin[last] = done;
      row.extents[last] = std::min(box.extents[last] - done, from.back() - row.from_origin.back());
      pieces.push_back({&source, row});
    }
  } while (advance(index, rows));
  return pieces;
}

std::vector<Piece> pieces_of(const Op& op, std::span<const Sharded* const> operands, const Box& box) {
  std::vector<Piece> pieces;
  switch (op.kind) {
    case OpKind::Transpose: return {transposed(*operands[0], box, op.perm)};
    case OpKind::Slice: return {sliced(*operands[0], box, op)};
    case OpKind::Broadcast: return {broadcast_box(*operands[0], box)};
    case OpKind::Reshape: return reshaped(*operands[0], box, op.type.shape);
    case OpKind::Pad: append_embedded(pieces, *operands[0], box, op.before); return pieces;
    case OpKind::Concat: {
      Shape corner(box.origin.size(), 0);
      for (const Sharded* operand : operands) {
        append_embedded(pieces, *operand, box, corner);
        corner[op.axis] += operand->cuts[op.axis].back();
      }
      return pieces;
    }
    default: return {same_box(*operands[0], box)};
  }
}

}  // namespace

Piece same_box(const Sharded& source, const Box& box) {
  return {&source, straight_mapping(Shape(box.origin.size(), 0), box.extents, box.origin)};
}

Piece broadcast_box(const Sharded& source, const Box& box) {
  const Shape from = shape_of(source);
  const std::int64_t skipped = std::ssize(box.origin) - std::ssize(from);
  Piece piece = same_box(source, box);
  Mapping& mapping = piece.mapping;
  mapping.from_origin.assign(from.size(), 0);
  for (std::int64_t axis = 0; axis < std::ssize(box.origin); ++axis) {
    if (axis < skipped || from[axis - skipped] == 1) {
      mapping.from_axis[axis] = mapping.from_step[axis] = 0;
    } else {
      mapping.from_axis[axis] = axis - skipped;
      mapping.from_origin[axis - skipped] = box.origin[axis];
    }
  }
  return piece;
}

void lower_copy(Emitter& emitter, const Sharded& from, Sharded& to) {
  lower_move(emitter, Op{OpKind::Copy}, std::array{&from}, to);
}

void lower_move(Emitter& emitter, const Op& op, std::span<const Sharded* const> operands, Sharded& result) {
  for (const Sharded* operand : operands) emitter.await(*operand);
  for (std::size_t part = 0; part < result.boxes.size(); ++part) {
    const std::span<const BufferId> targets = result.replicas(part);
    const std::vector<Piece> pieces = pieces_of(op, operands, result.boxes[part]);
    if (op.kind == OpKind::Broadcast && gather_by_doubling(emitter, targets, pieces[0])) continue;
    if (op.kind == OpKind::Transpose && gather_by_turning(emitter, targets, pieces[0])) continue;
    gather_or_pack(emitter, targets, pieces);
  }
  emitter.writes(result);
}

}  // namespace tileproof
