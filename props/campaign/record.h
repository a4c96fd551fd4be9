// Results as JSON that is read back: from a worker to its parent, and from one run to the next.
#pragma once

#include "props/campaign/campaign.h"

namespace tileproof {

/// What a worker has done since it last reported.
struct Batch {
  std::vector<std::uint64_t> turns{};
  Tally tally{};
  std::vector<Outcome> faults{};  ///< The outcome of the last turn, if that showed a fault.
};

std::string encode(const Batch& batch);
Batch decode_batch(std::string_view bytes);

/// The text of `campaign.json`, which record.cpp describes. Cases are named without their folder.
std::string record_text(const CampaignReport& report);

/// With no verdict yet. Throws InputError if the text is damaged, or in another version of the format.
CampaignReport parse_record(std::string_view text, const std::filesystem::path& file);

/// The text of `night.json`.
std::string inheritance_text(const Inheritance& night);

/// Throws InputError if the text is damaged.
Inheritance parse_inheritance(std::string_view text, const std::filesystem::path& file);

}  // namespace tileproof
