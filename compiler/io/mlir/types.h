// The types that the reader knows. Any other is kept as text.
#pragma once

#include <limits>
#include <string_view>

#include "compiler/ir/tensor.h"

namespace tileproof::mlir {

/// A `?`. MLIR marks one in a list of offsets, sizes or strides by the same number.
constexpr std::int64_t kDynamic = std::numeric_limits<std::int64_t>::min();

struct Type {
  enum class Kind { Other, Scalar, Tensor, Memref };

  std::string text{};
  Kind kind = Kind::Other;
  std::optional<Format> format{};  ///< Of the scalar or the elements. Integers have none.
  int bits = 0;                    ///< Likewise. An index has 64.
  Shape shape{};
  std::optional<Shape> strides{};  ///< Of a `strided` layout, like the offset.
  std::int64_t offset = 0;
  std::int64_t space = 0;  ///< Of a memref. Those of the gpu dialect have numbers that no other has.
};

Type parse_type(std::string_view text);

}  // namespace tileproof::mlir
