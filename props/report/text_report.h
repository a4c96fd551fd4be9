// Findings and campaigns as a person reads them.
#pragma once

#include "props/campaign/campaign.h"

namespace tileproof {

/// With `colour`, the text carries terminal escapes.
struct TextStyle {
  bool colour = false;
};

/// `provenance` stands beside the headline. With a `path`, the commands that replay and keep the case follow.
std::string finding_text(const Finding& finding, std::string_view provenance, const std::filesystem::path& path,
                         TextStyle style, bool known = false);

std::string campaign_text(const CampaignReport& report, TextStyle style);

/// `PASS`, `FAIL` or `UNKNOWN`.
std::string verdict_text(Verdict verdict, TextStyle style);

/// The text as one word of a shell command.
std::string shell_quoted(const std::string& text);

/// With thousands separated by commas.
std::string grouped(std::int64_t number);

}  // namespace tileproof
