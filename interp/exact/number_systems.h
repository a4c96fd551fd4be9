// Numbers in which nothing is lost to rounding. A system keeps every number that it has made, and gives out handles.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace tileproof::interp {

enum class Number : std::uint32_t {};

enum class Function { Gelu, Tanh, Sqrt, Abs, IsPositive };

/// The true value lies within `radius` of `value`.
struct Enclosure {
  double value = 0;
  double radius = 0;
};

class NumberSystem {
 public:
  virtual ~NumberSystem() = default;

  virtual Number constant(Enclosure finite) = 0;

  /// A value that no formula would give, and the same for the same key.
  virtual Number arbitrary(std::uint64_t key) = 0;

  virtual Number add(Number a, Number b) = 0;
  virtual Number negate(Number a) = 0;
  virtual Number dot(std::span<const Number> a, std::span<const Number> b) = 0;
  virtual Number inverse(Number not_zero) = 0;
  virtual Number larger(Number a, Number b) = 0;
  virtual Number apply(Function function, Number a) = 0;

  /// exp(a - b), in a form in which `b` cancels from a quotient of two.
  virtual Number exp_ratio(Number a, Number b) = 0;

  /// -1, 0 or 1, if the system can tell.
  virtual std::optional<int> sign(Number a) const = 0;
  virtual bool is_surely_zero(Number a) const { return sign(a) == 0; }

  virtual Enclosure enclosure(Number a) const = 0;
};

/// The integers modulo the prime 2^61 - 1, with a random function for each one that is no quotient of polynomials, as
/// in Mirage (Wu and others, 2025). Values that are equal here are the same function, but for a chance of about their
/// degree over the prime. Values that differ may still be equal by a law of such a function. It encloses nothing.
std::unique_ptr<NumberSystem> prime_field(std::uint64_t seed);

/// Real numbers, each with a bound on all the error so far. Values whose enclosures are apart surely differ.
std::unique_ptr<NumberSystem> enclosures_of_53_bits();
std::unique_ptr<NumberSystem> enclosures_of_256_bits();

/// Spreads the bits of `key` and `more`.
constexpr std::uint64_t scramble(std::uint64_t key, std::uint64_t more) {
  key = (key ^ more) * 0xD6E8FEB86659FD93 + more;
  key = (key ^ key >> 32) * 0xD6E8FEB86659FD93 + 1;
  return key ^ key >> 29;
}

}  // namespace tileproof::interp
