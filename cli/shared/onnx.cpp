#include "cli/shared/onnx.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/shared/options.h"
#include "compiler/io/file_names.h"
#include "compiler/io/files.h"
#include "compiler/io/npy.h"

namespace tileproof::cli {
namespace {

/// A model begins with its first field, the version of the format. No text begins with this byte.
constexpr char kIrVersionTag = 0x08;

onnx::Value read_value(const std::string& path) {
  using enum onnx::DataType;
  const std::map<std::string_view, onnx::DataType> types{{"f2", Float16}, {"f4", Float},  {"f8", Double}, {"u1", Uint8},
                                                         {"u2", Uint16},  {"u4", Uint32}, {"i1", Int8},   {"i2", Int16},
                                                         {"i4", Int32},   {"i8", Int64},  {"b1", Bool}};
  NpyArray array = parse_any_npy(read_file(path, FileKind::Npy), path);
  if (!types.contains(array.code)) throw InputError(fmt::format("{}: uint64 is not supported", path));
  return {types.at(array.code), array.shape, std::make_shared<onnx::Data>(std::move(array.bytes))};
}

onnx::Options options_of(const ModelOptions& given) {
  onnx::Options options;
  for (const auto& [name, text] : by_name(given.dims, "--dim", "NAME=N")) {
    const std::uint64_t extent = parse_count(text, "--dim");
    if (extent > kMaxElements) throw InputError(fmt::format("--dim: an extent is at most {}", kMaxElements));
    options.extents[name] = static_cast<std::int64_t>(extent);
  }
  for (const auto& [name, file] : by_name(given.inputs, "--input")) options.given[name] = read_value(file);
  return options;
}

/// A command that does not run the model has no use for the values of its inputs.
void explain_unfed(const onnx::Options& options, const onnx::Attachments& attached) {
  for (const auto& [name, value] : options.given) {
    if (attached.folded.contains(name)) continue;
    const auto is_named = [&wanted = name](const auto& input) {
      return input.first == wanted || input.second.name == wanted;
    };
    if (std::ranges::none_of(attached.inputs, is_named))
      throw InputError(fmt::format("--input: the model has no '{}'", name));
    fmt::print(stderr, "note: '{}' stays an input, so only the shape of its file is used\n", name);
  }
}

}  // namespace

bool looks_like_onnx(std::string_view bytes) { return bytes.starts_with(kIrVersionTag); }

bool is_onnx(const std::string& path) {
  if (path == kStandardStream) return looks_like_onnx(read_file(path, FileKind::Text));
  return has_extension(path, ".onnx");
}

Model load_onnx(const std::string& path, const ModelOptions& given, bool feeds_inputs) {
  const onnx::Options options = options_of(given);
  std::string bytes = read_file(path, FileKind::Onnx);
  onnx::Imported imported;
  try {
    const onnx::Model model = onnx::read_model(bytes, std::filesystem::path(path).parent_path());
    std::string().swap(bytes);
    imported = onnx::import_model(model, options);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }
  if (!feeds_inputs) explain_unfed(options, imported.attached);
  for (const std::string& remark : imported.attached.remarks) fmt::print(stderr, "{}\n", remark);
  Model model;
  model.content.program = std::move(imported.graph);
  model.map.file = path;
  model.imported = std::move(imported.attached);
  return model;
}

}  // namespace tileproof::cli
