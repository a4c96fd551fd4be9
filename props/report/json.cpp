#include "props/report/json.h"

#include <nlohmann/json.hpp>

#include "compiler/ir/tile_program.h"

namespace tileproof {
namespace {

using Value = nlohmann::ordered_json;

Value converted(const Json& json) {
  return std::visit(Overloaded{[](std::monostate) { return Value(); }, [](const auto& scalar) { return Value(scalar); },
                               [](const Json::Array& items) {
                                 Value array = Value::array();
                                 for (const Json& item : items) array.push_back(converted(item));
                                 return array;
                               },
                               [](const Json::Object& members) {
                                 Value object = Value::object();
                                 for (const auto& [key, member] : members) object[key] = converted(member);
                                 return object;
                               }},
                    json.value);
}

}  // namespace

std::string json_text(const Json::Object& object) {
  return converted(object).dump(2, ' ', false, Value::error_handler_t::replace) + '\n';
}

}  // namespace tileproof
