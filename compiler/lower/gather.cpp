#include "compiler/lower/gather.h"

#include <algorithm>

#include "compiler/kernels/fill.h"
#include "compiler/kernels/transfer.h"

namespace tileproof {
namespace {

/// Clearing a gap of this size costs less than another call would.
constexpr Bytes kLongestClearedGap = 528;

/// Indices of one destination axis whose sources lie in one run of a source axis.
struct Stretch {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

std::size_t run_at(const Shape& cuts, std::int64_t index) {
  return std::ranges::upper_bound(cuts, index) - cuts.begin() - 1;
}

void find_stretches(const Piece& piece, std::size_t axis, std::vector<Stretch>& found) {
  found.clear();
  const Mapping& mapping = piece.mapping;
  const std::int64_t step = mapping.from_step[axis];
  if (step == 0) return found.push_back({0, mapping.extents[axis]});
  const Shape& cuts = piece.source->cuts[mapping.from_axis[axis]];
  for (std::int64_t done = 0; done < mapping.extents[axis]; done += found.back().count) {
    const std::int64_t index = mapping.from_origin[mapping.from_axis[axis]] + done * step;
    const std::size_t run = run_at(cuts, index);
    const std::int64_t room = step > 0 ? cuts[run + 1] - 1 - index : index - cuts[run];
    found.push_back({done, std::min(mapping.extents[axis] - done, room / std::abs(step) + 1)});
  }
}

/// Calls `visit(part, mapping)` for each part of the source that the piece reads, in that part's own coordinates.
/// `visit` must not call it again: its vectors are reused, since most pieces cost less than allocating them.
template <typename Visit>
void for_each_source_part(const Piece& piece, const Visit& visit) {
  const Mapping& whole = piece.mapping;
  const std::size_t rank = whole.extents.size();
  thread_local std::vector<std::vector<Stretch>> axes;
  thread_local Shape counts;
  thread_local Shape index;
  thread_local Mapping mapping;
  axes.resize(std::max(axes.size(), rank));
  counts.resize(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    find_stretches(piece, axis, axes[axis]);
    counts[axis] = std::ssize(axes[axis]);
  }
  index.assign(rank, 0);
  mapping = whole;
  do {
    mapping.from_origin = whole.from_origin;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const Stretch& stretch = axes[axis][index[axis]];
      mapping.to_origin[axis] = whole.to_origin[axis] + stretch.first;
      mapping.extents[axis] = stretch.count;
      if (whole.from_step[axis] != 0)
        mapping.from_origin[whole.from_axis[axis]] += stretch.first * whole.from_step[axis];
    }
    std::size_t part = 0;
    for (std::size_t axis = 0; axis < mapping.from_origin.size(); ++axis) {
      const Shape& cuts = piece.source->cuts[axis];
      const std::size_t run = run_at(cuts, mapping.from_origin[axis]);
      mapping.from_origin[axis] -= cuts[run];
      part = part * (cuts.size() - 1) + run;
    }
    visit(part, mapping);
  } while (advance(index, counts));
}

Span in_buffer(Span span, BufferId buffer) {
  span.buffer = buffer;
  return span;
}

/// Every other row, from `first`.
Span alternate_rows(const Span& span, std::int64_t first) {
  const std::int64_t rows = (span.rows - first + 1) / 2;
  return {span.buffer, span.offset + first * span.pitch, span.width, rows, rows == 1 ? span.width : 2 * span.pitch};
}

bool is_in_words(const Copy& copy) { return is_aligned(copy, kExchangeWordBytes); }

/// Half words are copied a hundred times more slowly than whole ones. So where only the end of each long row is one, it
/// goes alone.
void append_in_words(std::vector<Copy>& copies, const Copy& copy) {
  constexpr Bytes kShortestWorthCutting = 14;
  const Bytes words = round_down(copy.to.width, kExchangeWordBytes);
  const auto columns = [](const Span& span, Bytes first, Bytes width) {
    return Span{span.buffer, span.offset + first, width, span.rows, span.rows == 1 ? width : span.pitch};
  };
  const Copy bulk{columns(copy.to, 0, words), columns(copy.from, 0, words)};
  if (words == copy.to.width || copy.to.width < kShortestWorthCutting || !is_in_words(bulk))
    return copies.push_back(copy);
  copies.push_back(bulk);
  copies.push_back({columns(copy.to, words, kCopyWordBytes), columns(copy.from, words, kCopyWordBytes)});
}

/// What one part of a source gives.
struct Delivery {
  std::span<const BufferId> holders{};
  std::vector<Copy> copies{};
};

bool splits_a_half_word(const Delivery& delivery) {
  return !std::ranges::all_of(delivery.copies, [](const Copy& copy) { return is_aligned(copy, kCopyWordBytes); });
}

/// `holder` is where the widened holder is kept.
void widen(Emitter& emitter, Delivery& delivery, BufferId& holder) {
  holder = emitter.widened(delivery.holders[0]);
  delivery.holders = {&holder, 1};
  for (Copy& copy : delivery.copies) {
    for (Span* span : {&copy.to, &copy.from})
      *span = {span->buffer, 2 * span->offset, 2 * span->width, span->rows, 2 * span->pitch};
  }
}

class Gatherer {
 public:
  Gatherer(Emitter& emitter, std::span<const BufferId> targets) : emitter_(emitter), targets_(targets) {}

