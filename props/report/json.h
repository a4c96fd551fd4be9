// A JSON value to print. The library behind it is slow to compile, so it stays in json.cpp.
#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "props/findings/fields.h"

namespace tileproof {

struct Json {
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;

  Json() = default;
  Json(bool flag) : value(flag) {}
  Json(std::signed_integral auto number) : value(static_cast<std::int64_t>(number)) {}
  Json(std::uint64_t number) : value(number) {}
  Json(double number) : value(number) {}
  Json(const char* text) : value(std::string(text)) {}
  Json(std::string_view text) : value(std::string(text)) {}
  Json(std::string text) : value(std::move(text)) {}
  Json(Array items) : value(std::move(items)) {}
  Json(Object members) : value(std::move(members)) {}

  template <typename T>
  Json(const std::vector<T>& items) : value(Array(items.begin(), items.end())) {}

  template <typename T>
  Json(const std::map<std::string, T>& members) : value(Object(members.begin(), members.end())) {}

  std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string, Array, Object> value;
};

/// Indented, with a final newline. A number that is not finite becomes `null`.
std::string json_text(const Json::Object& object);

}  // namespace tileproof
