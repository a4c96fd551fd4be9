// The text of rules. The parser and the printer read one table of operators.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compiler/ir/common_syntax.h"
#include "compiler/ir/limits.h"
#include "compiler/ir/rule.h"

namespace tileproof {
namespace {

using namespace std::string_view_literals;
using Op = RuleExpr::Op;

// These bound every recursion over a rule, here and in whatever uses one.
constexpr int kMaxParentheses = 64;
constexpr int kMaxOperators = 64;  ///< In one expression.
constexpr std::size_t kMaxVariables = 64;
constexpr std::size_t kMaxStatements = 64;  ///< Requirements, and steps on each side.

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
  Parser(std::string_view text, std::string_view file) : in_(text, file) {}

  Rule parse() {
    rule_.name = parse_heading(in_, "rule");
    while (declaration()) {
    }
    const Position before = in_.position();
    if (!steps(rule_.before, "after")) in_.fail(in_.position(), "the rule has no 'after'");
    if (rule_.before.empty()) in_.fail(before, "'before' needs at least one step");
    steps(rule_.after, std::nullopt);
    for (const auto& [where, name] : scratch_) {
      const auto buffer = std::ranges::find(rule_.buffers, name, &RuleBuffer::name);
      if (buffer == rule_.buffers.end()) in_.fail(where, fmt::format("no step names the scratch buffer '{}'", name));
      buffer->scratch = true;
    }
    return std::move(rule_);
  }

 private:
  /// False once it has read `before`.
  bool declaration() {
    static constexpr std::array kWords{"forall"sv, "require"sv, "scratch"sv, "before"sv};
    if (!in_.next_statement()) in_.fail(in_.position(), "the rule has no 'before'");
    const std::string_view word = kWords[in_.one_of(kWords, "a declaration of a rule")];
    if (word == "before") return false;
    if (word == "require") {
      check_room(rule_.requirements.size(), kMaxStatements, "requirements");
      rule_.requirements.push_back(expression(/*condition=*/true));
      return true;
    }
    do {
      const Position where = in_.position();
      const std::string_view name = in_.name("a name");
      if (word == "scratch") {
        scratch_.emplace_back(where, name);
      } else {
        declare_variable(where, name);
      }
    } while (in_.accept(","));
    return true;
  }

  void declare_variable(Position where, std::string_view name) {
    if (std::ranges::count(kOperators, name, &OperatorSyntax::text) != 0) {
      in_.fail(where, fmt::format("'{}' is an operator, and cannot be a variable", name));
    }
    if (std::ranges::count(rule_.variables, name) != 0) in_.fail(where, fmt::format("'{}' is declared twice", name));
    check_room(rule_.variables.size(), kMaxVariables, "variables");
    rule_.variables.emplace_back(name);
  }

  void check_room(std::size_t used, std::size_t most, std::string_view what) {
    if (used >= most) in_.fail(in_.position(), fmt::format("a rule has at most {} {}", most, what));
  }

  /// Reads up to the word `end`. False if the text ends first.
  bool steps(std::vector<RuleStep>& side, std::optional<std::string_view> end) {
    std::vector words{"fill"sv, "copy"sv};
    if (end) words.push_back(*end);
    while (in_.next_statement()) {
      const std::string_view word = words[in_.one_of(words, "a step of a rule")];
      if (word == end) return true;
      check_room(side.size(), kMaxStatements, "steps on each side");
      side.push_back({span()});
      if (word == "fill") continue;
      in_.expect("<-");
      side.back().from = span();
    }
    return false;
  }

  RuleSpan span() {
    const std::string_view name = in_.name("a buffer's name");
    RuleSpan span;
    span.buffer = std::ranges::find(rule_.buffers, name, &RuleBuffer::name) - rule_.buffers.begin();
    if (span.buffer == rule_.buffers.size()) rule_.buffers.push_back({std::string(name)});
    in_.expect("[");
    const Position where = in_.position();
    span.low = expression(/*condition=*/false);
    in_.expect(":");
    span.high = expression(/*condition=*/false);
    static constexpr std::array kKeys{"rows"sv, "pitch"sv};
    Options options(in_, kKeys);
    RuleSpan::Stride stride;
    while (in_.accept(",")) {
      const auto key = options.next();
      if (!key) in_.fail_expecting("rows= or pitch=");
      (key == "rows" ? stride.rows : stride.pitch) = expression(/*condition=*/false);
    }
    if (options.seen("rows") != options.seen("pitch")) in_.fail(where, "rows= and pitch= go together");
    if (options.seen("rows")) span.stride = std::move(stride);
    in_.expect("]");
    return span;
  }

  RuleExpr expression(bool condition) {
    operators_ = 0;
    const Position where = in_.position();
    return of_kind(condition, where, at_level(kOr));
  }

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
    const auto found = std::ranges::find(rule_.variables, name);
    if (found != rule_.variables.end()) return {Op::Variable, found - rule_.variables.begin()};
    const std::vector<std::string_view> known(rule_.variables.begin(), rule_.variables.end());
    in_.fail(where, fmt::format("no 'forall' above declares '{}'{}", name, suggestion(name, known)));
  }

  Scanner in_;
  Rule rule_;
  std::vector<std::pair<Position, std::string_view>> scratch_;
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

std::string print(const Rule& rule, const RuleSpan& span) {
  std::string out =
      fmt::format("{}[{}:{}", rule.buffers[span.buffer].name, print(rule, span.low), print(rule, span.high));
  if (span.stride) {
    out += fmt::format(", rows={}, pitch={}", print(rule, span.stride->rows), print(rule, span.stride->pitch));
  }
  return out + ']';
}

}  // namespace

Rule parse_rule(std::string_view text, std::string_view file) { return Parser(text, file).parse(); }

std::string to_text(const Rule& rule, const RuleStep& step) {
  if (!step.from) return "fill " + print(rule, step.to);
  return fmt::format("copy {} <- {}", print(rule, step.to), print(rule, *step.from));
}

std::string to_text(const Rule& rule) {
  std::string out = print_heading("rule", rule.name, Machine{});
  if (!rule.variables.empty()) out += fmt::format("forall {}\n", fmt::join(rule.variables, ", "));
  for (const RuleExpr& condition : rule.requirements) out += fmt::format("require {}\n", print(rule, condition));
  for (const RuleBuffer& buffer : rule.buffers) {
    if (buffer.scratch) out += fmt::format("scratch {}\n", buffer.name);
  }
  out += "before\n";
  for (const RuleStep& step : rule.before) out += fmt::format("  {}\n", to_text(rule, step));
  out += "after\n";
  for (const RuleStep& step : rule.after) out += fmt::format("  {}\n", to_text(rule, step));
  return out;
}

}  // namespace tileproof
