// A tensor as ONNX sees it: of any type, of rank 0 or with empty axes too, and either known now or computed later.
#pragma once

#include <memory>

#include "compiler/io/half.h"
#include "compiler/ir/graph.h"

namespace tileproof::onnx {

/// The numbers are ONNX's own. A file may hold others, whose `size_of` is 0.
enum class DataType : std::int32_t {
  Undefined = 0,
  Float = 1,
  Uint8 = 2,
  Int8 = 3,
  Uint16 = 4,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  Bool = 9,
  Float16 = 10,
  Double = 11,
  Uint32 = 12,
  Bfloat16 = 16,
};

Bytes size_of(DataType type);
std::string type_name(DataType type);

constexpr bool is_float(DataType type) {
  return type == DataType::Float || type == DataType::Float16 || type == DataType::Double || type == DataType::Bfloat16;
}

using Data = std::vector<std::uint8_t>;

struct Value {
  DataType type{};
  Shape shape{};
  std::shared_ptr<Data> data{};  ///< A constant's elements, row-major. Only its maker writes them.
  ValueId id{};                  ///< Otherwise, the graph's value with these elements in this order, in whatever shape.
  std::string name{};            ///< What the model calls it, or the weight that it was made from.

  bool is_constant() const { return data != nullptr; }
  std::int64_t count() const { return element_count(shape); }
  std::int64_t rank() const { return std::ssize(shape); }

  /// The one element of a constant that has only one.
  std::optional<double> scalar() const;

  /// Whether it is a constant with an element that passes the test.
  bool has_any(const auto& test) const {
    for (std::int64_t index = is_constant() ? count() : 0; index-- > 0;) {
      if (test(real(index))) return true;
    }
    return false;
  }

  /// Whether it is a constant whose elements all equal `number`.
  bool is_all(double number) const;

  /// Elements by flat index. Each converts as Cast does, and throws InputError where that is undefined.
  double real(std::int64_t index) const;
  std::int64_t integer(std::int64_t index) const;
  void set_real(std::int64_t index, double number);
  void set_integer(std::int64_t index, std::int64_t number);
};

}  // namespace tileproof::onnx
