// Campaigns against mlir-opt, their findings, and the corpus of those.
#include <regex>

#include "cli/tests/fixture.h"

namespace tileproof {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// An mlir-opt with passes of its own, whose faults no release will fix. Each leaves the other options to the real one.
constexpr std::string_view kFaultyTool = R"(#!/bin/bash
edit="" crash="" hang="" options=()
for option in "$@"; do
  case $option in
    --swap) edit=s/arith.subf/arith.addf/ ;;
    --crash) crash=1 ;;
    --hang) hang=1 ;;
    *) options+=("$option") ;;
  esac
done
text=$(cat)
if [[ $text == *arith.subf* && -n $crash ]]; then kill -SEGV $$; fi
if [[ $text == *arith.subf* && -n $hang ]]; then sleep 100; fi
sed -e "$edit" <<<"$text" | mlir-opt-22 "${options[@]}"
)";

constexpr std::string_view kKernel = R"(// A user's own file.
func.func @kernel(%a: memref<8x6xf32>, %b: memref<8x6xf32>, %c: memref<8x6xf32>, %d: memref<8x6xf32>) {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : memref<8x6xf32>
  linalg.fill ins(%zero : f32) outs(%d : memref<8x6xf32>)
  memref.copy %b, %t : memref<8x6xf32> to memref<8x6xf32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 6 {
      %x = affine.load %a[%i, %j] : memref<8x6xf32>
      %y = affine.load %t[%i, %j] : memref<8x6xf32>
      %p = arith.mulf %x, %y : f32
      %q = arith.subf %p, %y : f32
      affine.store %q, %c[%i, %j] : memref<8x6xf32>
    }
  }
  memref.dealloc %t : memref<8x6xf32>
  return
}
)";

class MlirCampaign : public Cli {
 protected:
  void SetUp() override {
    if (std::system("{ mlir-opt-19 --version && mlir-opt-22 --version; } >/dev/null 2>&1") != 0)
      GTEST_SKIP() << "'ci/install test' brings mlir-opt-19 and mlir-opt-22";
    write("my-opt", kFaultyTool);
    fs::permissions(path("my-opt"), fs::perms::owner_exec, fs::perm_options::add);
    write("kernel.mlir", kKernel);
  }

  json verify(int exit, std::string_view command, std::string_view more) const {
    return expect_json(exit, fmt::format("verify --seed 1 --mlir-opt '{}' {}", command, more));
  }
};

TEST_F(MlirCampaign, EachVersionReadsAllThatIsWrittenForItAndNoneOfThatIsUnsafe) {
  for (const char* tool : {"mlir-opt-19", "mlir-opt-22"}) {
    const json report = verify(0, fmt::format("{} --canonicalize", tool), "--cases 600");
    EXPECT_EQ(report["declined"], 0) << tool;
    EXPECT_LT(report["unknown"], 12) << report["doubts"];
    for (const char* operation :
         {"affine.for", "scf.for", "memref.subview", "memref.copy", "linalg.generic", "linalg.fill", "tensor.pad",
          "func.call", tool[9] == '1' ? "tensor.pack" : "linalg.pack"})
      EXPECT_TRUE(report["kernels"].contains(operation)) << tool << ' ' << operation;
  }
}

TEST_F(MlirCampaign, ACaseDependsOnNeitherWorkersNorShards) {
  const auto counts = [](const json& report) {
    return json{report["passes"], report["kernels"], report["unchanged"], report["families"], report["validated"]};
  };
  const json whole = verify(0, "mlir-opt-22 --cse", "--cases 90 -j 1");
  EXPECT_EQ(counts(verify(0, "mlir-opt-22 --cse", "--cases 90 -j 3")), counts(whole));
  for (const int shard : {0, 1})
    verify(0, "mlir-opt-22 --cse", fmt::format("--cases 90 --shard {0}/2 --out night/{0}", shard));
  EXPECT_EQ(counts(expect_json(0, "report night")), counts(whole));
}

TEST_F(MlirCampaign, APipelineThatChangesOrTakesNothingIsNotExercised) {
  const json idle = verify(3, "mlir-opt-22 --strip-debuginfo", "--cases 20");
  EXPECT_EQ(idle["unchanged"], 20);
  EXPECT_THAT(idle["reason"], HasSubstr("not exercised"));
  // It finds no script to run.
  const json declining = verify(3, "mlir-opt-22 --transform-interpreter", "--cases 20");
  EXPECT_EQ(declining["declined"], 20);
  EXPECT_THAT(declining["reason"], HasSubstr("declined every program"));
}

TEST_F(MlirCampaign, AFindingIsSmallNamesTheFewestPassesAndReplays) {
  const std::string command = "./my-opt --symbol-dce --swap --cse";
  const json finding = verify(1, command, "--cases 2000 --fail-fast --out night")["findings"][0];
  EXPECT_EQ(finding["command"], "./my-opt --swap");
  EXPECT_LE(finding["steps"], 10);
  const std::string saved = finding["case"];
  EXPECT_THAT(read(saved), AllOf(HasSubstr(" = arith.subf %"), HasSubstr("// RUN: ./my-opt --swap %s\n"),
                                 HasSubstr("In @f, "), HasSubstr(" = arith.addf %")));
  EXPECT_THAT(read("night/report.html"), HasSubstr("./my-opt --swap"));
  expect_exit(1, fmt::format("check {} --mlir-opt '{}'", saved, command));

  expect_exit(0, fmt::format("corpus add {} --known why --mlir-opt './my-opt --swap'", saved));
  EXPECT_EQ(expect_json(0, "corpus run --mlir-opt './my-opt --swap'")["results"][0]["status"], "known");
  write("corpus/plain.mlir", kKernel);
  expect_exit(0, "corpus run --mlir-opt './my-opt --swap'");
  expect_exit(1, "corpus run --mlir-opt './my-opt --swap' --pass-name other");
  EXPECT_EQ(verify(0, "./my-opt --swap --cse", "--cases 400")["findings"][0]["known"], true);
  EXPECT_EQ(verify(0, "mlir-opt-22 --canonicalize", "--cases 20 --since night --out next")["findings"].size(), 0);
}

