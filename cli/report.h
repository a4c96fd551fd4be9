// How `verify` and `report` both end.
#pragma once

#include "cli/commands.h"
#include "props/campaign/campaign.h"

namespace tileproof::cli {

/// Prints a concluded campaign and, given a folder, writes its three reports there.
Exit publish(CampaignReport report, const std::filesystem::path& folder, const Arguments& arguments);

/// Says which known faults no case showed, since those may have been fixed.
void note_unseen(CampaignReport& report, const std::set<std::string>& known);

}  // namespace tileproof::cli
