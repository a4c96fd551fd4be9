#include "sim/host_memory.h"

#include <sys/mman.h>

namespace tileproof::sim {

HostMemory::HostMemory(Bytes size) {
  // A whole machine is hundreds of megabytes, and every run walks all of it: small pages would thrash the TLB.
  constexpr Bytes kHugePageBytes = Bytes{2} << 20;
  const bool huge = size >= 2 * kHugePageBytes;
  const std::size_t alignment = huge ? kHugePageBytes : kCacheLineBytes;
  std::size_t space = size + alignment;
  block_ = std::make_unique_for_overwrite<std::uint8_t[]>(space);
  void* start = block_.get();
  data_ = static_cast<std::uint8_t*>(std::align(alignment, size, start, space));
#ifdef MADV_HUGEPAGE
  if (huge) madvise(data_, size, MADV_HUGEPAGE);
#endif
}

}  // namespace tileproof::sim
