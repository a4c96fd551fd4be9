#include "props/cases/random.h"
#include "props/generators/rule_instances.h"
#include "props/jobs/campaign_jobs.h"
#include "props/jobs/rule_proofs.h"

namespace tileproof {
namespace {

/// The solver comes last, so that the cases seldom depend on its version.
std::optional<RuleDraw> first_instance(const Rule& rule) {
  constexpr std::chrono::seconds kSolverTime{10};
  if (auto values = draw_rule_values(rule, 0)) return values;
  auto values = smt::find_application(rule, rule_question(false), {.timeout = kSolverTime});
  return values && instantiate(rule, *values) ? values : std::nullopt;
}

}  // namespace

InstanceSource rule_cases(const std::vector<Rule>& rules, const std::optional<Machine>& machine) {
  std::vector<std::pair<Rule, RuleDraw>> starts;
  for (const Rule& rule : rules) {
    if (auto values = first_instance(rule)) starts.emplace_back(rule, std::move(*values));
  }
  if (starts.empty()) return {};
  return [starts, machine](std::uint64_t seed, std::uint64_t index) -> std::optional<Generated> {
    // Not by turns, or a shard of every second case would see no instances.
    const std::uint64_t stream = random_at(random_at(seed, 1), index);
    if (random_at(stream, 0) % 2 == 0) return std::nullopt;
    const auto& [rule, start] = starts[random_at(stream, 1) % starts.size()];
    Generated out = draw_rule_case(rule, random_at(stream, 2), start);
    if (out.safety == Safety::IllTyped) return std::nullopt;
    if (!rule.graph && random_at(stream, 3) % 2 == 0) out.content.passes = {required_pass(Stage::Place).name};
    if (!machine) return out;
    std::visit(
        [&](auto& form) {
          const std::vector<FormulaKernel> kernels = form.machine.kernels;
          form.machine = *machine;
          form.machine.kernels = kernels;
        },
        out.content.program);
    return find_defect(out.content.program) ? std::nullopt : std::optional(std::move(out));
  };
}

}  // namespace tileproof
