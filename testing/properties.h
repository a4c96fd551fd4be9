// RapidCheck in our own tests. An RC_GTEST_PROP runs 2,000 times, under `test_seed`.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "testing/seed.h"

namespace tileproof {

/// A pick from inside a property, which shrinks toward 0. The range does not grow with RapidCheck's size.
inline std::int64_t below(std::uint64_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::int64_t>(0, static_cast<std::int64_t>(limit)));
}

/// It shrinks to false.
inline bool one_in(std::uint64_t odds) { return below(odds) + 1 == static_cast<std::int64_t>(odds); }

/// Both shrink toward the first.
inline std::int64_t among(std::initializer_list<std::int64_t> choices) {
  return choices.begin()[below(choices.size())];
}
auto& pick(auto& items) { return items[below(items.size())]; }

/// The body of an RC_GTEST_PROP, for one that needs its own number of runs, or whose test goes on to ask what they
/// reached. Each `round` has other runs.
template <typename Property>
void check_property(std::uint64_t runs, const Property& property, std::uint64_t round = 0) {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  rc::detail::TestParams parameters = rc::detail::configuration().testParams;
  parameters.maxSuccess = static_cast<int>(runs);
  parameters.seed += round << 32;
  const rc::detail::TestMetadata metadata{std::string(test.test_suite_name()) + '/' + test.name(), test.name()};
  const rc::detail::TestResult result = rc::detail::checkTestable(property, metadata, parameters);
  if (result.is<rc::detail::SuccessResult>()) return;
  std::ostringstream message;
  printResultMessage(result, message);
  ADD_FAILURE() << message.str();
}

/// For a test that bounds how often something happens. A rate a little under its bound passes in a small sample only by
/// luck. So while `is_over` says that it has not, the sample grows fourfold, twice at most.
template <typename Property>
void check_until_sure(std::uint64_t runs, const Property& property, const std::function<bool()>& is_over) {
  check_property(runs, property);
  for (std::uint64_t round = 1; round <= 2 && !testing::Test::HasFailure() && is_over(); ++round, runs *= 4)
    check_property(3 * runs, property, round);
}

}  // namespace tileproof
