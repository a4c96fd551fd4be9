#pragma once

#include <array>
#include <memory_resource>
#include <string_view>
#include <unordered_map>
#include <variant>

namespace tileproof {

/// Names, which must outlive it, and what each stands for. A campaign parses and checks many thousands of small
/// programs a second, so the first few hundred names take no allocation.
template <typename Meaning = std::monostate>
class NameTable {
 public:
  /// False, and no change, if the name is there already.
  bool add(std::string_view name, Meaning meaning = {}) { return table_.try_emplace(name, meaning).second; }

  const Meaning* find(std::string_view name) const {
    const auto found = table_.find(name);
    return found == table_.end() ? nullptr : &found->second;
  }

 private:
  std::array<std::byte, 16384> first_bytes_;
  std::pmr::monotonic_buffer_resource memory_{first_bytes_.data(), first_bytes_.size()};
  std::pmr::unordered_map<std::string_view, Meaning> table_{128, &memory_};
};

}  // namespace tileproof
