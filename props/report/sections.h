// The sections of a campaign's report, each as text, as markup and as JSON.
#pragma once

#include "props/campaign/campaign.h"
#include "props/report/json.h"

namespace tileproof {

// How much a verdict on a pass under test rests on.

std::string evidence_text(const CampaignReport& report);
std::string evidence_html(const CampaignReport& report);
Json evidence_json(const CampaignReport& report, const std::string& pass);

/// For the last line of a campaign that has passed. Empty unless some evidence is thin.
std::string thin_evidence_text(const CampaignReport& report);

// Whether the passes under test pay.

/// By the name of the pass. One that has no measured program is left out of the text and the page.
using Effects = std::map<std::string, Effect>;

std::string effects_text(const Effects& effects);
std::string effects_html(const Effects& effects);
Json effect_json(const Effect& effect);

// What of an outside pass's own code never ran.

/// It names only the first few files and ranges.
std::string code_text(const CodeByPass& code);
std::string code_html(const CodeByPass& code);
Json code_json(const CodeCoverage& code);

// The parts of a report that compare a night with those before it. Text and markup are empty if there are none.

std::string nights_text(const CampaignReport& report);
std::string nights_html(const CampaignReport& report);

/// The keys `date`, `fixed`, `unconfirmed` and `nights`.
Json nights_json(const CampaignReport& report);

/// Any bytes as the text, or a quoted attribute, of XML or HTML. What XML does not allow becomes U+FFFD.
std::string markup_text(std::string_view text);

}  // namespace tileproof
