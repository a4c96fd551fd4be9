// What one element holds, as an expression over what memory or the inputs held at first.
//
// A sum, a GEMM or a row has a symbolic number of terms, so it keeps them as *runs*: a count, and a function that gives
// the term at any index. A fold that starts from another fold is one fold of both their runs.
//
//     gemm y <- a0, w0                   Dot(0, [16*i: k -> a0[r,k] * w0[k,c]],
//     gemm y <- a1, w1 accumulate               [16*j: k -> a1[r,k] * w1[k,c]])
#pragma once

#include <functional>
#include <memory>

#include "compiler/ir/formula.h"
#include "smt/rules/polynomial.h"

namespace tileproof::smt::rules {

struct Term;
using Value = std::shared_ptr<const Term>;

struct Run {
  Polynomial count;  ///< Never negative.
  std::function<Value(const Polynomial&)> at;
};

using Runs = std::vector<Run>;

struct Term {
  enum class Kind {
    Zero,       ///< All its bits are.
    Initial,    ///< The element of `name` at `indices`; in memory, `size` bytes at an address.
    Half,       ///< The low or the high `size` bytes of its operand, as `indices` says.
    Join,       ///< A low and a high operand, of `size` bytes each.
    Function,   ///< Some function `name` of its indices and operands.
    Opaque,     ///< The same, of their bits and not their values.
    Sequence,   ///< The terms of its runs, as an operand of a function.
    Operation,  ///< `scalar` in the type `to`.
    Convert,    ///< From `from` to `to`.
    Chain,      ///< F16 additions, from the left.
    Dot,        ///< What a GEMM makes of its operand, the running sum, and of the products in its runs.
    Product,    ///< Its operands, in any order.
    Sum,        ///< Over the real numbers.
  };

  Kind kind{};
  std::string name{};
  Polynomials indices{};
  std::vector<Value> operands{};
  Runs runs{};
  Bytes size = 0;
  Scalar scalar{};
  float number = 0;
  ElementType from{}, to{};
};

Value make(Term term);
Value zero_value();
Value sequence(Run run);
Value function(std::string name, std::vector<Value> operands, Polynomials indices = {});
Value join(const Value& low, const Value& high, Bytes size);
Value half(const Value& whole, Bytes size, bool high);

/// Rounds once, and makes every NaN the same, even between equal types.
Value convert(ElementType from, ElementType to, const Value& value);

/// The terms that F16 additions from the left add up to this value.
Runs chain_of(const Value& value);

/// The terms of a real sum. Any other value is its only term.
Runs summands_of(const Value& value);

/// The machine's arithmetic, in one of the two claims.
struct Algebra {
  bool reals = false;

  /// Whether zero times an initial value is zero in a GEMM: under finite scratch, and in a graph over the reals.
  bool inputs_are_numbers = false;

  /// Add, Sub, Mul or Div, in F16.
  Value binary(Scalar op, const Value& a, const Value& b) const;
  Value add_up(const Value& seed, const Run& terms) const;
  Value add_up(const Run& terms) const;
  Value gelu(const Value& x) const;
  Value bias_gelu(const Value& x, const Value& bias) const;
  Value softmax(const Run& row, const Polynomial& column) const;
  Value layernorm(const Run& row, const Polynomial& column, const Value& scale, const Value& shift,
                  float epsilon) const;

  /// One product of a GEMM. `dot` adds a run of them to a sum that is +0, or has been made of whole panels.
  Value product(const Value& a, ElementType a_type, const Value& b, ElementType b_type) const;
  Value dot(const Value& sum, const Run& products, Format format) const;

  /// An element of a formula kernel's result. `arguments(k)` are for the k-th of `count` elements, or 0 if it is no
  /// fold.
  Value call(const Formula& formula, ElementType result, const std::vector<ElementType>& types, const Polynomial& count,
             const std::function<std::vector<Value>(const Polynomial&)>& arguments) const;

 private:
  bool vanishes(const Value& a, const Value& b) const;
  Value scalar(Scalar op, ElementType type, std::vector<Value> operands) const;
  Value multiply(const Value& a, const Value& b) const;
};

}  // namespace tileproof::smt::rules
