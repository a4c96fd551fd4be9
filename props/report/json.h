// JSON that people and scripts read. Its keys stay in the order in which they were added.
#pragma once

#include <nlohmann/json.hpp>

#include "props/findings/fields.h"

namespace tileproof {

using Json = nlohmann::ordered_json;

/// Indented, with a final newline. A number that is not finite becomes `null`.
inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace tileproof
