#include <fmt/chrono.h>
#include <sys/stat.h>

#include <optional>

#include "compiler/io/files.h"
#include "props/findings/lines.h"
#include "props/report/html_report.h"

namespace tileproof {
namespace {

/// `ci/nightly` writes one test a line.
std::optional<NightCheck> check_of(const std::string& line, const std::filesystem::path& folder) {
  constexpr std::string_view kName = " name=\"";
  const auto has = [&](std::string_view text) { return line.find(text) != std::string::npos; };
  if (!has("<testcase ") || !has(kName)) return std::nullopt;
  const std::size_t begin = line.find(kName) + kName.size();
  NightCheck check{line.substr(begin, line.find('"', begin) - begin),
                   has("<failure") ? Verdict::Fail : (has("<error") ? Verdict::Unknown : Verdict::Pass)};
  const std::filesystem::path log = folder / "checks" / std::filesystem::path(check.name + ".txt").filename();
  if (is_file(log)) check.output = read_file(log);
  return check;
}

}  // namespace

NightChecks read_night_checks(const std::vector<std::filesystem::path>& folders) {
  for (const std::filesystem::path& folder : folders) {
    const std::filesystem::path path = folder / "checks.xml";
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) continue;
    NightChecks night{fmt::format("{:%Y-%m-%d %H:%M} UTC", fmt::gmtime(status.st_mtime))};
    for (const std::string& line : lines_of(read_file(path, FileKind::Text))) {
      if (auto check = check_of(line, folder)) night.checks.push_back(std::move(*check));
    }
    return night;
  }
  return {};
}

}  // namespace tileproof
