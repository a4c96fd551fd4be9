#pragma once

#include <functional>
#include <type_traits>
#include <vector>

namespace tileproof {

/// A function or a member of each item, in order. `Element` is for results that must be converted.
template <typename Element = void>
auto map_each(auto&& items, const auto& function) {
  using Result = std::remove_cvref_t<decltype(std::invoke(function, *std::begin(items)))>;
  std::vector<std::conditional_t<std::is_void_v<Element>, Result, Element>> results;
  results.reserve(std::size(items));
  for (auto&& item : items) results.emplace_back(std::invoke(function, item));
  return results;
}

}  // namespace tileproof
