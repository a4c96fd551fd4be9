#include "cli/shared/named_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/io/files.h"
#include "compiler/ir/errors.h"
#include "compiler/ir/lists.h"

namespace tileproof::cli {
namespace {

namespace fs = std::filesystem;

/// Through links too. A device or a pipe loses nothing by being written.
bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  if (a.empty() || b.empty() || a == kStandardStream || b == kStandardStream) return false;
  if (fs::exists(a, ignored)) return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
  return fs::absolute(a, ignored).lexically_normal() == fs::absolute(b, ignored).lexically_normal();
}

}  // namespace

Paths files_in(const std::vector<std::string>& pairs) {
  return map_each(pairs, [](const std::string& pair) { return pair.substr(pair.find('=') + 1); });
}

Paths files_read(const Subject& subject) {
  const OutsideOptions& outside = subject.passes.outside;
  Paths paths = files_in(subject.model.inputs);
  paths.insert(paths.end(), {subject.file, subject.second_file, outside.plugin.value_or("")});
  paths.insert(paths.end(), outside.rules.begin(), outside.rules.end());
  return paths;
}

void require_input_once(const Paths& read) {
  if (std::ranges::count(read, kStandardStream) > 1)
    throw InputError("'-' is given twice, and standard input holds only one file");
}

void require_sources_kept(std::initializer_list<Paths> sources, const Paths& written) {
  Paths read;
  for (const Paths& paths : sources) read.insert(read.end(), paths.begin(), paths.end());
  require_input_once(read);
  for (auto file = written.begin(); file != written.end(); ++file) {
    const auto is_it = [&](const std::string& other) { return is_same_file(*file, other); };
    if (const auto source = std::ranges::find_if(read, is_it); source != read.end())
      throw InputError(fmt::format("writing {} would destroy the source {}; name another file", *file, *source));
    if (std::any_of(written.begin(), file, is_it)) throw InputError(fmt::format("{} would be written twice", *file));
  }
}

}  // namespace tileproof::cli
