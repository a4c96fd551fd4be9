// A campaign as one page, with no script and nothing to fetch.
#pragma once

#include "props/report/night_checks.h"
#include "props/report/text_report.h"

namespace tileproof {

std::string campaign_html(const CampaignReport& report, const TextStyle& style, const NightChecks& night = {});

}  // namespace tileproof
