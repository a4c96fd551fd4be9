// The phrases that graphs and tile programs share, each with its parser beside its printer.
#pragma once

#include <array>

#include "compiler/ir/scanner.h"

namespace tileproof {

struct Assumptions;

/// Reads the `key=` options at the end of a statement, refusing unknown and repeated ones.
class Options {
 public:
  Options(Scanner& scanner, std::span<const std::string_view> keys) : scanner_(scanner), keys_(keys) {}

  /// The next key, with the scanner just past its `=`. Nothing at the end of the line or at a `{`.
  std::optional<std::string_view> next();
  bool seen(std::string_view key) const;

  /// Fails unless the first `count` keys have been seen.
  void require_first(std::size_t count) const;

 private:
  Scanner& scanner_;
  std::span<const std::string_view> keys_;
  std::uint32_t seen_ = 0;
};

/// `{`, any number of lines, `}`. The statement that it belongs to begins at `start`.
void parse_block(Scanner& scanner, Position start, const auto& line) {
  scanner.expect("{");
  while (!scanner.accept("}")) {
    if (!scanner.next_statement()) scanner.fail(start, "this block is never closed by '}'");
    if (scanner.peek() != '}') line();
  }
}

/// The end of a span whose range begins at `range`: perhaps `, rows=R, pitch=P`, then `]`. `value(key)` reads R or P.
void parse_stride(Scanner& scanner, Position range, const auto& value) {
  if (scanner.accept("]")) return;
  static constexpr std::array<std::string_view, 2> kKeys{"rows", "pitch"};
  Options options(scanner, kKeys);
  while (scanner.accept(",")) {
    const auto key = options.next();
    if (!key) scanner.fail_expecting("rows= or pitch=");
    value(*key);
  }
  if (options.seen("rows") != options.seen("pitch")) scanner.fail(range, "rows= and pitch= go together");
  scanner.expect("]");
}

/// Moves to a file's first statement, past an optional `version N`. Refuses a version that it cannot read.
void skip_version(Scanner& scanner);

/// An optional `version N`, then `WORD NAME`. Returns the name.
std::string parse_heading(Scanner& scanner, std::string_view word);
std::string print_heading(std::string_view word, const std::string& name, const Machine& machine);

/// What follows the word `machine`.
Machine parse_machine(Scanner& scanner);

/// Adds the assumption that the next word names.
void parse_assumption(Scanner& scanner, Assumptions& assumptions);

bool at_type(Scanner scanner);
Format parse_format(Scanner& scanner);
int parse_scale(Scanner& scanner);
/// A real number, as the nearest F32, which must be positive and finite.
float parse_factor(Scanner& scanner);

/// `f16[2,3]`, or `f8[2,3] scale=-2`.
TensorType parse_type(Scanner& scanner);
void print_type(std::string& out, ElementType element, const Shape& shape);

/// Takes the value of `order=` or `block=`. False for any other key.
bool parse_order_option(Scanner& scanner, std::string_view key, ElementOrder& order);
void print_order(std::string& out, ElementOrder order);
std::string_view order_word(OrderKind kind);

/// Takes the value of an attribute that graphs and rules of graphs spell alike. False for any other key.
bool parse_op_option(Scanner& scanner, std::string_view key, Op& op);

/// The `stop=` of a slice and the `after=` of a pad, which an Op keeps only as its shape.
Shape slice_stop(const Op& slice);
Shape pad_after(const Graph& graph, const Op& pad);

/// Takes the value of `mean=`, `sigma=` or `data=`. False for any other key.
bool parse_source_option(Scanner& scanner, std::string_view key, ValueSource& source);
void print_source(std::string& out, const ValueSource& source);

void print_integer(std::string& out, std::int64_t value);
void print_option(std::string& out, std::string_view key, std::int64_t value);

/// `prefix[1,2,3]`.
void print_integers(std::string& out, std::string_view prefix, const Shape& values);

/// Throws InputError at the statement to blame, if there is a defect. Otherwise hands the map to a caller who wants it.
void finish_parse(const std::optional<Defect>& defect, SourceMap& map, SourceMap* wanted);

/// Fails if the next word, after a list of operands, is one more of them: a name that `is_known`, and no option's key.
void refuse_missing_comma(Scanner scanner, const std::function<bool(std::string_view)>& is_known);

}  // namespace tileproof
