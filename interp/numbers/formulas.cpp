#include <cmath>
#include <limits>

#include "interp/numbers/arithmetic.h"

namespace tileproof::interp {
namespace {

// No exp or tanh of a float lies so near the middle of two floats that 64 bits cannot tell the side.
static_assert(std::numeric_limits<long double>::digits >= 64);

/// -0 lies below +0.
bool is_below(float a, float b) { return a < b || (a == b && std::signbit(a)); }

/// One operation in F32, correctly rounded.
float apply_scalar(Scalar op, std::span<const float> operands) {
  const float a = operands.front();
  const float b = operands.size() > 1 ? operands[1] : 0;
  switch (op) {
    case Scalar::Negate: return -a;
    case Scalar::Add: return a + b;
    case Scalar::Sub: return a - b;
    case Scalar::Mul: return a * b;
    case Scalar::Div: return a / b;
    case Scalar::Max: return std::isunordered(a, b) ? a + b : (is_below(a, b) ? b : a);
    case Scalar::Min: return std::isunordered(a, b) ? a + b : (is_below(a, b) ? a : b);
    case Scalar::Abs: return std::fabs(a);
    case Scalar::Sqrt: return std::sqrt(a);
    case Scalar::Exp: return static_cast<float>(std::exp(static_cast<long double>(a)));
    case Scalar::Tanh: return static_cast<float>(std::tanh(static_cast<long double>(a)));
    case Scalar::Less: return a < b ? 1 : 0;
    case Scalar::LessEqual: return a <= b ? 1 : 0;
    case Scalar::Equal: return a == b ? 1 : 0;
    case Scalar::NotEqual: return a != b ? 1 : 0;
    case Scalar::Select: return a != 0 ? b : operands[2];
    case Scalar::Parameter:
    case Scalar::Number: break;
  }
  throw InternalError("a leaf of a formula is no operation");
}

}  // namespace

std::vector<float> formula_values(const Formula& formula, const std::vector<std::vector<float>>& operands,
                                  std::size_t results) {
  return over_elements(formula, operands, results, std::identity{}, apply_scalar);
}

}  // namespace tileproof::interp
