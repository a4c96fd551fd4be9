#include "compiler/ir/pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace tileproof {
namespace {

struct Encoding {
  std::uint32_t sign;
  int mantissa_bits;
  int bias;
  std::uint32_t largest;  ///< The code of the largest finite value. The next is Inf, if there is one.
  std::uint32_t nan;      ///< The one that arithmetic writes.

  bool has_inf() const { return largest + 1 != sign; }
  std::uint32_t mask() const { return sign | (sign - 1); }

  double magnitude(std::uint32_t code) const {
    const std::uint32_t one = 1U << mantissa_bits;
    const int exponent = static_cast<int>(code >> mantissa_bits);
    return std::ldexp(code % one + (exponent > 0 ? one : 0), std::max(exponent, 1) - bias - mantissa_bits);
  }
};

Encoding encoding_of(ElementType type) {
  if (type.format == Format::F16) return {0x8000, 10, 15, 0x7BFF, 0x7E00};
  if (type.format == Format::F32) return {0x80000000, 23, 127, 0x7F7FFFFF, 0x7FC00000};
  return {0x80, 3, 8 - type.scale, 0x7F, 0x80};
}

/// No value of any element type has more digits than this prints.
std::string exact_decimal(double value) { return fmt::format("{:.120g}", value); }

std::string significant_digits(std::string_view number) {
  std::string digits(number.substr(0, number.find_first_of("eE")));
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  digits.erase(0, digits.find_first_not_of('0'));
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

std::optional<std::uint32_t> encode(double value, std::string_view text, const Encoding& encoding) {
  const std::uint32_t sign = std::signbit(value) ? encoding.sign : 0;
  if (std::isinf(value)) return encoding.has_inf() ? std::optional(sign | (encoding.largest + 1)) : std::nullopt;
  // Reading the number may have rounded it already.
  if (significant_digits(text) != significant_digits(exact_decimal(value))) return std::nullopt;
  std::uint32_t code = 0;
  for (std::uint32_t bit = encoding.sign >> 1; bit != 0; bit >>= 1) {
    if ((code | bit) <= encoding.largest && encoding.magnitude(code | bit) <= std::abs(value)) code |= bit;
  }
  if (encoding.magnitude(code) != std::abs(value) || (sign | code) == encoding.nan) return std::nullopt;
  return sign | code;
}

}  // namespace

Pattern pattern_of(std::uint32_t bits, ElementType type) {
  const std::uint32_t mask = encoding_of(type).mask();
  return {(bits & mask) * (~std::uint32_t{0} / mask)};
}

bool is_uniform(Pattern pattern, ElementType type) { return pattern_of(pattern.word, type) == pattern; }

bool is_non_finite_f16(Pattern pattern) {
  return (pattern.word & 0x7C00) == 0x7C00 || (pattern.word >> 16 & 0x7C00) == 0x7C00;
}

bool names_non_finite_f16(const TileProgram& program) {
  const auto in_port = [](const Port& port) { return is_non_finite_f16(port.pattern); };
  const auto in_step = [](const Step& step) {
    const auto* fill = std::get_if<Fill>(&step);
    return fill != nullptr && is_non_finite_f16(fill->value);
  };
  return std::ranges::any_of(program.inputs, in_port) || std::ranges::any_of(program.outputs, in_port) ||
         std::ranges::any_of(program.steps, in_step);
}

Pattern parse_pattern(Scanner& scanner, ElementType type) {
  constexpr std::string_view kWanted = "zero, a number, inf, -inf, nan or 0x bits";
  const Encoding encoding = encoding_of(type);
  const Position where = scanner.position();
  if (scanner.accept_word("zero")) return {};
  if (scanner.accept_word("nan")) return pattern_of(encoding.nan, type);
  const std::string_view text = scanner.token(kWanted);
  const char* const end = text.data() + text.size();
  if (text.starts_with("0x") || text.starts_with("0X")) {
    std::uint32_t bits = 0;
    const auto read = std::from_chars(text.data() + 2, end, bits, 16);
    if (read.ec == std::errc{} && read.ptr == end && bits <= encoding.mask()) return pattern_of(bits, type);
    scanner.fail(where, fmt::format("{} is not the {} bits of one element", text, 8 * element_bytes(type)));
  }
  double value = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), value);
  if (read.ptr != end || std::isnan(value)) scanner.fail(where, fmt::format("expected {}, not '{}'", kWanted, text));
  const auto bits = read.ec == std::errc{} ? encode(value, text, encoding) : std::nullopt;
  if (!bits) scanner.fail(where, fmt::format("the element type cannot hold {} exactly", text));
  return pattern_of(*bits, type);
}

std::string to_text(Pattern pattern, ElementType type) {
  constexpr std::size_t kLongestNumber = 12;
  if (pattern.is_zero()) return "zero";
  if (!is_uniform(pattern, type)) return fmt::format("{:#010x}", pattern.word);
  const Encoding encoding = encoding_of(type);
  const std::uint32_t bits = pattern.word & encoding.mask();
  const std::uint32_t code = bits & ~encoding.sign;
  const std::string sign = bits == code ? "" : "-";
  if (bits == encoding.nan) return "nan";
  if (code == encoding.largest + 1) return sign + "inf";
  std::string number = sign + exact_decimal(encoding.magnitude(code));
  if (code <= encoding.largest && number.size() <= kLongestNumber) return number;
  return fmt::format("{:#0{}x}", bits, 2 + 2 * element_bytes(type));
}

}  // namespace tileproof
