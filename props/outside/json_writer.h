// Appends JSON straight to a string, which is several times as fast as building a tree and printing that.
#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "props/outside/json_parts.h"

namespace tileproof {

class JsonWriter {
 public:
  /// `members` calls `member` or `key` for each.
  void object(const auto& members) {
    open('{');
    members();
    text_ += '}';
  }

  /// `write` gives one value for each item.
  void list(const auto& items, const auto& write) {
    open('[');
    for (const auto& item : items) write(item);
    text_ += ']';
  }

  /// Its value comes next. It must need no escapes.
  JsonWriter& key(std::string_view name) {
    open('"');
    text_.append(name).append("\":");
    return *this;
  }

  void member(std::string_view name, const auto& content) { key(name).value(content); }

  template <typename T>
  void value(const T& content) {
    if constexpr (std::same_as<T, bool>) {
      append(content ? "true" : "false");
    } else if constexpr (std::integral<T>) {
      const fmt::format_int digits(content);
      append({digits.data(), digits.size()});
    } else if constexpr (std::same_as<T, Shape>) {
      list(content, [&](std::int64_t extent) { value(extent); });
    } else if constexpr (std::same_as<T, PassJson> || std::floating_point<T>) {
      append(stored_text(content));
    } else {
      string(content);
    }
  }

  std::string line() && { return std::move(text_ += '\n'); }

 private:
  void string(std::string_view content) {
    const auto is_plain = [](unsigned char c) { return c >= ' ' && c < 0x7F && c != '"' && c != '\\'; };
    if (std::ranges::all_of(content, is_plain)) {
      open('"');
      text_.append(content) += '"';
    } else {
      append(stored_text(content));
    }
  }

  void separate() {
    if (!text_.empty() && text_.back() != '{' && text_.back() != '[' && text_.back() != ':') text_ += ',';
  }

  void open(char mark) {
    separate();
    text_ += mark;
  }

  void append(std::string_view token) {
    separate();
    text_ += token;
  }

  std::string text_;
};

}  // namespace tileproof
