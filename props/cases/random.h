// Pseudo-random numbers that are the same on every machine and in every release: saved cases depend on them.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace tileproof {

/// The `index`th number of the stream that `seed` names. The constants are those of SplitMix64.
constexpr std::uint64_t random_at(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed + (index + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
  return bits ^ bits >> 31;
}

constexpr std::uint64_t hash_text(std::string_view text, std::uint64_t seed = 0) {
  for (const char c : text) seed = random_at(seed, static_cast<unsigned char>(c));
  return seed;
}

/// A word at a time, for a request or a binary, on which `hash_text` is too slow.
inline std::uint64_t quick_hash(std::string_view text) {
  std::uint64_t hash = 0;
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    hash = (hash ^ hash >> 32 ^ word) * 0x9E3779B97F4A7C15;
  }
  return random_at(hash_text(text, hash), 0);
}

}  // namespace tileproof
