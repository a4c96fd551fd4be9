// A campaign as one page, with no script and nothing to fetch.
#pragma once

#include "props/report/text_report.h"

namespace tileproof {

/// What `ci/nightly` found beside its campaign: the corpus, the lemmas and the rules.
struct NightCheck {
  std::string name{};
  Verdict verdict = Verdict::Pass;
  std::string output{};
};

struct NightChecks {
  std::string finished{};  ///< When. A campaign may be run again in a folder without them.
  std::vector<NightCheck> checks{};
};

/// From the first of the folders that has a `checks.xml`.
NightChecks read_night_checks(const std::vector<std::filesystem::path>& folders);

std::string campaign_html(const CampaignReport& report, const TextStyle& style, const NightChecks& night = {});

enum class ByteKind { Logical, Padding, Slack, Offending };

/// The buffer in which a fault showed, byte by byte.
struct BytePicture {
  std::string buffer{};
  Tile tile = 0;
  std::string offence{};  ///< What is wrong with the offending bytes, as in "changed by the pass".
  std::vector<ByteKind> bytes{};
};

/// Runs the finding's two programs on the interpreter again; no pass runs. Nothing if the fault lies in no byte, as a
/// crash does, or if drawn data does not show it.
std::optional<BytePicture> picture_of(const FindingGroup& group);

}  // namespace tileproof
