// The machine's arithmetic in Z3's theory of floating point. It has one NaN, and `==` on its terms compares bits.
#pragma once

#include <z3++.h>

#include "compiler/ir/formula.h"

namespace tileproof::smt {

/// F16 or F32, by its size.
z3::sort float_sort(z3::context& context, Bytes size);
z3::expr float_number(z3::context& context, float value, Bytes size);

/// To the nearest value of that size, with ties to even.
z3::expr round_to(const z3::expr& value, Bytes size);

/// On F32 values. The theory has neither Exp nor Tanh.
z3::expr float_operation(Scalar op, const std::vector<z3::expr>& operands);

}  // namespace tileproof::smt
