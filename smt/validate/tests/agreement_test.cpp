// The validator, and the declarations that passes rely on, against the interpreter.
#include <gmock/gmock.h>

#include <set>

#include "compiler/kernels/byte_set.h"
#include "compiler/kernels/steps.h"
#include "smt/validate/labels/labels.h"
#include "smt/validate/tests/random_programs.h"
#include "smt/validate/tests/replay.h"

namespace tileproof::smt {
namespace {

/// Holds each verdict to the interpreter, and counts them.
struct Referee {
  Validation judge(const TileProgram& before, const TileProgram& after) {
    Validation validation = validator.refinement(before, after);
    if (validation.verdict == Verdict::Refuted && !reproduces(before, after, validation.witnesses))
      validation = validator.refinement(before, after, {.decides_values = true});
    if (validation.verdict == Verdict::Holds) {
      if (!passes_testing(before, after)) RC_FAIL(to_text(before) + "is not refined by\n" + to_text(after));
      ++counts["holds"];
    } else if (validation.verdict == Verdict::Refuted && reproduces(before, after, validation.witnesses)) {
      ++counts[validation.failure->obligation];
    } else {
      ++counts["unknown"];
      std::cout << "unknown: " << validation.reason << '\n';
    }
    ++counts["all"];
    return validation;
  }

  /// The program without its unsafe steps, and with whichever outputs are safe.
  std::optional<TileProgram> mend(TileProgram program) {
    while (const auto failure = judge(program, program).failure) {
      if (!failure->step) return std::nullopt;
      program.steps.erase(program.steps.begin() + static_cast<std::ptrdiff_t>(*failure->step));
    }
    for (int tries = 0; tries < 4 && !program.buffers.empty(); ++tries) {
      TileProgram larger = program;
      const std::size_t back = tries == 0 ? 0 : below(std::ssize(program.buffers));
      larger.outputs.push_back(whole_port(program, Role::Output, buffer_id(program.buffers.size() - 1 - back)));
      larger.outputs.back().zero_padding = one_in(2);
      if (!find_defect(larger) && judge(larger, larger).verdict == Verdict::Holds) program = larger;
    }
    return program;
  }