  void fetch(const Delivery& delivery) {
    copies_.clear();
    for (const Copy& copy : delivery.copies) {
      written_.push_back(copy.to);
      append_in_words(copies_, copy);
    }
    route(copies_, delivery.holders);
  }

  /// The holes are the complement of all that was written, widened to fill words and joined across short gaps.
  void clear_holes() {
    const Bytes size = physical_bytes(program()[targets_[0]].storage);
    Bytes covered = 0;
    for (const Span& span : written_) covered += span.rows * span.width;
    if (covered == size) return;
    std::vector<ByteRange> rows;
    for (const Span& span : written_) append_rows(rows, span);
    const ByteSet holes = ByteSet({{0, size}}) - ByteSet(std::move(rows));
    std::vector<ByteRange> clears;
    for (const ByteRange& hole : holes.ranges()) {
      const ByteRange wide{round_down(hole.begin, kFillWordBytes), round_up(hole.end, kFillWordBytes)};
      if (!clears.empty() && wide.begin - clears.back().end <= kLongestClearedGap) {
        clears.back().end = wide.end;
      } else {
        clears.push_back(wide);
      }
    }
    for (const BufferId target : targets_) {
      for (const ByteRange& clear : clears) emitter_.clear(plain_span(target, clear.begin, clear.end - clear.begin));
    }
  }

 private:
  TileProgram& program() { return emitter_.program(); }
  Tile tile(BufferId buffer) { return program()[buffer].tile; }

  /// A target copies from a replica on its own tile. But where a lone holder multicasts anyway, it also listens.
  void route(const std::vector<Copy>& copies, std::span<const BufferId> holders) {
    const auto is_remote = [&](BufferId target) { return tile(target) != tile(holders[0]); };
    const bool in_words = std::ranges::all_of(copies, is_in_words);
    const bool all_listen = holders.size() == 1 && in_words && std::ranges::any_of(targets_, is_remote);
    if (all_listen) {
      for (const Copy& copy : copies) transmit({copy.to, in_buffer(copy.from, holders[0])}, targets_);
      return;
    }
    std::vector<BufferId> receivers;
    for (const BufferId target : targets_) {
      const auto near = std::ranges::find_if(holders, [&](BufferId holder) { return tile(holder) == tile(target); });
      if (near == holders.end()) {
        receivers.push_back(target);
        continue;
      }
      for (const Copy& copy : copies)
        emitter_.after_exchange(Copy{in_buffer(copy.to, target), in_buffer(copy.from, *near)});
    }
    if (receivers.empty()) return;
    for (const Copy& copy : copies) transmit({copy.to, in_buffer(copy.from, holders[0])}, receivers);
  }

  /// Half words travel inside the whole words around them, into a landing buffer, and are copied out of that.
  void transmit(const Copy& copy, std::span<const BufferId> receivers) {
    const Span& from = copy.from;
    if (is_in_words(copy)) {
      Send send{std::vector(receivers.size(), copy.to), from};
      for (std::size_t at = 0; at < receivers.size(); ++at) send.to[at].buffer = receivers[at];
      return emitter_.send(std::move(send));
    }
    const Bytes lead = from.offset % kExchangeWordBytes;
    const Bytes wide = round_up(lead + from.width, kExchangeWordBytes);
    const bool as_one_range = from.rows == 1 || from.pitch <= wide;
    if (!as_one_range && from.pitch % kExchangeWordBytes != 0) {
      for (const int first : {0, 1}) transmit({alternate_rows(copy.to, first), alternate_rows(from, first)}, receivers);
      return;
    }
    const Bytes begin = from.offset - lead;
    Send send{{},
              as_one_range ? plain_span(from.buffer, begin, round_up(end_of(from), kExchangeWordBytes) - begin)
                           : Span{from.buffer, begin, wide, from.rows, from.pitch}};
    for (const BufferId receiver : receivers) {
      const Span room = reserve_landing(receiver, send.from.rows * send.from.width);
      send.to.push_back({room.buffer, room.offset, send.from.width, send.from.rows, send.from.width});
      emitter_.after_exchange(
          Copy{in_buffer(copy.to, receiver),
               {room.buffer, room.offset + lead, from.width, from.rows, as_one_range ? from.pitch : wide}});
    }
    emitter_.send(std::move(send));
  }

