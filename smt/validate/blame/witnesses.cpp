#include "smt/validate/blame/witnesses.h"

#include <array>
#include <bit>
#include <numeric>

#include "smt/validate/budget.h"

namespace tileproof::smt {
namespace {

constexpr std::uint64_t kNanJunk = 0xFFFFFFFFFFFFFFFF;
constexpr std::uint64_t kFiniteJunk = 0x3D55BE33419A3A77;

/// Replaying costs time in proportion to the inputs, so large programs get only the first few mixes.
constexpr Bytes kBytesForAllWitnesses = Bytes{4} << 20;
constexpr Bytes kLargestWitness = Bytes{1} << 30;

constexpr std::size_t fewest_witnesses(Bytes size) { return size <= Bytes{64} << 20 ? 3 : 1; }

constexpr std::uint16_t kSign = 0x8000;
constexpr std::uint16_t kInfinity = 0x7C00;
constexpr int kMantissaBits = 10;
constexpr int kBias = 15;

constexpr std::uint32_t kF8Nan = 0x80;
constexpr std::uint32_t kF8Largest = 0x7F;
constexpr int kF8Bias = 8;

/// Draws F16 codes: distinct ones from `binades` binades that begin at 2^lowest, and `special` one time in `period`.
struct Mix {
  int lowest = -2;
  int binades = 4;
  bool is_signed = true;
  std::uint16_t special = 0;
  std::uint64_t period = 0;
  /// Every byte of the tensors of other formats, in which it is finite, is one that makes a NaN in this format.
  std::optional<Format> nan_if_read_as{};

  bool is_finite() const { return period == 0 || (special & kInfinity) != kInfinity; }
};

// Exact arithmetic hides a change of order, and overflow hides everything, so the scales vary. The special values show
// the differences that only -0, a NaN's payload or Inf times zero can; among positive values an Inf stays Inf, and
// so differs from a NaN.
constexpr std::array kMixes{
    Mix{},
    Mix{.lowest = -5},
    Mix{.is_signed = false, .special = kInfinity, .period = 4},
    Mix{.lowest = -1, .binades = 2, .is_signed = false},
    Mix{.special = kSign, .period = 1},
    Mix{.special = 0xFD35, .period = 1},
    Mix{.lowest = -9, .binades = 14},
    Mix{.special = kInfinity, .period = 1},
    Mix{.special = kInfinity, .period = 8},
    Mix{.is_signed = false, .special = kInfinity, .period = 32},
    Mix{.special = kInfinity, .period = 64},
    Mix{.special = kSign, .period = 2},
    Mix{.lowest = 1, .binades = 5},
    Mix{.lowest = -4, .binades = 2, .is_signed = false},
    Mix{.lowest = -8, .binades = 3},
    Mix{.lowest = -14, .binades = 30},
    Mix{.lowest = -3},
    Mix{},
    Mix{},
    Mix{},
    Mix{},
    Mix{},
    Mix{},
    Mix{.nan_if_read_as = Format::F8},
    Mix{.nan_if_read_as = Format::F16},
};

class Dealer {
 public:
  Dealer(const Mix& mix, std::uint64_t seed) : mix_(mix), state_(seed) {
    deck_.resize(static_cast<std::size_t>(mix.binades) << (mix.is_signed ? kMantissaBits + 1 : kMantissaBits));
    std::iota(deck_.begin(), deck_.end(), 0);
  }

  HostTensor tensor(const PortType& port) {
    // Long sums of products stay moderate if weights shrink with the square root of their fan-in.
    const Shape& shape = port.type.shape;
    const auto fan_in = static_cast<std::uint64_t>(shape.size() < 2 ? 1 : shape[shape.size() - 2]);
    const int shrink = port.role == Role::Param ? static_cast<int>(std::bit_width(fan_in)) / 2 : 0;
    const Bytes size = element_bytes(port.type.element);
    HostTensor tensor{port.type, std::vector<std::uint8_t>(element_count(shape) * size)};
    if (mix_.nan_if_read_as && mix_.nan_if_read_as != port.type.element.format) {
      std::ranges::fill(tensor.bytes, mix_.nan_if_read_as == Format::F8 ? kF8Nan : kInfinity >> 8);
      return tensor;
    }
    for (auto byte = tensor.bytes.begin(); byte != tensor.bytes.end();) {
      const std::uint32_t code = next(port.type.element, shrink);
      for (Bytes at = 0; at < size; ++at) *byte++ = static_cast<std::uint8_t>(code >> (8 * at));
    }
    return tensor;
  }

 private:
  /// SplitMix64.
  std::uint64_t random() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }

