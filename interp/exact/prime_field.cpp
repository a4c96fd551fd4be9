#include <cmath>
#include <vector>

#include "interp/exact/number_systems.h"

namespace tileproof::interp {
namespace {

using Residue = std::uint64_t;
__extension__ using Product = unsigned __int128;

constexpr int kBits = 61;
constexpr Residue kPrime = (Residue{1} << kBits) - 1;

/// 2^61 is 1, so the high bits are added to the low ones.
constexpr Residue reduced(Product value) {
  value = (value & kPrime) + (value >> kBits);
  const auto small = static_cast<Residue>((value & kPrime) + (value >> kBits));
  return small >= kPrime ? small - kPrime : small;
}

constexpr Residue times(Residue a, Residue b) { return reduced(Product{a} * b); }

class PrimeField final : public NumberSystem {
 public:
  explicit PrimeField(std::uint64_t seed) : seed_(seed) {}

  Number constant(Enclosure finite) override {
    constexpr int kDigits = 53;
    int exponent = 0;
    const auto digits = static_cast<Residue>(std::ldexp(std::frexp(std::abs(finite.value), &exponent), kDigits));
    const Residue magnitude = times(digits, Residue{1} << ((exponent - kDigits) % kBits + kBits) % kBits);
    return kept(finite.value < 0 ? kPrime - magnitude : magnitude);
  }

  Number arbitrary(std::uint64_t key) override { return kept(random(kVariable, key)); }
  Number add(Number a, Number b) override { return kept(reduced(at(a) + at(b))); }
  Number negate(Number a) override { return kept(reduced(kPrime - at(a))); }
  Number inverse(Number not_zero) override { return kept(inverted(at(not_zero))); }

  Number dot(std::span<const Number> a, std::span<const Number> b) override {
    Product sum = 0;
    for (std::size_t k = 0; k < a.size(); ++k) {
      const Product product = Product{at(a[k])} * at(b[k]);
      sum += (product & kPrime) + (product >> kBits);
    }
    return kept(reduced(sum));
  }

  Number larger(Number a, Number b) override {
    return kept(random(kLarger, scramble(std::min(at(a), at(b)), std::max(at(a), at(b)))));
  }

  Number apply(Function function, Number a) override { return kept(random(static_cast<int>(function), at(a))); }
  Number exp_ratio(Number a, Number b) override { return kept(times(exponential(a), inverted(exponential(b)))); }
  std::optional<int> sign(Number a) const override { return at(a) == 0 ? std::optional(0) : std::nullopt; }
  bool is_surely_zero(Number a) const override { return at(a) == 0; }
  Enclosure enclosure(Number /*a*/) const override { return {0, HUGE_VAL}; }

 private:
  static constexpr int kVariable = 100;
  static constexpr int kLarger = 101;
  static constexpr int kExponential = 102;

  Residue at(Number number) const { return residues_[static_cast<std::size_t>(number)]; }

  Number kept(Residue residue) {
    residues_.push_back(residue);
    return static_cast<Number>(residues_.size() - 1);
  }

  /// Never zero.
  Residue random(int function, std::uint64_t key) const {
    return 1 + scramble(scramble(seed_, function), key) % (kPrime - 1);
  }

  Residue exponential(Number a) const { return at(a) == 0 ? 1 : random(kExponential, at(a)); }

  /// By Fermat's little theorem. A row asks for the same one again and again.
  Residue inverted(Residue value) {
    if (value == last_inverted_) return last_inverse_;
    last_inverted_ = value;
    last_inverse_ = 1;
    for (Residue power = kPrime - 2; power != 0; power /= 2, value = times(value, value)) {
      if (power % 2 != 0) last_inverse_ = times(last_inverse_, value);
    }
    return last_inverse_;
  }

  std::uint64_t seed_;
  std::vector<Residue> residues_;
  Residue last_inverted_ = 1;
  Residue last_inverse_ = 1;
};

}  // namespace

std::unique_ptr<NumberSystem> prime_field(std::uint64_t seed) { return std::make_unique<PrimeField>(seed); }

}  // namespace tileproof::interp
