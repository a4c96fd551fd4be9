// Z3's C interface is used, since the operators of z3++ round in the mode of the context, which is not ours.
#include "smt/floats.h"

#include "compiler/ir/errors.h"

namespace tileproof::smt {
namespace {

z3::expr checked(z3::context& context, Z3_ast ast) {
  context.check_error();
  return {context, ast};
}

}  // namespace

z3::sort float_sort(z3::context& context, Bytes size) {
  return size == 2 ? context.fpa_sort<16>() : context.fpa_sort<32>();
}

z3::expr float_number(z3::context& context, float value, Bytes size) {
  return checked(context, Z3_mk_fpa_numeral_float(context, value, float_sort(context, size)));
}

z3::expr round_to(const z3::expr& value, Bytes size) {
  z3::context& c = value.ctx();
  if (z3::eq(value.get_sort(), float_sort(c, size))) return value;
  return checked(c, Z3_mk_fpa_to_fp_float(c, checked(c, Z3_mk_fpa_rne(c)), value, float_sort(c, size)));
}

z3::expr float_operation(Scalar op, const std::vector<z3::expr>& operands) {
  const z3::expr& a = operands.front();
  const z3::expr& b = operands.back();
  z3::context& c = a.ctx();
  const auto made = [&](Z3_ast ast) { return checked(c, ast); };
  const auto flag = [&](const z3::expr& holds) { return z3::ite(holds, float_number(c, 1, 4), float_number(c, 0, 4)); };
  const auto unless_nan = [&](const z3::expr& value) {
    return z3::ite(a.mk_is_nan(), a, z3::ite(b.mk_is_nan(), b, value));
  };
  const z3::expr nearest = made(Z3_mk_fpa_rne(c));
  const z3::expr equal = made(Z3_mk_fpa_eq(c, a, b));
  const z3::expr less = made(Z3_mk_fpa_lt(c, a, b));
  const auto is_below = [&] { return less || (equal && made(Z3_mk_fpa_is_negative(c, a))); };
  switch (op) {
    case Scalar::Negate: return made(Z3_mk_fpa_neg(c, a));
    case Scalar::Add: return made(Z3_mk_fpa_add(c, nearest, a, b));
    case Scalar::Sub: return made(Z3_mk_fpa_sub(c, nearest, a, b));
    case Scalar::Mul: return made(Z3_mk_fpa_mul(c, nearest, a, b));
    case Scalar::Div: return made(Z3_mk_fpa_div(c, nearest, a, b));
    case Scalar::Max: return unless_nan(z3::ite(is_below(), b, a));
    case Scalar::Min: return unless_nan(z3::ite(is_below(), a, b));
    case Scalar::Abs: return made(Z3_mk_fpa_abs(c, a));
    case Scalar::Sqrt: return made(Z3_mk_fpa_sqrt(c, nearest, a));
    case Scalar::Less: return flag(less);
    case Scalar::LessEqual: return flag(less || equal);
    case Scalar::Equal: return flag(equal);
    case Scalar::NotEqual: return flag(!equal);
    case Scalar::Select: return z3::ite(a.mk_is_zero(), b, operands[1]);
    default: throw InternalError("the theory of floating point lacks an operation");
  }
}

}  // namespace tileproof::smt
