// Checks that survive a pass that crashes or hangs, because a child process runs them.
#pragma once

#include "props/campaign/child.h"
#include "props/oracles/check.h"

namespace tileproof {

Outcome check_isolated(const Case& content, const Verifier& verifier);

/// A finding against the pass in which the child died; an internal fault if it died anywhere else.
Outcome outcome_of_death(const Death& death, const Case& content, const Verifier& verifier);

/// The same failure with only the pass to blame, on the program that it was given. A graph keeps the passes before
/// that one, since an unplanned graph is the easier to shrink.
Case narrow(const Case& content, const Finding& finding, const Verifier& verifier);

}  // namespace tileproof
