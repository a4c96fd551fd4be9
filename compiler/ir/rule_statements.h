// The statements of a rule that tile programs and graphs have too, here with expressions in place of numbers.
#pragma once

#include "compiler/ir/rule.h"
#include "compiler/ir/scanner.h"

namespace tileproof {

/// Is told of `tile(NAME)`, and gives the index of the variable that stands for it.
using TileVariable = std::function<std::int64_t(Position where, std::string_view name)>;

RuleExpr parse_integer(Scanner& scanner, const std::vector<std::string>& variables);
RuleExpr parse_condition(Scanner& scanner, const std::vector<std::string>& variables, const TileVariable& tile);

/// `[a,b+1]`.
RuleShape parse_shape(Scanner& scanner, const std::vector<std::string>& variables);

bool is_operator_word(std::string_view name);

/// Of variables, requirements, buffers, sends, and steps on each side. It bounds every recursion over a rule.
void check_rule_room(Scanner& in, std::size_t used, std::string_view what);

/// Each reads what follows the statement's first word. A span adds the buffer that it names, if that is new.
void parse_rule_buffer(Scanner& in, Rule& rule, bool is_view);
RuleSpan parse_rule_span(Scanner& in, Rule& rule);
RuleOp parse_rule_input(Scanner& in, const Rule& rule);

/// Each reads a whole statement.
RuleStep parse_rule_step(Scanner& in, Rule& rule);
RuleOp parse_rule_op(Scanner& in, const Rule& rule, const std::vector<RuleOp>& side);

}  // namespace tileproof
