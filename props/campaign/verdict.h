// What a campaign comes to, whether it ran whole or in shards.
#pragma once

#include "props/campaign/campaign.h"

namespace tileproof {

/// Sets the verdict and its reason. Whether a pass ever fired is a question about the whole, so a shard only notes it.
void conclude(CampaignReport& report);

/// Marks the findings whose signature is known, and no others.
void mark_known(CampaignReport& report, const std::set<std::string>& known);

/// How two runs differ in seed, build or options, as in "--cases is 10 in one and 20 in the other". Empty if in
/// nothing.
std::string disagreement(const CampaignReport& one, const CampaignReport& other);

/// The whole, the same for any order of the shards, and not concluded yet. It is cut short if one is missing or
/// unfinished. Throws InputError if they are not of one campaign, or if one comes twice.
CampaignReport merge_shards(std::vector<CampaignReport> shards);

}  // namespace tileproof
