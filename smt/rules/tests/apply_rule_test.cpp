#include "compiler/passes/rules/apply_rule.h"

#include <gtest/gtest.h>

#include <set>

#include "compiler/kernels/steps.h"
#include "smt/rules/tests/support.h"

namespace tileproof {
namespace {

constexpr std::string_view kBuffers =
    "program p\nbuffer x tile=0 f16[64]\nbuffer t tile=0 f16[64]\nbuffer y tile=0 f16[64]\nbuffer z tile=0 f16[64]\n";

TileProgram program_of(const std::string& rest) { return parse_tile_program(std::string(kBuffers) + rest); }

/// The steps that are left, or "unchanged".
std::string applied(const Rule& rule, const TileProgram& program) {
  EXPECT_TRUE(is_safe(program));
  const TileProgram result = apply_rule(program, rule);
  if (result == program) return "unchanged";
  EXPECT_TRUE(refines(result, program));
  std::string text;
  for (const Step& step : result.steps) text += (text.empty() ? "" : "; ") + to_text(result, step);
  return text;
}

std::string on_y(const Rule& rule, const std::string& steps) {
  return applied(rule, program_of("input x\ninput y\n" + steps + "\noutput y"));
}

/// Its `after` touches bytes that its `before` does not.
constexpr std::string_view kClearGap =
    "rule clear_gap\nforall o\nscratch t\nbefore\nfill t[o:o+8]\nfill t[o+40:o+48]\nafter\nfill t[o:o+48]";

const std::string kFirst = "copy t[0:8] <- x[0:8]\n";
const std::string kSecond = "copy y[0:8] <- t[0:8]\n";

TEST(ApplyRule, GrowsOneFillFromPlainOnes) {
  EXPECT_EQ(on_y(rule_at("examples/extend_fill.rule"), "fill y[8:16]\nfill y[32:40]\nfill y[56:64]\nfill y[88:96]"),
            "fill y[8:16, rows=3, pitch=24]; fill y[88:96]");
}

TEST(ApplyRule, GivesAPlainSpanOnlyALegalPitch) {
  const Rule rule = rule_at("examples/extend_fill.rule");
  EXPECT_EQ(on_y(rule, "fill y[0:16]\nfill y[8:24]"), "unchanged");
  EXPECT_EQ(on_y(rule, "fill y[32:40]\nfill y[0:8]"), "unchanged");
}

TEST(ApplyRule, SolvesSystemsProductsAndQuotients) {
  const auto shortened = [](const std::string& span) {
    return on_y(parse_rule("rule r\nforall a, b\nbefore\nfill y[" + span + "]\nfill y[" + span + "]\nafter\nfill y[" +
                           span + "]"),
                "fill y[16:64]\nfill y[16:64]");
  };
  for (const char* span : {"a-b:a+b", "a*a:b*b", "8*(a/8):b/3", "16:a*b", "a%32:a+b"}) {
    EXPECT_EQ(shortened(span), "fill y[16:64]") << span;
  }
  for (const char* span : {"a+24:b", "32*a:b", "a*a+1:b", "a:b/0"}) EXPECT_EQ(shortened(span), "unchanged") << span;
}

TEST(ApplyRule, DoesNotRaiseTheCost) {
  EXPECT_EQ(on_y(rule_at("smt/rules/tests/true/halve_fill.rule"), "fill y[0:8, rows=4, pitch=16]"), "unchanged");
}

TEST(ApplyRule, LooksOnlyPastStepsThatTouchNoneOfItsBytes) {
  const Rule rule = rule_at("examples/forward_copy.rule");
  EXPECT_EQ(on_y(rule, kFirst + "fill x[8:16]\n" + kSecond), "copy y[0:8] <- x[0:8]; fill x[8:16]");
  for (const char* step : {"fill x[0:8]\n", "fill t[0:8]\n", "fill y[0:8]\n", "copy y[8:16] <- y[0:8]\n"}) {
    EXPECT_EQ(on_y(rule, (kFirst + step).append(kSecond)), "unchanged") << step;
  }
  EXPECT_EQ(on_y(rule, kFirst + "repeat 2 {\n" + kSecond + "}"), "unchanged");
}

TEST(ApplyRule, MindsTheBytesThatOnlyAfterTouches) {
  const Rule rule = parse_rule(kClearGap);
  const std::string read = "copy y[0:8] <- t[16:24]\n";
  EXPECT_EQ(on_y(rule, "input t\n" + read + "fill t[0:8]\nfill t[40:48]"), "copy y[0:8] <- t[16:24]; fill t[0:48]");
  EXPECT_EQ(on_y(rule, "input t\nfill t[0:8]\n" + read + "fill t[40:48]"), "unchanged");
  EXPECT_EQ(on_y(rule, "input t\nfill t[0:8]\nfill t[40:48]\n" + read), "unchanged");
}

TEST(ApplyRule, KeepsScratchThatIsStillNeeded) {
  const Rule rule = rule_at("examples/forward_copy.rule");
  const std::string both = kFirst + kSecond;
  const std::string read = "copy y[8:16] <- t[0:8]\n";
  EXPECT_EQ(on_y(rule, both + "fill t[0:8]\n" + read), "copy y[0:8] <- x[0:8]; fill t[0:8]; copy y[8:16] <- t[0:8]");
  EXPECT_EQ(on_y(rule, both + read), "unchanged");
  EXPECT_EQ(on_y(rule, "view v of=t offset=0 f16[4]\n" + both + "copy y[8:16] <- v[0:8]"), "unchanged");
  EXPECT_EQ(on_y(rule, "fill t[0:8]\nrepeat 2 {\n" + read + both + "}"), "unchanged");
  EXPECT_EQ(on_y(rule, "input t\n" + both + "output t"), "unchanged");
  EXPECT_EQ(
      on_y(rule, "param t\ncopy z[0:8] <- t[0:8]\nfill t[0:8]\nexchange {\n}\nrepeat 1 {\ncopy t[0:8] <- z[0:8]\n" +
                     kSecond + "}"),
      "unchanged");
}

TEST(ApplyRule, KeepsDifferentNamesForSeparateMemory) {
  const Rule rule = rule_at("examples/forward_copy.rule");
  EXPECT_EQ(on_y(rule, "copy t[0:8] <- y[2:10]\n" + kSecond), "unchanged");
  EXPECT_EQ(on_y(rule, "view v of=y offset=0 f16[8]\ncopy t[0:8] <- v[2:10]\n" + kSecond), "unchanged");
  EXPECT_EQ(on_y(rule,
                 "view a of=y offset=0 step=16 f16[8]\nview b of=y offset=16 f16[8]\n"
                 "repeat 2 {\ncopy t[0:8] <- a[2:10]\ncopy b[0:8] <- t[0:8]\n}"),
            "unchanged");
  EXPECT_EQ(applied(rule, parse_tile_program("program p\nbuffer x tile=0 f16[8] at=0x80000\n"
                                             "buffer t tile=0 f16[8] at=0x80100\nbuffer y tile=0 f16[4] at=0x80000\n"
                                             "input x\ncopy t[0:8] <- x[2:10]\n" +
                                             kSecond + "output y")),
            "unchanged");
}

TEST(ApplyRule, LeavesAFalseRuleForTheJudges) {
  const TileProgram program = program_of("input y\ncopy t[0:8] <- y[2:10]\n" + kSecond + "output y");
  EXPECT_FALSE(is_safe(apply_rule(program, rule_at("examples/forward_copy_in_place.rule"))));
  const Rule wild =
      parse_rule("rule r\nforall o\nbefore\nfill y[o:o+8]\nfill y[o:o+8]\nafter\nfill y[o:o+8, rows=2, pitch=0]");
  EXPECT_FALSE(is_safe(apply_rule(program_of("fill y[0:8]\nfill y[0:8]\nfill y[0:8]"), wild)));
}

/// Four inputs on one tile, and other names for their bytes: views that may step, or buffers placed over them.
TileProgram random_memory() {
  TileProgram program{.name = "p"};
  const bool placed = one_in(2);
  for (std::int64_t index = 0; index < 4; ++index) {
    Buffer buffer{.name = "b" + std::to_string(index), .storage = dense_storage(kF16, {48})};
    if (placed) buffer.address = 0x80000 + 96 * index;
    const BufferId id = add_buffer(program, buffer);
    program.inputs.push_back(whole_port(program, Role::Input, id));
    if (!one_in(3)) program.outputs.push_back(whole_port(program, Role::Output, id));
  }
  for (std::int64_t index = 0; index < 2; ++index) {
    Buffer alias{.name = "a" + std::to_string(index), .storage = dense_storage(kF16, {32})};
    if (placed && one_in(2)) {
      alias.address = 0x80000 + 96 * below(3);
      *alias.address += among({0, 8, 80});
    } else {
      alias.view = ViewOf{buffer_id(below(4)), among({0, 8}), among({0, 0, 8})};
    }
    add_buffer(program, alias);
  }
  return program;
}

/// Safe steps for the patterns, at random values and in random buffers, which may well be aliases. Perhaps none.
std::vector<Step> random_steps(TileProgram memory, const Rule& rule) {
  for (int attempt = 0; attempt < 40; ++attempt) {
    std::vector<std::int64_t> values;
    for (const std::string& name : rule.variables) {
      const bool is_count = name == "n" || (name == "m" && rule.name.starts_with("stack"));
      values.push_back(is_count ? among({0, 1, 1, 2, 3}) : among({0, 2, 8, 8, 8, 8, 16, 16}));
    }
    std::vector<BufferId> buffers(rule.buffers.size());
    for (BufferId& buffer : buffers) buffer = buffer_id(below(memory.buffers.size()));
    memory.steps.clear();
    for (const RuleStep& pattern : rule.before) {
      const Evaluated<Step> step = instantiate(pattern, values, buffers);
      if (std::holds_alternative<Step>(step)) memory.steps.push_back(std::get<Step>(step));
    }
    if (!interp::find_static_fault(memory)) return memory.steps;
  }
  return {};
}

/// Instances of the rule's `before`, shuffled among other fills and copies, and perhaps partly in a loop.
TileProgram random_program(const Rule& rule) {
  static const Rule fill = parse_rule("rule r\nforall o\nbefore\nfill b[o:o+8]\nafter");
  static const Rule copy = parse_rule("rule r\nforall d, s\nbefore\ncopy y[d:d+8] <- x[s:s+8]\nafter");
  const TileProgram memory = random_memory();
  TileProgram program = memory;
  std::vector<Step>& steps = program.steps;
  const auto insert = [&](std::int64_t first, const Step& step) {
    const std::int64_t place = first + below(steps.size() + 1 - first);
    steps.insert(steps.begin() + place, step);
    return place;
  };
  for (int count = 0; count < 2; ++count) std::ranges::copy(random_steps(memory, rule), std::back_inserter(steps));
  for (std::int64_t count = below(5); count > 0; --count) {
    for (const Step& step : random_steps(memory, one_in(3) ? fill : copy)) insert(0, step);
  }
  if (one_in(2)) insert(insert(0, Repeat{2 + below(2)}) + 1, End{});
  return program;
}

Cycles cycles_of(const TileProgram& program) {
  Cycles sum = 0;
  for_each_executed(program, [&](std::size_t step, std::int64_t) {
    sum += local_cycles(program, program.steps[step]);
    return true;
  });
  return sum;
}

struct Without : Conditions {
  explicit Without(std::string_view condition) : dropped(condition) {}
  bool holds(std::string_view name, bool value) const override { return value || name == dropped; }
  std::string_view dropped;
};

TEST(ApplyRule, RefinesRandomProgramsAndNeedsEachOfItsConditions) {
  std::vector<Rule> rules = rules_in("smt/rules/tests/true");
  for (const char* name : {"extend_fill", "forward_copy"}) {
    rules.insert(rules.end(), 4, rule_at("examples/" + std::string(name) + ".rule"));
  }
  rules.insert(rules.end(), 12, parse_rule(kClearGap));
  std::set<std::string_view> unneeded{"same-loop",
                                      "names-share-no-byte",
                                      "before-untouched-between",
                                      "after-untouched-between",
                                      "scratch-not-read-later",
                                      "scratch-not-seen-by-host"};
  int drawn = 0;
  int fired = 0;
  const auto property = [&] {
    const Rule& rule = pick(rules);
    const TileProgram program = random_program(rule);
    ++drawn;
    if (!is_safe(program)) return;
    const TileProgram result = apply_rule(program, rule);
    fired += result != program ? 1 : 0;
    RC_LOG() << to_text(rule) << to_text(program) << to_text(result);
    RC_ASSERT(refines(result, program));
    RC_ASSERT(cycles_of(result) <= cycles_of(program));
    std::erase_if(unneeded, [&](std::string_view condition) {
      const Without mutant(condition);
      return !refines(apply_rule(program, rule, {.conditions = &mutant}), program);
    });
  };
  check_until_sure(6000, property, [&] { return !unneeded.empty(); });
  EXPECT_GT(fired, drawn / 4);
  EXPECT_EQ(unneeded, std::set<std::string_view>{});
}

}  // namespace
}  // namespace tileproof
