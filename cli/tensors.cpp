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

/// A tensor in its own type, which keeps every bit, or else values that are still to be converted.
using Given = std::variant<HostTensor, std::vector<double>>;

Given read_tensor(const std::filesystem::path& path, const Feed& feed) {
  NpyArray array = parse_npy(read_file(path), path.string());
  if (array.shape != feed.type.shape) {
    throw InputError(fmt::format("{}: the shape is [{}], and {} is {}", path.string(), fmt::join(array.shape, ","),
                                 feed.name, to_text(feed.type)));
  }
  const Format format = feed.type.element.format;
  const auto own_kind =
      format == Format::F16 ? NpyArray::Kind::F16 : (format == Format::F32 ? NpyArray::Kind::F32 : NpyArray::Kind::U8);
  if (array.kind == own_kind) return HostTensor{feed.type, std::move(array.bytes)};
  if (array.kind == NpyArray::Kind::U8) {
    throw InputError(
        fmt::format("{}: uint8 holds FP8 codes, and {} is {}", path.string(), feed.name, to_text(feed.type)));
  }
  return values_of(std::move(array));
}

/// Values for FP8 are drawn in F16, as they would be without `--fp8-scale`, or in F32.
Given draw_tensor(const Feed& feed, Feed as_written, std::uint64_t seed) {
  if (feed.type.element.format != Format::F8) return draw_gaussian(feed, seed);
  if (as_written.type == feed.type) as_written.type.element = kF32;
  return interp::to_doubles(draw_gaussian(as_written, seed));
}

HostTensor converted(const std::vector<double>& values, const Feed& feed, std::int64_t& saturated) {
  const ElementType element = feed.type.element;
  HostTensor tensor = interp::from_doubles(feed.type, values);
  std::int64_t overflowed = 0;
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (element.format == Format::F8) {
      saturated += interp::saturates(element, values[index]) ? 1 : 0;
    } else if (std::isfinite(values[index]) &&
               std::isinf(interp::decode(element, &tensor.bytes[index * element_bytes(element)]))) {
      ++overflowed;
    }
  }
  if (overflowed > 0) {
    fmt::print(stderr, "warning: {} values of {} are too large for {}, and became infinite\n", overflowed, feed.name,
               to_text(element));
  }
  return tensor;
}

}  // namespace

Inputs gather_inputs(const Program& model, const Program& as_written, const Arguments& arguments) {
  const std::vector<Feed> feeds = feeds_of(model);
  const std::vector<Feed> written = feeds_of(as_written);
  std::vector<std::string_view> names;
  names.reserve(feeds.size());
  for (const Feed& feed : feeds) names.push_back(feed.name);
  const auto files = files_by_name(arguments.inputs, names, "--input");
  const std::filesystem::path folder = std::filesystem::path(arguments.file).parent_path();
  Inputs inputs;
  for (std::size_t index = 0; index < feeds.size(); ++index) {
    const Feed& feed = feeds[index];
    const auto file = files.find(feed.name);
    const Given given = file != files.end()         ? read_tensor(file->second, feed)
                        : !feed.source.data.empty() ? read_tensor(path_inside(folder, feed.source.data), feed)
                                                    : draw_tensor(feed, written[index], arguments.seed.value_or(0));
    const auto* values = std::get_if<std::vector<double>>(&given);
    const HostTensor& device = inputs.device[feed.name] =
        values != nullptr ? converted(*values, feed, inputs.saturated) : std::get<HostTensor>(given);
    const TensorType& type = written[index].type;
    inputs.as_written[feed.name] =
        type == feed.type ? device
                          : interp::from_doubles(type, values != nullptr ? *values : interp::to_doubles(device));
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
