// What `verify` and `report` do around a campaign.
#pragma once

#include "props/campaign/campaign.h"
#include "props/jobs/pass_setup.h"
#include "props/report/text_report.h"

namespace tileproof {

constexpr std::chrono::seconds kCampaignPassTimeout{10};

/// Makes every case run the outside passes. For passes on graphs, it then draws only graphs.
void put_under_test(CasePlan& plan, const PassSetup& setup);

/// Once the plan has all its programs to start from, this cuts the large ones into pieces. For MLIR, it then settles
/// how cases are drawn.
void cut_starts(CasePlan& plan, const PassSetup& setup);

/// What a folder records of these options, so that only the same campaign can resume or merge with it.
Identity identity_of(const CasePlan& plan, const PassSetup& setup);

/// Says which known faults no case showed, since those may have been fixed.
void note_unseen(CampaignReport& report, const std::set<std::string>& known);

/// The whole of the campaigns in the folders, or in the folders in them. It is not concluded yet.
CampaignReport merge_folders(const std::vector<std::string>& folders);

/// Concludes a merged campaign. With a corpus, that says what is known.
void conclude_merged(CampaignReport& whole, const std::filesystem::path& corpus);

/// Writes the three reports. If that fails it returns false, and a pass becomes unknown. The page also shows the checks
/// of a night that lie in `folder`, or else in or under one of the `shards`. With `shards`, it also writes the
/// pool and `night.json`.
bool write_reports(CampaignReport& report, const std::filesystem::path& folder, const TextStyle& style,
                   const std::vector<std::string>& shards);

}  // namespace tileproof
