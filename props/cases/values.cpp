#include "props/cases/values.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>
#include <utility>

#include "interp/numbers/numbers.h"
#include "props/cases/random.h"

namespace tileproof {
namespace {

/// Patterns that are NaN or Inf in F16, in F32 and in FP8, and one that is finite.
constexpr std::array<std::uint64_t, 4> kJunkPatterns{0xFFFFFFFFFFFFFFFF, 0x7F807E807FC07C80, 0xFC007C00FC007C00,
                                                     0x3C5542A1C1233999};

std::int64_t fan_in(const Feed& feed) {
  const Shape& shape = feed.type.shape;
  return shape[shape.size() < 2 ? 0 : shape.size() - 2];
}

/// The values of one tensor in turn. They are the F16 or FP8 values whose magnitudes lie in [1/8, 4).
class Deck {
 public:
  Deck(std::uint64_t stream, Format format, bool periodic)
      : stream_(stream), spacing_(format == Format::F8 ? kHalvesPerF8 : 1) {
    // Most tensors are far smaller than a deck, and copying one is faster than counting it out.
    static constexpr auto kInOrder = [] {
      std::array<std::uint16_t, kHalves> cards{};
      std::iota(cards.begin(), cards.end(), 0);
      return cards;
    }();
    if (!periodic) cards_.assign(kInOrder.data(), kInOrder.data() + kHalves / spacing_);
  }

  /// As an F16 code.
  std::uint16_t deal() {
    const std::uint64_t index = dealt_++;
    if (cards_.empty()) return code_of((stream_ % kHalves + index * kStride) % kHalves, 1);
    const std::size_t top = std::exchange(top_, top_ + 1 == cards_.size() ? 0 : top_ + 1);
    std::swap(cards_[top], cards_[top + random_at(~stream_, index) % (cards_.size() - top)]);
    return code_of(cards_[top], spacing_);
  }

 private:
  static constexpr std::uint64_t kHalves = 10240;
  static constexpr std::uint64_t kHalvesPerF8 = 128;
  static constexpr std::uint64_t kStride = 3967;

  static std::uint16_t code_of(std::uint64_t card, std::uint64_t spacing) {
    return static_cast<std::uint16_t>(card % 2 * interp::kF16Sign + 0x3000 + card / 2 * spacing);
  }

