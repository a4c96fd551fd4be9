#include "cli/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/shared/output.h"
#include "compiler/io/files.h"
#include "props/campaign/corpus.h"
#include "props/campaign/folder.h"
#include "props/campaign/verdict.h"
#include "props/report/html_report.h"

namespace tileproof::cli {
namespace {

namespace fs = std::filesystem;

/// The folder's own campaign, or else those of the folders in it.
std::vector<CampaignReport> campaigns_in(const fs::path& folder) {
  if (auto campaign = read_campaign(folder)) return {std::move(*campaign)};
  std::vector<CampaignReport> campaigns;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::end(entry); entry.increment(error)) {
    if (auto campaign = read_campaign(entry->path())) campaigns.push_back(std::move(*campaign));
  }
  return campaigns;
}

/// They lie beside the report, or beside the campaign of the shard that ran them.
NightChecks night_checks(const fs::path& out, const Arguments& arguments) {
  std::vector<fs::path> folders{out};
  for (const std::string& given : arguments.files) {
    folders.emplace_back(given);
    std::error_code error;
    for (fs::directory_iterator entry(given, error); !error && entry != fs::end(entry); entry.increment(error))
      folders.push_back(entry->path());
  }
  std::sort(folders.begin() + 1, folders.end());
  return read_night_checks(folders);
}

}  // namespace

void note_unseen(CampaignReport& report, const std::set<std::string>& known) {
  std::set<std::string> unseen = known;
  for (const FindingGroup& group : report.findings) unseen.erase(signature(group.finding));
  for (const std::string& fault : unseen)
    report.notes.push_back(
        fmt::format("No case showed the known fault {}; 'tileproof corpus run' says if it is fixed.", fault));
}

Exit publish(CampaignReport report, const fs::path& folder, const Arguments& arguments) {
  const TextStyle style = text_style(arguments);
  try {
    if (!folder.empty()) {
      make_folder(folder);
      // If one cannot be written, an older one must not pass for it.
      std::error_code ignored;
      for (const char* name : {kJsonFile, kJunitFile, kHtmlFile}) fs::remove(folder / name, ignored);
      write_file(folder / kHtmlFile, campaign_html(report, style, night_checks(folder, arguments)));
      write_file(folder / kJunitFile, campaign_junit(report, style));
      write_file(folder / kJsonFile, campaign_json(report));
      if (!arguments.json) report.notes.push_back("The page is " + (folder / kHtmlFile).string());
    }
  } catch (const InputError& error) {
    // The findings are still printed, and a fault is still a fault.
    report.reason += (report.reason.empty() ? "" : "; ") + std::string(error.what());
    if (report.verdict == Verdict::Pass) report.verdict = Verdict::Unknown;
  }
  print(arguments.json ? campaign_json(report) : campaign_text(report, style));
  return report.internal_faults.empty() ? exit_of(report.verdict) : Exit::InternalFault;
}

Exit report_command(const Arguments& arguments) {
  std::vector<CampaignReport> shards;
  std::set<std::string> empty;
  for (const std::string& folder : arguments.files) {
    std::vector<CampaignReport> found = campaigns_in(folder);
    if (found.empty()) empty.insert(folder);
    std::ranges::move(found, std::back_inserter(shards));
  }
  const std::string nothing = fmt::format("there is no campaign in {}", fmt::join(empty, ", "));
  if (shards.empty()) throw InputError(nothing + "; 'tileproof verify --out DIR' keeps one");
  CampaignReport whole = merge_shards(std::move(shards));
  // A shard that never started has left no folder.
  if (!empty.empty()) whole.cut_short += (whole.cut_short.empty() ? "" : "; ") + nothing;
  if (!arguments.corpus.empty()) {
    const std::set<std::string> known = known_signatures(arguments.corpus);
    mark_known(whole, known);
    note_unseen(whole, known);
  }
  conclude(whole);
  return publish(std::move(whole), arguments.out_given ? arguments.out : "", arguments);
}

}  // namespace tileproof::cli