  Span reserve_landing(BufferId receiver, Bytes bytes) {
    const ElementType element = program()[receiver].storage.element;
    const auto [landing, fresh] = landings_.try_emplace(receiver);
    if (fresh)
      landing->second =
          emitter_.buffer(program()[receiver].name + "_landing", tile(receiver), dense_storage(element, {0}));
    Storage& storage = program()[landing->second].storage;
    const Bytes used = physical_bytes(storage);
    storage = dense_storage(element, {(used + bytes) / element_bytes(element)});
    return plain_span(landing->second, used, bytes);
  }

  Emitter& emitter_;
  std::span<const BufferId> targets_;
  std::vector<Span> written_;
  std::vector<Copy> copies_;  ///< Scratch space for fetch().
  std::map<BufferId, BufferId> landings_;
};

/// The order in which a destination would receive long runs from this piece, if its own is not that order.
std::optional<ElementOrder> travelling_order(const Storage& to, const Piece& piece) {
  const Mapping& mapping = piece.mapping;
  const std::size_t rank = mapping.extents.size();
  const auto source_inner =
      static_cast<std::int64_t>(inner_axis(piece.source->layout.order, mapping.from_origin.size()));
  for (std::size_t axis = std::max<std::size_t>(rank, 2) - 2; axis < rank; ++axis) {
    if (mapping.from_step[axis] == 1 && mapping.from_axis[axis] == source_inner && mapping.extents[axis] > 1 &&
        axis != inner_axis(to.order, rank)) {
      return ElementOrder{axis + 1 == rank ? OrderKind::Linear : OrderKind::AmpRight};
    }
  }
  return std::nullopt;
}

/// The source's buffer on the target's tile that holds exactly the target's elements, if there is one.
std::optional<BufferId> local_twin(const TileProgram& program, BufferId target, const Piece& piece) {
  const Shape& extents = program[target].storage.logical;
  const Mapping straight = straight_mapping(Shape(extents.size(), 0), extents, piece.mapping.from_origin);
  if (piece.mapping.extents != extents || piece.mapping.from_axis != straight.from_axis ||
      piece.mapping.from_step != straight.from_step) {
    return std::nullopt;
  }
  std::optional<BufferId> twin;
  for_each_source_part(piece, [&](std::size_t part, const Mapping& mapping) {
    for (const BufferId holder : piece.source->replicas(part)) {
      const Buffer& held = program[holder];
      if (mapping.extents == extents && held.storage.logical == extents && held.tile == program[target].tile)
        twin = holder;
    }
  });
  return twin;
}

}  // namespace

void gather(Emitter& emitter, std::span<const BufferId> targets, const Storage& geometry,
            std::span<const Piece> pieces) {
  std::vector<Delivery> deliveries;
  for (const Piece& piece : pieces) {
    for_each_source_part(piece, [&](std::size_t part, const Mapping& mapping) {
      const std::span<const BufferId> holders = piece.source->replicas(part);
      deliveries.push_back({holders, strided_copies(geometry, emitter.program()[holders[0]].storage, mapping)});
      for (Copy& copy : deliveries.back().copies) copy.to.offset += piece.base;
    });
  }
  std::vector<BufferId> receivers(targets.begin(), targets.end());
  std::vector<Call> narrowings;
  std::vector<BufferId> wide_holders;
  if (std::ranges::any_of(deliveries, splits_a_half_word)) {
    wide_holders.resize(deliveries.size());
    for (std::size_t at = 0; at < deliveries.size(); ++at) widen(emitter, deliveries[at], wide_holders[at]);
    for (BufferId& receiver : receivers)
      std::tie(receiver, narrowings.emplace_back()) = emitter.widened_target(receiver);
  }
  Gatherer gatherer(emitter, receivers);
  for (const Delivery& delivery : deliveries) gatherer.fetch(delivery);
  gatherer.clear_holes();
  for (Call& narrowing : narrowings) emitter.after_exchange(std::move(narrowing));
}

void gather_or_pack(Emitter& emitter, std::span<const BufferId> targets, std::span<const Piece> pieces) {
  const TileProgram& program = emitter.program();
  const Storage storage = program[targets[0]].storage;
  const auto order = pieces.empty() ? std::nullopt : travelling_order(storage, pieces[0]);
  if (!order) return gather(emitter, targets, storage, pieces);

  const Layout travelling{.order = *order, .align = order_granules(*order, storage.element, storage.logical.size())};
  const Storage staged = part_storage(travelling, storage.element, storage.logical);
  std::vector<BufferId> stages;
  std::vector<Call> packs;
  for (const BufferId target : targets) {
    const auto twin = local_twin(program, target, pieces[0]);
    if (!twin) stages.push_back(emitter.buffer(program[target].name + "_unpacked", program[target].tile, staged));
    packs.push_back({Kernel::Pack, target, {twin ? *twin : stages.back()}});
  }
  if (!stages.empty()) gather(emitter, stages, staged, pieces);
  for (Call& pack : packs) emitter.after_exchange(std::move(pack));
}

}  // namespace tileproof
