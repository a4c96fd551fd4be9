#include <fmt/format.h>

#include <algorithm>

#include "cli/shared/models.h"
#include "cli/shared/output.h"
#include "cli/shared/tensors.h"
#include "compiler/io/files.h"
#include "compiler/io/npy.h"
#include "compiler/io/onnx/import.h"
#include "interp/numbers/numbers.h"
#include "props/cases/random.h"
#include "props/cases/values.h"
#include "props/jobs/case_jobs.h"

namespace tileproof::cli {
namespace {

namespace fs = std::filesystem;

/// The contents of a `.npy` file with the values that the model brings for this name, if it brings any.
std::optional<std::string> weight_file(const Model& model, const std::string& name, const ValueSource& source) {
  if (!model.imported) {
    return source.data.empty() ? std::nullopt
                               : std::optional(read_file(path_inside(model.folder, source.data), FileKind::Npy));
  }
  const auto found = model.imported->weights.find(name);
  return found == model.imported->weights.end() ? std::nullopt : std::optional(to_npy(found->second));
}

void write_once(const fs::path& folder, const fs::path& name, const std::string& contents) {
  const fs::path path = path_inside(folder, name);
  std::error_code ignored;
  if (!fs::exists(fs::symlink_status(path, ignored))) {
    make_folder(path.parent_path());
    write_file(path, contents);
  } else if (!fs::is_regular_file(path, ignored) || fs::file_size(path, ignored) != contents.size() ||
             read_file(path, FileKind::Npy) != contents) {
    throw InputError(fmt::format("cannot write {}: something else is there", (folder / name).string()));
  }
}

bool brings_values(const Model& model, const Feed& feed) {
  return model.imported ? model.imported->weights.contains(feed.name) : !feed.source.data.empty();
}

bool is_to_come(const Model& model, const Feed& feed) {
  return !model.imported && !is_there(model.folder / feed.source.data);
}

Tensors weights_of(const Model& model, const Program& program) {
  Tensors weights;
  for (const Feed& feed : feeds_of(program)) {
    if (feed.is_parameter && brings_values(model, feed) && !is_to_come(model, feed))
      weights[feed.name] = stored_values(model, feed);
  }
  return weights;
}

/// As the machine would be given them. Two files that are still to come are the same if they have one name.
bool has_same_values(const Model& first, const Feed& ours, const Model& second, const Feed& theirs) {
  if (is_to_come(first, ours) && is_to_come(second, theirs)) return ours.source.data == theirs.source.data;
  return stored_values(first, ours) == stored_values(second, theirs);
}

/// A name for a message and a saved case, which no other values have.
std::string values_name(const Model& model, const Feed& feed) {
  const std::vector<std::uint8_t> bytes = stored_values(model, feed).bytes;
  return fmt::format("{}-{:016x}.npy", feed.name,
                     hash_text({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
}

}  // namespace

void save_weights(Program& program, const Model& model, const fs::path& file) {
  constexpr std::size_t kLongestName = 100;
  std::error_code ignored;
  const bool has_folder =
      !file.empty() && file != kStandardStream && (!is_there(file) || is_file(file)) && file.parent_path() != "/dev";
  const fs::path folder = file.parent_path();
  if (!model.imported && (!has_folder || fs::equivalent(folder / ".", model.folder / ".", ignored))) return;
  const std::string stem = has_folder ? onnx::legal_name(file.stem().string()) : "unsaved";
  for (const auto& [name, source] : sources_of(program)) {
    // Compiling does not need the file, so one that is still to come keeps its name.
    if (!model.imported && !fs::exists(model.folder / source->data, ignored)) continue;
    const auto contents = weight_file(model, name, *source);
    if (!contents) continue;
    // Even where nothing is written, so that `run` fails rather than draws other weights.
    source->data = fmt::format("{}.weights/{}-{:016x}.npy", stem, name.substr(0, kLongestName), hash_text(*contents));
    if (has_folder) write_once(folder, source->data, *contents);
  }
  if (!has_folder && !model.imported->weights.empty())
    warn(std::holds_alternative<Graph>(program)
             ? "the plan's weights are not saved; --save-plan FILE writes them beside it"
             : "the weights are not saved; -o FILE writes them beside the program");
}

void name_weights_by_value(Case& pair, const Model& first, const Model& second) {
  const std::vector<Feed> feeds = feeds_of(pair.program);
  Tensors our_weights = weights_of(first, pair.program);
  Tensors their_weights = weights_of(second, *pair.target);
  const std::map<std::string, ValueSource*> ours = sources_of(pair.program);
  const std::map<std::string, ValueSource*> theirs = sources_of(*pair.target);
  for (const Feed& other : feeds_of(*pair.target)) {
    const auto feed = std::ranges::find(feeds, other.name, &Feed::name);
    if (feed == feeds.end() || feed->type != other.type || !brings_values(first, *feed)) continue;
    std::string& name = ours.at(feed->name)->data;
    if (first.imported) name = values_name(first, *feed);
    if (!brings_values(second, other)) continue;
    std::string& other_name = theirs.at(other.name)->data;
    if (has_same_values(first, *feed, second, other)) {
      other_name = name;
    } else if (second.imported || other_name == name) {
      other_name = values_name(second, other);
    }
  }
  match_weights(pair, std::move(our_weights), std::move(their_weights));
}

std::string find_non_finite_weight(const Model& model) {
  for (const Feed& feed : feeds_of(model.content.program)) {
    if (!brings_values(model, feed) || is_to_come(model, feed)) continue;
    const auto is_finite = [](double value) { return std::isfinite(value); };
    if (!std::ranges::all_of(interp::to_doubles(stored_values(model, feed)), is_finite)) return feed.name;
  }
  return "";
}

std::vector<std::string> weight_paths(const Model& model) {
  std::vector<std::string> paths;
  for (const Feed& feed : feeds_of(model.content.program)) {
    if (!feed.source.data.empty()) paths.push_back((model.folder / feed.source.data).string());
  }
  return paths;
}

}  // namespace tileproof::cli
