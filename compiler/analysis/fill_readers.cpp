#include "compiler/analysis/fill_readers.h"

#include <algorithm>

#include "compiler/kernels/family.h"

namespace tileproof {
namespace {

/// The first K of an `amp_left` activation that any of its bytes belong to. Nothing if they split an element.
std::optional<std::int64_t> first_lane(const Storage& storage, const ByteSet& bytes) {
  const Bytes size = element_bytes(storage.element);
  const Bytes panel_bytes = kPanelRowBytes * folded_rows(storage);
  std::int64_t first = storage.physical.back();
  for (const ByteRange& range : bytes.ranges()) {
    if (range.begin % size != 0 || range.end % size != 0) return std::nullopt;
    const Bytes next_row = round_up(range.begin + 1, kPanelRowBytes);
    for (const Bytes byte : {range.begin, next_row < range.end ? next_row : range.begin})
      first = std::min(first, byte / panel_bytes * panel_lanes(storage.element) + byte % kPanelRowBytes / size);
  }
  return first;
}

}  // namespace

std::optional<std::int64_t> FillReaders::first_k(const Touch& reader, const ByteSet& bytes) const {
  const auto* gemm = std::get_if<Call>(&program_.steps[reader.step]);
  if (gemm == nullptr || gemm->kernel != Kernel::Gemm || reader.where.step != 0) return std::nullopt;
  const BufferId activation = gemm->operands[0];
  if (reader.where.span.buffer != activation) return std::nullopt;
  return first_lane(program_[activation].storage, bytes.shifted(-footprint(program_, activation).span.offset));
}

bool FillReaders::all_spare(std::size_t step, const PassContext& context,
                            const std::function<bool(const FillRead&)>& can_spare) const {
  const Footprint where = footprint(program_, std::get<Fill>(program_.steps[step]).span);
  const auto survivors = touches_.follow(
      where.memory, reach(where), step,
      [&](const Touch& reader, const ByteSet& read) { return can_spare({reader, read, first_k(reader, read)}); });
  return survivors && context.holds("not-seen-by-the-host", !final_.meet(where.memory, *survivors));
}

}  // namespace tileproof
