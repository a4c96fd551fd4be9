#pragma once

#include <string>
#include <string_view>

namespace tileproof {

/// Any bytes as the text, or a quoted attribute, of XML or HTML. What XML does not allow becomes U+FFFD.
std::string markup_text(std::string_view text);

}  // namespace tileproof
