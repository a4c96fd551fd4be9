#include "interp/numbers.h"

#include <limits>

#include "compiler/ir/errors.h"

namespace tileproof::interp {
namespace {

// F143: a sign, 4 exponent bits with bias 8, and 3 mantissa bits. The code of negative zero is the only NaN.
constexpr int kF8Sign = 0x80;
constexpr std::uint8_t kF8Nan = 0x80;
constexpr double kF8Largest = 240;
constexpr std::uint32_t kF32Nan = 0x7FC00000;

double decode_f8(std::uint8_t code, int scale) {
  if (code == kF8Nan) return std::numeric_limits<double>::quiet_NaN();
  const int exponent = (code >> 3) & 15;
  const int mantissa = code & 7;
  const double magnitude = exponent == 0 ? std::ldexp(mantissa, -10) : std::ldexp(1 + mantissa / 8.0, exponent - 8);
  return std::ldexp((code & kF8Sign) != 0 ? -magnitude : magnitude, scale);
}

std::uint8_t encode_f8(double value, int scale) {
  if (std::isnan(value)) return kF8Nan;
  const int code = nearest_code(std::min(std::ldexp(std::fabs(value), -scale), kF8Largest), 3, -7);
  return static_cast<std::uint8_t>(value < 0 && code != 0 ? code | kF8Sign : code);
}

}  // namespace

double decode(ElementType type, const std::uint8_t* bytes) {
  if (type.format == Format::F16) return f16_to_float(load16(bytes));
  if (type.format == Format::F8) return decode_f8(*bytes, type.scale);
  float value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

void encode(ElementType type, double value, std::uint8_t* bytes) {
  if (type.format == Format::F16) {
    store16(bytes, round_to_f16(value));
  } else if (type.format == Format::F8) {
    *bytes = encode_f8(value, type.scale);
  } else {
    const std::uint32_t code = std::isnan(value) ? kF32Nan : std::bit_cast<std::uint32_t>(static_cast<float>(value));
    std::memcpy(bytes, &code, sizeof code);
  }
}

std::vector<double> to_doubles(const HostTensor& tensor) {
  const Bytes size = element_bytes(tensor.type.element);
  std::vector<double> values(tensor.bytes.size() / size);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = decode(tensor.type.element, &tensor.bytes[i * size]);
  return values;
}

HostTensor from_doubles(const TensorType& type, std::span<const double> values) {
  if (std::ssize(values) != element_count(type.shape)) throw InternalError("a tensor needs one value for each element");
  const Bytes size = element_bytes(type.element);
  HostTensor tensor{type, std::vector<std::uint8_t>(values.size() * size)};
  for (std::size_t i = 0; i < values.size(); ++i) encode(type.element, values[i], &tensor.bytes[i * size]);
  return tensor;
}

bool all_finite_f16(std::span<const std::uint8_t> bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    if (!is_finite_f16(load16(bytes.data() + at))) return false;
  }
  return true;
}

}  // namespace tileproof::interp
