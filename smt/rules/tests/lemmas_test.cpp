#include "smt/rules/lemmas.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "compiler/kernels/strides.h"
#include "smt/rules/order_digits.h"
#include "smt/rules/rule_prover.h"
#include "smt/rules/tests/support.h"

namespace tileproof::smt {
namespace {

/// Options that write each query into a folder, which goes when the test ends.
class WrittenQueries : public testing::Test {
 protected:
  ~WrittenQueries() override { std::filesystem::remove_all(options_.smt2_dir); }

  /// Has cvc5 answer the last query of each name that contains one of `words`. Counts the answers.
  std::map<std::string, int> ask_cvc5(const std::vector<std::string>& words) const {
    std::map<std::string, std::filesystem::path> last;
    for (const auto& entry : std::filesystem::directory_iterator(options_.smt2_dir)) {
      const std::string file = entry.path().filename();
      if (std::ranges::none_of(words, [&](const std::string& word) { return file.find(word) != std::string::npos; }))
        continue;
      std::filesystem::path& kept = last[file.substr(file.find('-', file.find('-') + 1))];
      kept = std::max(kept, entry.path());
    }
    std::map<std::string, int> answers;
    for (const auto& [name, path] : last) {
      std::string text = read_text(path);
      const std::string_view opening = "(set-info :status ";
      const std::size_t begin = text.find(opening) + opening.size();
      const std::string status = text.substr(begin, text.find(')', begin) - begin);
      if (status == "unknown") continue;
      EXPECT_EQ(output_of("cvc5 --fp-exp '" + path.string() + "' 2>&1"), status + '\n') << text;
      ++answers[status];
    }
    return answers;
  }

  static std::string output_of(const std::string& command) {
    std::array<char, 256> output{};
    FILE* pipe = popen(command.c_str(), "r");
    if (pipe == nullptr) return "";
    const std::size_t size = std::fread(output.data(), 1, output.size(), pipe);
    pclose(pipe);
    return {output.data(), size};
  }

  const Options options_{std::chrono::minutes(5),
                         std::filesystem::path(testing::TempDir()) / ("tileproof-queries-" + std::to_string(getpid()))};
};

TEST_F(WrittenQueries, OfRulesGetTheSameAnswersFromCvc5) {
  for (const Rule& rule : rules_in("examples")) prove(rule, options_);
  prove(rule_at("smt/rules/tests/true/stack_copies.rule"), options_);
  const auto answers = ask_cvc5({".smt2"});
  EXPECT_GE(answers.at("sat"), 4);
  EXPECT_GE(answers.at("unsat"), 12);
}

TEST_F(WrittenQueries, OfLemmasGetTheExpectedVerdictsAndTheSameAnswersFromCvc5) {
  const std::vector<LemmaResult> results = prove_lemmas(options_);
  for (const LemmaResult& lemma : results) {
    EXPECT_EQ(lemma.verdict, lemma.expected_to_hold ? Verdict::Holds : Verdict::Refuted) << lemma.name;
  }
  EXPECT_EQ(std::ranges::count(results, false, &LemmaResult::expected_to_hold), 1);
  EXPECT_GE(ask_cvc5({"product_", "amp_left_16", "shared_rows", "times_zero"}).at("unsat"), 7);
}

TEST(Lemmas, AreUnknownWithoutTime) {
  for (const LemmaResult& lemma : prove_lemmas({.timeout = {}}))
    EXPECT_EQ(lemma.verdict, Verdict::Unknown) << lemma.name;
}

void assert_same_offsets(const OrderShape<std::int64_t>& shape, ElementType element) {
  const Shape extents{2, shape.matrices / 2, shape.rows(), shape.columns()};
  Storage storage{element, extents, extents, {shape.kind}};
  if (shape.kind == OrderKind::BlockMajor) storage.order = {shape.kind, shape.group_rows(), shape.group_columns()};
  RC_ASSERT(!storage_defect(storage));
  RC_ASSERT(order_granules(storage.order, element, 4) == (Shape{1, 1, shape.group_rows(), shape.group_columns()}));
  for (int round = 0; round < 20; ++round) {
    Shape at;
    Bytes offset = 0;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      at.push_back(below(extents[axis]));
      offset += axis_offset(storage, axis, at[axis]);
    }
    std::int64_t place = 0;
    for (const auto& [value, radix] : order_digits(shape, {at[0] * extents[1] + at[1], at[2], at[3]}, std::divides{})) {
      place = place * radix + value;
    }
    RC_ASSERT(place * element_bytes(element) == offset);
  }
}

RC_GTEST_PROP(Lemmas, SpeakOfTheOffsetsThatTheCompilerUses, ()) {
  const OrderKind kind =
      *rc::gen::element(OrderKind::Linear, OrderKind::AmpLeft, OrderKind::AmpRight, OrderKind::BlockMajor);
  const ElementType element = *rc::gen::element(kF32, kF16, kF8);
  const auto some = [] { return 1 + below(5); };
  assert_same_offsets({kind, panel_lanes(element), 2 * some(), some(), some(), some(), some()}, element);
}

}  // namespace
}  // namespace tileproof::smt
