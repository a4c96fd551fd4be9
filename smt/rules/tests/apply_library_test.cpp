// Rules of exchanges, kernels and graphs as passes.
#include <gmock/gmock.h>

#include "compiler/driver/outside_passes.h"
#include "compiler/passes/rules/apply_rule.h"
#include "props/jobs/campaign_jobs.h"
#include "smt/rules/tests/support.h"

namespace tileproof {
namespace {

using testing::HasSubstr;
using testing::Not;

Rule library_rule(const std::string& name) { return rule_at("examples/rules/" + name + ".rule"); }

/// The result, which must refine the program; or "unchanged".
std::string applied(const Rule& rule, const std::string& text, Assumptions allowed = {}) {
  const Program program = parse_program(text);
  const Program result = rule_pass(rule).run(program, {allowed});
  const Outcome outcome = check_case({.program = program, .target = result, .allowed = allowed}, {.trials = 8});
  EXPECT_EQ(outcome.result, Result::Pass) << outcome.reason << outcome.finding.story;
  return result == program ? "unchanged" : to_text(result);
}

std::string applied(const std::string& name, const std::string& text, Assumptions allowed = {}) {
  return applied(library_rule(name), text, allowed);
}

const std::string kThreeTiles =
    "program p\nbuffer x tile=0 f16[32]\nbuffer a tile=1 f16[32]\nbuffer b tile=1 f16[32]\nbuffer z tile=2 f16[32]\n"
    "input x\ninput a\ninput b\ninput z\n";

TEST(ApplyExchangeRule, TakesItsSendsOutOfALargerExchange) {
  EXPECT_THAT(
      applied("join_sends", kThreeTiles +
                                "exchange {\nsend a[8:16] <- x[8:16]\nsend z[0:8] <- x[0:8]\n"
                                "send a[0:8] <- x[0:8]\nsend b[0:4] <- z[8:12]\nsend b[4:8] <- z[12:16]\n}\noutput a"),
      HasSubstr("exchange {\n  send z[0:8] <- x[0:8]\n  send a[0:16] <- x[0:16]\n  send b[0:8] <- z[8:16]\n}\noutput"));
}

TEST(ApplyExchangeRule, MindsTheOtherSends) {
  const auto beside = [](const std::string& send) {
    return applied("receive_in_place", kThreeTiles + "exchange {\nsend a[0:8] <- x[0:8]\n" + send +
                                           "\n}\ncopy b[0:8] <- a[0:8]\noutput b\noutput z");
  };
  EXPECT_THAT(beside("send z[0:8] <- b[8:16]"), HasSubstr("send b[0:8] <- x[0:8]"));
  EXPECT_EQ(beside("send z[0:8] <- b[0:8]"), "unchanged");
  EXPECT_EQ(beside("send b[4:8] <- z[0:4]"), "unchanged");
}

TEST(ApplyExchangeRule, MakesNoLoopbackThatAddressesForbid) {
  const auto with_z_at = [](const std::string& address) {
    return applied(
        "copy_to_loopback",
        "program p\nbuffer x tile=0 f16[4] at=0x80000\nbuffer y tile=1 f16[4] at=0x80000\nbuffer z tile=0 f16[4] at=" +
            address + "\ninput x\nexchange {\nsend y[0:8] <- x[0:8]\n}\ncopy z[0:8] <- x[0:8]\noutput y\noutput z");
  };
  EXPECT_THAT(with_z_at("0x88000"), HasSubstr("send y[0:8], z[0:8]"));
  EXPECT_EQ(with_z_at("0x80400"), "unchanged");
}

TEST(ApplyKernelRule, EstablishesZerosAndAssumptions) {
  const auto k_tail = [](const std::string& weight, const std::string& first, const std::string& last, bool allowed) {
    return applied("k_tail_meets_zeros",
                   "program p\nbuffer x tile=0 f16[2,12]\nbuffer a tile=0 f16[2,12] pad=[2,16] order=amp_left\n"
                   "buffer w tile=0 f16[12,16] pad=[16,16] order=amp_right\nbuffer y tile=0 f16[2,16] order=amp_left\n"
                   "input x\n" +
                       weight + "\ncopy a[0:24, rows=2, pitch=32] <- x[0:24, rows=2, pitch=24]\n" + first +
                       "\nfill a[24:32, rows=2, pitch=32]\ngemm y <- a, w\n" + last + "\noutput y",
                   {.finite_scratch = allowed});
  };
  EXPECT_THAT(k_tail("param w", "", "", true),
              testing::AllOf(HasSubstr("assume finite_scratch"), Not(HasSubstr("fill"))));
  EXPECT_EQ(k_tail("param w", "", "", false), "unchanged");
  EXPECT_EQ(k_tail("input w padding=1", "", "", true), "unchanged");
  EXPECT_EQ(k_tail("input w padding=zero", "repeat 2 {", "copy w[24:32] <- x[0:8]\n}", true), "unchanged");
}

TEST(ApplyKernelRule, TakesAKernelByItsFormulaAndNotItsName) {
  const auto with_silu = [](const std::string& line) {
    return applied("join_calls", "program p\n" + line +
                                     "\nbuffer x tile=0 f16[8]\nbuffer y tile=0 f16[8]\ninput x\n"
                                     "call silu y[0:8] <- x[0:8]\ncall silu y[8:16] <- x[8:16]\noutput y");
  };
  EXPECT_THAT(with_silu("kernel silu(x) = x / (1 + exp(-x))"), Not(HasSubstr("y[8:16]")));
  EXPECT_EQ(with_silu("kernel silu(x) = x"), "unchanged");
  EXPECT_EQ(with_silu(""), "unchanged");
}

TEST(ApplyKernelRule, ChecksAViewThatOnlyAZeroLineNames) {
  const Rule rule = parse_rule(R"(rule zeros_by_view
forall d, o
view v of=a offset=o f16[4]
zero v[0:8]
before
  copy b[d:d+8] <- a[o:o+8]
after
  copy b[d:d+8] <- v[0:8])",
                               "rule");
  const auto from = [&](const std::string& span) {
    return applied(rule, "program p\nbuffer a tile=0 f16[16]\nbuffer b tile=0 f16[4]\nfill a[0:32]\ncopy b[0:8] <- a" +
                             span + "\noutput b");
  };
  EXPECT_THAT(from("[8:16]"), HasSubstr("view v"));
  EXPECT_EQ(from("[2:10]"), "unchanged");
}

TEST(ApplyKernelRule, NeedsItsGemmsAlignedAsTheProofTookThem) {
  const Rule rule = parse_rule(R"(rule round_offset_down
forall m, o
buffer pool f16[m]
view a of=pool offset=o f16[1,16] order=amp_left
buffer w f16[16,16] order=amp_right
buffer y f16[1,16] order=amp_left
before
  gemm y <- a, w
  copy z[0:32] <- pool[o:o+32]
after
  gemm y <- a, w
  copy z[0:32] <- pool[32*(o/32):32*(o/32)+32])",
                               "rule");
  EXPECT_EQ(applied(rule, R"(program p
buffer big tile=0 f16[128]
view pool of=big offset=24 f16[64]
view a of=pool offset=8 f16[1,16] order=amp_left
buffer w tile=0 f16[16,16] order=amp_right
buffer y tile=0 f16[1,16] order=amp_left
buffer z tile=0 f16[16]
input big
input w
gemm y <- a, w
copy z[0:32] <- pool[8:40]
output y
output z)"),
            "unchanged");
}

