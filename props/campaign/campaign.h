// A campaign: run generated cases, save what fails, shrink it, and group it by signature.
#pragma once

#include <filesystem>
#include <set>

#include "props/campaign/workers.h"

namespace tileproof {

struct CampaignOptions {
  CasePlan plan{};
  int jobs = 1;
  std::filesystem::path out = "findings";  ///< Made only if there is something to save.
  std::set<std::string> known{};           ///< Signatures of faults that are known and not fixed yet.
  std::chrono::milliseconds shrink_time = std::chrono::seconds(60);  ///< For each finding.

  /// Called many times a second with a line on how things stand. Returning false cuts the campaign short.
  std::function<bool(const std::string&)> on_progress{};
};

/// The cases that show one fault.
struct FindingGroup {
  Finding finding{};             ///< Of the shrunk case.
  std::uint64_t first_case = 0;  ///< The index of the case that was shrunk.
  std::int64_t unshrunk_steps = 0;
  std::uint64_t count = 0;
  bool known = false;
  std::filesystem::path path{};
};

struct InternalFault {
  std::uint64_t case_index = 0;
  std::string reason{};
};

struct CampaignReport {
  std::uint64_t seed = 0;
  Tally tally{};
  double seconds = 0;                    ///< Running cases, without the shrinking.
  std::vector<FindingGroup> findings{};  ///< By first case.
  std::vector<InternalFault> internal_faults{};
  std::string cut_short{};  ///< Why it ran fewer cases than planned, if it did.
  Verdict verdict = Verdict::Pass;
  std::string reason{};  ///< For an unknown verdict.
};

CampaignReport run_campaign(const CampaignOptions& options, const Verifier& verifier);

}  // namespace tileproof
