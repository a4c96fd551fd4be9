// The buffer in which a fault showed, byte by byte.
#pragma once

#include "props/campaign/campaign.h"

namespace tileproof {

enum class ByteKind { Logical, Padding, Slack, Offending };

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
