// A place in MLIR text, for the parsers of operations, types and maps.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "compiler/ir/errors.h"
#include "compiler/ir/limits.h"

namespace tileproof::mlir {

/// Of regions, and of brackets in an affine expression.
constexpr int kDeepestNesting = 200;

/// Each method but `take_while` first passes over white space.
struct Cursor {
  std::string_view rest{};

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_while(const auto& holds) {
    std::size_t count = 0;
    while (count < rest.size() && holds(rest[count])) ++count;
    return take(count);
  }

  /// Zero at the end.
  char peek() {
    take_while([](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; });
    return rest.empty() ? '\0' : rest.front();
  }

  bool accept(std::string_view mark) {
    return peek() == mark.front() && rest.starts_with(mark) && !take(mark.size()).empty();
  }

  void expect(std::string_view mark) {
    if (!accept(mark)) throw InputError("expected '" + std::string(mark) + "'");
  }

  std::string_view word() {
    peek();
    return take_while(is_name_char);
  }

  std::optional<std::int64_t> integer() {
    peek();
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    if (error != std::errc{}) return std::nullopt;
    take(end - rest.data());
    return value;
  }

  /// Calls `item` for each of a list with commas, whose opening bracket has been read.
  void list(std::string_view closing, const auto& item) {
    if (accept(closing)) return;
    do {
      item();
    } while (accept(","));
    expect(closing);
  }

  /// Up to the first of `stops` that is outside all brackets and strings.
  std::string_view until(std::string_view stops) {
    peek();
    std::string open;
    std::size_t at = 0;
    for (; at < rest.size() && (!open.empty() || stops.find(rest[at]) == std::string_view::npos); ++at) {
      const char c = rest[at];
      if (c == '"') {
        for (++at; at < rest.size() && rest[at] != '"'; ++at) at += rest[at] == '\\' ? 1 : 0;
      } else if (c == '(' || c == '[' || c == '{' || (c == '<' && !rest.substr(at).starts_with("<="))) {
        open += c;
      } else if (!open.empty() &&
                 (c == ')' || c == ']' || c == '}' || (c == '>' && open.back() == '<' && rest[at - 1] != '-'))) {
        open.pop_back();
      }
    }
    return take(at);
  }
};

}  // namespace tileproof::mlir
