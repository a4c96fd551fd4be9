// Each stored or printed type names its keys once, in a function `fields`, for writing and for reading.
#pragma once

#include <boost/preprocessor.hpp>

#include "props/findings/outcome.h"

/// Inside a `fields`: these members of `owner`, each under its own name. To rename one is to change a stored format.
#define TILEPROOF_FIELDS(owner, ...) \
  BOOST_PP_SEQ_FOR_EACH(TILEPROOF_FIELD, owner, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))
#define TILEPROOF_FIELD(unused, owner, member) field(BOOST_PP_STRINGIZE(member), (owner).member);

/// Inside the braces of a JSON object: these members of `owner`, each under its own name. To rename one is to change
/// a printed key.
#define TILEPROOF_MEMBERS(owner, ...) \
  BOOST_PP_SEQ_FOR_EACH_I(TILEPROOF_MEMBER, owner, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))
#define TILEPROOF_MEMBER(unused, owner, index, member) \
  BOOST_PP_COMMA_IF(index) { BOOST_PP_STRINGIZE(member), (owner).member }

namespace tileproof {

template <typename T, typename Plain>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Plain>;

void fields(MaybeConst<Finding> auto& finding, const auto& field) {
  field("pass", finding.blame);
  TILEPROOF_FIELDS(finding, kind, writer, reader, headline, listing);
  field("explanation", finding.story);
  field("buffer", finding.focus);
  TILEPROOF_FIELDS(finding, before, after, log, position, steps, from_padding, command);
}

void fields(MaybeConst<ConditionCount> auto& count, const auto& field) {
  TILEPROOF_FIELDS(count, pass, name, held, failed);
}

void fields(MaybeConst<RoundingErrors> auto& errors, const auto& field) { TILEPROOF_FIELDS(errors, before, after); }

void fields(MaybeConst<Outcome> auto& outcome, const auto& field) {
  TILEPROOF_FIELDS(outcome, result, finding, reason, fired, assumed, obligations, trials, conditions, kernels, layouts,
                   as_reals, to_rounding, errors);
}

}  // namespace tileproof
