#include "cli/shared/installed.h"

namespace tileproof::cli {

namespace fs = std::filesystem;

std::optional<fs::path> installed_folder(std::string_view name) {
  std::error_code error;
  const fs::path binary = fs::read_symlink("/proc/self/exe", error);
  fs::path folder = (binary.parent_path() / TILEPROOF_DATA_FROM_BINARY / name).lexically_normal();
  if (error || !fs::is_directory(folder, error)) return std::nullopt;
  return folder;
}

fs::path default_corpus() {
  std::error_code ignored;
  return fs::exists("corpus", ignored) ? "corpus" : installed_folder("corpus").value_or("corpus");
}

}  // namespace tileproof::cli
