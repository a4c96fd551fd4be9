// The keys under which an Inheritance is stored.
#pragma once

#include "props/campaign/inheritance.h"
#include "props/findings/fields.h"

namespace tileproof {

void fields(MaybeConst<NightSummary> auto& night, const auto& field) {
  TILEPROOF_FIELDS(night, date, seed, build, cases, covered, coverable, pool);
  field("new", night.new_findings);
  TILEPROOF_FIELDS(night, still_failing, fixed);
}

void fields(MaybeConst<EarlierFinding> auto& finding, const auto& field) {
  TILEPROOF_FIELDS(finding, signature, pass, headline, first_seen, text, may_shrink, known, nights_unconfirmed, recheck,
                   shows, reason);
}

void fields(MaybeConst<Inheritance> auto& since, const auto& field) {
  TILEPROOF_FIELDS(since, folder, nights, pool, findings);
}

}  // namespace tileproof
