#include "cli/tests/fixture.h"

namespace tileproof {
namespace {

using testing::HasSubstr;
using testing::Not;

class MlirFiles : public Cli {
 protected:
  MlirFiles() { fs::copy(TILEPROOF_SOURCE_DIR "/examples/mlir", path("mlir"), fs::copy_options::recursive); }
};

constexpr const char* kPair = "mlir/licm_view_alias/before.mlir mlir/licm_view_alias/wrong.22.mlir";
constexpr const char* kFusion = "mlir/fusion_across_call/before.mlir";

TEST_F(MlirFiles, EachWrongExampleIsRefutedAndEachRightOneValidated) {
  int judged = 0;
  for (const auto& entry : fs::recursive_directory_iterator(path("mlir"))) {
    const std::string name = entry.path().filename();
    if (!name.starts_with("wrong") && !name.starts_with("right")) continue;
    const fs::path before = entry.path().parent_path() / "before.mlir";
    expect_exit(name.starts_with("wrong") ? 1 : 0,
                fmt::format("prove '{}' '{}'", before.string(), entry.path().string()));
    ++judged;
  }
  EXPECT_GE(judged, 8);
}

TEST_F(MlirFiles, ARefutationIsInMlirsNames) {
  const json finding = expect_json(1, fmt::format("check {}", kPair))["findings"][0];
  EXPECT_EQ(finding["signature"], "target:mismatch:none:none");
  EXPECT_THAT(finding["explanation"].get<std::string>(), testing::ContainsRegex("%arg1.1. is [-0-9.e]+ before and"));
  EXPECT_THAT(expect_exit(1, fmt::format("prove {}", kPair)).out,
              Not(testing::ContainsRegex("tile 0|root|source[0-9]")));
}

TEST_F(MlirFiles, OneFileGoesThroughAPipeline) {
  const auto through = [](const char* command) { return fmt::format("{} --mlir-opt '{}'", kFusion, command); };
  expect_json(0, "prove " + through("mlir-opt-19 --affine-loop-fusion --lower-affine"), {"/claim", "/obligations"});
  EXPECT_THAT(expect_exit(0, "check " + through("--lower-affine")).out, HasSubstr("is kept by --lower-affine"));
  EXPECT_THAT(expect_exit(3, "check " + through("--one-shot-bufferize")).out, HasSubstr("not exercised"));
  const json finding = expect_json(1, "prove " + through("mlir-opt-22 --affine-loop-fusion"))["findings"][0];
  expect_exit(
      1, fmt::format("check {} --mlir-opt 'mlir-opt-22 --affine-loop-fusion'", finding["case"].get<std::string>()));
}

TEST_F(MlirFiles, AFaultOfTheFirstIsNeverThatOfTheSecond) {
  write("bad.mlir",
        "func.func @f() -> tensor<2xf32> {\n  %e = tensor.empty() : tensor<2xf32>\n  return %e : tensor<2xf32>\n}\n");
  EXPECT_EQ(expect_json(1, "check bad.mlir")["findings"][0]["pass"], "source");
  for (const char* rest : {"bad.mlir", "--mlir-opt '--one-shot-bufferize'"})
    EXPECT_THAT(expect_exit(2, fmt::format("prove bad.mlir {}", rest)).err, HasSubstr("bad.mlir is not safe itself"));
  EXPECT_THAT(expect_exit(0, fmt::format("prove {}", kFusion)).out, HasSubstr("is safe"));
}

TEST_F(MlirFiles, MayComeFromStandardInputOrAnotherEditor) {
  bash(fmt::format(R"({{ printf '\xEF\xBB\xBF'; sed 's/$/\r/' {0} | head -c -2; }} >saved.mlir
                      $T prove - {0} <saved.mlir && $T check - <saved.mlir && $T check - --mlir-opt=--lower-affine <saved.mlir)",
                   kFusion));
}

TEST_F(MlirFiles, MistakesAreNamed) {
  write("typo.mlir", "func.func @f() {\n  retrun\n}\n");
  EXPECT_THAT(expect_exit(2, "check typo.mlir typo.mlir").err, HasSubstr("typo.mlir:2:3"));
  EXPECT_THAT(expect_exit(2, fmt::format("prove {} k_tail.tile", kFusion)).err, HasSubstr("k_tail.tile is not MLIR"));
  EXPECT_THAT(expect_exit(2, fmt::format("check {} -O1", kPair)).err, HasSubstr("own passes do not run on MLIR"));
  EXPECT_THAT(expect_exit(2, fmt::format("run {}", kFusion)).err, HasSubstr("is MLIR"));
  EXPECT_THAT(expect_exit(2, "run k_tail.tile --mlir-opt=--cse").err, HasSubstr("--mlir-opt"));
  EXPECT_THAT(expect_exit(2, "prove --mlir-opt=--cse").err, HasSubstr("needs a file"));
  EXPECT_THAT(bash(fmt::format("PATH=/nowhere $T prove {} 2>&1", kPair), 2), HasSubstr("mlir-22-tools"));
}

}  // namespace
}  // namespace tileproof
