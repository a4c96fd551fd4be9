// A rewrite of fills and copies, with symbolic sizes. docs/rules.md gives its text and its claim.
#pragma once

#include <span>

#include "compiler/ir/tile_program.h"

namespace tileproof {

/// An integer or a condition. The parser sees to it that each operator gets the kind of operand that it takes.
struct RuleExpr {
  // clang-format off
  enum class Op {
    Number, Variable, Negate, Add, Subtract, Multiply, Divide, Remainder,  // Integers.
    Equal, Unequal, Less, AtMost, Greater, AtLeast, Not, And, Or,          // Conditions.
  };
  // clang-format on

  Op op = Op::Number;
  std::int64_t value = 0;  ///< A number, never negative; or the index of a variable.
  std::vector<RuleExpr> operands{};
  bool operator==(const RuleExpr&) const = default;
};

constexpr bool is_condition(RuleExpr::Op op) { return op >= RuleExpr::Op::Equal; }

struct RuleSpan {
  struct Stride {
    RuleExpr rows{};
    RuleExpr pitch{};
    bool operator==(const Stride&) const = default;
  };

  std::size_t buffer = 0;  ///< An index into the rule's buffers.
  RuleExpr low{};
  RuleExpr high{};
  std::optional<Stride> stride{};
  bool operator==(const RuleSpan&) const = default;
};

/// A copy, or a fill if it has no source.
struct RuleStep {
  RuleSpan to{};
  std::optional<RuleSpan> from{};
  bool operator==(const RuleStep&) const = default;
};

struct RuleBuffer {
  std::string name{};
  bool scratch = false;  ///< What the two sides leave in it may differ.
  bool operator==(const RuleBuffer&) const = default;
};

struct Rule {
  std::string name{};
  std::vector<std::string> variables{};
  std::vector<RuleBuffer> buffers{};  ///< In the order that the steps first name them.
  std::vector<RuleExpr> requirements{};
  std::vector<RuleStep> before{};  ///< Never empty.
  std::vector<RuleStep> after{};
  bool operator==(const Rule&) const = default;
};

/// Throws InputError with `file:line:column` and the cause.
Rule parse_rule(std::string_view text, std::string_view file = "<text>");

/// Parsing the result gives the same rule.
std::string to_text(const Rule& rule);
std::string to_text(const Rule& rule, const RuleStep& step);

/// Why an expression has no value here. With no bound on integers, only the first would remain.
enum class NoValue { ZeroDivisor, Overflow };

template <typename T>
using Evaluated = std::variant<T, NoValue>;

/// One value for each variable of a rule.
using RuleValues = std::span<const std::int64_t>;

/// Division is Euclidean, as in SMT-LIB: `a == a / b * b + a % b`, and `0 <= a % b < |b|`.
Evaluated<std::int64_t> evaluate(const RuleExpr& integer, RuleValues values);

/// Whether every `require` is true. A comparison of something with no value is neither true nor false, and so is its
/// negation; `or` is true if either side is, and `and` is false if either side is.
bool meets_requirements(const Rule& rule, RuleValues values);

/// The fill or copy that `step` stands for, safe or not. `buffers` has an entry for each buffer of the rule.
Evaluated<Step> instantiate(const RuleStep& step, RuleValues values, std::span<const BufferId> buffers);

}  // namespace tileproof
