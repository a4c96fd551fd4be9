// Findings and campaigns as other programs read them.
#pragma once

#include "props/report/json.h"
#include "props/report/text_report.h"

namespace tileproof {

Json finding_json(const Finding& finding);
Json group_json(const FindingGroup& group);
std::string campaign_json(const CampaignReport& report);

/// A test for each pass, and one for the campaign as a whole. An unknown verdict is an error, and never a skip.
std::string campaign_junit(const CampaignReport& report, const TextStyle& style);

}  // namespace tileproof
