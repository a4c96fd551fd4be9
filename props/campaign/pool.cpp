#include "props/campaign/pool.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/io/files.h"
#include "compiler/ir/attempt.h"
#include "compiler/ir/size_limits.h"
#include "props/cases/case_file.h"
#include "props/cases/random.h"

namespace tileproof {
namespace {

namespace fs = std::filesystem;

/// The first line of each file, which tells it from a user's.
constexpr std::string_view kMark = "# From a campaign's pool. The next campaign here may remove this file.\n";

/// A name may come from a record, and must not lead out of the folder.
std::string file_name(const std::string& shape, const std::string& text) {
  constexpr std::size_t kLongest = 200;
  const bool is_plain = !shape.empty() && shape.size() <= kLongest && !shape.starts_with('.') &&
                        std::ranges::none_of(shape, [](unsigned char c) { return c == '/' || c < ' '; });
  const bool is_graph = text.starts_with("graph ") || text.find("\ngraph ") != std::string::npos;
  return (is_plain ? shape : fmt::format("{:016x}", hash_text(shape))) + (is_graph ? ".graph" : ".tile");
}

/// The files that bear the mark, with their text.
std::map<fs::path, std::string> written_before(const fs::path& folder) {
  std::map<fs::path, std::string> files;
  for (const fs::path& path : entries_of(folder)) {
    if (!is_file(path)) continue;
    const auto text = unless_refused([&] { return read_file(path, FileKind::Text); });
    if (text && text->starts_with(kMark)) files[path] = *text;
  }
  return files;
}

}  // namespace

Program pool_program(std::string_view text) {
  Case content = parse_case(text, "<pool>").content;
  if (content.mlir) throw InputError("it is MLIR");
  require_at_most(static_cast<double>(count_steps(content.program)), kMostStepsInPool, "steps");
  std::visit(
      [](const auto& form) {
        require_room(form);
        require_runnable(form);
      },
      content.program);
  return std::move(content.program);
}

Pool kept_pool(const CampaignReport& report) {
  Pool pool;
  for (const auto& [shape, entry] : report.tally.pool) pool[shape] = entry.text;
  for (const auto& earlier : report.since.pool) {
    if (pool.size() < kPoolSize) pool.insert(earlier);
  }
  return pool;
}

void write_pool(const fs::path& folder, const Pool& pool) {
  const fs::path inside = folder / kPoolFolder;
  std::map<fs::path, std::string> stale = written_before(inside);
  make_folder(inside);
  for (const auto& [shape, program] : pool) {
    const fs::path file = inside / file_name(shape, program);
    const std::string text = std::string(kMark) + program;
    if (stale[file] != text) write_file(file, text);
    stale.erase(file);
  }
  for (const auto& [file, text] : stale) remove_file(file);
}

}  // namespace tileproof
