#include "props/oracles/trials.h"

#include <fmt/format.h>

#include <algorithm>

#include "interp/exact.h"
#include "interp/graph_evaluator.h"
#include "props/cases/random.h"
#include "props/cases/trial_draws.h"
#include "sim/simulator.h"

namespace tileproof {
namespace {

constexpr int kElementsBounded = 4;

bool assumes_finite(const Program& program) {
  const auto* tiles = std::get_if<TileProgram>(&program);
  return tiles != nullptr && tiles->assumptions != Assumptions{};
}

}  // namespace

Trials::Trials(const Case& content, int count) : seed_(content.seed), had_trials_(count > 0) {
  // Where the assumption is only allowed, no pass need make it, so Inf and NaN stay in play.
  const bool finite = assumes_finite(content.program) || (content.target && assumes_finite(*content.target));
  for (int trial = 0; trial < count; ++trial)
    trials_.push_back(
        {draw_nth_trial(content.program, content.seed, trial, count, finite), !is_flood(trial, count, finite)});
}

std::optional<Finding> Trials::record(const Program& program) {
  for (Trial& trial : trials_) trial.expected.reset();
  source_.reset();
  return compare(program, {});
}

std::optional<Finding> Trials::bound_rounding(const Graph& planned) {
  std::optional<Finding> finding;
  std::uint64_t drawn = 0;
  const interp::Observer observe = [&](const Op& op, std::span<const HostTensor* const> operands,
                                       const HostTensor& result) {
    auto* check = op.sum_order ? interp::check_sum_error : nullptr;
    if (op.kind == OpKind::BiasGelu) check = interp::check_gelu_error;
    if (op.kind == OpKind::Attention) check = interp::check_attention_error;
    for (int sample = 0; sample < kElementsBounded && !finding && check != nullptr; ++sample) {
      const auto element = static_cast<std::int64_t>(random_at(seed_, drawn++) % element_count(op.type.shape));

      if (const auto cause = check(op, operands, result, element)) {
        finding = Finding{.kind = "rounding",
                          .writer = std::string(op_word(op.kind)),
                          .headline = "a result is further from its exact value than rounding allows",
                          .story = *cause + ".\n"};
      }
    }
  };
  for (Trial& trial : trials_) trial.expected = interp::evaluate(planned, trial.data.inputs, observe);
  return finding;
}

std::optional<Finding> Trials::run(Trial& trial, const Program& program, Sides sides) {
  Tensors outputs;
  if (const auto* tiles = std::get_if<TileProgram>(&program)) {
    interp::Execution execution =
        interp::interpret(*tiles, trial.data.inputs, trial.data.junk, trial.simulated && is_placed(*tiles));
    if (execution.fault)
      return explain_fault(*tiles, trial.data, execution, trial.expected ? &*trial.expected : nullptr, sides);
    trial.broke_assumption = execution.broke_assumption;
    if (trial.broke_assumption) return std::nullopt;
    trial.saturated = execution.saturated;
    trial.final_bytes = std::move(execution.final_bytes);
    outputs = std::move(execution.outputs);
  } else {
    outputs = interp::evaluate(std::get<Graph>(program), trial.data.inputs);
  }
  if (!trial.expected) {
    trial.expected = std::move(outputs);
  } else if (const auto difference = find_difference(*trial.expected, outputs)) {
    return explain_difference(program, trial.data, *trial.expected, outputs, *difference, sides);
  }
  return std::nullopt;
}

std::optional<Finding> Trials::compare(const Program& program, Sides sides) {
  const auto* tiles = std::get_if<TileProgram>(&program);
  // The promise of finite values is about the source's. A NaN that only the new program makes is no excuse for it.
  std::optional<Program> unexcused;
  if (tiles != nullptr && tiles->assumptions.finite_values && source_) {
    source_->assumptions.finite_values = true;
    std::erase_if(trials_, [&](const Trial& trial) {
      return interp::interpret(*source_, trial.data.inputs, trial.data.junk).broke_assumption;
    });
    std::get<TileProgram>(unexcused.emplace(program)).assumptions.finite_values = false;
  }
  for (Trial& trial : trials_) {
    if (auto finding = run(trial, unexcused ? *unexcused : program, sides)) return finding;
  }
  std::erase_if(trials_, [](const Trial& trial) { return trial.broke_assumption; });
  if (tiles != nullptr) source_ = *tiles;
  return std::nullopt;
}

std::optional<Finding> Trials::compare_simulator(const TileProgram& program, const Engine& engine) {
  for (const Trial& trial : trials_) {
    if (!trial.simulated) continue;
    sim::Simulator simulator(program, {.junk = trial.data.junk});
    simulator.load(trial.data.inputs);
    simulator.run();
    const interp::Execution run =
        engine ? engine(program, trial.data)
               : interp::Execution{.outputs = simulator.outputs(), .saturated = simulator.saturated()};
    for (std::size_t index = 0; index < program.buffers.size(); ++index) {
      const std::vector<std::uint8_t>& interpreted = trial.final_bytes[index];
      const auto simulated = engine ? std::span(run.final_bytes[index]) : simulator.bytes(buffer_id(index));
      if (std::equal(interpreted.begin(), interpreted.end(), simulated.data(), simulated.data() + simulated.size()))
        continue;
      const auto [ours, theirs] = std::ranges::mismatch(interpreted, simulated);
      if (ours != interpreted.end()) {
        return explain_disagreement(program, trial.data, {buffer_id(index), ours - interpreted.begin()}, *ours,
                                    *theirs);
      }
    }
    if (run.saturated != trial.saturated) {
      return Finding{.kind = "saturation",
                     .headline = "the simulator and the interpreter differ",
                     .story = fmt::format("The interpreter counts {} saturated values, and the simulator {}.\n",
                                          trial.saturated, run.saturated)};
    }
    if (const auto difference = find_difference(*trial.expected, run.outputs)) {
      return explain_difference(program, trial.data, *trial.expected, run.outputs, *difference,
                                {"in the interpreter", "in the simulator"});
    }
  }
  return std::nullopt;
}

}  // namespace tileproof
