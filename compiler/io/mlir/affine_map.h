// Affine maps and integer sets.
#pragma once

#include <span>
#include <string_view>

#include "compiler/ir/tensor.h"

namespace tileproof::mlir {

/// In postfix order.
struct AffineStep {
  enum class Kind { Number, Input, Add, Sub, Mul, FloorDiv, CeilDiv, Mod };
  Kind kind{};
  std::int64_t value = 0;  ///< The number, or the input's position.
};

using AffineExpression = std::vector<AffineStep>;

struct AffineMap {
  std::size_t inputs = 0;  ///< The dimensions, then the symbols.
  std::vector<AffineExpression> results{};
  std::vector<bool> is_equality{};  ///< For a set: whether each result must be 0, or else at least 0.
};

/// Of an attribute that is a map, a set or a list of them. Throws InputError if one is malformed.
std::vector<AffineMap> parse_affine_maps(std::string_view text);

/// Nothing if it overflows or a divisor is not positive, since MLIR then gives it no value.
std::optional<std::int64_t> evaluate(const AffineExpression& expression, std::span<const std::int64_t> inputs);

}  // namespace tileproof::mlir
