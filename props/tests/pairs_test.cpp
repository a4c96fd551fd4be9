// The validator against the interpreter, on generated pairs of which half are broken by one edit.
// TILEPROOF_PAIRS sets how many.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "compiler/ir/text.h"
#include "props/cases/random.h"
#include "props/generators/families.h"
#include "props/oracles/check.h"

namespace tileproof {
namespace {

class Picker {
 public:
  explicit Picker(std::uint64_t seed) : seed_(seed) {}
  std::int64_t below(std::size_t count) { return static_cast<std::int64_t>(random_at(seed_, drawn_++) % count); }

 private:
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

void edit_transfer(const std::vector<Span*>& sides, Bytes word, Picker& pick) {
  Span& one = *sides[pick.below(sides.size())];
  const Bytes change = pick.below(2) == 0 ? word : -word;
  switch (pick.below(4)) {
    case 0: one.pitch += change; break;
    case 1:
      for (Span* span : sides) span->width -= word;
      break;
    default: one.offset += change;
  }
}

void edit_once(TileProgram& program, Picker& pick) {
  if (program.steps.empty()) return;
  const std::int64_t at = pick.below(program.steps.size());
  Step& step = program.steps[at];
  const std::int64_t how = pick.below(10);
  Buffer& buffer = program.buffers[pick.below(program.buffers.size())];
  auto* exchange = std::get_if<Exchange>(&step);
  if (how == 0 && buffer.address) {
    *buffer.address += 32 * (pick.below(9) - 4);
  } else if (auto* repeat = std::get_if<Repeat>(&step)) {
    repeat->trips = std::max<std::int64_t>(1, repeat->trips - 1);
  } else if (std::holds_alternative<End>(step) || how == 1) {
    std::swap(step, program.steps[std::max<std::int64_t>(0, at - 1)]);
  } else if (how < 5 || (exchange != nullptr && exchange->sends.empty())) {
    program.steps.erase(program.steps.begin() + at);
  } else if (auto* fill = std::get_if<Fill>(&step)) {
    edit_transfer({&fill->span}, 8, pick);
  } else if (auto* copy = std::get_if<Copy>(&step)) {
    edit_transfer({&copy->to, &copy->from}, 2, pick);
  } else if (exchange != nullptr) {
    Send& send = exchange->sends[pick.below(exchange->sends.size())];
    std::vector<Span*> sides{&send.from};
    for (Span& to : send.to) sides.push_back(&to);
    edit_transfer(sides, 4, pick);
  } else if (auto* call = std::get_if<Call>(&step); call != nullptr && call->kernel == Kernel::Gemm) {
    call->accumulate = !call->accumulate;
  } else if (call != nullptr) {
    std::swap(call->operands.front(), how < 8 ? call->operands.back() : call->result);
  }
}

/// A program somewhere in a case's pipeline, and the tile program that the rest of it makes.
std::optional<Case> draw_pair(std::uint64_t index, const Verifier& verifier) {
  const Generated generated = generate_case(11, index);
  if (generated.safety != Safety::Safe) return std::nullopt;
  Picker pick(index);
  std::vector<Program> sources;
  Program last = generated.content.program;
  try {
    for (const Pass& pass : pipeline_of(generated.content, verifier)) {
      if (pass.stage >= Stage::Lower) sources.push_back(last);
      last = pass.run(last, {generated.content.allowed});
    }
  } catch (const DoesNotFit&) {
    return std::nullopt;
  }
  // Some edits change nothing that matters, so more than half get one.
  if (pick.below(8) < 5) edit_once(std::get<TileProgram>(last), pick);
  if (find_defect(last)) return std::nullopt;
  return Case{.program = sources[pick.below(sources.size())],
              .target = last,
              .allowed = generated.content.allowed,
              .seed = index,
              .validate = true};
}

TEST(Pairs, TheValidatorAndTheInterpreterNeverContradictEachOther) {
  const char* asked = std::getenv("TILEPROOF_PAIRS");
  const std::int64_t wanted = asked != nullptr ? std::stoll(asked) : 3000;
  const Verifier tester{.trials = 2};
  const Verifier prover{.trials = 0};
  std::map<Result, std::int64_t> counts;
  for (std::int64_t index = 0, pairs = 0; pairs < wanted; ++index) {
    std::optional<Case> pair = draw_pair(index, tester);
    if (!pair) continue;
    ++pairs;
    const Outcome proved = check_case(*pair, prover);
    ++counts[proved.result];
    if (proved.result == Result::Unknown) fmt::print("pair {} is unknown: {}\n", index, proved.reason);
    pair->validate = false;
    // A refutation has been reproduced on the interpreter already.
    const bool contradicted = proved.result == Result::Pass && check_case(*pair, tester).result == Result::Fail;
    ASSERT_TRUE(!contradicted && proved.result <= Result::Unknown) << "pair " << index << ": " << proved.reason << '\n'
                                                                   << to_text(pair->program) << to_text(*pair->target);
  }
  fmt::print("{} pairs: {} validated, {} refuted, {} unknown\n", wanted, counts[Result::Pass], counts[Result::Fail],
             counts[Result::Unknown]);
  EXPECT_GT(counts[Result::Pass], wanted * 2 / 5);
  EXPECT_GT(counts[Result::Fail], wanted * 2 / 5);
  EXPECT_LT(counts[Result::Unknown] * 1000, wanted);
}

}  // namespace
}  // namespace tileproof
