#pragma once

#include <cstdlib>
#include <memory>

#include "compiler/ir/tensor.h"

namespace tileproof::sim {

constexpr Bytes kCacheLineBytes = 64;

/// Uninitialised bytes that start on a cache line.
class HostMemory {
 public:
  HostMemory() = default;
  explicit HostMemory(Bytes size);

  std::uint8_t* data() const { return data_; }

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };
  std::unique_ptr<void, Free> block_;
  std::uint8_t* data_ = nullptr;
};

}  // namespace tileproof::sim
