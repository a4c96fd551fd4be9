#pragma once

#include <algorithm>
#include <span>

#include "compiler/ir/limits.h"
#include "compiler/ir/text.h"

namespace tileproof {

constexpr bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r'; }

/// Equality, without the call that `==` makes: keywords are a few letters long.
constexpr bool is_same_word(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, std::equal_to<>());
}

/// Reads text that has one statement a line. It skips comments, blank lines and a byte-order mark, and takes tabs
/// and carriage returns for spaces. Every method that finds something else than it wants throws InputError.
/// A campaign parses every program that it judges, so the methods that take a literal are inlined, where they fold.
class Scanner {
 public:
  Scanner(std::string_view text, std::string_view file);

  /// Moves to the next statement, once the current one is used up. False at the end of the text.
  bool next_statement();
  bool at_statement_end() { return peek() == '\n'; }

  /// Where the next token begins.
  [[gnu::always_inline]] Position position() {
    skip_spaces();
    return {std::max(line_number_, 1), static_cast<int>(at_ - line_begin_) + 1};
  }

  /// A newline at the end of the statement.
  [[gnu::always_inline]] char peek() {
    skip_spaces();
    return at_ == line_end_ || *at_ == '#' ? '\n' : *at_;
  }

  [[gnu::always_inline]] bool accept(std::string_view punctuation) {
    if (peek() != punctuation[0] || (punctuation.size() > 1 && !unread().starts_with(punctuation))) return false;
    at_ += punctuation.size();
    return true;
  }

  [[gnu::always_inline]] void expect(std::string_view punctuation) {
    if (!accept(punctuation)) fail_expecting_mark(punctuation);
  }

  [[gnu::always_inline]] bool accept_word(std::string_view word) {
    return peek() == word[0] && (word.size() >= unread().size() || !is_name_char(at_[word.size()])) && accept(word);
  }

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
  std::string_view unread() const { return {at_, line_end_}; }

  [[gnu::always_inline]] void skip_spaces() {
    while (at_ != line_end_ && is_space(*at_)) ++at_;
  }

  std::int64_t any_integer();
  [[noreturn]] void fail_expecting_mark(std::string_view punctuation);

  std::string_view file_;
  std::string_view rest_;  ///< The lines after this one.
  const char* line_begin_ = "";
  const char* line_end_ = line_begin_;
  const char* at_ = line_begin_;
  int line_number_ = 0;
};

/// "; did you mean 'x'?" if one of `known` is a slip of the keyboard away from `word`, else nothing.
std::string suggestion(std::string_view word, std::span<const std::string_view> known);

/// That, or else "; the `plural` are a, b, c".
std::string suggestion_or_list(std::string_view word, std::span<const std::string_view> known, std::string_view plural);

}  // namespace tileproof
