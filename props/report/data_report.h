// A campaign as other programs read it.
#pragma once

#include "props/report/text_report.h"

namespace tileproof {

std::string campaign_json(const CampaignReport& report);

/// A test for each pass, and one for the campaign as a whole. An unknown verdict is an error, and never a skip.
std::string campaign_junit(const CampaignReport& report, const TextStyle& style);

/// Any bytes as the text, or a quoted attribute, of XML or HTML. What XML does not allow becomes U+FFFD.
std::string markup_text(std::string_view text);

}  // namespace tileproof
