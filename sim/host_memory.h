#pragma once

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
  std::unique_ptr<std::uint8_t[]> block_;
  std::uint8_t* data_ = nullptr;
};

}  // namespace tileproof::sim
