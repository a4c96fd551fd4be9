// The programs that showed something new, as the files of `pool/`.
#pragma once

#include "props/campaign/campaign.h"

namespace tileproof {

constexpr const char* kPoolFolder = "pool";
constexpr std::size_t kPoolSize = 64;
constexpr std::int64_t kMostStepsInPool = 60;  ///< Of each program.

/// Throws InputError if the text is damaged, or its program is larger than a campaign would have kept.
Program pool_program(std::string_view text);

/// The campaign's own pool and, while there is room, the earlier night's. The tally holds only the first, so that the
/// tallies of shards add up to that of the whole.
Pool kept_pool(const CampaignReport& report);

/// Makes `pool/` in the folder hold these programs, and none that an earlier call wrote. Other files there are left
/// alone. Throws InputError if it cannot write.
void write_pool(const std::filesystem::path& folder, const Pool& pool);

}  // namespace tileproof
