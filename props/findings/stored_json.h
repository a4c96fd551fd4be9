// Writes and reads back any type that has `fields`. The library is slow to compile, so no header includes this.
#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>

#include "compiler/ir/errors.h"
#include "compiler/ir/lists.h"
#include "props/findings/fields.h"

namespace tileproof {

using StoredJson = nlohmann::json;

template <typename T>
concept StoredAsItIs = std::is_scalar_v<T> || std::same_as<T, std::string> || requires { std::tuple_size<T>::value; };

template <typename T>
StoredJson stored(const T& value) {
  if constexpr (std::same_as<T, std::filesystem::path>) {
    return value.filename().string();
  } else if constexpr (std::same_as<T, FindingKind>) {
    return kind_word(value);
  } else if constexpr (std::same_as<T, Blame>) {
    return value.name();
  } else if constexpr (StoredAsItIs<T>) {
    return value;
  } else if constexpr (requires { typename T::mapped_type; }) {
    StoredJson object = StoredJson::object();
    for (const auto& [key, member] : value) object[key] = stored(member);
    return object;
  } else if constexpr (std::ranges::range<T>) {
    return map_each(value, [](const auto& item) { return stored(item); });
  } else {
    StoredJson object = StoredJson::object();
    fields(value, [&](const char* key, const auto& member) { object[key] = stored(member); });
    return object;
  }
}

/// Not every record of format 1 has these.
inline constexpr auto kOptionalKeys = std::to_array<std::string_view>(
    {"assumptions", "from_padding", "judged", "effects", "evidence", "pool", "code", "date", "since", "replayed",
     "shrink_cut_short", "command", "declined", "unchanged", "doubts"});

template <typename T>
T restored(const StoredJson& json) {
  T value{};
  if constexpr (std::same_as<T, std::filesystem::path>) {
    // Files are moved and removed by this name, so it must not lead out of the folder.
    value = json.get<std::string>();
    if (value.has_parent_path() || value.string().starts_with('.')) throw InputError("a case lies outside the folder");
  } else if constexpr (std::same_as<T, FindingKind>) {
    value = kind_named(json.get<std::string>());
  } else if constexpr (std::same_as<T, Blame>) {
    value = Blame::named(json.get<std::string>());
  } else if constexpr (StoredAsItIs<T>) {
    if (std::same_as<T, std::uint64_t> && !json.is_number_unsigned()) throw InputError("a count is no natural number");
    if (!std::floating_point<T> && json.is_number_float()) throw InputError("a number is not whole");
    json.get_to(value);
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (const auto& [key, member] : json.get_ref<const StoredJson::object_t&>())
      value[key] = restored<typename T::mapped_type>(member);
  } else if constexpr (std::ranges::range<T>) {
    for (const StoredJson& item : json.get_ref<const StoredJson::array_t&>())
      value.insert(value.end(), restored<typename T::value_type>(item));
  } else {
    fields(value, [&]<typename Member>(const char* key, Member& member) {
      const std::string_view name = key;
      const bool is_optional = std::ranges::count(kOptionalKeys, name) > 0;
      if (json.contains(key) || !is_optional) member = restored<Member>(json.at(key));
    });
  }
  return value;
}

/// For a file, which may be damaged. Throws InputError, in a line, if it is no JSON or nests deeper than ours do.
StoredJson parse_stored(std::string_view text);

/// A pass may put any bytes into a message, and they must not stop its finding from being reported.
inline std::string stored_text(const StoredJson& json, int indent = -1) {
  return json.dump(indent, ' ', false, StoredJson::error_handler_t::replace);
}

}  // namespace tileproof
