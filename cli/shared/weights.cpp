#include "cli/shared/weights.h"

#include <fmt/format.h>

#include "cli/shared/output.h"
#include "compiler/io/files.h"
#include "compiler/io/npy.h"
#include "compiler/io/onnx/import.h"
#include "props/cases/random.h"
#include "props/cases/values.h"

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

}  // namespace

void save_weights(TileProgram& program, const Model& model, const fs::path& file) {
  constexpr std::size_t kLongestName = 100;
  std::error_code ignored;
  const bool has_folder = !file.empty() && (!fs::exists(file, ignored) || fs::is_regular_file(file, ignored)) &&
                          file.parent_path() != "/dev";
  const fs::path folder = file.parent_path();
  if (!model.imported && (!has_folder || fs::equivalent(folder / ".", model.folder / ".", ignored))) return;
  const std::string stem = has_folder ? onnx::legal_name(file.stem().string()) : "unsaved";
  for (Port& port : program.inputs) {
    // Compiling does not need the file, so one that is still to come keeps its name.
    if (!model.imported && !fs::exists(model.folder / port.source.data, ignored)) continue;
    const auto contents = weight_file(model, port.name, port.source);
    if (!contents) continue;
    // Even where nothing is written, so that `run` fails rather than draws other weights.
    port.source.data =
        fmt::format("{}.weights/{}-{:016x}.npy", stem, port.name.substr(0, kLongestName), hash_text(*contents));
    if (has_folder) write_once(folder, port.source.data, *contents);
  }
  if (!has_folder && !model.imported->weights.empty())
    warn("the weights are not saved; -o FILE writes them beside the program");
}

void require_same_weights(const Model& first, const Model& second) {
  if (!first.imported && !second.imported) return;
  std::map<std::string, ValueSource> sources;
  for (const Feed& feed : feeds_of(second.content.program)) sources[feed.name] = feed.source;
  for (const Feed& feed : feeds_of(first.content.program)) {
    if (!sources.contains(feed.name)) continue;
    const auto ours = weight_file(first, feed.name, feed.source);
    const auto theirs = weight_file(second, feed.name, sources.at(feed.name));
    if (!ours || !theirs) continue;
    const NpyArray a = parse_npy(*ours, feed.name);
    const NpyArray b = parse_npy(*theirs, feed.name);
    if (a.kind != b.kind || a.bytes != b.bytes) {
      throw InputError(fmt::format(
          "the two programs bring different values for '{}', and are compared only on the same ones", feed.name));
    }
  }
}

}  // namespace tileproof::cli
