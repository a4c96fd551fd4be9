#include "my_pass.h"

#include <gtest/gtest.h>
#include <tileproof/verify.h>

TEST(MyPass, KeepsWhatEveryProgramMeans) {
  const tileproof::Verification result =
      tileproof::verify_pass(my_pass, {.seed = 1, .cases = 20, .families = {"zero-ranges"}, .after = "lower"});
  EXPECT_TRUE(result.passed()) << result.report;
}
