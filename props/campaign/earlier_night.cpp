
#include <fmt/format.h>

#include "compiler/io/files.h"
#include "props/campaign/folder.h"
#include "props/campaign/nights.h"
#include "props/campaign/record.h"
#include "props/campaign/verdict.h"
#include "props/cases/random.h"
#include "props/findings/stored_json.h"

namespace tileproof {
namespace {

namespace fs = std::filesystem;

/// A report names a case as its command was given it, and the folder may have moved since.
fs::path find_case(const fs::path& folder, const fs::path& named) {
  for (const fs::path& path :
       {folder / named.filename(), folder / named.parent_path().filename() / named.filename(), named}) {
    if (is_file(path)) return path;
  }
  return {};
}

/// As much of a campaign as its `report.json` tells.
CampaignReport read_printed_report(const fs::path& folder) {
  const fs::path file = folder / kJsonFile;
  try {
    const StoredJson json = parse_stored(read_file(file, FileKind::Text));
    CampaignReport report;
    report.date = date_of_file(file);
    json.at("seed").get_to(report.seed);
    json.at("build").get_to(report.identity.build);
    json.at("cases").get_to(report.tally.cases);
    json.at("kernels").get_to(report.tally.kernels);
    json.at("layouts").get_to(report.tally.layouts);
    for (const auto& pass : json.at("passes").items()) report.tally.fired[pass.key()] = pass.value().value("fired", 0U);
    for (const auto& printed : json.at("findings")) {
      const std::string whole = printed.at("signature");
      const std::size_t last = whole.rfind(':');
      const std::size_t before = whole.rfind(':', last - 1);
      report.findings.push_back({.finding = {.blame = Blame::named(printed.at("pass").get<std::string>()),
                                             .kind = kind_named(printed.at("kind").get<std::string>()),
                                             .writer = whole.substr(before + 1, last - before - 1),
                                             .reader = whole.substr(last + 1),
                                             .headline = printed.at("headline")},
                                 .known = printed.at("known"),
                                 .path = find_case(folder, printed.at("case").get<std::string>()),
                                 .shrunk = printed.at("shrunk")});
    }
    return report;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{}: cannot read the report: {}", file.string(), error.what()));
  }
}

Inheritance inheritance_in(const fs::path& folder) {
  std::optional<Inheritance> recorded;
  if (std::vector<CampaignReport> shards = campaigns_in(folder); !shards.empty())
    recorded = hand_on(merge_shards(std::move(shards)));
  if (const fs::path file = folder / kNightFile; is_file(file)) {
    // It may know of nights that the shards were not told of. But they may have run again since it was written.
    Inheritance merged = parse_inheritance(read_file(file, FileKind::Text), file);
    const auto last = [](const Inheritance& of) {
      return std::tie(of.nights.back().seed, of.nights.back().build, of.nights.back().cases);
    };
    if (!recorded || last(*recorded) == last(merged)) return merged;
  }
  if (recorded) return std::move(*recorded);
  if (is_file(folder / kJsonFile)) return hand_on(read_printed_report(folder));
  throw InputError(fmt::format("--since: there is no campaign or report in {}", folder.string()));
}

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  const fs::path whole = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  return whole.has_filename() ? whole : whole.parent_path();
}

}  // namespace

Inheritance read_earlier_night(const fs::path& folder) {
  Inheritance since = inheritance_in(folder);
  since.folder = resolved(folder).string();
  return since;
}

std::string inheritance_hash(const Inheritance& since) {
  if (since.nights.empty()) return "";
  // Dates are left out, since one may come from the time of a file.
  std::string text;
  for (const NightSummary& night : since.nights)
    text += fmt::format("{} {} {}\n", night.seed, night.build, night.cases);
  for (const auto& [shape, program] : since.pool) text.append(shape).append(program);
  for (const EarlierFinding& finding : since.findings) text.append(finding.signature).append(finding.text);
  return fmt::format("{:016x}", hash_text(text));
}

void require_apart(const fs::path& earlier, const fs::path& tonight) {
  const fs::path read = resolved(earlier);
  const fs::path written = resolved(tonight);
  // A folder with no record of its own is read as the campaigns in it.
  if (written != read && (written.parent_path() != read || is_file(read / kRecordFile))) return;
  throw InputError(
      fmt::format("--since {} would read tonight's own results in {}; give each night a folder of its own, or move the "
                  "earlier one aside first",
                  earlier.string(), tonight.string()));
}

}  // namespace tileproof
