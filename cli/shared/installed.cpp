#include "cli/shared/installed.h"

#include <cstdlib>

#include "compiler/io/files.h"

namespace tileproof::cli {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> folder_from_binary(const fs::path& relative) {
  std::error_code error;
  const fs::path binary = fs::read_symlink("/proc/self/exe", error);
  fs::path folder = (binary.parent_path() / relative).lexically_normal();
  if (error || !fs::is_directory(folder, error)) return std::nullopt;
  return folder;
}

}  // namespace

std::optional<fs::path> installed_folder(std::string_view name) {
  return folder_from_binary(fs::path(TILEPROOF_DATA_FROM_BINARY) / name);
}

void offer_python_module() {
  // A build folder has a link to the checkout's.
  std::optional<fs::path> folder = folder_from_binary("python-module");
  if (!folder) folder = installed_folder("python");
  if (!folder) return;
  const char* given = std::getenv("PYTHONPATH");
  const std::string own = given == nullptr || *given == '\0' ? "" : std::string(given) + ':';
  setenv("PYTHONPATH", (own + folder->string()).c_str(), 1);
}

fs::path default_corpus() { return is_there("corpus") ? "corpus" : installed_folder("corpus").value_or("corpus"); }

}  // namespace tileproof::cli
