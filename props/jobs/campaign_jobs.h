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

// What `verify` and `report` do with the user's programs and with an earlier night.

/// Empty if it is safe on every mix of values, as every graph is. A case that draws an unsafe program checks nothing.
std::string why_unsafe(const Program& program);

/// Adds the programs to the plan, and their hash to the identity. Each comes once, in an order that depends only on its
/// text, so files may be renamed or given in any order.
void start_from(CampaignOptions& campaign, std::vector<Program> programs);

/// Adds the earlier night's pool to the plan, and its hash to the identity. It warns of each program that it cannot
/// use.
void build_on(CampaignOptions& campaign, Inheritance since);

/// For merged shards that were run without `--since`: replays the earlier findings, and saves those that still fail in
/// `out`, if that is given. Throws InputError if the shards built on another night.
void compare_with(CampaignReport& whole, Inheritance since, const PassOptions& passes,
                  const std::filesystem::path& out);

/// Cases for a campaign, drawn from the left sides of the rules that it tests.
/// For `CasePlan::instances`: about every second case is an instance of one of the rules. Empty if none can apply.
/// With a `machine`, the cases are for that one, and those that do not suit it are left to the families.
InstanceSource rule_cases(const std::vector<Rule>& rules, const std::optional<Machine>& machine = {});

}  // namespace tileproof
