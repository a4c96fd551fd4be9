#include "props/jobs/run_job.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/formula.h"
#include "compiler/ir/step_queries.h"
#include "interp/graph/graph_evaluator.h"
#include "interp/numbers/numbers.h"
#include "props/findings/listing.h"
#include "props/oracles/explain.h"
#include "props/process/system.h"
#include "props/report/text_report.h"
#include "sim/simulator.h"

namespace tileproof {
namespace {

/// The parameters are loaded once, and the inputs for each run.
Execution simulate(const RunRequest& request, const TrialData& data) {
  const TileProgram& program = request.program;
  const auto start = std::chrono::steady_clock::now();
  request.progress("loading");
  sim::Simulator simulator(program, {request.threads, data.junk});
  simulator.load(data.inputs);
  Execution run{.load_seconds = seconds_since(start)};
  Tensors inputs;
  for (const Port& port : program.inputs) {
    if (port.role == Role::Input && request.runs > 1) inputs[port.name] = data.inputs.at(port.name);
  }
  for (int count = 1; count <= request.runs && !run.first_to_differ; ++count) {
    if (count > 1) simulator.load(inputs);
    request.progress(fmt::format("run {} of {}", count, request.runs));
    const auto begun = std::chrono::steady_clock::now();
    simulator.run();
    run.execute_seconds += (seconds_since(begun) - run.execute_seconds) / count;
    Tensors outputs = simulator.outputs();
    if (count > 1 && outputs != run.outputs) run.first_to_differ = count;
    run.outputs = std::move(outputs);
  }
  run.saturated = simulator.saturated();
  return run;
}

Execution interpret(const TileProgram& program, const TrialData& data) {
  const auto start = std::chrono::steady_clock::now();
  interp::Execution execution = interp::interpret(program, data.inputs, data.junk);
  Execution run{.execute_seconds = seconds_since(start),
                .saturated = execution.saturated,
                .broke_assumption = execution.broke_assumption};
  if (execution.fault) {
    run.finding = explain_fault(program, data, execution, nullptr, {});
    run.finding->blame = Party::Source;
    run.finding->listing = listing(program);
  }
  run.outputs = std::move(execution.outputs);
  return run;
}

/// `rounding_error` gives the relative error that rounding alone makes in the reference. It is asked only if the output
/// seems wrong.
Comparison compare(std::string_view against, const Accuracy& accuracy, PassRule rule,
                   const std::function<double()>& rounding_error = {}) {
  Verdict verdict = Verdict::Pass;
  std::string causes;
  if (rule == PassRule::Cosine) causes += fmt::format("; this FP8 model passes at {}", kLeastCosine);
  if (!meets_published_rule(accuracy, rule)) {
    verdict = Verdict::Fail;
    if (rule == PassRule::EachElement)
      causes += fmt::format("; {} values are off by more than 0.03 + 5%", grouped(accuracy.beyond_tolerance));
  } else if (!is_in_proportion(accuracy, rule)) {
    // Terms that cancel leave an output that is mostly rounding, in the reference too.
    const bool is_noise = rounding_error && rounding_error() > kMostRelativeError;
    verdict = is_noise ? Verdict::Unknown : Verdict::Fail;
    causes += fmt::format("; the error is {:.0f}% of an output's size", 100 * accuracy.relative_error);
    if (accuracy.out_of_proportion > 0)
      causes += fmt::format(", and {} values are far off for that size", grouped(accuracy.out_of_proportion));
    if (is_noise) causes += ", but rounding alone moves the reference too far to judge by";
  }
  if (accuracy.not_finite > 0) {
    // Equal NaNs agree, but show nothing.
    if (verdict == Verdict::Pass) verdict = Verdict::Unknown;
    causes += fmt::format("; {} of {} values are not finite", grouped(accuracy.not_finite), grouped(accuracy.elements));
  }
  return {against, accuracy, verdict, causes};
}

void check_graph(RunResult& result, const RunRequest& request, const Tensors& on_device) {
  const Graph& graph = std::get<Graph>(request.model);
  const Tensors& outputs = result.execution.outputs;
  const auto unrounded = [&] {
    return interp::evaluate_unrounded(std::get<Graph>(request.as_written), request.inputs_as_written);
  };
  const auto is_f8 = [](const Op& op) { return op.type.element.format == Format::F8; };
  if (std::ranges::any_of(graph.ops, is_f8)) result.unrounded = measure_accuracy(outputs, unrounded());
  result.checked_unrounded = is_deep_in_f8(graph);
  if (result.checked_unrounded) {
    result.check = compare("plain F32, with nothing rounded", *result.unrounded, PassRule::Cosine);
    return;
  }
  const Reference reference = interp::evaluate_reference(graph, on_device);
  const auto rounding_error = [&] {
    Tensors rounded;
    for (const auto& [name, values] : reference)
      rounded[name] = interp::from_doubles(outputs.at(name).type, std::vector<double>(values.begin(), values.end()));
    return measure_accuracy(rounded, unrounded()).relative_error;
  };
  result.check =
      compare("the F32 reference", measure_accuracy(outputs, reference), PassRule::EachElement, rounding_error);
}

/// Someone else's values are not rounded to FP8, so the published rule for such a reference applies.
Comparison expectation(const Tensors& outputs, const RunRequest& request) {
  const auto is_f8 = [](const Buffer& buffer) { return buffer.storage.element.format == Format::F8; };
  return compare("the expected values", measure_accuracy(outputs, request.expected),
                 std::ranges::any_of(request.program.buffers, is_f8) ? PassRule::Cosine : PassRule::EachElement);
}

const Opaque* find_opaque_call(const TileProgram& program) {
  for (const Opaque* call : all_steps<Opaque>(program)) {
    if (formula_of(program.machine, call->name) == nullptr) return call;
  }
  return nullptr;
}

std::optional<Verdict> verdict_on(const RunResult& result, const RunRequest& request) {
  Verdict verdict = result.execution.broke_assumption ? Verdict::Unknown : Verdict::Pass;
  if (result.execution.finding || result.execution.first_to_differ || result.engines_differ) verdict = Verdict::Fail;
  if (result.check) verdict = worse(verdict, result.check->verdict);
  if (result.expectation) verdict = worse(verdict, result.expectation->verdict);
  const bool claims = result.check || result.expectation || request.runs > 1;
  return claims || verdict != Verdict::Pass ? std::optional(verdict) : std::nullopt;
}

}  // namespace

RunResult run_program(RunRequest request) {
  const TrialData data{std::move(request.inputs), sim::Options{}.junk};
  const bool on_simulator = !request.on_interpreter;
  RunResult result{on_simulator ? simulate(request, data) : interpret(request.program, data)};
  Execution& execution = result.execution;
  const bool is_graph = std::holds_alternative<Graph>(request.model);
  if (request.check && !is_graph && !execution.finding) {
    const Execution other = on_simulator ? interpret(request.program, data) : simulate(request, data);
    const Execution& interpreted = on_simulator ? other : execution;
    const Execution& simulated = on_simulator ? execution : other;
    if (on_simulator)
      std::tie(execution.finding, execution.broke_assumption) = std::tie(other.finding, other.broke_assumption);
    if (!execution.finding) {
      result.check = compare("the other engine", measure_accuracy(simulated.outputs, as_reference(interpreted.outputs)),
                             PassRule::EachElement);
      result.engines_differ = !execution.broke_assumption && simulated.outputs != interpreted.outputs;
    }
  }
  if (!execution.finding) {
    request.on_outputs(execution.outputs);
    if (request.check && is_graph) {
      request.progress("computing the F32 reference");
      check_graph(result, request, data.inputs);
    }
    if (!request.expected.empty()) result.expectation = expectation(execution.outputs, request);
  }
  // Both engines give such a call the same meaningless bytes.
  if (const Opaque* call = find_opaque_call(request.program); call != nullptr && result.check) {
    result.check->verdict = worse(result.check->verdict, Verdict::Unknown);
    result.check->causes +=
        fmt::format("; '{}' has no values of its own until a 'kernel' line gives its formula", call->name);
  }
  result.verdict = verdict_on(result, request);
  return result;
}

}  // namespace tileproof
