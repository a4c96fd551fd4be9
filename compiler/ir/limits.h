// Limits that both program forms share. They keep arithmetic on offsets and trip counts far from overflow.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace tileproof {

constexpr std::size_t kMaxNesting = 8;                       ///< Loops inside loops.
constexpr std::int64_t kMaxTrips = std::int64_t{1} << 20;    ///< Of a loop, times those of the loops around it.
constexpr std::size_t kMaxViewDepth = 64;                    ///< Views of views.
constexpr std::int64_t kMaxAddress = std::int64_t{1} << 32;  ///< Also bounds a view's offset and step.

/// Why a loop of `trips` may not stand inside `depth` loops that make `outer_trips` trips together, if it may not.
inline std::optional<std::string> loop_limit_defect(std::int64_t trips, std::int64_t outer_trips, std::size_t depth) {
  if (depth >= kMaxNesting) return "loops nest more than " + std::to_string(kMaxNesting) + " deep";
  if (trips >= 1 && trips <= kMaxTrips / outer_trips) return std::nullopt;
  return "a loop makes 1 to " + std::to_string(kMaxTrips) + " trips, those of the loops around it multiplied in";
}

/// Positive and finite, as an epsilon or the scale of scores must be.
constexpr bool is_factor(float value) { return value > 0 && value <= std::numeric_limits<float>::max(); }

constexpr bool is_name_start(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

/// By a table, since names mix letters, digits and underscores in no order that a processor could predict.
inline constexpr std::array<bool, 256> kNameChars = [] {
  std::array<bool, 256> table{};
  for (char c = 0; c < 127; ++c) table[c] = is_name_start(c) || (c >= '0' && c <= '9') || c == '.';
  return table;
}();

constexpr bool is_name_char(char c) { return kNameChars[static_cast<unsigned char>(c)]; }

constexpr bool is_name(std::string_view text) {
  for (const char c : text) {
    if (!is_name_char(c)) return false;
  }
  return !text.empty() && is_name_start(text.front());
}

}  // namespace tileproof
