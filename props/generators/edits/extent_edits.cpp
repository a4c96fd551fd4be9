#include <algorithm>
#include <set>

#include "compiler/ir/step_queries.h"
#include "compiler/kernels/byte_set.h"
#include "interp/orders.h"
#include "props/generators/edits/edits.h"

namespace tileproof {
namespace {

bool covers(const Span& span, Bytes byte) {
  return span.offset >= 0 && span.pitch > 0 && byte >= span.offset && (byte - span.offset) / span.pitch < span.rows &&
         (byte - span.offset) % span.pitch < span.width;
}

/// The span over those of its elements that are left when each axis of `old` has lost its front.
Span refitted(const Span& span, const Storage& old, const Storage& now) {
  std::vector<ByteRange> elements;
  Shape at(now.physical.size());
  Shape was = at;
  do {
    for (std::size_t axis = 0; axis < at.size(); ++axis) was[axis] = at[axis] + old.physical[axis] - now.physical[axis];
    if (!covers(span, interp::element_offset(old, was))) continue;
    const Bytes offset = interp::element_offset(now, at);
    elements.push_back({offset, offset + element_bytes(now.element)});
  } while (advance(at, now.physical));
  const ByteSet bytes(std::move(elements));
  if (bytes.empty()) return {span.buffer};
  const std::vector<ByteRange>& rows = bytes.ranges();
  const Bytes width = rows[0].end - rows[0].begin;
  const Span fitted{span.buffer, rows[0].begin, width, std::ssize(rows),
                    rows.size() > 1 ? rows[1].begin - rows[0].begin : width};
  if (bytes_of(fitted) != bytes) throw InputError("the elements are no span");
  return fitted;
}

/// Every extent of one size becomes another, so that the operands of a kernel still agree.
void keep_front(TileProgram& program, std::int64_t from, std::int64_t to) {
  for (Buffer& buffer : program.buffers) {
    Storage& storage = buffer.storage;
    std::ranges::replace(storage.physical, from, to);
    std::ranges::transform(storage.logical, storage.physical, storage.logical.begin(),
                           [](auto a, auto b) { return std::min(a, b); });
  }
  refit_ports(program);
}

/// The same at the end where the padding is, and with each fill still on its elements.
void keep_back(TileProgram& program, std::int64_t from, std::int64_t to) {
  const std::vector<Buffer> old = program.buffers;
  for (Buffer& buffer : program.buffers) {
    Storage& storage = buffer.storage;
    for (std::size_t axis = 0; axis < storage.physical.size(); ++axis) {
      if (storage.physical[axis] != from) continue;
      storage.physical[axis] = to;
      storage.logical[axis] -= from - to;
    }
    if (const auto cause = storage_defect(storage)) throw InputError(*cause);
  }
  for (Fill* fill : all_steps<Fill>(program)) {
    const Storage& was = old[index_of(fill->span.buffer)].storage;
    if (const Storage& now = program[fill->span.buffer].storage; now != was)
      fill->span = refitted(fill->span, was, now);
  }
  refit_ports(program);
}

}  // namespace

void refit_ports(TileProgram& program) {
  for (auto* ports : {&program.inputs, &program.outputs}) {
    for (Port& port : *ports) {
      if (port.shards.size() != 1) continue;
      const Port whole = whole_port(program, port.role, port.shards[0].buffer);
      port = {port.role, whole.name, whole.type, whole.shards, port.zero_padding, {}, port.pattern};
    }
  }
}

std::vector<TileEdit> extent_edits(const TileProgram& program) {
  std::set<std::int64_t> extents;
  std::set<std::int64_t> padded;
  for (const Buffer& buffer : program.buffers) {
    const Shape& physical = buffer.storage.physical;
    extents.insert(physical.begin(), physical.end());
    if (buffer.storage.logical != physical) padded.insert(physical.begin(), physical.end());
  }
  std::vector<TileEdit> edits;
  for (const std::int64_t from : extents) {
    for (const std::int64_t to : {1, 2, 8, 16, 32}) {
      if (to >= from) break;
      edits.emplace_back([=](TileProgram& edited) { keep_front(edited, from, to); });
      if (padded.contains(from)) edits.emplace_back([=](TileProgram& edited) { keep_back(edited, from, to); });
    }
  }
  return edits;
}

}  // namespace tileproof
