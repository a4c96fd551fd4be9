// The rules of examples/rules: each is proved, and its twin is refuted.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <regex>

#include "props/jobs/rule_proofs.h"
#include "smt/rules/tests/support.h"

namespace tileproof {
namespace {

std::vector<LibraryRule> twins() {
  std::vector<LibraryRule> found;
  const std::regex entry(R"((\w+) \| (.*) \| ?(.*))");
  const auto unescaped = [](const std::string& text) { return std::regex_replace(text, std::regex(R"(\\n)"), "\n"); };
  std::istringstream lines(read_text(TILEPROOF_SOURCE_DIR "/smt/rules/tests/twins.txt"));
  for (std::string line; std::getline(lines, line);) {
    std::smatch fields;
    if (!std::regex_match(line, fields, entry)) continue;
    const std::string file = fields.str(1) + ".rule";
    const std::filesystem::path folder = TILEPROOF_SOURCE_DIR "/examples/rules";
    const bool may_round = !std::filesystem::exists(folder / file);
    std::string text = read_text(may_round ? folder / "may-round" / file : folder / file);
    const std::string piece = unescaped(fields.str(2));
    text.replace(text.find(piece), piece.size(), unescaped(fields.str(3)));
    found.push_back({parse_rule(text, file), may_round});
  }
  return found;
}

Rule original_of(const LibraryRule& twin) {
  return rule_at(fmt::format("examples/rules/{}{}.rule", twin.may_round ? "may-round/" : "", twin.rule.name));
}

TEST(RuleLibrary, EachRuleIsProved) {
  std::map<std::string, int> kinds;
  for (const auto& [rule, may_round] : rule_library()) {
    const smt::RuleResult result = smt::prove_rule(rule, rule_question(may_round), kPatient);
    EXPECT_EQ(result.verdict, smt::Verdict::Holds) << rule.name << ": " << result.reason;
    ++kinds[rule.graph ? "graphs" : (rule.buffers[0].tile ? "exchanges" : "kernels")];
  }
  for (const char* kind : {"graphs", "exchanges", "kernels"}) EXPECT_GE(kinds[kind], 20) << kind;
}

TEST(RuleLibrary, EachHasATwinThatIsRefuted) {
  std::set<std::string> names;
  for (const auto& [rule, may_round] : twins()) {
    smt::RuleQuestion question = rule_question(may_round);
    question.any_counterexample = true;
    const smt::RuleResult result = smt::prove_rule(rule, question, kPatient);
    EXPECT_TRUE(replays(rule, result, may_round)) << to_text(rule) << result.reason;
    names.insert(rule.name);
  }
  EXPECT_EQ(names.size(), rule_library().size());
}

TEST(RuleLibrary, ThoseThatMayRoundDoNotKeepEveryBit) {
  for (const Rule& rule : rules_in("examples/rules/may-round")) {
    smt::RuleQuestion question = rule_question(false);
    question.any_counterexample = true;
    EXPECT_TRUE(replays(rule, smt::prove_rule(rule, question, kPatient))) << rule.name;
  }
}

TEST(RuleLibrary, ACounterexampleIsTheSmallest) {
  std::map<std::string, std::string> smallest{{"slice_of_pad", "r = 1, n = 1, l = 1, h = 0, a = 0, b = 1"},
                                              {"seed_in_place", "n = 1, p = 1, m = 9, o = 2"},
                                              {"split_k", "r = 1, i = 1, j = 1"},
                                              {"pack_one_panel", "r = 2, c = 2"}};
  for (const auto& [rule, may_round] : twins()) {
    if (!smallest.contains(rule.name)) continue;
    EXPECT_EQ(smt::values_text(rule, prove(rule).counterexample.value()), smallest.at(rule.name));
    smallest.erase(rule.name);  // Only its first twin.
  }
  EXPECT_TRUE(smallest.empty());
}

// TILEPROOF_ALL_TWINS=1 tries each twin that lacks only a condition, and not every fifth.
TEST(RuleLibrary, MostTwinsThatLackAConditionAreGivenOne) {
  const int every = std::getenv("TILEPROOF_ALL_TWINS") != nullptr ? 1 : 5;
  int seen = 0;
  int tried = 0;
  int mended = 0;
  for (const LibraryRule& twin : twins()) {
    Rule rule = original_of(twin);
    rule.requirements = twin.rule.requirements;
    if (rule != twin.rule || seen++ % every != 0) continue;
    const smt::RuleQuestion question = rule_question(twin.may_round);
    const auto counterexample = smt::prove_rule(rule, question, kPatient).counterexample.value();
    const auto condition = suggest_requirement(rule, counterexample, question, kPatient.timeout);
    ++tried;
    std::cout << rule.name << ": " << (condition ? to_text(rule, *condition) : "nothing") << '\n';
    if (!condition) continue;
    rule.requirements.push_back(*condition);
    EXPECT_EQ(smt::prove_rule(parse_rule(to_text(rule)), question, kPatient).verdict, smt::Verdict::Holds);
    ++mended;
  }
  std::cout << "mended " << mended << " of " << tried << '\n';
  EXPECT_GT(2 * mended, tried);
}

}  // namespace
}  // namespace tileproof
