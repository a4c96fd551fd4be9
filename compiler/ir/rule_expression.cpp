// The parser and the printer of expressions read one table of operators.
#include <fmt/format.h>

#include <array>

#include "compiler/ir/rule_statements.h"

namespace tileproof {
namespace {

using Op = RuleExpr::Op;

// These bound every recursion over an expression, here and in whatever uses one.
constexpr int kMaxParentheses = 64;
constexpr int kMaxOperators = 64;

/// From the loosest binding to the tightest.
enum Level : int { kOr, kAnd, kNot, kComparison, kSum, kProduct, kNegation, kAtom };

struct OperatorSyntax {
  Op op;
  std::string_view text;
  Level level;
};

/// A spelling comes before those that are its prefixes.
constexpr std::array<OperatorSyntax, 15> kOperators{{
    {Op::Or, "or", kOr},
    {Op::And, "and", kAnd},
    {Op::Not, "not", kNot},
    {Op::Equal, "==", kComparison},
    {Op::Unequal, "!=", kComparison},
    {Op::AtMost, "<=", kComparison},
    {Op::AtLeast, ">=", kComparison},
    {Op::Less, "<", kComparison},
    {Op::Greater, ">", kComparison},
    {Op::Add, "+", kSum},
    {Op::Subtract, "-", kSum},
    {Op::Multiply, "*", kProduct},
    {Op::Divide, "/", kProduct},
    {Op::Remainder, "%", kProduct},
    {Op::Negate, "-", kNegation},
}};

constexpr bool is_prefix(int level) { return level == kNot || level == kNegation; }

class Parser {
 public:
  Parser(Scanner& scanner, const std::vector<std::string>& variables, const TileVariable* tile)
      : in_(scanner), variables_(variables), tile_(tile) {}

  RuleExpr parse(bool condition) { return operand(condition, kOr); }

 private:
  RuleExpr of_kind(bool condition, Position where, RuleExpr found) {
    if (is_condition(found.op) == condition) return found;
    in_.fail(where, condition ? "expected a condition, such as 'w > 0', found an integer"
                              : "expected an integer, found a condition");
  }

  std::optional<Op> accept_operator(int level) {
    const Position where = in_.position();
    for (const OperatorSyntax& syntax : kOperators) {
      if (syntax.level != level) continue;
      if (!(is_name(syntax.text) ? in_.accept_word(syntax.text) : in_.accept(syntax.text))) continue;
      if (++operators_ > kMaxOperators) {
        in_.fail(where, fmt::format("an expression has at most {} operators", kMaxOperators));
      }
      return syntax.op;
    }
    return std::nullopt;
  }

  RuleExpr operand(bool condition, int level) {
    const Position where = in_.position();
    return of_kind(condition, where, at_level(level));
  }

  RuleExpr at_level(int level) {
    if (level == kAtom) return atom();
    const bool takes_conditions = level <= kNot;
    if (is_prefix(level)) {
      const auto op = accept_operator(level);
      return op ? RuleExpr{*op, 0, {operand(takes_conditions, level)}} : at_level(level + 1);
    }
    const Position where = in_.position();
    RuleExpr left = at_level(level + 1);
    while (const auto op = accept_operator(level)) {
      left = {*op, 0, {of_kind(takes_conditions, where, left), operand(takes_conditions, level + 1)}};
    }
    return left;
  }

  RuleExpr atom() {
    const Position where = in_.position();
    if (in_.accept("(")) {
      if (++parentheses_ > kMaxParentheses) {
        in_.fail(where, fmt::format("parentheses nest more than {} deep", kMaxParentheses));
      }
      RuleExpr inner = at_level(kOr);
      in_.expect(")");
      --parentheses_;
      return inner;
    }
    if (in_.peek() >= '0' && in_.peek() <= '9') return {Op::Number, in_.integer()};
    const std::string_view name = in_.name("a number, a variable or '('");
    if (name == "tile" && in_.peek() == '(') return tile(where);
    const auto found = std::ranges::find(variables_, name);
    if (found != variables_.end()) return {Op::Variable, found - variables_.begin()};
    const std::vector<std::string_view> known(variables_.begin(), variables_.end());
    in_.fail(where, fmt::format("no 'forall' above declares '{}'{}", name, suggestion(name, known)));
  }

  RuleExpr tile(Position where) {
    if (tile_ == nullptr) in_.fail(where, "tile() may stand only in a requirement");
    in_.expect("(");
    const std::string_view name = in_.name("a buffer's name");
    in_.expect(")");
    return {Op::Variable, (*tile_)(where, name)};
  }

  Scanner& in_;
  const std::vector<std::string>& variables_;
  const TileVariable* tile_;
  int operators_ = 0;
  int parentheses_ = 0;
};

/// In parentheses, if it binds more loosely than `least`.
std::string print(const Rule& rule, const RuleExpr& expression, int least = kOr) {
  if (expression.op == Op::Number) return std::to_string(expression.value);
  if (expression.op == Op::Variable) return rule.variables[expression.value];
  const OperatorSyntax& syntax = *std::ranges::find(kOperators, expression.op, &OperatorSyntax::op);
  const std::string_view space = is_condition(expression.op) ? " " : "";
  const std::string first = print(rule, expression.operands[0], syntax.level);
  const std::string text = is_prefix(syntax.level) ? fmt::format("{}{}{}", syntax.text, space, first)
                                                   : fmt::format("{0}{1}{2}{1}{3}", first, space, syntax.text,
                                                                 print(rule, expression.operands[1], syntax.level + 1));
  return syntax.level < least ? '(' + text + ')' : text;
}

}  // namespace

RuleExpr parse_integer(Scanner& scanner, const std::vector<std::string>& variables) {
  return Parser(scanner, variables, nullptr).parse(/*condition=*/false);
}

RuleExpr parse_condition(Scanner& scanner, const std::vector<std::string>& variables, const TileVariable& tile) {
  return Parser(scanner, variables, &tile).parse(/*condition=*/true);
}

RuleShape parse_shape(Scanner& scanner, const std::vector<std::string>& variables) {
  RuleShape shape;
  scanner.expect("[");
  do {
    if (shape.size() == kMaxRank) scanner.fail(scanner.position(), fmt::format("the rank must be 1 to {}", kMaxRank));
    shape.push_back(parse_integer(scanner, variables));
  } while (scanner.accept(","));
  scanner.expect("]");
  return shape;
}

bool is_operator_word(std::string_view name) {
  return std::ranges::count(kOperators, name, &OperatorSyntax::text) != 0;
}

std::string to_text(const Rule& rule, const RuleExpr& expression) { return print(rule, expression); }

}  // namespace tileproof
