#include "cli/tensors.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/io/files.h"
#include "compiler/io/npy.h"
#include "compiler/ir/scanner.h"
#include "interp/numbers.h"
#include "props/cases/values.h"

namespace tileproof::cli {
namespace {

std::map<std::string, std::string> files_by_name(const std::vector<std::string>& pairs,
                                                 const std::vector<std::string_view>& names, std::string_view option) {
  std::map<std::string, std::string> files;
  for (const std::string& pair : pairs) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos) throw InputError(fmt::format("{} takes NAME=FILE.npy, not '{}'", option, pair));
    const std::string name = pair.substr(0, equals);
    if (std::ranges::count(names, name) == 0) {
      throw InputError(fmt::format("{}: the model has no '{}'; it has {}", option, name, fmt::join(names, ", ")));
    }
    if (!files.emplace(name, pair.substr(equals + 1)).second)
      throw InputError(fmt::format("{} names '{}' twice", option, name));
  }
  return files;
}

std::vector<double> values_of(NpyArray array) {
  if (array.kind != NpyArray::Kind::F64)
    return interp::to_doubles({{array.kind == NpyArray::Kind::F16 ? kF16 : kF32, array.shape}, std::move(array.bytes)});
  std::vector<double> values(element_count(array.shape));
  std::memcpy(values.data(), array.bytes.data(), array.bytes.size());
  return values;
}

HostTensor read_tensor(const std::filesystem::path& path, const Feed& feed) {
  NpyArray array = parse_npy(read_file(path), path.string());
  if (array.shape != feed.type.shape) {
    throw InputError(fmt::format("{}: the shape is [{}], and {} is {}", path.string(), fmt::join(array.shape, ","),
                                 feed.name, to_text(feed.type)));
  }
  const Format format = feed.type.element.format;
  const auto own_kind =
      format == Format::F16 ? NpyArray::Kind::F16 : (format == Format::F32 ? NpyArray::Kind::F32 : NpyArray::Kind::U8);
  if (array.kind == own_kind) return {feed.type, std::move(array.bytes)};
  if (array.kind == NpyArray::Kind::U8)
    throw InputError(
        fmt::format("{}: uint8 holds FP8 codes, and {} is {}", path.string(), feed.name, to_text(feed.type)));
  const std::vector<double> values = values_of(std::move(array));
  HostTensor tensor = interp::from_doubles(feed.type, values);
  const std::vector<double> stored = interp::to_doubles(tensor);
  std::int64_t overflowed = 0;
  for (std::size_t index = 0; index < values.size(); ++index)
    overflowed += std::isfinite(values[index]) && std::isinf(stored[index]) ? 1 : 0;
  if (overflowed > 0)
    fmt::print(stderr, "warning: {}: {} values are too large for {}, and became infinite\n", path.string(), overflowed,
               to_text(feed.type.element));
  return tensor;
}

}  // namespace

Tensors gather_inputs(const Program& model, const Arguments& arguments) {
  const std::vector<Feed> feeds = feeds_of(model);
  std::vector<std::string_view> names;
  names.reserve(feeds.size());
  for (const Feed& feed : feeds) names.push_back(feed.name);
  const auto files = files_by_name(arguments.inputs, names, "--input");
  Tensors inputs;
  for (const Feed& feed : feeds) {
    if (const auto file = files.find(feed.name); file != files.end()) {
      inputs[feed.name] = read_tensor(file->second, feed);
    } else if (!feed.source.data.empty()) {
      inputs[feed.name] =
          read_tensor(path_inside(std::filesystem::path(arguments.file).parent_path(), feed.source.data), feed);
    } else {
      inputs[feed.name] = draw_gaussian(feed, arguments.seed.value_or(0));
    }
  }
  return inputs;
}

std::map<std::string, std::string> output_files(const TileProgram& program, const Arguments& arguments) {
  std::vector<std::string_view> names;
  names.reserve(program.outputs.size());
  for (const Port& port : program.outputs) names.push_back(port.name);
  return files_by_name(arguments.outputs, names, "--output");
}

}  // namespace tileproof::cli
