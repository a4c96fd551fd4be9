#include "cli/shared/output.h"
#include "props/campaign/nights.h"
#include "props/jobs/campaign_jobs.h"

namespace tileproof::cli {

Exit report_command(const ReportOptions& options, bool json) {
  CampaignReport whole = merge_folders(options.folders);
  if (!options.since.empty()) {
    for (const std::string& folder : options.folders) require_apart(options.since, folder);
    if (!options.out.empty()) require_apart(options.since, options.out);
    compare_with(whole, read_earlier_night(options.since), options.passes, options.out);
  }
  conclude_merged(whole, options.corpus);
  return publish(std::move(whole), options.out, text_style(options.passes, options.corpus), json, options.folders);
}

}  // namespace tileproof::cli
