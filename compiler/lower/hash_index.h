// Finds things by their hashes, with no allocation for each. A lowering names and sends hundreds of thousands.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace tileproof {

/// Numbers things 0, 1, 2, ... as it first meets them. The caller keeps the things.
class HashIndex {
 public:
  /// The number of the thing that has this hash and passes `is_it(number)`, or else a new one. And whether it is new.
  std::pair<std::size_t, bool> insert(std::uint64_t hash, const auto& is_it) {
    if (2 * hashes_.size() >= slots_.size()) grow();
    std::size_t at = home_of(hash);
    for (; slots_[at] != kFree; at = (at + 1) & (slots_.size() - 1)) {
      if (hashes_[slots_[at]] == hash && is_it(slots_[at])) return {slots_[at], false};
    }
    slots_[at] = static_cast<std::uint32_t>(hashes_.size());
    hashes_.push_back(hash);
    return {slots_[at], true};
  }

 private:
  static constexpr std::uint32_t kFree = ~std::uint32_t{0};

  std::size_t home_of(std::uint64_t hash) const { return (hash * 0x9E3779B97F4A7C15 >> 32) & (slots_.size() - 1); }

  void grow() {
    slots_.assign(std::max<std::size_t>(32, 4 * slots_.size()), kFree);
    for (std::uint32_t number = 0; number < hashes_.size(); ++number) {
      std::size_t at = home_of(hashes_[number]);
      while (slots_[at] != kFree) at = (at + 1) & (slots_.size() - 1);
      slots_[at] = number;
    }
  }

  std::vector<std::uint64_t> hashes_;
  std::vector<std::uint32_t> slots_;  ///< Open addressing: a power of two, and at most half full.
};

/// Names that are taken. Only their hashes are kept, so at worst a free name is passed over.
class TakenNames {
 public:
  /// False if it was taken already.
  bool take(std::string_view name) {
    return index_.insert(std::hash<std::string_view>{}(name), [](std::size_t /*number*/) { return true; }).second;
  }

 private:
  HashIndex index_;
};

}  // namespace tileproof
