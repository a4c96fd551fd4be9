
#include <fmt/format.h>

#include "cli/shared/models.h"
#include "cli/shared/named_files.h"
#include "compiler/io/file_names.h"
#include "compiler/io/files.h"
#include "props/campaign/corpus.h"
#include "props/campaign/folder.h"
#include "props/campaign/pool.h"
#include "props/jobs/campaign_jobs.h"
#include "props/jobs/warning.h"

namespace tileproof::cli {
namespace {

namespace fs = std::filesystem;

/// Whether a campaign below `top` wrote the file. Such files come and go, so no campaign could resume from them.
bool is_of_a_campaign(const fs::path& file, const fs::path& top) {
  fs::path folder = top;
  for (const fs::path& name : file.lexically_relative(top).parent_path()) {
    folder /= name;
    if (is_there(folder / kRecordFile) || is_there(folder / kNightFile)) return true;
  }
  return false;
}

[[noreturn]] void refuse_mlir(std::string_view command, const fs::path& path) {
  throw InputError(
      fmt::format("no campaign can start from MLIR; to put it through a pipeline, run 'tileproof {} {} --mlir-opt CMD'",
                  command, path.string()));
}

std::vector<fs::path> files_of_folder(const fs::path& folder) {
  std::vector<fs::path> files = files_under(folder, {".tile", ".graph", ".onnx"}, "the folder");
  std::erase_if(files, [&](const fs::path& file) { return is_of_a_campaign(file, folder); });
  if (files.empty() && !files_under(folder, {".mlir"}, "the folder").empty())
    refuse_mlir("corpus run --corpus", folder);
  if (files.empty()) throw InputError(fmt::format("there is no .graph, .tile or .onnx file in {}", folder.string()));
  return files;
}

}  // namespace

std::vector<Program> read_starts(const std::vector<std::string>& paths, const fs::path& out) {
  require_input_once(paths);
  std::vector<Program> programs;
  for (const std::string& path : paths) {
    std::error_code ignored;
    const bool is_folder = fs::is_directory(path, ignored);
    std::size_t left_out = 0;
    for (const fs::path& file : is_folder ? files_of_folder(path) : std::vector<fs::path>{path}) {
      if (fs::equivalent(fs::absolute(file, ignored).parent_path(), out / kPoolFolder, ignored))
        throw InputError(fmt::format("this campaign would replace {}; give it another --out", file.string()));
      if (has_extension(file, ".mlir")) refuse_mlir("check", file);
      Model model = load_model(file.string(), {.file = file.string()});
      const std::string cause = why_unsafe(model.content.program);
      if (cause.empty()) {
        programs.push_back(std::move(model.content.program));
      } else if (is_folder && !model.expect_pass) {
        ++left_out;
      } else {
        throw InputError(
            fmt::format("{} is not safe, so no campaign can start from it: {}; 'tileproof check' shows where",
                        file.string(), cause));
      }
    }
    if (left_out > 0) warn(fmt::format("{}: cases that are unsafe on purpose are left out ({})", path, left_out));
  }
  return programs;
}

}  // namespace tileproof::cli
