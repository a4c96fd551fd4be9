// Each stored or printed type names its keys once, in a function `fields`, for writing and for reading.
#pragma once

#include "props/findings/outcome.h"

namespace tileproof {

template <typename T, typename Plain>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Plain>;

void fields(MaybeConst<Finding> auto& finding, const auto& field) {
  field("pass", finding.blame);
  field("kind", finding.kind);
  field("writer", finding.writer);
  field("reader", finding.reader);
  field("headline", finding.headline);
  field("listing", finding.listing);
  field("explanation", finding.story);
  field("buffer", finding.focus);
  field("before", finding.before);
  field("after", finding.after);
  field("log", finding.log);
  field("position", finding.position);
  field("steps", finding.steps);
  field("from_padding", finding.from_padding);
  field("command", finding.command);
}

void fields(MaybeConst<ConditionCount> auto& count, const auto& field) {
  field("pass", count.pass);
  field("name", count.name);
  field("held", count.held);
  field("failed", count.failed);
}

void fields(MaybeConst<RoundingErrors> auto& errors, const auto& field) {
  field("before", errors.before);
  field("after", errors.after);
}

void fields(MaybeConst<Outcome> auto& outcome, const auto& field) {
  field("result", outcome.result);
  field("finding", outcome.finding);
  field("reason", outcome.reason);
  field("fired", outcome.fired);
  field("assumed", outcome.assumed);
  field("obligations", outcome.obligations);
  field("trials", outcome.trials);
  field("conditions", outcome.conditions);
  field("kernels", outcome.kernels);
  field("layouts", outcome.layouts);
  field("as_reals", outcome.as_reals);
  field("to_rounding", outcome.to_rounding);
  field("errors", outcome.errors);
}

}  // namespace tileproof
