#pragma once

#include <span>

#include "compiler/ir/text.h"

namespace tileproof {

/// Reads text that has one statement a line. It skips comments, blank lines and a byte-order mark, and takes tabs
/// and carriage returns for spaces. Every method that finds something else than it wants throws InputError.
class Scanner {
 public:
  Scanner(std::string_view text, std::string_view file);

  /// Moves to the next statement, once the current one is used up. False at the end of the text.
  bool next_statement();
  bool at_statement_end();

  /// Where the next token begins.
  Position position();
  char peek();

  bool accept(std::string_view punctuation);
  void expect(std::string_view punctuation);
  bool accept_word(std::string_view word);

  /// `what` completes the message "expected ...".
  std::string_view name(std::string_view what);

  /// One of `words`, by index. A near miss gets a suggestion.
  std::size_t one_of(std::span<const std::string_view> words, std::string_view what);

  /// Everything up to the next space, or a string in double quotes.
  std::string_view token(std::string_view what);

  /// Free text, `#` included, without the spaces around it.
  std::string_view rest_of_line();

  /// Decimal or `0x` hex, with an optional minus sign.
  std::int64_t integer();
  std::int64_t integer_in(std::int64_t least, std::int64_t most, std::string_view what);
  double real();

  /// `[1,2,3]`.
  Shape integers();

  [[noreturn]] void fail(Position where, std::string_view cause) const;
  [[noreturn]] void fail_expecting(std::string_view what);

 private:
  void skip_spaces();

  std::string_view file_;
  std::string_view rest_;  ///< The lines after this one.
  std::string_view line_;
  std::size_t at_ = 0;
  int line_number_ = 0;
};

/// "; did you mean 'x'?" if one of `known` is a slip of the keyboard away from `word`, else nothing.
std::string suggestion(std::string_view word, std::span<const std::string_view> known);

}  // namespace tileproof
