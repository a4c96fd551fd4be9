#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace tileproof {

constexpr std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// Without their newlines. The last need not have one.
inline std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    lines.emplace_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

/// The non-empty stretches between any of the separators.
inline std::vector<std::string> split_at(std::string_view separators, std::string_view text) {
  std::vector<std::string> words;
  for (std::size_t begin = 0; (begin = text.find_first_not_of(separators, begin)) != std::string_view::npos;
       begin += words.back().size())
    words.emplace_back(text.substr(begin, text.find_first_of(separators, begin) - begin));
  return words;
}

}  // namespace tileproof
