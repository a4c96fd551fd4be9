// A night beside the nights before it: which findings are new, still failing or fixed.
#pragma once

#include "props/campaign/campaign.h"
#include "props/cases/case_file.h"

namespace tileproof {

/// In UTC, such as `2031-05-17`.
std::string date_of(std::chrono::system_clock::time_point time);

/// When the file was last written. That stands in for the date of a campaign that recorded none.
std::string date_of_file(const std::filesystem::path& file);

struct FailingReplay {
  CaseFile file{};
  FindingGroup group{};  ///< With no path yet.
};

/// Replays the finding, and notes in it what came of that.
std::optional<FailingReplay> recheck(EarlierFinding& earlier, const Verifier& verifier);

/// Whether an earlier night had this finding.
bool is_still_failing(const CampaignReport& report, const FindingGroup& group);

std::string first_seen(const CampaignReport& report, const FindingGroup& group);

struct Unconfirmed {
  const EarlierFinding* finding = nullptr;
  std::string reason{};
};

/// The earlier findings that did not fail tonight.
struct Absent {
  std::vector<const EarlierFinding*> fixed{};
  std::vector<Unconfirmed> unconfirmed{};
};

/// A finding is fixed if its case passes, no other case showed it, and its pass is still at work. A mended pass often
/// declines that very case, so it is enough that the pass changed some program tonight.
Absent absent_findings(const CampaignReport& report);

/// The latest nights, oldest first, ending with this one.
std::vector<NightSummary> history_of(const CampaignReport& report);

/// What the next night takes over from this one. It reads the saved cases.
Inheritance hand_on(const CampaignReport& report);

// Reads the folder that `--since` names.

/// The name under which an Identity holds `inheritance_hash`.
constexpr const char* kSinceOption = "the hash of --since";

/// From a campaign folder, a folder of shards, or the output of `report`. Throws InputError if it is none of those.
Inheritance read_earlier_night(const std::filesystem::path& folder);

/// Empty if there is no earlier night. It is the same for every copy of a folder.
std::string inheritance_hash(const Inheritance& since);

/// Throws InputError if a campaign or report in `tonight` would change what `earlier` holds.
void require_apart(const std::filesystem::path& earlier, const std::filesystem::path& tonight);

}  // namespace tileproof
