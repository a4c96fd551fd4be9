#include "cli/shared/tensors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/shared/options.h"
#include "cli/shared/output.h"
#include "compiler/io/files.h"
#include "compiler/io/npy.h"
#include "interp/numbers/numbers.h"

namespace tileproof::cli {
namespace {

using Files = std::map<std::string, std::string>;
using Terminals = std::map<std::string, onnx::Terminal>;

/// The same files under the program's names. An option may also use an ONNX model's own, even once it is compiled.
Files under_names(const Files& given, const std::vector<std::string_view>& names, const Terminals& own,
                  std::string_view option) {
  Files files;
  for (const auto& [written, file] : given) {
    const std::string name = own.contains(written) ? own.at(written).name : onnx::legal_name(written);
    if (std::ranges::count(names, name) == 0) {
      throw InputError(fmt::format("{}: the model has no '{}'; it has {}", option, written, fmt::join(names, ", ")));
    }
    if (!files.emplace(name, file).second) throw InputError(fmt::format("{} names '{}' twice", option, name));
  }
  return files;
}

/// Of an ONNX model's outputs, by their names in the program.
std::map<std::string, Shape> own_shapes(const Model& model) {
  std::map<std::string, Shape> shapes;
  for (const auto& [name, output] : model.imported ? model.imported->outputs : Terminals{})
    shapes[output.name] = output.shape;
  return shapes;
}

std::vector<double> values_of(NpyArray array) {
  if (array.code != "f8")
    return interp::to_doubles({{array.code == "f2" ? kF16 : kF32, array.shape}, std::move(array.bytes)});
  std::vector<double> values(element_count(array.shape));
  std::memcpy(values.data(), array.bytes.data(), array.bytes.size());
  return values;
}

/// A tensor in its own type, which keeps every bit, or else values that are still to be converted.
using Given = std::variant<HostTensor, std::vector<double>>;

Given read_tensor(const std::filesystem::path& path, const Feed& feed) {
  NpyArray array = parse_npy(read_file(path, FileKind::Npy), path.string());
  if (array.shape != feed.type.shape) {
    throw InputError(fmt::format("{}: the shape is [{}], and {} is {}", path.string(), fmt::join(array.shape, ","),
                                 feed.name, to_text(feed.type)));
  }
  const Format format = feed.type.element.format;
  const std::string_view own_code = format == Format::F16 ? "f2" : (format == Format::F32 ? "f4" : "u1");
  if (array.code == own_code) return HostTensor{feed.type, std::move(array.bytes)};
  if (array.code == "u1") {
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

Given stored_tensor(const Model& model, const Feed& feed, const Feed& as_written, std::uint64_t seed) {
  if (model.imported && feed.is_parameter) {
    const HostTensor& weight = model.imported->weights.at(feed.name);
    return weight.type == feed.type ? Given(weight) : interp::to_doubles(weight);
  }
  if (feed.source.data.empty()) return draw_tensor(feed, as_written, seed);
  return read_tensor(path_inside(model.folder, feed.source.data), feed);
}

HostTensor converted(const std::vector<double>& values, const Feed& feed, std::int64_t& saturated) {
  const ElementType element = feed.type.element;
  HostTensor tensor = interp::from_doubles(feed.type, values);
  std::int64_t overflowed = 0;
  std::int64_t coarse = 0;
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (element.format == Format::F8) {
      saturated += interp::saturates(element, values[index]) ? 1 : 0;
    } else if (std::isfinite(values[index])) {
      const double rounded = interp::decode(element, &tensor.bytes[index * element_bytes(element)]);
      if (std::abs(rounded - values[index]) >= 1) ++(std::isinf(rounded) ? overflowed : coarse);
    }
  }
  if (coarse > 0) {
    warn(fmt::format("{} values of {} do not fit {}, and were rounded by 1 or more", coarse, feed.name,
                     to_text(element)));
  }
  if (overflowed > 0) {
    warn(fmt::format("{} values of {} are too large for {}, and became infinite", overflowed, feed.name,
                     to_text(element)));
  }
  return tensor;
}

}  // namespace

Inputs gather_inputs(const Model& model, const Subject& subject) {
  const std::vector<Feed> feeds = feeds_of(model.content.program);
  const std::vector<Feed> written = feeds_of(model.as_written());
  const auto names = map_each<std::string_view>(feeds, &Feed::name);
  Files files = by_name(subject.model.inputs, "--input");
  if (model.imported)
    std::erase_if(files, [&](const auto& file) { return model.imported->folded.contains(file.first); });
  files = under_names(files, names, model.imported ? model.imported->inputs : Terminals{}, "--input");
  Inputs inputs;
  for (std::size_t index = 0; index < feeds.size(); ++index) {
    const Feed& feed = feeds[index];
    const auto file = files.find(feed.name);
    const Given given = file != files.end() ? read_tensor(file->second, feed)
                                            : stored_tensor(model, feed, written[index], subject.seed.value_or(0));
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

HostTensor stored_values(const Model& model, const Feed& feed) {
  const Given given = stored_tensor(model, feed, feed, 0);
  const auto* values = std::get_if<std::vector<double>>(&given);
  return values != nullptr ? interp::from_doubles(feed.type, *values) : std::get<HostTensor>(given);
}

Files by_output(const std::vector<std::string>& pairs, std::string_view option, const TileProgram& program,
                const Model& model) {
  const auto names = map_each<std::string_view>(program.outputs, &Port::name);
  return under_names(by_name(pairs, option), names, model.imported ? model.imported->outputs : Terminals{}, option);
}

Reference expected_outputs(const TileProgram& program, const Model& model, const std::vector<std::string>& pairs) {
  const std::map<std::string, Shape> shapes = own_shapes(model);
  Reference reference;
  for (const auto& [name, file] : by_output(pairs, "--expect", program, model)) {
    Feed output{name, std::ranges::find(program.outputs, name, &Port::name)->type};
    if (model.imported && !shapes.at(name).empty()) output.type.shape = shapes.at(name);
    const Given given = read_tensor(file, output);
    const auto* tensor = std::get_if<HostTensor>(&given);
    for (const double value : tensor != nullptr ? interp::to_doubles(*tensor) : std::get<std::vector<double>>(given))
      reference[name].push_back(static_cast<float>(value));
  }
  return reference;
}

void save_outputs(const Tensors& outputs, const Files& files, const Model& model) {
  for (const auto& [name, tensor] : outputs) {
    if (std::ranges::all_of(interp::to_doubles(tensor), [](double value) { return std::isfinite(value); })) continue;
    warn(fmt::format("{} holds Inf or NaN; the model is computed in F16, which ends at 65504", name));
  }
  const std::map<std::string, Shape> shapes = own_shapes(model);
  for (const auto& [name, file] : files) {
    HostTensor tensor = outputs.at(name);
    if (model.imported) tensor.type.shape = shapes.at(name);
    write_file(file, to_npy(tensor));
  }
}

}  // namespace tileproof::cli