TEST_F(MlirCampaign, ACrashIsAFindingAndLosesNoOtherCase) {
  const json report = verify(1, "./my-opt --crash --cse", "--cases 120");
  EXPECT_EQ(report["cases"], 120);
  EXPECT_EQ(report["findings"][0]["kind"], "crash");
  EXPECT_LT(report["findings"][0]["count"], 120);
}

TEST_F(MlirCampaign, AUsersOwnFileShrinks) {
  for (const auto& [passes, signature] : {std::pair{"--swap", "mismatch"}, {"--crash", "crash"}}) {
    const json shrunk = expect_json(0, fmt::format("shrink kernel.mlir --mlir-opt './my-opt --cse {}'", passes));
    EXPECT_LE(shrunk["steps"], 7) << shrunk["text"];
    EXPECT_THAT(shrunk["signature"], HasSubstr(signature));
    EXPECT_THAT(shrunk["text"], AllOf(HasSubstr("arith.subf"), Not(HasSubstr("--cse"))));
  }
  EXPECT_THAT(expect_exit(2, "shrink kernel.mlir --mlir-opt 'mlir-opt-22 --lower-affine'").err,
              HasSubstr("does not fail"));
  expect_exit(2, "shrink kernel.mlir -o kernel.mlir --mlir-opt './my-opt --swap'");
  EXPECT_EQ(read("kernel.mlir"), kKernel);
}

TEST_F(MlirCampaign, AHangIsAFinding) {
  const json added = expect_json(0, "corpus add kernel.mlir --mlir-opt './my-opt --hang' --pass-timeout 2s");
  EXPECT_THAT(added["added"][0]["signature"], HasSubstr("hang"));
}

TEST_F(MlirCampaign, PassesAreDroppedFromInsideAPassPipeline) {
  const json shrunk = expect_json(0, "shrink '" TILEPROOF_SOURCE_DIR
                                     "/corpus/mlir/fusion-updates-twice.mlir' --mlir-opt "
                                     "'mlir-opt-22 "
                                     "\"--pass-pipeline=builtin.module(symbol-dce,func.func(cse,affine-loop-fusion,"
                                     "canonicalize{top-down=true}),cse)\"'");
  EXPECT_THAT(shrunk["text"], HasSubstr("'--pass-pipeline=builtin.module(func.func(affine-loop-fusion))' %s"));
}

TEST_F(MlirCampaign, AStoredCommandIsNeverRun) {
  fs::create_directory(path("corpus"));
  write("my-opt", "#!/bin/sh\ntouch ran\n");
  write("corpus/case.mlir", std::string(kKernel) + "// RUN: ./my-opt %s\n//! case 2\n");
  EXPECT_EQ(expect_json(3, "corpus run")["skipped"], 1);
  expect_exit(2, "shrink corpus/case.mlir");
  expect_exit(2, "corpus add corpus/case.mlir --corpus other");
  run("check corpus/case.mlir");
  expect_exit(0, "corpus run --mlir-opt 'mlir-opt-22 --lower-affine'");
  EXPECT_FALSE(fs::exists(path("ran")));
}

TEST_F(MlirCampaign, EachShippedReproducerIsStillRefuted) {
  int count = 0;
  for (const fs::path file : fs::directory_iterator(TILEPROOF_SOURCE_DIR "/corpus/mlir")) {
    const std::string text = read_file(file);
    std::smatch command;
    ASSERT_TRUE(std::regex_search(text, command, std::regex("// RUN: (mlir-opt-(19|22) .*) %s"))) << file;
    const json outcome = expect_json(1, fmt::format("check '{}' --mlir-opt \"{}\"", file.string(), command.str(1)));
    EXPECT_THAT(text, HasSubstr(fmt::format(":{}:", outcome["findings"][0]["kind"].get<std::string>()))) << file;
    ++count;
  }
  EXPECT_GE(count, 8);
}

TEST_F(MlirCampaign, TheNativeRunnerTellsAMiscompileFromARightResult) {
  const std::string confirm = "python3 '" TILEPROOF_SOURCE_DIR "/ci/mlir/confirm.py' '" TILEPROOF_SOURCE_DIR
                              "/corpus/mlir/fusion-updates-twice.mlir' mlir-opt-22 ";
  EXPECT_THAT(bash(confirm + "--affine-loop-fusion"), HasSubstr("They differ"));
  EXPECT_THAT(bash(confirm + "--lower-affine", 1), HasSubstr("They agree"));
}

TEST_F(Cli, WithoutMlirACampaignSaysWhatToInstall) {
  EXPECT_THAT(bash("PATH=/nowhere \"$T\" verify --mlir-opt=--cse 2>&1", 2), HasSubstr("mlir-22-tools"));
  EXPECT_THAT(expect_exit(2, "verify --mlir-opt 'no-such-opt --cse'").err, HasSubstr("mlir-22-tools"));
  bash("PATH=/nowhere \"$T\" corpus run --corpus '" TILEPROOF_SOURCE_DIR "/corpus'");
}

}  // namespace
}  // namespace tileproof