  std::uint64_t stream_;
  std::uint64_t spacing_;
  std::vector<std::uint16_t> cards_;
  std::uint64_t dealt_ = 0;
  std::size_t top_ = 0;
};

void write_special(ElementType element, std::uint64_t pick, bool finite, std::uint8_t* bytes) {
  constexpr std::array<std::uint32_t, 8> kHalves{0, 0x8000, 0x0001, 0x83FF, 0x7BFF, 0xFC00, 0x7D01, 0xFFFF};
  constexpr std::array<std::uint32_t, 8> kSingles{0,          0x80000000, 0x33000000, 0x3F801000,
                                                  0x477FF000, 0xFF800000, 0x7FA00001, 0x3F807E00};
  constexpr std::array<std::uint32_t, 8> kQuarters{0, 0, 0x01, 0x87, 0x7F, 0xFF, 0x80, 0x80};
  const auto& codes = element == kF16 ? kHalves : (element == kF32 ? kSingles : kQuarters);
  std::memcpy(bytes, &codes[pick % (finite ? 4 : 8)], element_bytes(element));
}

HostTensor draw_dealt(const Feed& feed, const ValueDraw& draw) {
  const auto [mix, seed, finite, periodic] = draw;
  const ElementType element = feed.type.element;
  const Bytes size = element_bytes(element);
  const std::int64_t count = element_count(feed.type.shape);
  const std::uint64_t stream = hash_text(feed.name, seed);
  // Small weights keep a deep model from overflowing, which would hide every fault behind NaNs.
  const int shrink =
      feed.is_parameter ? static_cast<int>(std::bit_width(static_cast<std::uint64_t>(fan_in(feed)))) / 2 : 0;
  const double scale = std::ldexp(1.0, element.scale - shrink);
  HostTensor tensor{feed.type, std::vector<std::uint8_t>(count * size)};
  Deck deck(stream, element.format, periodic);
  for (std::int64_t index = 0; index < count; ++index) {
    const auto dealt = static_cast<std::uint16_t>(deck.deal() | (mix == Mix::Negative ? interp::kF16Sign : 0));
    std::uint8_t* bytes = &tensor.bytes[index * size];
    const std::uint64_t bits = random_at(stream, index);
    if (mix == Mix::AnyBits && !finite) {
      std::memcpy(bytes, &bits, size);
    } else if ((mix == Mix::Specials || mix == Mix::AnyBits) && bits % 4 == 0) {
      write_special(element, bits >> 8, finite, bytes);
    } else if (element == kF16 && shrink == 0) {
      interp::store16(bytes, dealt);
    } else {
      // An F32 gets low bits too, which a cast has to round.
      const double low_bits = element == kF32 ? 1 + 0x1p-23 * static_cast<double>(bits % 8192) : 1;
      interp::encode(element, interp::f16_to_float(dealt) * scale * low_bits, bytes);
    }
  }
  if (mix == Mix::OneInfinity && !finite && stream % 2 == 0) {
    interp::encode(element, HUGE_VAL, &tensor.bytes[(stream >> 8) % count * size]);
  }
  return tensor;
}

HostTensor all_of(const Feed& feed, double value) {
  return interp::from_doubles(feed.type, std::vector<double>(element_count(feed.type.shape), value));
}

/// The magnitudes of distinct values, with +Inf in the rows that a flood takes.
HostTensor draw_positive(const Feed& feed, const ValueDraw& draw) {
  HostTensor tensor = draw_dealt(feed, {Mix::Distinct, draw.seed - draw.seed % 8, false, draw.periodic});
  const ElementType element = feed.type.element;
  const Bytes size = element_bytes(element);
  const std::int64_t width = feed.type.shape.back();
  const std::uint64_t stream = hash_text(feed.name, draw.seed);
  for (std::int64_t row = 0; row < element_count(feed.type.shape) / width; ++row) {
    const bool is_flooded = draw.mix == Mix::Flood ||
                            (draw.mix == Mix::FloodedRows && !feed.is_parameter && random_at(stream, row) % 2 == 0);
    for (Bytes at = row * width * size; at < (row + 1) * width * size; at += size) {
      tensor.bytes[at + size - 1] &= 0x7F;
      // FP8 has no Inf.
      if (is_flooded && element.format != Format::F8) interp::encode(element, HUGE_VAL, &tensor.bytes[at]);
    }
  }
  return tensor;
}

HostTensor draw_tensor(const Feed& feed, std::size_t position, const ValueDraw& draw) {
  switch (draw.mix) {
    case Mix::Ones: return all_of(feed, 1);
    case Mix::NegativeZeros: return all_of(feed, -0.0);
    case Mix::NegativeZeroInputs: return feed.is_parameter ? draw_positive(feed, draw) : all_of(feed, -0.0);
    case Mix::AlternateZeros: return all_of(feed, position % 2 == 0 ? -0.0 : 0.0);
    case Mix::OtherAlternateZeros: return all_of(feed, position % 2 == 0 ? 0.0 : -0.0);
    case Mix::FloodedRows:
    case Mix::Flood: return draw_positive(feed, draw);
    default: return draw_dealt(feed, draw);
  }
}

}  // namespace

std::vector<Feed> feeds_of(const Program& program) {
  std::vector<Feed> feeds;
  if (const auto* graph = std::get_if<Graph>(&program)) {
    for (const Op& op : graph->ops) {
      if (is_source(op.kind)) feeds.push_back({op.name, op.type, op.kind == OpKind::Param, op.source});
    }
  } else {
    for (const Port& port : std::get<TileProgram>(program).inputs) {
      feeds.push_back({port.name, port.type, port.role == Role::Param, port.source});
    }
  }
  return feeds;
}

std::map<std::string, ValueSource*> sources_of(Program& program) {
  std::map<std::string, ValueSource*> sources;
  if (auto* graph = std::get_if<Graph>(&program)) {
    for (Op& op : graph->ops) {
      if (is_source(op.kind)) sources[op.name] = &op.source;
    }
  } else {
    for (Port& port : std::get<TileProgram>(program).inputs) sources[port.name] = &port.source;
  }
  return sources;
}

HostTensor draw_gaussian(const Feed& feed, std::uint64_t seed) {
  const double sigma =
      feed.source.sigma.value_or(feed.is_parameter ? 1 / std::sqrt(static_cast<double>(fan_in(feed))) : 1);
  const std::uint64_t stream = hash_text(feed.name, seed);
  const Bytes size = element_bytes(feed.type.element);
  const std::int64_t count = element_count(feed.type.shape);
  HostTensor tensor{feed.type, std::vector<std::uint8_t>(count * size)};
  // Box and Muller's transform makes two values from two uniform ones.
  for (std::int64_t index = 0; index < count; index += 2) {
    const std::uint64_t bits = random_at(stream, index);
    const double radius = sigma * std::sqrt(-2 * std::log((static_cast<double>(bits >> 32) + 1) * 0x1p-32));
    const double angle = 2 * std::numbers::pi * static_cast<double>(bits & 0xFFFFFFFF) * 0x1p-32;
    interp::encode(feed.type.element, feed.source.mean + radius * std::cos(angle), &tensor.bytes[index * size]);
    if (index + 1 < count)
      interp::encode(feed.type.element, feed.source.mean + radius * std::sin(angle), &tensor.bytes[(index + 1) * size]);
  }
  return tensor;
}

Mix mix_of(std::uint64_t seed) {
  constexpr std::array kZeros{Mix::NegativeZeros, Mix::NegativeZeroInputs, Mix::AlternateZeros,
                              Mix::OtherAlternateZeros};
  constexpr std::array kOthers{Mix::Negative, Mix::OneInfinity, Mix::Specials, Mix::AnyBits};
  if (seed % 16 == 11) return kZeros[seed / 16 % kZeros.size()];
  return seed % 8 < 4 ? Mix::Distinct : kOthers[seed % 4];
}

TrialData draw_values(const Program& program, const ValueDraw& draw) {
  TrialData data{.junk = kJunkPatterns[draw.seed / 8 % kJunkPatterns.size()]};
  for (const Feed& feed : feeds_of(program))
    data.inputs.emplace(feed.name, draw_tensor(feed, data.inputs.size(), draw));
  return data;
}

}  // namespace tileproof
