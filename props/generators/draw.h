// Random choices for the generators. Each takes from the `rc::Random` that RapidCheck gave the generator, so it may be
// made only inside `generator_of` or `from_seed`.
//
// The order of the draws makes the case. Compilers differ in the order in which they evaluate the arguments of a call
// or the operands of arithmetic, so at most one of those may draw. A braced list is safe.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "props/cases/case.h"

namespace tileproof::draw {

/// Both ends included.
std::int64_t between(std::int64_t least, std::int64_t most);

/// Mostly one of the few smallest, and now and then a power of two or just past one.
std::int64_t count(std::int64_t least, std::int64_t most);

/// Runs `work`, whose draws depend only on the seed.
void from_seed(std::uint64_t seed, const std::function<void()>& work);

inline bool percent(int chance) { return between(0, 99) < chance; }

template <typename T>
T one_of(std::initializer_list<T> choices) {
  return choices.begin()[between(0, std::ssize(choices) - 1)];
}

template <typename T>
T one_of(const std::vector<T>& choices) {
  return choices[between(0, std::ssize(choices) - 1)];
}

template <typename T>
void shuffle(std::vector<T>& items) {
  for (std::int64_t last = std::ssize(items) - 1; last > 0; --last) std::swap(items[last], items[between(0, last)]);
}

}  // namespace tileproof::draw
