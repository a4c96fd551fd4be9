#include "props/cases/values.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

#include "interp/numbers.h"
#include "props/cases/random.h"

namespace tileproof {
namespace {

enum class Mix { Distinct, Negative, OneInfinity, Specials, AnyBits };

/// Patterns that are NaN or Inf in F16, in F32 and in FP8, and one that is finite.
constexpr std::array<std::uint64_t, 4> kJunkPatterns{0xFFFFFFFFFFFFFFFF, 0x7F807E807FC07C80, 0xFC007C00FC007C00,
                                                     0x3C5542A1C1233999};

std::int64_t fan_in(const Feed& feed) {
  const Shape& shape = feed.type.shape;
  return shape[shape.size() < 2 ? 0 : shape.size() - 2];
}

/// A walk over the 10,240 F16 values whose magnitudes lie in [1/8, 4).
double distinct_value(std::uint64_t stream, std::int64_t index) {
  constexpr std::uint64_t kValues = 10240;
  const std::uint64_t at = (stream % kValues + static_cast<std::uint64_t>(index) * 3967) % kValues;
  return interp::f16_to_float(static_cast<std::uint16_t>((at % 2 == 0 ? 0x3000 : 0xB000) + at / 2));
}

void write_special(ElementType element, std::uint64_t pick, bool finite, std::uint8_t* bytes) {
  constexpr std::array<std::uint32_t, 8> kHalves{0, 0x8000, 0x0001, 0x83FF, 0x7BFF, 0xFC00, 0x7D01, 0xFFFF};
  constexpr std::array<std::uint32_t, 8> kSingles{0,          0x80000000, 0x33000000, 0x3F801000,
                                                  0x477FF000, 0xFF800000, 0x7FA00001, 0x3F807E00};
  constexpr std::array<std::uint32_t, 8> kQuarters{0, 0, 0x01, 0x87, 0x7F, 0xFF, 0x80, 0x80};
  const auto& codes = element == kF16 ? kHalves : (element == kF32 ? kSingles : kQuarters);
  std::memcpy(bytes, &codes[pick % (finite ? 4 : 8)], element_bytes(element));
}

HostTensor draw_exposing(const Feed& feed, std::uint64_t seed, Mix mix, bool finite) {
  const ElementType element = feed.type.element;
  const Bytes size = element_bytes(element);
  const std::int64_t count = element_count(feed.type.shape);
  const std::uint64_t stream = hash_text(feed.name, seed);
  // Small weights keep a deep model from overflowing, which would hide every fault behind NaNs.
  const int shrink =
      feed.is_parameter ? static_cast<int>(std::bit_width(static_cast<std::uint64_t>(fan_in(feed)))) / 2 : 0;
  const double scale = std::ldexp(1.0, element.scale - shrink);
  HostTensor tensor{feed.type, std::vector<std::uint8_t>(count * size)};
  for (std::int64_t index = 0; index < count; ++index) {
    std::uint8_t* bytes = &tensor.bytes[index * size];
    const std::uint64_t bits = random_at(stream, index);
    if (mix == Mix::AnyBits && !finite) {
      std::memcpy(bytes, &bits, size);
    } else if (mix >= Mix::Specials && bits % 4 == 0) {
      write_special(element, bits >> 8, finite, bytes);
    } else {
      // An F32 gets low bits too, which a cast has to round.
      const double value = distinct_value(stream, index) * scale *
                           (element == kF32 ? 1 + 0x1p-23 * static_cast<double>(bits % 8192) : 1);
      interp::encode(element, mix == Mix::Negative ? -std::abs(value) : value, bytes);
    }
  }
  if (mix == Mix::OneInfinity && !finite && stream % 2 == 0) {
    interp::encode(element, HUGE_VAL, &tensor.bytes[(stream >> 8) % count * size]);
  }
  return tensor;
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

TrialData draw_trial(const Program& program, std::uint64_t seed, bool finite) {
  const Mix mix = seed % 8 < 4 ? Mix::Distinct : static_cast<Mix>(seed % 8 - 3);
  TrialData data{.junk = kJunkPatterns[seed / 8 % kJunkPatterns.size()]};
  for (const Feed& feed : feeds_of(program)) data.inputs.emplace(feed.name, draw_exposing(feed, seed, mix, finite));
  return data;
}

}  // namespace tileproof
