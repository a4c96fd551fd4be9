// One fault shows under many signatures: a clear that is dropped leaves junk for a GEMM, for a send or for the host.
#pragma once

#include "props/campaign/campaign.h"

namespace tileproof {

/// Findings that are taken for one fault. The smallest comes first, and stands for all.
using Fault = std::vector<const FindingGroup*>;

/// In the order of their first cases. Shrunk findings are one fault if the same pass gives a wrong program by the same
/// kind of rewrite. That is a guess, so it only arranges a report: each keeps its case, and is known or new by itself.
std::vector<Fault> faults_of(const std::vector<FindingGroup>& findings);

}  // namespace tileproof