  Validator validator{{}};
  std::map<std::string, int> counts;
};

TEST(Agreement, NoVerdictOnRandomEditsContradictsTheInterpreter) {
  Referee referee;
  const auto property = [&] {
    const auto program = referee.mend(*careless_programs());
    for (int edit = 0; program && edit < 6; ++edit) {
      const TileProgram edited = RandomPrograms().mutate(*program);
      if (edited != *program && !find_defect(edited)) referee.judge(*program, edited);
    }
  };
  check_until_sure(250, property, [&] { return referee.counts["unknown"] * 1000 > referee.counts["all"]; });
  EXPECT_LE(referee.counts["unknown"] * 1000, referee.counts["all"]);
  for (const char* outcome :
       {"holds", "bounds", "alias", "memory", "operands", "padding-survival", "defined", "parameter", "refinement"}) {
    EXPECT_GT(referee.counts[outcome], 0) << outcome;
  }
}

TEST(Agreement, NoResultDependsOnEarlierCalls) {
  Referee referee;
  check_property(20, [&] {
    const auto program = referee.mend(*careless_programs());
    for (int edit = 0; program && edit < 3; ++edit) {
      const TileProgram edited = RandomPrograms().mutate(*program);
      if (find_defect(edited)) continue;
      const Validation warm = referee.validator.refinement(*program, edited);
      const Validation cold = Validator({}).refinement(*program, edited);
      RC_ASSERT(std::tie(warm.verdict, warm.reason, warm.obligations) ==
                std::tie(cold.verdict, cold.reason, cold.obligations));
    }
  });
}

RC_GTEST_PROP(Labels, AreEqualHoweverTheirRunsWereCut, ()) {
  Labels by_runs;
  Labels by_elements;
  for (int count = 0; count < 6; ++count) {
    const auto small = [&](int limit) { return static_cast<std::int32_t>(below(limit)); };
    const smt::Run run{static_cast<Term>(2 + small(2)), 8 + small(4), small(4) - 1, 1U + small(3)};
    by_runs.append(run);
    for (std::int64_t at = 0; at < run.count; ++at) by_elements.append(repeated(run.at(at)));
  }
  RC_ASSERT(by_runs == by_elements);
  const std::int64_t last = by_runs.size() - 1;
  const Labels backwards = by_runs.slice(last, last / 2 + 1, -2);
  for (std::int64_t at = 0; at < backwards.size(); ++at) RC_ASSERT(backwards.at(at) == by_runs.at(last - 2 * at));
}

/// A call on views of one input, `memory`, with guard bytes between them. The last storage serves any further operands.
TileProgram call_among_guards(const KernelSyntax& kernel, bool accumulate, const std::vector<std::string>& storages) {
  std::string text = "program p\nbuffer memory tile=0 f16[1280]\nbuffer junk tile=0 f16[1]\ninput memory\n";
  std::string call(kernel.word);
  for (std::size_t at = 0; at <= kernel.operands; ++at) {
    const std::string name = "v" + std::to_string(at);
    text += "view " + name + " of=memory offset=" + std::to_string(32 + 640 * at) + " " +
            storages[std::min(at, storages.size() - 1)] + "\n";
    call += (at == 0 ? " " : at == 1 ? " <- " : ", ") + name;
  }
  return parse_tile_program(text + call + (accumulate ? " accumulate" : "") + "\noutput memory");
}

std::set<Bytes> declared(const TileProgram& program, const std::vector<Span>& spans) {
  std::set<Bytes> bytes;
  for (const Span& span : spans) {
    const ByteSet set = bytes_of(span).shifted(resolve(program, span.buffer).offset);
    for (const ByteRange& range : set.ranges()) {
      for (Bytes byte = range.begin; byte < range.end; ++byte) bytes.insert(byte);
    }
  }
  return bytes;
}

std::set<Bytes> changed_bytes(const TileProgram& program) {
  std::set<Bytes> bytes;
  for (const Witness& witness : candidate_witnesses(interface_of(program), false)) {
    const auto& before = witness.inputs.at("memory").bytes;
    const auto after = execute(program, witness).outputs.at("memory").bytes;
    for (Bytes byte = 0; byte < std::ssize(before); ++byte) {
      if (before[byte] != after[byte]) bytes.insert(byte);
    }
  }
  return bytes;
}

/// A byte is read if junk in it reaches the result. Junk is copied in pairs of bytes, so no FP8 row below is odd.
std::set<Bytes> bytes_that_matter(TileProgram program) {
  const Witness witness = candidate_witnesses(interface_of(program), false).front();
  Buffer result = program[std::get<Call>(program.steps.front()).result];
  result.name = "all";
  result.storage = dense_storage(result.storage.element, result.storage.physical);
  const BufferId all = add_buffer(program, result);
  program.outputs = {whole_port(program, Role::Output, all)};
  program.steps.insert(program.steps.begin(), Copy{plain_span(buffer_id(0), 0, 2), plain_span(buffer_id(1), 0, 2)});
  std::set<Bytes> bytes;
  for (Bytes& byte = std::get<Copy>(program.steps.front()).to.offset; byte < 2560; byte += 2) {
    if (interp::interpret(program, witness.inputs, witness.junk).fault) bytes.insert({byte, byte + 1});
  }
  return bytes;
}

TEST(Accesses, AreExactlyTheBytesThatTheInterpreterTouches) {
  const std::string left = "f16[2,12] pad=[3,16] order=amp_left";
  const std::string right = "f16[12,12] pad=[16,16] order=amp_right";
  const std::string odd = "f16[2,3] pad=[2,5]";
  const std::string left8 = "f8[2,12] pad=[3,32] order=amp_left";
  const std::string right8 = "f8[12,12] pad=[32,16] order=amp_right";
  const std::string rows = "f16[2,12] pad=[3,13]";
  const std::string rows8 = "f8[2,12] pad=[3,14]";
  const std::string row = "f16[1,12] pad=[2,14]";
  // The storages of a result and its operands. Each kernel is tried on every row that it takes.
  const std::vector<std::vector<std::string>> signatures{
      {left, left, right},
      {"f16[7] pad=[8]", "f16[8]", "f16[3,5] pad=[3,8]"},
      {odd, odd, "f16[3] pad=[5]"},
      {left, left, left},
      {odd, odd},
      {"f32[2,3] pad=[3,3]", "f16[2,3] pad=[3,3]"},
      {"f16[2,3] pad=[3,3]", "f32[2,3] pad=[3,3]"},
      {right, "f16[12,12] pad=[13,16] order=amp_left"},
      {"f16[12,12] pad=[13,13]", right},
      {"f32[9,3]", "f32[9,3] pad=[16,4] order=block_major block=[8,2]"},
      {left, left8, right8},
      {rows8, "f32[2,12] pad=[3,14]"},
      {"f16[2,12] pad=[3,14]", rows8},
      {left8, left},
      {left8, rows},
      {right8, right},
      {left8, rows8},
      {rows, rows, row},
      {rows8, rows, row},
      {rows, rows, row, row},
      {left8, rows, row, row},
      {left, left},
      {odd, odd, odd},
      {"f16[2,18] pad=[3,32] order=amp_left", left},
      {odd, "f16[2,2,3] pad=[2,3,16] order=amp_left", "f16[2,2,2] pad=[2,2,3]"},
      {left8, left, "f16[2,48]"},
      {"f16[2,3] pad=[3,4]", odd},
  };
  std::set<std::size_t> used;
  for (const KernelSyntax& kernel : kKernelSyntax) {
    std::set<std::string> tried;
    for (std::size_t at = 0; at < signatures.size(); ++at) {
      for (const bool accumulate : {false, kernel.attribute == "accumulate"}) {
        const TileProgram program = call_among_guards(kernel, accumulate, signatures[at]);
        if (call_refusal(program, std::get<Call>(program.steps.front()))) continue;
        used.insert(at);
        if (!tried.insert(to_text(program)).second) continue;
        const Accesses touched = accesses(program, program.steps.front());
        EXPECT_EQ(declared(program, touched.writes), changed_bytes(program)) << to_text(program);
        EXPECT_EQ(declared(program, touched.reads), bytes_that_matter(program)) << to_text(program);
      }
    }
    EXPECT_FALSE(tried.empty()) << kernel.word << " takes no row above, and needs one";
  }
  EXPECT_EQ(used.size(), signatures.size()) << "no kernel takes some row";
}

void expect_twins(Verdict verdict, const std::string& body) {
  const std::string text =
      "program p\nbuffer x tile=0 f16[4] pad=[8]\nbuffer y tile=0 f16[4] pad=[8]\n"
      "view wide of=y offset=0 f32[4]\n" +
      body;
  expect_verdict(verdict, twin(text, false), twin(text, true));
}

TEST(Agreement, OnPatterns) {
  expect_twins(Verdict::Holds, "fill {y[0:16] value=1|wide[0:16] value=0x3c003c00}\noutput y padding=1");
  expect_twins(Verdict::Holds, "input x padding=-inf\ncopy y[0:16] <- x[0:16]\noutput y {|padding=-inf}");
  expect_twins(Verdict::Refuted, "fill y[0:16] value={1|2}\noutput y");
  expect_twins(Verdict::Refuted, "fill y[0:16]\nfill y[8:16] value={-inf|zero}\noutput y padding=-inf");
  expect_twins(Verdict::Refuted, "param x padding=1\nfill x[8:16] value={1|zero}\noutput x");
  for (const char* ports : {"param x {|padding=1}\noutput x", "input x padding={1|zero}\noutput x",
                            "input x {|padding=1}\noutput x", "param x padding=1\noutput x {padding=1|}"}) {
    expect_twins(Verdict::Unknown, ports);
  }
}

TEST(Agreement, OnInputsThatAreAssumedFinite) {
  const auto verdict = [](const std::string& assumption, const std::string& steps) {
    std::string text = "program p\n" + assumption + "\n";
    for (const char* name : {"x", "w", "t", "y"}) text += std::string("buffer ") + name + " tile=0 f16[4]\n";
    text += "input x\ninput w\nfill t[0:8]\n" + steps + "\noutput y";
    const Program before = twin(text, false);
    const Program after = twin(text, true);
    const Validation validation = Validator({}).refinement(before, after, {.decides_values = true});
    EXPECT_EQ(reproduces(before, after, candidate_witnesses(interface_of(before), false)),
              validation.verdict != Verdict::Holds)
        << text;
    return validation.verdict;
  };
  for (const char* assumption : {"assume finite_scratch", "assume finite_values", "{|assume finite_values}"}) {
    for (const char* steps : {"sub y <- {x, x|w, w}", "{sub y <- x, t|copy y[0:8] <- x[0:8]}"}) {
      EXPECT_EQ(verdict(assumption, steps), Verdict::Holds) << assumption << steps;
      EXPECT_EQ(verdict("", steps), Verdict::Refuted) << steps;
    }
    EXPECT_EQ(verdict(assumption, "mul y <- {x|w}, t"), Verdict::Refuted) << "a zero has a sign";
    EXPECT_EQ(verdict(assumption, "{|mul t <- x, x}\nsub y <- t, t"), Verdict::Refuted) << "the target overflows";
  }
}

TEST(Agreement, OnPaddingAndParametersThatOnlyFiniteInputsKeep) {
  for (const char* body : {"param x\nfill y[0:16]\nsub x <- x, y\noutput x",
                           "input x padding=zero\nsub y <- x, x\ncopy x[8:16] <- y[0:8]\noutput x padding=zero"}) {
    const std::string text =
        "program p\n{|assume finite_scratch}\nbuffer x tile=0 f16[4] pad=[8]\n"
        "buffer y tile=0 f16[4] pad=[8]\n";
    expect_verdict(Verdict::Refuted, twin(text + body, false), twin(text + body, false));
    expect_verdict(Verdict::Holds, twin(text + body, true), twin(text + body, true));
  }
}

TEST(Agreement, NothingHoldsOfAProgramThatAlwaysBreaksItsAssumption) {
  const std::string text =
      "program p\nassume finite_scratch\nbuffer x tile=0 f16[4]\nbuffer y tile=0 f16[4]\ninput x\n"
      "{fill y[0:8] value=1|sub y <- x, x}\ndiv y <- x, y\noutput y";
  expect_verdict(Verdict::Unknown, twin(text, true), twin(text, true));
  expect_verdict(Verdict::Refuted, twin(text, false), twin(text, true));
}

TEST(Agreement, OnOpaqueCalls) {
  const auto expect = [](Verdict verdict, const std::string& steps) {
    expect_twins(verdict, "input x padding=-inf\n" + steps + "\noutput y");
  };
  expect(Verdict::Holds, "copy y[0:8] <- x[0:8]\nfill y[8:16] value=-inf\ncall max y <- {x|y}");
  expect(Verdict::Holds, "call f y[0:4, rows=2, pitch=4] <- x[{0:8|0:2, rows=4, pitch=2}]");
  expect(Verdict::Refuted, "fill x[8:16] value={-inf|zero}\ncall max y <- x");
  expect(Verdict::Refuted, "call {f|g} y");
  expect(Verdict::Refuted, "call f {y[0:4], y[4:8]|y[4:8], y[0:4]} <- x");
  expect(Verdict::Refuted, "call f y <- {x[0:2], x[2:8]|x[0:4], x[4:8]}");
  expect(Verdict::Refuted, "call f y[0:8] <- x{|, y[9:10]}");
  expect(Verdict::Refuted, "fill y[0:16]\ncall f y[0:8] <- y[0:{8|6}]");
  expect(Verdict::Refuted, "call f y[0:8], y[{8|7}:16]");
}

}  // namespace
}  // namespace tileproof::smt
