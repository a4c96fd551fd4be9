#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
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

/// `first`, and so on up to but without `end`.
template <typename Number = std::int64_t>
std::vector<Number> numbers_from(std::int64_t first, std::int64_t end) {
  std::vector<Number> numbers(end - first);
  std::iota(numbers.begin(), numbers.end(), static_cast<Number>(first));
  return numbers;
}

}  // namespace tileproof