TEST(ApplyKernelRule, ComputesNothingNewIntoScratchThatMayBeAssumedFinite) {
  const std::string program =
      "program p\nbuffer x tile=0 f16[8]\nbuffer t tile=0 f16[4]\nbuffer y tile=0 f8[4] scale=-2\ninput x\n"
      "copy t[0:8] <- x[0:8]\ncast y <- t\noutput y";
  EXPECT_THAT(applied("cast_across_copy", program), HasSubstr("cast u <- x"));
  EXPECT_EQ(applied("cast_across_copy", program, {.finite_values = true}), "unchanged");
}

TEST(ApplyGraphRule, TakesNoOperationForTwoOfItsOutputs) {
  const Rule rule = parse_rule(R"(rule share_gelu
forall n
input x f16[n]
before
  a = gelu x
  b = gelu x
  y = add a, b
after
  a = gelu x
  b = copy a
  y = add a, a
output a, b, y)",
                               "rule");
  EXPECT_EQ(applied(rule, "graph g\ninput x f16[4]\ng = gelu x\ny = add g, g\noutput y"), "unchanged");
}

TEST(ApplyGraphRule, KeepsWhatOthersReadAndLeavesPinsAlone) {
  const auto with = [](const std::string& pin, const std::string& more) {
    return applied("slice_of_pad", "graph g\ninput u f16[2,8]\np = pad u before=[0,2]\ns = slice p start=[0,3]" + pin +
                                       "\ne = gelu s\noutput e\n" + more);
  };
  EXPECT_THAT(with("", ""), testing::AllOf(HasSubstr("s = slice u start=[0,1]"), Not(HasSubstr("pad"))));
  EXPECT_THAT(with("", "output p"), testing::AllOf(HasSubstr("s = slice u"), HasSubstr("p = pad u")));
  EXPECT_EQ(with(" split=[2,1]", ""), "unchanged");
}

TEST(ApplyGraphRule, LeavesAnOutputThatIsReadBeforeTheOtherIsMade) {
  const std::string head = "graph g\ninput x f16[2,4]\ninput u f16[4,4]\ninput v f16[4,4]\np = matmul x, u\n";
  EXPECT_THAT(applied("join_projections", head + "q = matmul x, v\ne = gelu p\noutput e\noutput q"),
              HasSubstr("concat"));
  EXPECT_EQ(applied("join_projections", head + "e = gelu p\nq = matmul x, v\noutput e\noutput q"), "unchanged");
}

TEST(RuleLibrary, EachFiresOnItsInstancesAndIsRight) {
  constexpr int kFirings = 4;
  constexpr std::uint64_t kMostCases = 400;
  for (const auto& [rule, may_round] : rule_library()) {
    Verifier verifier;
    verifier.passes.push_back(rule_pass(rule));
    verifier.passes.back().may_round = may_round;
    const InstanceSource source = rule_cases({rule});
    ASSERT_TRUE(source) << rule.name;
    int fired = 0;
    for (std::uint64_t index = 0; index < kMostCases && fired < kFirings; ++index) {
      std::optional<Generated> generated = source(test_seed(), index);
      if (!generated) continue;
      generated->content.passes = {rule.name};
      const Outcome outcome = check_case(generated->content, verifier);
      const bool is_wrong = outcome.result == Result::Fail && outcome.finding.blame != Party::Source;
      EXPECT_FALSE(is_wrong || outcome.result == Result::InternalFault)
          << to_text(generated->content.program) << outcome.reason << outcome.finding.story;
      fired += outcome.result == Result::Pass && !outcome.fired.empty() ? 1 : 0;
    }
    EXPECT_EQ(fired, kFirings) << rule.name;
  }
}

}  // namespace
}  // namespace tileproof
