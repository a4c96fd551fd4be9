// Exact arithmetic against the reference, and against the compiler.
#include "interp/exact/reals.h"

#include <cmath>

#include "compiler/driver/planning.h"
#include "compiler/ir/attempt.h"
#include "compiler/ir/text.h"
#include "interp/graph/graph_evaluator.h"
#include "interp/numbers/numbers.h"
#include "props/cases/values.h"
#include "props/generators/families.h"
#include "props/oracles/check.h"
#include "props/oracles/real_trials.h"
#include "props/oracles/structure.h"
#include "testing/properties.h"

namespace tileproof {
namespace {

Case any_graph() {
  return generate_case(test_seed(), below(1U << 30), {"graphs", "reductions", "epilogues", "fp8", "attention"}).content;
}

TEST(ExactArithmetic, WideNumbersLieInsideNarrowOnesAndNearTheF32Reference) {
  std::int64_t elements = 0;
  std::int64_t near = 0;
  check_property(150, [&] {
    const Graph graph = std::get<Graph>(any_graph().program);
    RC_PRE(interp::real_work(graph).products + 100 * interp::real_work(graph).numbers < 300'000);
    const Tensors tensors = draw_values(graph, {Mix::Distinct, 0, true}).inputs;
    interp::RealInputs inputs;
    for (const auto& [name, tensor] : tensors) inputs.values[name] = interp::to_doubles(tensor);
    interp::Reals narrow(interp::enclosures_of_53_bits(), inputs);
    interp::Reals wide(interp::enclosures_of_256_bits(), inputs);
    const interp::RealOutputs roughly = interp::real_outputs(graph, narrow);
    const auto reference = interp::evaluate_unrounded(graph, tensors);
    for (const auto& [name, values] : interp::real_outputs(graph, wide)) {
      for (std::size_t at = 0; at < values.size(); ++at) {
        const interp::Enclosure outer = narrow.numbers().enclosure(roughly.at(name)[at].number);
        const interp::Enclosure inner = wide.numbers().enclosure(values[at].number);
        if (!values[at].is_finite() || !std::isfinite(outer.radius)) continue;
        RC_ASSERT(std::abs(outer.value - inner.value) <= outer.radius + inner.radius + std::abs(inner.value) * 0x1p-52);
        ++elements;
        near += std::abs(reference.at(name)[at] - inner.value) <= 1e-3 * (1 + std::abs(inner.value)) ? 1 : 0;
      }
    }
  });
  // Where terms cancel, F32 itself is far off.
  EXPECT_GT(near, elements * 99 / 100);
}

TEST(ExactArithmetic, ACompiledGraphIsTheSameFunction) {
  const Verifier verifier;
  check_property(300, [&] {
    const Case content = any_graph();
    Program compiled;
    try {
      compiled = run_pipeline(content.program, pipeline_of(content, verifier), content.allowed);
    } catch (const DoesNotFit&) {
      RC_DISCARD("it does not fit");
    }
    const RealTest test = test_reals({content.program, compiled, {}, content.seed});
    if (test.finding) RC_FAIL(test.finding->story + to_text(content.program));
    RC_ASSERT(test.doubt.empty());
  });
}

// This is why a pair that differs only in its plan is not run.
TEST(ExactArithmetic, APlanChangesNoValueAndNoPathOfOne) {
  check_property(200, [&] {
    const Graph graph = std::get<Graph>(any_graph().program);
    const auto planned = unless_refused<DoesNotFit>([&] { return plan(graph); });
    RC_PRE(planned.has_value());
    RC_ASSERT(differ_only_in_plan(graph, *planned));
    const interp::RealInputs none;
    interp::Reals reals(interp::prime_field(test_seed()), none);
    const interp::RealOutputs expected = interp::real_outputs(graph, reals);
    for (const auto& [name, values] : interp::real_outputs(*planned, reals)) {
      for (std::size_t at = 0; at < values.size(); ++at) {
        const interp::Real was = expected.at(name)[at];
        RC_ASSERT(was.kind == values[at].kind);
        RC_ASSERT(!was.is_finite() || reals.sub(was, values[at]).kind == interp::Real::Kind::Zero);
        RC_ASSERT(was.through_f16 == values[at].through_f16 && was.through_f8 == values[at].through_f8);
      }
    }
  });
}

TEST(ExactArithmetic, TheSameOperationsWithAnotherFormulaAreAnotherFunction) {
  const auto with = [](const std::string& formula) {
    return parse_program("graph g\nkernel f(x) = " + formula + "\ninput x f16[4]\ny = call f x\noutput y");
  };
  const Program square = with("x * x");
  const Program twice = with("x + x");
  const Tensors weights;
  EXPECT_FALSE(test_reals({square, square, weights, 1}).finding);
  EXPECT_TRUE(test_reals({square, twice, weights, 1}).finding);
}

}  // namespace
}  // namespace tileproof
