#include <fmt/format.h>
#include <utf8.h>

#include "props/report/sections.h"

namespace tileproof {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

constexpr bool is_allowed_in_xml(char32_t code) {
  return code == '\n' || code == '\t' || (code >= ' ' && code != 0xFFFE && code != 0xFFFF);
}

}  // namespace

std::string markup_text(std::string_view text) {
  std::string out;
  for (const char32_t code : utf8::utf8to32(utf8::replace_invalid(text))) {
    if (std::u32string_view(U"&<>\"'").find(code) != std::u32string_view::npos) {
      out += fmt::format("&#{};", static_cast<int>(code));
    } else {
      utf8::append(is_allowed_in_xml(code) ? code : kReplacement, out);
    }
  }
  return out;
}

}  // namespace tileproof
