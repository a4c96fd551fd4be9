#include "compiler/kernels/fill.h"

namespace tileproof {

Cycles fill_cycles(Arrangement arrangement, std::int64_t rows, std::int64_t words) {
  switch (arrangement) {
    case Arrangement::Contiguous: return 234 + 6 * ceil_div(words, kWorkers);
    case Arrangement::RowsPerWorker: return 276 + 6 * ceil_div(rows, kWorkers) * (words + 5);
    case Arrangement::SharedRows: return 300 + 6 * rows * (ceil_div(words, kWorkers) + 5);
  }
  throw InternalError("unknown arrangement");
}

Arrangement cheapest_arrangement(std::int64_t rows, std::int64_t words) {
  if (rows <= 1) return Arrangement::Contiguous;
  const bool share =
      fill_cycles(Arrangement::SharedRows, rows, words) < fill_cycles(Arrangement::RowsPerWorker, rows, words);
  return share ? Arrangement::SharedRows : Arrangement::RowsPerWorker;
}

Cycles fill_cycles(const Span& span) {
  if (is_empty(span)) return 0;
  const std::int64_t words = span.width / kFillWordBytes;
  return fill_cycles(cheapest_arrangement(span.rows, words), span.rows, words);
}

std::variant<FillCall, FillRefusal> bind_fill(const Span& range, Bytes address, Bytes size) {
  if (range.width < 0 || range.rows < 0) return FillRefusal::Negative;
  if (is_empty(range)) return FillCall{.address = address};
  if (range.offset < 0) return FillRefusal::OutsideView;
  if (((address | range.offset | range.width | range.pitch) & (kFillWordBytes - 1)) != 0)
    return FillRefusal::Misaligned;
  if (range.pitch < range.width) return FillRefusal::RowsOverlap;
  Bytes end = 0;
  Bytes last_address = 0;
  if (__builtin_mul_overflow(range.rows - 1, range.pitch, &end) || __builtin_add_overflow(end, range.offset, &end) ||
      __builtin_add_overflow(end, range.width, &end) || __builtin_add_overflow(end, address, &last_address)) {
    return FillRefusal::Overflow;
  }
  if (end > size) return FillRefusal::OutsideView;
  const std::int64_t words = range.width / kFillWordBytes;
  return FillCall{address + range.offset, words, range.rows, range.pitch, cheapest_arrangement(range.rows, words)};
}

}  // namespace tileproof
