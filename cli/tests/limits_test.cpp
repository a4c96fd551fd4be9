// The limits of docs/limits.md, and files that are whole or absent.
#include <sys/resource.h>

#include "cli/tests/fixture.h"

namespace tileproof {
namespace {

using testing::HasSubstr;

std::string repeated(std::string_view pattern, int times) {
  std::string text;
  for (int index = 0; index < times; ++index) text += fmt::format(fmt::runtime(pattern), index);
  return text;
}

class Limits : public Cli {
 protected:
  void expect_refusal(std::initializer_list<std::string_view> commands, std::string_view file, std::string_view cause) {
    for (const std::string_view command : commands)
      EXPECT_THAT(expect_exit(2, fmt::format("{} {}", command, file)).err, HasSubstr(cause)) << command;
  }

  void expect_text_refused(std::initializer_list<std::string_view> commands, const std::string& text,
                           std::string_view cause) {
    write("asks", text);
    expect_refusal(commands, "asks", cause);
  }

  void make_sparse(const std::string& name, std::uintmax_t bytes) {
    write(name, "");
    fs::resize_file(path(name), bytes);
  }
};

TEST_F(Limits, AFormulaIsBoundedAndSoIsTheMessageAboutIt) {
  const std::string kernel = "graph g\nkernel k(x) = ";
  for (const char* part : {"(", "-", "abs(", "x + "})
    expect_text_refused({"check"}, kernel + repeated(part, 10000), "at most 256 terms");
  expect_text_refused({"check"}, "graph g\n" + repeated("kernel k{}(x) = x\n", 1025), "at most 1024 kernels");
  write("long.graph", kernel + std::string(100000, 'y'));
  EXPECT_THAT(expect_exit(2, "check long.graph").err,
              testing::AllOf(HasSubstr("there is no parameter 'yyy"), testing::SizeIs(testing::Lt(1100))));
}

TEST_F(Limits, ARuleWhoseValuesDoubleAtEachStepDoesNotFillMemory) {
  std::string side = "t0 = copy x\n";
  for (int step = 0; step < 60; ++step) side += fmt::format("t{1} = add t{0}, t{0}\n", step, step + 1);
  write("doubling.rule", fmt::format("rule r\ninput x f16[4]\nbefore\n{0}after\n{0}output t60\n", side));
  EXPECT_THAT(expect_exit(3, "prove doubling.rule --timeout 5m").out, HasSubstr("limit of 1048576 terms"));
}

TEST_F(Limits, EveryCommandRefusesEndlessAndHugeFiles) {
  make_sparse("huge", std::uintmax_t{1} << 36);
  make_sparse("empty", std::uintmax_t{1} << 30);
  for (const auto& [file, cause] :
       {std::pair{"/dev/zero", "zero bytes"}, {"empty", "zero bytes"}, {"huge", "passes the limit of"}}) {
    expect_refusal({"compile", "run", "cost", "check", "prove", "shrink", "corpus add --corpus kept",
                    "check k_tail.tile", "compile small.graph --rule", "verify --cases 1 --machine"},
                   file, cause);
    expect_refusal({"run small.graph --input"}, fmt::format("x={}", file), cause);
  }
  make_sparse("huge.onnx", std::uintmax_t{3} << 30);
  expect_refusal({"compile"}, "huge.onnx", "external data");
}

TEST_F(Limits, AGraphHasBoundedStatementsAndLayouts) {
  std::string lines((std::size_t{1} << 21) + 2, '\n');
  for (std::size_t at = 0; at < lines.size(); at += 2) lines[at] = '}';
  expect_text_refused({"compile"}, "graph g\n" + lines, "limit of 1048576 statements");
  expect_text_refused({"compile"}, "graph g\n" + repeated("input x{} f16[1048576] parts=[1048576*1] tiles=[0]\n", 17),
                      "parts, tiles and seeds in all");
  expect_text_refused({"compile"}, "graph g\ninput x f16[" + repeated("1,", 2000) + "1]\n", "at most 1024 numbers");
}

TEST_F(Limits, TheSmallestIntegerIsNoBoundOfASlice) {
  expect_text_refused({"compile"}, "graph g\ninput x f16[4]\ny = slice x start=[-9223372036854775808]\n", "too large");
}

TEST_F(Limits, AFewLinesCannotAskForAHugeProgram) {
  const auto commands = {std::string_view("compile"), {"run"}, {"cost"}, {"check"}, {"prove"}};
  expect_text_refused(commands, "graph g\ninput x f16[1,1]\ny = broadcast x shape=[46340,46340]\noutput y\n",
                      "does not fit");
  expect_text_refused(commands, "graph g\ninput x f16[8192,8192] split=[8192,1]\ny = copy x split=[1,8192]\noutput y\n",
                      "67108864 steps");
  for (const std::string move : {"transpose x split=[8192,1]", "slice x step=[-1,1] split=[1,8192]",
                                 "pad x before=[1,1] split=[1,8193]", "concat x, x axis=0 split=[1,8192]"}) {
    expect_text_refused({"compile"}, "graph g\ninput x f16[8192,8192] split=[8192,1]\ny = " + move + "\noutput y\n",
                        move.starts_with("concat") ? "134217728 steps" : "67108864 steps");
  }
  expect_text_refused({"compile"}, "graph g\ninput x f16[8192,8192]\ny = reshape x shape=[67108864,1]\noutput y\n",
                      "67108864 steps");
  expect_text_refused(commands, "graph g\ninput x f16[67108864,2]\ny = sum x axis=0 stage=1\noutput y\n", "buffers");
  expect_text_refused({"compile", "run", "cost"},
                      "program p\nbuffer a tile=0 f16[2147483648]\nfill a[0:8, rows=268435456, pitch=16]\n",
                      "does not fit");
}

TEST_F(Limits, WhatIsTooLongToRunCanStillBeProved) {
  expect_text_refused({"run", "check", "cost"},
                      "program p\nbuffer a tile=0 f16[64]\ninput a\nrepeat 1048576 {\n" +
                          repeated("gelu a <- a\n", 300) + "}\noutput a\n",
                      "asks for 314572800");
  expect_exit(0, "prove asks");
  expect_text_refused({"run", "check"},
                      "graph g\ninput x f16[512,512]\nrepeat 1048576 {\nc = carry x\nd = gelu c\nnext c <- d\n}\n"
                      "output c\n",
                      "computed elements");
  expect_text_refused({"run", "check"},
                      "program p\n" + repeated("buffer a{0} tile=0 f32[2147483648]\ninput a{0}\noutput a{0}\n", 3),
                      "elements of inputs and parameters");
}

TEST_F(Limits, ThousandsOfBuffersOnATileShareMemoryOnlyWhereTheyMay) {
  constexpr int kCount = 4500;
  std::string text = "program p\nmachine tiles=1 sram=0:81920 banks=none\nbuffer x tile=0 f16[8]\ninput x\n";
  for (int index = 0; index < kCount + 50; ++index) {
    if (index < kCount) text += fmt::format("buffer t{0} tile=0 f16[{1}]\n", index, 8 + index % 3 * 8);
    if (index < kCount)
      text += fmt::format("copy t{0}[0:16] <- x[0:16]\nfill t{0}[{1}:{2}]\n", index, index % 2 * 8, index % 2 * 8 + 8);
    if (index >= 50)
      text += fmt::format("buffer y{0} tile=0 f16[8]\ncopy y{0}[0:16] <- t{0}[0:16]\noutput y{0}\n", index - 50);
  }
  write("many.tile", text);
  expect_exit(0, "check many.tile --passes place");
}

/// While it lives, a write past the first bytes of a file fails in every child that ignores SIGXFSZ, as on a full disk.
class FullDisk {
 public:
  explicit FullDisk(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit small{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;
  ~FullDisk() { setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

TEST_F(Limits, AFailedWriteLeavesTheOldFileAndNothingElse) {
  write("weighted.graph", "graph g\nmachine tiles=2\nparam w f16[5,7] data=w.npy\ny = gelu w\noutput y\n");
  expect_exit(0, "run small.graph --output y=w.npy");
  fs::create_directory(path("to"));
  write("to/old", "as it was");
  for (const char* command :
       {"compile small.graph -o to/old", "compile weighted.graph -o to/old", "run small.graph --output y=to/old",
        "run small.graph --profile to/old", "shrink k_tail_uncleared.tile -o to/old",
        "prove extend_fill.rule --smt2 to", "prove k_tail_uncleared.tile --out to", "verify --cases 5 --out to"}) {
    const Ran ran = [&] {
      const FullDisk full(100);
      return run(command);
    }();
    EXPECT_NE(ran.exit, 0) << command;
    EXPECT_EQ(read("to/old"), "as it was") << command;
    for (const auto& entry : fs::recursive_directory_iterator(path("to")))
      EXPECT_TRUE(entry.is_directory() || entry.file_size() < 100) << command << " leaves " << entry.path();
  }
}

}  // namespace
}  // namespace tileproof
