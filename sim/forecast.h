// Which memory a GEMM or a reduce should fetch ahead: that of the next call of its kind, which is usually the next
// tile's, and that of the copies before it.
#pragma once

#include <algorithm>
#include <array>

#include "sim/bound_call.h"

namespace tileproof::sim {

class Forecast {
 public:
  template <typename Bound>
  Forecast(const Bound&, const Context& context) : trip_(context.trip) {
    const auto calls = context.later.first(std::min(context.later.size(), kMostRanges));
    const auto next =
        std::ranges::find_if(calls, [](const BoundCall& call) { return std::holds_alternative<Bound>(call); });
    if (next == calls.end()) return;
    add(std::get<Bound>(*next));
    for (const BoundCall& call : std::span(calls.begin(), next)) {
      if (const auto* copy = std::get_if<BoundCopy>(&call)) add(*copy);
    }
  }

  Upcoming ranges() const { return {ranges_.data(), count_}; }

 private:
  static constexpr std::size_t kMostRanges = 128;
  /// More would push the running call's own data out of a core's second cache.
  static constexpr Bytes kMostBytes = 256 << 10;

  void add(const BoundGemm& gemm) {
    const GemmShape& shape = gemm.shape;
    add(gemm.a, 0, shape.rows * shape.k * gemm.element_bytes);
    add(gemm.w, 0, shape.k * shape.columns * gemm.element_bytes);
    add(gemm.y, 0, shape.rows * shape.columns * element_bytes(kF16));
  }

  void add(const BoundReduce& reduce) {
    add(reduce.stack, 0, reduce.partials * reduce.count * element_bytes(kF16));
    add(reduce.y, 0, reduce.count * element_bytes(kF16));
  }

  /// The other end of a copy is mostly an operand or a result, and so is fetched already.
  void add(const BoundCopy& copy) {
    const auto [width, count, to_pitch, from_pitch] = copy.rows;
    if (copy.sends) return add(copy.to, 0, count * width);
    if (from_pitch - width < kCacheLineBytes) return add(copy.from, 0, (count - 1) * from_pitch + width);
    for (std::int64_t row = 0; row < count && count_ < kMostRanges; ++row) add(copy.from, row * from_pitch, width);
  }

  void add(Location first, Bytes offset, Bytes size) {
    size = std::min(size, kMostBytes - bytes_);
    if (size == 0 || count_ == kMostRanges) return;
    ranges_[count_++] = {first.at(trip_) + offset, size};
    bytes_ += size;
  }

  std::int64_t trip_;
  std::array<Lookahead::Range, kMostRanges> ranges_;
  std::size_t count_ = 0;
  Bytes bytes_ = 0;
};

}  // namespace tileproof::sim