  /// No card comes again until the deck has run out.
  std::uint32_t next_card() {
    if (dealt_ == deck_.size()) dealt_ = 0;
    std::swap(deck_[dealt_], deck_[dealt_ + random() % (deck_.size() - dealt_)]);
    return deck_[dealt_++];
  }

  std::uint32_t next_half(int shrink) {
    if (mix_.period != 0 && random() % mix_.period == 0) return mix_.special;
    const std::uint32_t card = next_card();
    const std::uint32_t lowest = std::max(1, kBias + mix_.lowest - shrink);
    const std::uint32_t magnitude = (lowest << kMantissaBits) + (mix_.is_signed ? card / 2 : card);
    return mix_.is_signed && card % 2 == 1 ? magnitude | kSign : magnitude;
  }

  /// About the same value in FP8, since codes from the whole range would overflow most sums of products. A value that
  /// the scale puts out of range takes one of the nearest binades.
  std::uint32_t near_in_f8(std::uint32_t half, int scale) {
    const std::uint32_t sign = (half & kSign) >> 8;
    const std::uint32_t magnitude = half & ~std::uint32_t{kSign};
    if (magnitude == 0) return 0;
    if (magnitude >= kInfinity) return magnitude == kInfinity ? sign | kF8Largest : kF8Nan;
    int exponent = static_cast<int>(magnitude >> kMantissaBits) - kBias + kF8Bias - scale;
    const int spread = static_cast<int>(random() % 4);
    if (exponent < 0) exponent = spread;
    if (exponent > 15) exponent = 15 - spread;
    return sign | std::max(1U, static_cast<std::uint32_t>(exponent) << 3 | (magnitude & 7));
  }

  std::uint32_t next(ElementType type, int shrink) {
    const std::uint32_t half = next_half(shrink);
    if (type.format == Format::F8) return near_in_f8(half, type.scale);
    if (type.format == Format::F16) return half;
    // The same value in F32, with more digits, so that narrowing it rounds.
    const std::uint32_t sign = (half & kSign) << 16;
    const std::uint32_t magnitude = half & ~std::uint32_t{kSign};
    if (magnitude == 0) return sign;
    if (magnitude >= kInfinity) return sign | 0x7F800000 | (magnitude - kInfinity) << 13;
    return sign | (magnitude + ((127 - kBias) << kMantissaBits)) << 13 | static_cast<std::uint32_t>(random() % 0x2000);
  }

  Mix mix_;
  std::uint64_t state_;
  std::vector<std::uint32_t> deck_;
  std::size_t dealt_ = 0;
};

Witness with_nan(Witness witness, const InputElement& element) {
  const Format format = witness.inputs.at(element.tensor).type.element.format;
  assign(witness, {{element, format == Format::F8 ? kF8Nan : 0xFFFFFFFF}});
  return witness;
}

}  // namespace

std::vector<Witness> candidate_witnesses(const Interface& interface, bool finite,
                                         const std::optional<InputElement>& telling) {
  Bytes size = 0;
  for (const auto& [name, port] : interface.inputs) {
    size += element_count(port.type.shape) * element_bytes(port.type.element);
  }
  if (size > kLargestWitness) throw GaveUp("an obligation failed, but the inputs are too large to draw a witness");

  std::vector<Witness> witnesses;
  for (const Mix& mix : kMixes) {
    if (witnesses.size() >= fewest_witnesses(size) && std::ssize(witnesses) * size > kBytesForAllWitnesses) break;
    if (finite && !mix.is_finite()) continue;
    Dealer dealer(mix, witnesses.size());
    Witness witness{.junk = finite || witnesses.size() % 2 == 1 ? kFiniteJunk : kNanJunk};
    for (const auto& [name, port] : interface.inputs) witness.inputs[name] = dealer.tensor(port);
    witnesses.push_back(std::move(witness));
  }
  // The NaN is the surer, and the plain witness the easier to read: it goes first while a replay is cheap.
  if (telling) {
    witnesses.insert(witnesses.begin() + (size > kBytesForAllWitnesses ? 0 : 1), with_nan(witnesses.front(), *telling));
  }
  return witnesses;
}

void assign(Witness& witness, const std::vector<std::pair<InputElement, std::uint32_t>>& values) {
  for (const auto& [element, bits] : values) {
    HostTensor& tensor = witness.inputs.at(element.tensor);
    const Bytes size = element_bytes(tensor.type.element);
    for (Bytes at = 0; at < size; ++at)
      tensor.bytes[element.index * size + at] = static_cast<std::uint8_t>(bits >> 8 * at);
  }
}

}  // namespace tileproof::smt
