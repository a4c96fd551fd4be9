#include "smt/rules/rule_prover.h"

#include <gmock/gmock.h>

#include "compiler/driver/pipeline.h"
#include "smt/rules/tests/support.h"

namespace tileproof::smt {
namespace {

using testing::HasSubstr;

RuleResult prove_text(const std::string& body) { return prove(parse_rule("rule r\n" + body)); }

std::string refusal(const std::string& text) {
  try {
    parse_rule(text, "f");
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

/// Returns `before`.
TileProgram expect_refuted(const Rule& rule) {
  const RuleResult result = prove(rule);
  EXPECT_EQ(result.verdict, Verdict::Refuted) << result.reason;
  if (!result.counterexample) return {};
  const RuleInstance instance = *instantiate(rule, *result.counterexample);
  const TileProgram before = parse_tile_program(to_text(instance.before));
  const TileProgram after = parse_tile_program(to_text(instance.after));
  EXPECT_TRUE(is_safe(before)) << to_text(before);
  EXPECT_FALSE(refines(after, before)) << to_text(before) << to_text(after);
  return before;
}

TEST(RuleText, RoundTrips) {
  for (const char* folder :
       {"examples", "compiler/passes/rules/merge-fills", "compiler/passes/rules/coalesce-copies",
        "smt/rules/tests/true", "smt/rules/tests/false", "examples/rules", "examples/rules/may-round"}) {
    for (const Rule& rule : rules_in(folder)) EXPECT_EQ(parse_rule(to_text(rule)), rule) << rule.name;
  }
  const std::string text =
      "rule r\nforall a, b\nrequire not (a < b or b == 1) and (a > 2 or not a != b)\nscratch t\n"
      "before\n  fill t[a-(b-1):-(a+b)*-2/(a%b)]\nafter\n";
  EXPECT_EQ(to_text(parse_rule("version 1\n" + text)), text);
}

TEST(RuleText, NamesThePlaceAndCauseOfAMistake) {
  const std::string head = "rule r\nforall width\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"before\n fill b[0:widht]\nafter", "f:4:11: no 'forall' above declares 'widht'; did you mean 'width'?"},
      {"require width\n", "f:3:9: expected a condition"},
      {"require 0 < width < 8\n", "f:3:9: expected an integer"},
      {"forall width\n", "f:3:8: 'width' is declared twice"},
      {"forall not\n", "f:3:8: 'not' is an operator"},
      {"scratch t\nbefore\n fill b[0:8]\nafter", "f:3:9: no step names the scratch buffer 't'"},
      {"before\n gemm y <- a, w\nafter", "f:4:7: 'y' needs a type here"},
      {"before\n repeat 2 {\nafter", "f:4:2: 'repeat' is not a step of a rule"},
      {"before\n y = gelu x\nafter", "f:4:2: a rule of graphs needs 'input' lines"},
      {"require tile(a) > 0\nbefore\n fill a[0:8]\nafter", "f:3:9: a rule without an exchange is on one tile"},
      {"before\n fill a[0:tile(a)]\nafter", "f:4:11: tile() may stand only in a requirement"},
      {"buffer t f16[4]\nbefore\n fill a[0:8]\nafter", "f:3:1: no step uses 't'"},
      {"view v of=a f16[4]\nscratch v\nbefore\n fill v[0:8]\nafter", "f:4:9: 'v' is a view"},
      {"zero padding of a\nbefore\n fill a[0:8]\nafter", "'a' is not declared, and so has no padding"},
      {"assume finite_values\n", "f:3:1: a rule can assume only finite_scratch"},
      {"input x f16[4]\nbefore\n y = gelu x\nafter\noutput y", "f:7:8: each side must define 'y'"},
      {"input x f16[4]\nbefore\n t = gelu x\nafter\n y = copy t", "f:7:11: no input, and no value of this side"},
      {"input x f16[4]\nbefore\n y = sum x axis=0 stage=2\nafter", "'stage' is not an option"},
      {"before\n fill b[0:8, rows=2]\nafter", "f:4:9: rows= and pitch= go together"},
      {"before\n fill b[0:8]\n", "no 'after'"},
      {"before\nafter", "'before' needs at least one step"},
      {"require width > 99999999999999999999", "too large"},
      {"require " + std::string(100000, '('), "parentheses nest more than"},
      {"require " + std::string(100000, '-'), "at most 64 operators"},
  };
  for (const auto& [body, cause] : cases) EXPECT_THAT(refusal(head + body), HasSubstr(cause));
}

TEST(RuleText, DamagedTextIsRefusedOrRoundTrips) {
  std::vector<std::string> texts{to_text(rule_at("smt/rules/tests/true/fold_fill.rule"))};
  for (const LibraryRule& each : rule_library()) texts.push_back(to_text(each.rule));
  check_property(5000, [&] {
    const std::string& whole = pick(texts);
    std::string text = whole;
    pick(text) = pick(whole);
    const std::int64_t length = below(4);
    text.erase(below(text.size()), length);
    RC_LOG() << text;
    if (refusal(text) == "accepted") RC_ASSERT(parse_rule(to_text(parse_rule(text))) == parse_rule(text));
  });
}

TEST(RuleArithmetic, DividesAsTheProofDoes) {
  for (const char* fact : {"-7/2 == -4", "-7%2 == 1", "7/-2 == -3", "7%-2 == 1", "-7/-2 == 4", "-7%-2 == 1",
                           "1/0 == 0 or 1 == 1", "not (1/0 == 0 and 1 == 0)"}) {
    const Rule rule = parse_rule("rule r\nrequire " + std::string(fact) + "\nbefore\nfill b[0:8]\nafter");
    EXPECT_TRUE(meets_requirements(rule, {})) << fact;
    EXPECT_EQ(prove(rule).verdict, Verdict::Refuted) << fact;
  }
}

TEST(RuleArithmetic, ReportsOverflowAndZeroDivisors) {
  const Rule rule = parse_rule("rule r\nforall a\nbefore\nfill b[a*a:8/a]\nafter");
  const RuleSpan& span = rule.before[0].transfers[0].to[0];
  EXPECT_EQ(std::get<NoValue>(evaluate(span.low, std::vector{std::int64_t{1} << 32})), NoValue::Overflow);
  EXPECT_EQ(std::get<NoValue>(evaluate(span.high, std::vector{std::int64_t{0}})), NoValue::ZeroDivisor);
}

TEST(RuleProver, GivesEachExampleItsVerdict) {
  const RuleResult extend = prove(rule_at("examples/extend_fill.rule"));
  EXPECT_EQ(extend.verdict, Verdict::Holds);
  EXPECT_EQ(extend.obligations.at("contents"), 1);
  EXPECT_EQ(prove(rule_at("examples/forward_copy.rule")).verdict, Verdict::Holds);
  expect_refuted(rule_at("examples/forward_copy_in_place.rule"));
}

TEST(RuleProver, ProvesTrueRules) {
  const std::vector<Rule> rules = rules_in("smt/rules/tests/true");
  EXPECT_GE(rules.size(), 12);
  for (const Rule& rule : rules) {
    const RuleResult result = prove(rule);
    EXPECT_EQ(result.verdict, Verdict::Holds) << rule.name << ": " << result.reason;
  }
}

TEST(RuleProver, ProvesTheRulesOfTheBuiltInPasses) {
  std::size_t proved = 0;
  for (const Pass& pass : builtin_passes()) {
    const std::string folder = "compiler/passes/rules/" + pass.name;
    EXPECT_EQ(pass.rules.size(),
              std::filesystem::exists(TILEPROOF_SOURCE_DIR "/" + folder) ? rules_in(folder).size() : 0);
    for (const std::string_view text : pass.rules) {
      const Rule rule = parse_rule(text, pass.name);
      const RuleResult result = prove(rule);
      EXPECT_EQ(result.verdict, Verdict::Holds) << rule.name << ": " << result.reason;
      ++proved;
    }
  }
  EXPECT_GT(proved, 0);
}

TEST(RuleProver, RefutesFalseRulesBySmallProgramsThatTheInterpreterRejects) {
  const std::vector<Rule> rules = rules_in("smt/rules/tests/false");
  EXPECT_GE(rules.size(), 12);
  for (const Rule& rule : rules) {
    SCOPED_TRACE(rule.name);
    const TileProgram before = expect_refuted(rule);
    if (rule.name.starts_with("large_")) continue;
    for (const Buffer& buffer : before.buffers) EXPECT_LE(allocated_bytes(buffer.storage), 32);
  }
}

TEST(RuleProver, CallsARuleThatCannotApplyVacuous) {
  for (const char* body : {
           "forall w\nrequire w > 8 and w < 8\nbefore\nfill b[0:w]\nafter",
           "forall o\nbefore\nfill b[8*o+4:8*o+12]\nafter",
           "forall w, n\nrequire w > 0 and n > 0\nbefore\nfill b[0:w, rows=n, pitch=w-8]\nafter",
           "forall w, n\nrequire n*w < w and n > 0\nbefore\nfill b[0:w]\nafter",
           "forall o, p\nbefore\ncopy b[o:o+2, rows=3, pitch=p] <- b[o+2*p:o+2*p+2, rows=3, pitch=p]\nafter",
           "forall w\nrequire not w/0 == 1\nbefore\nfill b[0:w]\nafter",
       }) {
    const RuleResult result = prove_text(body);
    EXPECT_EQ(result.verdict, Verdict::Unknown) << body;
    EXPECT_TRUE(result.vacuous) << body;
  }
}

TEST(RuleProver, NamesTheStepThatNoSizesMakeWellFormed) {
  EXPECT_THAT(prove_text("forall n\ninput x f32[n]\nbefore\ny = gelu x\nafter\ny = gelu x\noutput y").reason,
              HasSubstr("the shape of y"));
}

TEST(RuleProver, DoesNotProveAWiderReadThatMayTakeJunk) {
  EXPECT_NE(prove_text(R"(kernel id(a) = a
kernel first(a, b) = select(1, a, b)
buffer x f16[4]
view wide of=x offset=0 f32[1]
buffer y f16[1]
before
  copy x[4:6] <- z[0:2]
  call id y <- x[0:2]
after
  copy x[4:6] <- z[0:2]
  call first y <- x[0:2], wide)")
                .verdict,
            Verdict::Holds);
}

TEST(RuleProver, WhatItCannotSettleIsUnknown) {
  const RuleResult late = prove(rule_at("examples/extend_fill.rule"), {.timeout = {}});
  const RuleResult endless = prove(parse_rule("rule r\nforall a, b, c\nrequire a*b > 0 and a*a*a + b*b*b == c*c*c\n"
                                              "before\nfill x[0:8]\nafter"),
                                   {.timeout = std::chrono::milliseconds(200)});
  const RuleResult huge = prove_text("forall w\nbefore\nfill b[0:w]\nafter\nfill b[0:w%0x10000000000]");
  const RuleResult wide = prove_text("forall w\nbefore\nfill b[0:w*0x100000000*0x100000000]\nafter");
  EXPECT_THAT(late.reason, HasSubstr("time limit"));
  EXPECT_THAT(huge.reason, HasSubstr("no machine has room"));
  EXPECT_THAT(wide.reason, HasSubstr("64 bits"));
  for (const RuleResult& result : {late, endless, huge, wide}) {
    EXPECT_EQ(result.verdict, Verdict::Unknown);
    EXPECT_FALSE(result.vacuous);
  }
}

}  // namespace
}  // namespace tileproof::smt
