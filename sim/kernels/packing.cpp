#include "sim/kernels/packing.h"

#include <cstring>

namespace tileproof::sim {

Packing::Packing(const Storage& to, const Storage& from)
    : to_(to.element),
      from_(from.element),
      count_(element_count(to.physical)),
      padded_(to.logical != to.physical),
      elements_(to, {}, from, {}, to.logical) {}

std::int64_t Packing::apply(const VectorKernels& kernels, std::uint8_t* y, const std::uint8_t* x,
                            std::uint8_t* scratch) const {
  std::uint8_t* const laid_out = to_ == from_ ? y : scratch;
  if (padded_) std::memset(laid_out, 0, count_ * element_bytes(from_));
  elements_.apply(laid_out, x);
  return to_ == from_ ? 0 : kernels.cast(to_, y, from_, laid_out, count_);
}

}  // namespace tileproof::sim
