#include "props/outside/program_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "compiler/ir/text.h"
#include "compiler/kernels/steps.h"
#include "compiler/kernels/strides.h"

namespace tileproof {
namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 1;

/// Deals out the printed program statement by statement, so that the printer alone knows the syntax.
class Statements {
 public:
  explicit Statements(const TileProgram& program) : text_(to_text(program)) {}

  /// As many lines as `like` has, without the last newline.
  std::string take(std::string_view like = "") {
    std::size_t end = text_.find('\n', at_);
    for (auto more = std::ranges::count(like, '\n'); more > 0; --more) end = text_.find('\n', end + 1);
    return take_until(end);
  }

  /// One line, and the block that it opens, if any.
  std::string take_block() {
    const std::size_t end = text_.find('\n', at_);
    return take_until(text_[end - 1] == '{' ? text_.find("\n}", end) + 2 : end);
  }

 private:
  std::string take_until(std::size_t end) {
    const std::size_t begin = std::exchange(at_, end + 1);
    return text_.substr(begin, end - begin);
  }

  std::string text_;
  std::size_t at_ = 0;
};

std::string header_of(TileProgram program) {
  program.buffers.clear();
  program.inputs.clear();
  program.steps.clear();
  program.outputs.clear();
  program.kept.clear();
  std::string text = to_text(program);
  text.pop_back();
  return text;
}

Json span_json(const TileProgram& program, const Span& span) {
  Json json;
  json["buffer"] = program[span.buffer].name;
  json["offset"] = span.offset;
  json["width"] = span.width;
  json["rows"] = span.rows;
  json["pitch"] = span.pitch;
  return json;
}

Json spans_json(const TileProgram& program, const std::vector<Span>& spans) {
  Json json = Json::array();
  for (const Span& span : spans) json.push_back(span_json(program, span));
  return json;
}

Json buffer_json(const TileProgram& program, BufferId id, std::string text) {
  const Storage& storage = program[id].storage;
  const Alias alias = resolve(program, id);
  const Buffer& root = program[alias.root];
  std::vector<Span> logical = box_spans(storage, storage.logical);
  for (Span& span : logical) span.buffer = id;
  Json json;
  json["text"] = std::move(text);
  json["name"] = program[id].name;
  json["tile"] = root.tile;
  json["type"] = to_text(storage.element);
  json["shape"] = storage.logical;
  json["padded_shape"] = storage.physical;
  json["bytes"] = allocated_bytes(storage);
  json["logical_spans"] = spans_json(program, logical);
  json["root"] = root.name;
  json["root_offset"] = alias.offset;
  json["root_step"] = alias.step;
  json["address"] = root.address ? Json(*root.address + alias.offset) : Json();
  return json;
}

Json ports_json(const TileProgram& program, const std::vector<Port>& ports, Statements& statements) {
  Json list = Json::array();
  for (const Port& port : ports) {
    Json& json = list.emplace_back();
    const std::string text = statements.take_block();
    json["text"] = text;
    json["name"] = port.name;
    json["role"] = port.role == Role::Input ? "input" : (port.role == Role::Param ? "param" : "output");
    json["defined_padding"] = port.role == Role::Param || text.find(" padding=") != std::string::npos;
    json["buffers"] = Json::array();
    for (const Shard& shard : port.shards) json["buffers"].push_back(program[shard.buffer].name);
  }
  return list;
}

Json step_json(const TileProgram& program, const Step& step, Statements& statements) {
  const Accesses touched = accesses(program, step);
  const std::string text = to_text(program, step);
  statements.take(text);
  Json json;
  json["text"] = text;
  json["op"] = std::holds_alternative<End>(step) ? "end" : step_word(step);
  json["reads"] = spans_json(program, touched.reads);
  json["writes"] = spans_json(program, touched.writes);
  if (const auto* repeat = std::get_if<Repeat>(&step)) json["trips"] = repeat->trips;
  if (const auto* call = std::get_if<Call>(&step)) {
    json["result"] = program[call->result].name;
    json["operands"] = Json::array();
    for (const BufferId operand : call->operands) json["operands"].push_back(program[operand].name);
  }
  if (const auto* exchange = std::get_if<Exchange>(&step)) {
    json["sends"] = Json::array();
    for (const Send& send : exchange->sends) {
      Json& entry = json["sends"].emplace_back();
      entry["to"] = spans_json(program, send.to);
      entry["from"] = span_json(program, send.from);
    }
  }
  return json;
}

const Json& member(const Json& answer, const char* key) {
  if (!answer.contains(key)) throw InputError(fmt::format("the JSON has no \"{}\"", key));
  return answer[key];
}

std::string statement_text(const Json& entry, std::string_view key) {
  const Json& text = entry.contains("text") ? entry["text"] : entry;
  if (!text.is_string())
    throw InputError(fmt::format(R"(in "{}", a statement is a string, or an object with one as "text")", key));
  return text.get<std::string>() + '\n';
}

}  // namespace

std::string to_json(const TileProgram& program, Assumptions allowed) {
  Statements statements(program);
  Json json;
  json["version"] = kFormatVersion;
  json["allowed"] = assumption_names(allowed);
  json["header"] = statements.take(header_of(program));
  json["buffers"] = Json::array();
  for (std::size_t index = 0; index < program.buffers.size(); ++index)
    json["buffers"].push_back(buffer_json(program, buffer_id(index), statements.take()));
  json["inputs"] = ports_json(program, program.inputs, statements);
  json["kept"] = Json::array();
  for (const Span& span : program.kept) {
    json["kept"].push_back(span_json(program, span));
    json["kept"].back()["text"] = statements.take();
  }
  json["steps"] = Json::array();
  for (const Step& step : program.steps) json["steps"].push_back(step_json(program, step, statements));
  json["outputs"] = ports_json(program, program.outputs, statements);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string text_of_json(std::string_view answer) {
  Json json;
  try {
    json = Json::parse(answer);
  } catch (const Json::exception& error) {
    throw InputError(error.what());
  }
  std::string text = statement_text(member(json, "header"), "header");
  if (!json.contains("kept")) json["kept"] = Json::array();
  for (const char* key : {"buffers", "inputs", "kept", "steps", "outputs"}) {
    const Json& list = member(json, key);
    if (!list.is_array()) throw InputError(fmt::format("\"{}\" is not a list", key));
    for (const Json& entry : list) text += statement_text(entry, key);
  }
  return text;
}

}  // namespace tileproof
