#include "compiler/io/onnx/value.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "compiler/io/onnx/shapes.h"

namespace tileproof::onnx {
namespace {

template <typename T>
T load(const Data& data, std::int64_t index) {
  T element{};
  std::memcpy(&element, &data[index * sizeof element], sizeof element);
  return element;
}

template <typename T>
void store(Data& data, std::int64_t index, T element) {
  std::memcpy(&data[index * sizeof element], &element, sizeof element);
}

std::uint16_t bfloat_bits(double number) {
  if (std::isnan(number)) return 0x7FC0;
  const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(number));
  return static_cast<std::uint16_t>((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
}

std::int64_t truncated(double number) {
  require(std::abs(number) < 0x1p63, "{} is no integer's value", number);
  return static_cast<std::int64_t>(number);
}

}  // namespace

Bytes size_of(DataType type) {
  using enum DataType;
  switch (type) {
    case Uint8:
    case Int8:
    case Bool: return 1;
    case Uint16:
    case Int16:
    case Float16:
    case Bfloat16: return 2;
    case Float:
    case Int32:
    case Uint32: return 4;
    case Int64:
    case Double: return 8;
    default: return 0;
  }
}

std::string type_name(DataType type) {
  static constexpr std::array kNames{
      "undefined", "float",      "uint8",      "int8",         "uint16",         "int16",      "int32",
      "int64",     "string",     "bool",       "float16",      "double",         "uint32",     "uint64",
      "complex64", "complex128", "bfloat16",   "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
      "uint4",     "int4",       "float4e2m1", "float8e8m0",   "uint2",          "int2"};
  const auto number = static_cast<std::uint32_t>(type);
  return number < kNames.size() ? kNames[number] : fmt::format("type {}", number);
}

std::optional<double> Value::scalar() const {
  return is_constant() && count() == 1 ? std::optional(real(0)) : std::nullopt;
}

bool Value::is_all(double number) const {
  return is_constant() && !has_any([&](double element) { return element != number; });
}

double Value::real(std::int64_t index) const {
  switch (type) {
    case DataType::Float: return load<float>(*data, index);
    case DataType::Double: return load<double>(*data, index);
    case DataType::Float16: return half_value(load<std::uint16_t>(*data, index));
    case DataType::Bfloat16: return std::bit_cast<float>(std::uint32_t{load<std::uint16_t>(*data, index)} << 16);
    default: return static_cast<double>(integer(index));
  }
}

std::int64_t Value::integer(std::int64_t index) const {
  if (is_float(type)) return truncated(real(index));
  switch (type) {
    case DataType::Bool: return load<std::uint8_t>(*data, index) != 0 ? 1 : 0;
    case DataType::Uint8: return load<std::uint8_t>(*data, index);
    case DataType::Int8: return load<std::int8_t>(*data, index);
    case DataType::Uint16: return load<std::uint16_t>(*data, index);
    case DataType::Int16: return load<std::int16_t>(*data, index);
    case DataType::Uint32: return load<std::uint32_t>(*data, index);
    case DataType::Int32: return load<std::int32_t>(*data, index);
    default: return load<std::int64_t>(*data, index);
  }
}

void Value::set_real(std::int64_t index, double number) {
  switch (type) {
    case DataType::Float: return store(*data, index, static_cast<float>(number));
    case DataType::Double: return store(*data, index, number);
    case DataType::Float16: return store(*data, index, half_bits(number));
    case DataType::Bfloat16: return store(*data, index, bfloat_bits(number));
    case DataType::Bool: return set_integer(index, number != 0 ? 1 : 0);
    default:
      set_integer(index, truncated(number));
      require(integer(index) == truncated(number), "{} does not fit {}", number, type_name(type));
  }
}

void Value::set_integer(std::int64_t index, std::int64_t number) {
  if (is_float(type)) return set_real(index, static_cast<double>(number));
  if (type == DataType::Bool) number = number != 0 ? 1 : 0;
  // The low bytes come first, so this wraps.
  std::memcpy(&(*data)[index * size_of(type)], &number, size_of(type));
}

}  // namespace tileproof::onnx
