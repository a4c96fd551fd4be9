#include <algorithm>
#include <array>

#include "compiler/kernels/transfer.h"
#include "compiler/lower/gather.h"

namespace tileproof {
namespace {

/// Up to here, a copy for each repeat is as fast: of single elements, of rows that begin inside a word, and of others.
constexpr std::int64_t kMostRepeatedElements = 4;
constexpr std::int64_t kLongestUnalignedRow = 16;
constexpr std::int64_t kMostRepeatedRows = 256;

/// Fewer elements are as fast one by one.
constexpr std::int64_t kFewestTurned = 24;

/// Linear, with each row padded to whole words.
Storage in_words(ElementType element, const Shape& logical) {
  Storage storage = dense_storage(element, logical);
  storage.physical.back() = round_up(logical.back(), kExchangeWordBytes / element_bytes(element));
  return storage;
}

/// One beside each target.
std::vector<BufferId> buffers_beside(Emitter& emitter, std::span<const BufferId> targets, const std::string& suffix,
                                     const Storage& storage) {
  std::vector<BufferId> buffers;
  for (const BufferId target : targets) {
    const Buffer& buffer = emitter.program()[target];
    buffers.push_back(emitter.buffer(buffer.name + suffix, buffer.tile, storage));
  }
  return buffers;
}

void copy_box(Emitter& emitter, BufferId to, BufferId from, const Mapping& mapping) {
  for (Copy copy : strided_copies(emitter.program()[to].storage, emitter.program()[from].storage, mapping)) {
    copy.to.buffer = to;
    copy.from.buffer = from;
    emitter.after_exchange(copy);
  }
}

/// `write` fills a buffer that is stored `in_words`. That is the target, or else one that is then packed into it.
template <typename Write>
void write_in_words(Emitter& emitter, BufferId target, const Write& write) {
  const Storage storage = emitter.program()[target].storage;
  const Storage rows = in_words(storage.element, storage.logical);
  if (storage == rows && rows.logical == rows.physical) return write(target);
  const BufferId unpacked = buffers_beside(emitter, {&target, 1}, "_unpacked", rows).front();
  write(unpacked);
  emitter.after_exchange(Call{Kernel::Pack, target, {unpacked}});
}

}  // namespace

bool gather_by_doubling(Emitter& emitter, std::span<const BufferId> targets, const Piece& piece) {
  const Storage storage = emitter.program()[targets[0]].storage;
  const Bytes element = element_bytes(storage.element);
  Piece once = piece;
  Shape& extents = once.mapping.extents;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (piece.mapping.from_step[axis] == 0) extents[axis] = 1;
  }
  const std::int64_t width = storage.logical.back();
  const std::int64_t repeats = element_count(storage.logical) / element_count(extents);
  const bool repeats_elements = extents.back() < width;
  const bool has_unaligned_rows = storage.order.kind == OrderKind::Linear && width > kLongestUnalignedRow &&
                                  storage.physical.back() * element % kExchangeWordBytes != 0;
  if (repeats <= (repeats_elements ? kMostRepeatedElements : (has_unaligned_rows ? 1 : kMostRepeatedRows)))
    return false;

  // No copy moves a single byte.
  if (repeats_elements) extents.back() = ceil_div(kCopyWordBytes, element);
  const Storage arriving = (repeats_elements ? dense_storage : in_words)(storage.element, extents);
  const std::vector<BufferId> originals = buffers_beside(emitter, targets, "_once", arriving);
  gather_or_pack(emitter, originals, std::array{once});
  const Shape origin(extents.size(), 0);
  for (std::size_t replica = 0; replica < targets.size(); ++replica) {
    write_in_words(emitter, targets[replica], [&](BufferId rows) {
      const Shape whole = emitter.program()[rows].storage.physical;
      Shape written = arriving.physical;
      copy_box(emitter, rows, originals[replica], straight_mapping(origin, written, origin));
      for (std::size_t axis = whole.size(); axis-- > 0;) {
        while (written[axis] < whole[axis]) {
          Mapping again = straight_mapping(origin, written, origin);
          again.to_origin[axis] = written[axis];
          again.extents[axis] = std::min(written[axis], whole[axis] - written[axis]);
          copy_box(emitter, rows, rows, again);
          written[axis] += again.extents[axis];
        }
      }
    });
  }
  return true;
}

bool gather_by_turning(Emitter& emitter, std::span<const BufferId> targets, const Piece& piece) {
  const Storage storage = emitter.program()[targets[0]].storage;
  const Mapping& mapping = piece.mapping;
  const std::int64_t rank = std::ssize(mapping.extents);
  const auto source_inner = static_cast<std::int64_t>(inner_axis(piece.source->layout.order, rank));
  const std::int64_t axis = std::ranges::find(mapping.from_axis, source_inner) - mapping.from_axis.begin();
  if (axis + 2 >= rank || mapping.extents[axis] == 1 || mapping.extents.back() == 1 ||
      element_count(mapping.extents) < kFewestTurned)
    return false;

  const auto swap_axes = [&](Shape& of_axes) { std::swap(of_axes[axis], of_axes[rank - 2]); };
  Piece swapped = piece;
  swap_axes(swapped.mapping.extents);
  swap_axes(swapped.mapping.from_axis);
  // They arrive in whole panels, which short rows would leave nearly empty.
  const Layout panels{.order = {OrderKind::AmpRight},
                      .align = order_granules({OrderKind::AmpRight}, storage.element, rank)};
  const Machine& machine = emitter.program().machine;
  if (physical_bytes(part_storage(panels, storage.element, swapped.mapping.extents)) >
      (machine.sram_end - machine.sram_begin) / 8)
    return false;

  const std::vector<BufferId> turned =
      buffers_beside(emitter, targets, "_turned", in_words(storage.element, swapped.mapping.extents));
  gather_or_pack(emitter, turned, std::array{swapped});
  const Shape origin(rank, 0);
  Mapping back = straight_mapping(origin, in_words(storage.element, storage.logical).physical, origin);
  swap_axes(back.from_axis);
  for (std::size_t replica = 0; replica < targets.size(); ++replica)
    write_in_words(emitter, targets[replica], [&](BufferId rows) { copy_box(emitter, rows, turned[replica], back); });
  return true;
}

}  // namespace tileproof
