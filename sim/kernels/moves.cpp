#include "sim/kernels/moves.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <type_traits>

#include "compiler/kernels/strides.h"

namespace tileproof::sim {
namespace {

/// Calls `body(bytes)`, with a constant if the size is one of those that are common and too short to repay a library
/// call: single elements, panel rows and the halves of FP8 ones.
inline void with_size(Bytes bytes, const auto& body) {
  switch (bytes) {
    case 1: return body(std::integral_constant<Bytes, 1>{});
    case 2: return body(std::integral_constant<Bytes, 2>{});
    case 4: return body(std::integral_constant<Bytes, 4>{});
    case kPanelRowBytes / 2: return body(std::integral_constant<Bytes, kPanelRowBytes / 2>{});
    case kPanelRowBytes: return body(std::integral_constant<Bytes, kPanelRowBytes>{});
    default: return body(bytes);
  }
}

inline void move_bytes(std::uint8_t* to, const std::uint8_t* from, Bytes bytes) { std::memmove(to, from, bytes); }

template <Bytes kBytes>
void move_bytes(std::uint8_t* to, const std::uint8_t* from, std::integral_constant<Bytes, kBytes>) {
  std::memcpy(to, from, kBytes);
}

/// `rows` is a copy, so that the compiler knows that no store changes it.
void move_rows(std::uint8_t* to, const std::uint8_t* from, Rows rows, auto width) {
  for (std::int64_t row = 0; row < rows.count; ++row) {
    move_bytes(to + row * rows.to_pitch, from + row * rows.from_pitch, width);
  }
}

}  // namespace

void set_bytes(std::uint8_t* first, Pattern value, Bytes size) {
  if (value.is_zero()) {
    std::memset(first, 0, size);
    return;
  }
  for (Bytes byte = 0; byte < size; ++byte) first[byte] = value.byte_at(byte);
}

void fill(std::uint8_t* first, const FillCall& call, Pattern value) {
  for (int worker = 0; worker < kWorkers; ++worker) {
    const auto share = worker_share(call.arrangement, call.rows, call.words, worker);
    const Bytes bytes = (share.end_word - share.first_word) * kFillWordBytes;
    for (std::int64_t done = 0; bytes > 0 && done < share.rows; ++done) {
      const std::int64_t row = share.first_row + done * share.row_step;
      set_bytes(first + row * call.pitch + share.first_word * kFillWordBytes, value, bytes);
    }
  }
}

void copy_rows(std::uint8_t* to, const std::uint8_t* from, const Rows& rows) {
  if (rows.to_pitch == rows.width && rows.from_pitch == rows.width)
    return move_bytes(to, from, rows.count * rows.width);
  with_size(rows.width, [&](auto width) { move_rows(to, from, rows, width); });
}

Rearrangement::Rearrangement(const Storage& to, const Shape& to_origin, const Storage& from, const Shape& from_origin,
                             const Shape& extents)
    : rank_(extents.size()) {
  const Bytes element = element_bytes(from.element);
  const Bytes stretch = element / element_bytes(to.element);
  const bool whole_rows = to.order.kind == OrderKind::Linear && from.order.kind == OrderKind::Linear;
  if (whole_rows && to.physical == extents && from.physical == extents) {
    // The box is all of both, so its rows lie end to end.
    terms_ = {{0, 0, element_count(extents) * element}};
    first_term_[1] = rank_ = 1;
    return;
  }
  // The innermost axis is the one along which both sides are contiguous, if there is one.
  const std::size_t inner = std::max(inner_axis(to.order, rank_), inner_axis(from.order, rank_));
  terms_.reserve(std::accumulate(extents.begin(), extents.end() - 1, whole_rows ? 1 : extents.back()));
  for (std::size_t level = 0; level < rank_; ++level) {
    const bool last = level + 1 == rank_;
    const std::size_t axis = last ? inner : (level < inner ? level : level + 1);
    const std::int64_t stride = last && whole_rows ? extents[axis] : 1;
    for (std::int64_t index = 0; index < extents[axis]; index += stride) {
      const Term term{stretch * axis_offset(to, axis, index + (to_origin.empty() ? 0 : to_origin[axis])),
                      axis_offset(from, axis, index + (from_origin.empty() ? 0 : from_origin[axis])), stride * element};
      Term* const run = last && index > 0 ? &terms_.back() : nullptr;
      if (run != nullptr && run->to + run->bytes == term.to && run->from + run->bytes == term.from) {
        run->bytes += term.bytes;
      } else {
        terms_.push_back(term);
      }
    }
    first_term_[level + 1] = terms_.size();
  }
}

void Rearrangement::apply(std::size_t level, std::uint8_t* to, const std::uint8_t* from) const {
  const Term* term = terms_.data() + first_term_[level];
  const Term* const end = terms_.data() + first_term_[level + 1];
  if (level + 1 == rank_) {
    for (; term != end; ++term) {
      with_size(term->bytes, [&](auto bytes) { move_bytes(to + term->to, from + term->from, bytes); });
    }
  } else {
    for (; term != end; ++term) apply(level + 1, to + term->to, from + term->from);
  }
}

}  // namespace tileproof::sim
