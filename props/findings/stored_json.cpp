#include "props/findings/stored_json.h"

#include <fmt/format.h>

namespace tileproof {
namespace {

/// Each open bracket costs the parser some 60 bytes, and the library has no limit of its own.
void require_shallow(std::string_view text) {
  constexpr int kDeepest = 64;
  std::int64_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') in_string = !in_string;
    if (c == '\\') ++at;
    if (in_string) continue;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > kDeepest)
      throw InputError(fmt::format("its brackets nest more than {} deep", kDeepest));
  }
}

}  // namespace

StoredJson parse_stored(std::string_view text) {
  require_shallow(text);
  try {
    return StoredJson::parse(text);
  } catch (const StoredJson::exception& error) {
    // The message begins with the library's name for the error, and ends with a token of any length.
    constexpr std::size_t kLongest = 200;
    const std::string_view message = error.what();
    const std::string_view cause = message.substr(message.find(' ') + 1);
    throw InputError(std::string(cause.substr(0, std::min(kLongest, cause.find("; last read")))));
  }
}

}  // namespace tileproof
