// Makes a failing case small. It tries edit after edit, and keeps each that leaves a smaller case that still fails.
#pragma once

#include "props/cases/case_file.h"
#include "props/oracles/check.h"

namespace tileproof {

struct ShrinkBudget {
  std::chrono::milliseconds time = std::chrono::seconds(60);
  std::function<bool()> go_on{};  ///< Asked before each attempt.
  bool isolate = true;            ///< A process for each attempt. Without, a pass that crashes takes the caller along.
};

/// Whether a well-formed candidate still shows the fault. If it knows in which buffer, it says so in `focus`.
using Judge = std::function<bool(const Case& candidate, std::string& focus)>;

Case shrink_with(Case content, std::string focus, const Judge& judge, const ShrinkBudget& budget);

struct Shrunk {
  Case content{};
  Finding finding{};
};

/// Shrinks with the signature held fixed, so that it cannot slip to another fault. Where a pass is to blame, the two
/// statement words may change: the source stays safe, since an unsafe one would be blamed itself, so the fault stays
/// the pass's, and its many signatures shrink to one. A failure that does not come back is returned as it was.
Shrunk shrink(const Case& content, const Finding& finding, const Verifier& verifier, const ShrinkBudget& budget);

/// An unsafe program, or a pair that is no refinement, is expected to go on failing. A pass is expected to be fixed.
CaseFile failing_case_file(const Case& content, const Finding& finding);

/// Each run of a large program takes seconds, so bisection is too slow. But the place where the two sides of a case
/// differ is found with no run at all, and the steps around it mostly fail by themselves.
/// Offers small parts of the case, the narrowest first, until `take` returns true. `other` is what its tile program is
/// held against, and `focus` names the buffer in which the fault showed.
void offer_cuts(const Case& content, const TileProgram& other, const std::string& focus,
                const std::function<bool(const Case&)>& take);

}  // namespace tileproof
