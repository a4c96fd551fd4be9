#include "compiler/ir/scanner.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace tileproof {
namespace {

constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

/// Insertions, deletions, substitutions and swaps of neighbours, whatever the case of the letters.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const std::size_t change = lower(a[i - 1]) == lower(b[j - 1]) ? 0 : 1;
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

/// The start of `text`, safe to show on a terminal.
std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 24;
  std::string shown;
  for (const char c : text.substr(0, kLongest)) {
    if (is_space(c)) break;
    shown += c > ' ' && c < 0x7F ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return shown;
}

/// The words that follow a quotation mark: of "'graph NAME' or '}'", only `graph`.
std::vector<std::string_view> quoted_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; at + 1 < text.size(); ++at) {
    const bool opens = text[at] == '\'' && (at == 0 || text[at - 1] == ' ');
    const std::string_view rest = text.substr(at + 1);
    if (opens && is_name_start(rest[0])) words.emplace_back(rest.begin(), std::ranges::find_if_not(rest, is_name_char));
  }
  return words;
}

}  // namespace

std::string suggestion(std::string_view word, std::span<const std::string_view> known) {
  constexpr std::size_t kLongestWord = 64;
  std::string_view best;
  std::size_t best_distance = word.size() < 2 ? 1 : (word.size() < 6 ? 2 : 3);
  for (const std::string_view candidate : known) {
    if (std::max(word.size(), candidate.size()) > kLongestWord) continue;
    if (std::max(word.size(), candidate.size()) - std::min(word.size(), candidate.size()) >= best_distance) continue;
    if (const std::size_t distance = edit_distance(word, candidate); distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

std::string suggestion_or_list(std::string_view word, std::span<const std::string_view> known,
                               std::string_view plural) {
  const std::string hint = suggestion(word, known);
  return hint.empty() ? fmt::format("; the {} are {}", plural, fmt::join(known, ", ")) : hint;
}

Scanner::Scanner(std::string_view text, std::string_view file) : file_(file), rest_(text) {
  if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  if (rest_.starts_with("\xFF\xFE") || rest_.starts_with("\xFE\xFF")) fail({}, "the file is UTF-16; save it as UTF-8");
  // Such a file is all one line, and a comment at its top would swallow the rest.
  if (const std::size_t at = rest_.find('\r');
      at < rest_.find_last_not_of('\r') && rest_.find('\n') == std::string_view::npos)
    fail({1, static_cast<int>(at) + 1}, "this line ends in a carriage return alone; save the file with LF or CRLF");
}

bool Scanner::next_statement() {
  if (!at_statement_end()) fail_expecting("the end of the line");
  while (!rest_.empty()) {
    const std::size_t length = std::min(rest_.find('\n'), rest_.size());
    at_ = line_begin_ = rest_.data();
    line_end_ = line_begin_ + length;
    rest_.remove_prefix(std::min(length + 1, rest_.size()));
    ++line_number_;
    if (!at_statement_end()) return true;
  }
  return false;
}

std::string_view Scanner::name(std::string_view what) {
  if (!is_name_start(peek())) fail_expecting(what);
  const char* const start = at_;
  const char* end = start + 1;
  while (end != line_end_ && is_name_char(*end)) ++end;
  at_ = end;
  if (end != line_end_ && !is_ascii(*end)) fail_expecting("the end of the name");
  return {start, end};
}

std::size_t Scanner::one_of(std::span<const std::string_view> words, std::string_view what) {
  const Position where = position();
  const std::string_view word = name(what);
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (is_same_word(word, words[index])) return index;
  }
  fail(where, fmt::format("'{}' is not {}{}", excerpt(word), what, suggestion_or_list(word, words, "choices")));
}

std::string_view Scanner::token(std::string_view what) {
  if (at_statement_end()) fail_expecting(what);
  const Position where = position();
  const bool quoted = accept("\"");
  const std::string_view text = unread().substr(0, unread().find_first_of(quoted ? "\"" : " \t\r#\""));
  if (quoted && text.size() == unread().size()) fail(where, "this string is never closed");
  if (text.empty() || std::ranges::any_of(text, [](unsigned char c) { return c < ' '; })) {
    fail(where, fmt::format("expected {}, in printable characters", what));
  }
  at_ += text.size() + (quoted ? 1 : 0);
  return text;
}

std::string_view Scanner::rest_of_line() {
  skip_spaces();
  std::string_view text = unread();
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  at_ = line_end_;
  return text;
}

std::int64_t Scanner::integer() {
  // Nearly all numbers are a few decimal digits.
  constexpr std::ptrdiff_t kDigitsThatFit = 18;
  skip_spaces();
  const char* end = at_;
  std::int64_t value = 0;
  for (; end != line_end_ && end - at_ < kDigitsThatFit && *end >= '0' && *end <= '9'; ++end)
    value = 10 * value + (*end - '0');
  if (end == at_ || (end != line_end_ && is_name_char(*end))) return any_integer();
  at_ = end;
  return value;
}

std::int64_t Scanner::any_integer() {
  const Position where = position();
  const bool negative = accept("-");
  const bool hex = accept("0x") || accept("0X");
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(at_, line_end_, value, hex ? 16 : 10);
  if (error == std::errc::invalid_argument) fail_expecting("a number");
  if (error != std::errc{} || value > std::numeric_limits<std::int64_t>::max()) fail(where, "this number is too large");
  at_ = end;
  return negative ? -static_cast<std::int64_t>(value) : static_cast<std::int64_t>(value);
}

std::int64_t Scanner::integer_in(std::int64_t least, std::int64_t most, std::string_view what) {
  const Position where = position();
  const std::int64_t value = integer();
  if (value < least || value > most) fail(where, fmt::format("{} must be {} to {}, not {}", what, least, most, value));
  return value;
}

double Scanner::real() {
  skip_spaces();
  double value = 0;
  const auto [end, error] = std::from_chars(at_, line_end_, value);
  if (error != std::errc{} || !std::isfinite(value)) fail_expecting("a finite number");
  at_ = end;
  return value;
}

Shape Scanner::integers() {
  constexpr std::size_t kLongestList = 1024;
  Shape values;
  values.reserve(2);
  expect("[");
  if (accept("]")) return values;
  do {
    if (values.size() == kLongestList) fail(position(), fmt::format("a list has at most {} numbers", kLongestList));
    values.push_back(integer());
  } while (accept(","));
  if (!accept("]")) fail_expecting("',' or ']'");
  return values;
}

void Scanner::fail(Position where, std::string_view cause) const {
  // A cause may quote a name, and a name may be as long as the file.
  constexpr std::size_t kLongest = 1000;
  throw InputError(fmt::format("{}:{}:{}: {}{}", file_, where.line, where.column, cause.substr(0, kLongest),
                               cause.size() > kLongest ? "..." : ""));
}

void Scanner::fail_expecting_mark(std::string_view punctuation) { fail_expecting(fmt::format("'{}'", punctuation)); }

void Scanner::fail_expecting(std::string_view what) {
  if (at_statement_end()) fail(position(), fmt::format("expected {}, found the end of the line", what));
  const std::string_view rest = unread();
  // Text that is pasted from a page brings these, and no editor shows them.
  if (rest.starts_with("\xC2\xA0")) fail(position(), "this is a no-break space; use a plain one");
  if (rest.starts_with("//") || rest.starts_with("/*"))
    fail(position(), fmt::format("'{}' begins no comment; a comment begins with '#'", rest.substr(0, 2)));
  if (!is_ascii(rest[0])) {
    fail(position(), fmt::format("expected {}, found a character that is not ASCII; a name has no accents, only the "
                                 "letters A to Z and a to z, digits, '_' and '.'",
                                 what));
  }
  const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_name_char));
  fail(position(), fmt::format("expected {}, found '{}'{}", what, excerpt(rest), suggestion(word, quoted_words(what))));
}

}  // namespace tileproof
