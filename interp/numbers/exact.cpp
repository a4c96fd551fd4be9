// Every F16 value is a whole number of 2^-24, and every FP8 value a whole number of 2^-42. So every product is a whole
// number of 2^-84, and integers hold sums exactly.
//
// The bound. Short of overflow, a rounding to F32 multiplies a value by 1 + d with |d| <= 2^-24; nothing here is small
// enough to be an F32 subnormal. A rounding to F16 does the same with |d| <= 2^-11, or else gives a subnormal and adds
// at most 2^-25. The latter cannot happen in an addition of F16 values, which is exact when it gives a subnormal.
//
// Let each term pass through at most a roundings to F16 and b to F32, and let x = a 2^-11 + b 2^-24 be below 1. Then
// its factors multiply to within x / (1 - x) of 1, since their product lies between 1 - x and 1 / (1 - x).
// With S the sum of the terms' magnitudes, and p roundings in all that may underflow,
//
//     |error| <= (x S + p 2^-25) / (1 - x),
//
// and no partial sum exceeds S plus that, which rules out overflow.
//
// A sum of n terms, in any tree, has a = n - 1 and b = p = 0. A matmul of P panels has b = K and a = p = P: a term is
// rounded once for each panel of its block, and at most once for each other block, which has a panel of its own.
#include "interp/numbers/exact.h"

#include <boost/multiprecision/cpp_int.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "interp/graph/graph_ops.h"
#include "interp/numbers/numbers.h"
#include "interp/orders.h"

namespace tileproof::interp {
namespace {

/// A number of 2^-84. The 2^31 largest FP8 products need 193 bits.
using Fixed = boost::multiprecision::checked_int256_t;

/// A number of the least product of two types, which is quicker to add. The 2^31 largest F16 products need 111 bits.
using Products = boost::multiprecision::checked_int128_t;

constexpr int kFractionBits = 84;
constexpr std::int64_t kOne = std::int64_t{1} << 24;  ///< In the units of x, 2^-24.

/// Each value of an F16 or FP8 type is a whole number of two to this power.
int unit_exponent(ElementType type) { return type.format == Format::F8 ? type.scale - 10 : -24; }

/// None for Inf and NaN.
std::optional<std::int64_t> units_at(const HostTensor& tensor, std::int64_t element) {
  const float value = element_at(tensor, element);
  if (!std::isfinite(value)) return std::nullopt;
  return static_cast<std::int64_t>(value * power_of_two(-unit_exponent(tensor.type.element)));
}

Fixed to_fixed(const Products& units, int exponent) { return Fixed(units) * (Fixed(1) << (kFractionBits + exponent)); }

double to_double(const Fixed& number) { return std::ldexp(number.convert_to<double>(), -kFractionBits); }

struct Terms {
  int exponent = 0;  ///< `sum` and `magnitudes` are numbers of two to this power.
  Products sum = 0;
  Products magnitudes = 0;
  bool finite = true;
  std::int64_t f16_roundings = 0;
  std::int64_t f32_roundings = 0;
  std::int64_t underflows = 0;

  void add_product(std::optional<std::int64_t> a, std::optional<std::int64_t> b) {
    finite = finite && a && b;
    if (!finite) return;
    const Products product = Products(*a) * *b;
    sum += product;
    magnitudes += abs(product);
  }
};

Terms terms_of_matmul(const HostTensor& left, const HostTensor& right, std::int64_t element) {
  const std::int64_t depth = left.type.shape.back();
  const std::int64_t columns = right.type.shape.back();
  const std::int64_t panels = ceil_div(depth, panel_lanes(left.type.element));
  const std::int64_t row = element / columns;
  const std::int64_t matrix = right.type.shape.size() == 2 ? 0 : row / left.type.shape.end()[-2];
  const std::int64_t column = matrix * depth * columns + element % columns;
  Terms terms{.exponent = unit_exponent(left.type.element) + unit_exponent(right.type.element),
              .f16_roundings = panels,
              .f32_roundings = depth,
              .underflows = panels};
  for (std::int64_t k = 0; k < depth; ++k) {
    terms.add_product(units_at(left, row * depth + k), units_at(right, k * columns + column));
  }
  return terms;
}

Terms terms_of_sum(const HostTensor& operand, std::int64_t axis, std::int64_t element) {
  const SumTerms at = sum_terms(operand.type.shape, axis, element);
  Terms terms{.exponent = unit_exponent(kF16), .f16_roundings = at.count - 1};
  for (std::int64_t i = 0; i < at.count; ++i) terms.add_product(units_at(operand, at.first + i * at.stride), 1);
  return terms;
}

}  // namespace

std::optional<std::string> check_sum_error(const Op& op, std::span<const HostTensor* const> operands,
                                           const HostTensor& result, std::int64_t element) {
  if (op.kind != OpKind::Matmul && op.kind != OpKind::Sum) return std::nullopt;
  const Terms terms = op.kind == OpKind::Matmul ? terms_of_matmul(*operands[0], *operands[1], element)
                                                : terms_of_sum(*operands[0], op.axis, element);
  const Fixed overflow = Fixed(static_cast<std::int64_t>(kF16Overflow)) << kFractionBits;
  const std::int64_t x = terms.f16_roundings * (kOne >> 11) + terms.f32_roundings;
  const Fixed magnitudes = to_fixed(terms.magnitudes, terms.exponent);
  if (!terms.finite || x >= kOne || magnitudes >= overflow) return std::nullopt;
  // An error is a whole number of 2^-84 too, so the division may round down.
  const Fixed underflow = Fixed(terms.underflows) << (kFractionBits - 25);
  const Fixed bound = (magnitudes * x + underflow * kOne) / (kOne - x);
  if (magnitudes + bound >= overflow) return std::nullopt;
  const Fixed exact = to_fixed(terms.sum, terms.exponent);
  const auto units = units_at(result, element);
  if (units && abs(to_fixed(*units, unit_exponent(kF16)) - exact) <= bound) return std::nullopt;
  const Shape coordinates = coordinates_of(element, result.type.shape);
  return fmt::format("{}[{}] is {}, but the exact {} is {}, and rounding accounts for at most {:.6g}", op.name,
                     fmt::join(coordinates, ","), element_at(result, element), op_word(op.kind), to_double(exact),
                     to_double(bound));
}

}  // namespace tileproof::interp
