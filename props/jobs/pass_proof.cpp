#include "props/jobs/pass_proof.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/lists.h"
#include "props/generators/families.h"
#include "props/jobs/campaign_jobs.h"
#include "props/jobs/warning.h"

namespace tileproof {
namespace {

/// The pass, after whatever must run before it and the pass that `--after` names.
std::vector<std::string> shortest_pipeline(const Pass& pass, const std::string& after, bool for_graph) {
  if (pass.stage == Stage::Source) return {pass.name};
  std::vector<std::string> names;
  if (takes_graph(stage_after(after))) {
    if (pass.level != kOutsideLevel) return shortest_pipeline(pass, "", for_graph);
    return join_passes({after}, {.passes = {pass.name}, .after = after});
  }
  const std::string& lowering = required_pass(Stage::Lower).name;
  const std::string& placement = required_pass(Stage::Place).name;
  if (for_graph && pass.stage > Stage::Plan) names.push_back(required_pass(Stage::Plan).name);
  if (for_graph && pass.stage > Stage::Lower) names.push_back(lowering);
  if (pass.after_placement && after != placement) names.push_back(placement);
  if (!after.empty() && after != lowering) names.push_back(after);
  names.push_back(pass.name);
  return names;
}

CasePlan enumeration(const Pass& pass, const std::string& after) {
  const bool of_graphs = takes_graph(pass.stage);
  return {.cases = small_scope_size(of_graphs), .validate_every = 1, .source = [=](std::uint64_t index) -> Generated {
            std::optional<Program> program = small_scope_program(of_graphs, index);
            if (!program) return {.safety = Safety::IllTyped};
            return {{std::move(*program), shortest_pipeline(pass, after, of_graphs)}, "", Safety::NotKnown};
          }};
}

void conclude(PassProof& proof, const std::string& name) {
  bool failed = proof.enumerated.verdict == Verdict::Fail || proof.generated.verdict == Verdict::Fail;
  for (const auto& [rule, result] : proof.rules) {
    failed = failed || result.outcome.result == Result::Fail;
    if (result.outcome.result != Result::Pass && result.outcome.result != Result::Fail)
      proof.reason = fmt::format("the rule {} is not proved", rule);
  }
  for (const CampaignReport* report : {&proof.enumerated, &proof.generated}) {
    if (!report->internal_faults.empty()) throw InternalError(report->internal_faults[0].reason);
    if (!report->reason.empty()) proof.reason = report->reason;
    if (report->tally.unknown > 0)
      proof.reason = fmt::format("{} programs could be neither validated nor refuted", report->tally.unknown);
  }
  if (proof.enumerated.tally.fired[name] + proof.generated.tally.fired[name] == 0)
    proof.reason = "the pass was not exercised: it changed no program";
  proof.verdict = failed ? Verdict::Fail : (proof.reason.empty() ? Verdict::Pass : Verdict::Unknown);
}

/// The enumeration's case stands for a signature, unless the other campaign has since written its own to that file.
void drop_repeats(std::vector<FindingGroup>& enumerated, std::vector<FindingGroup>& generated) {
  const auto signature_of = [](const FindingGroup& group) { return signature(group.finding); };
  std::erase_if(enumerated, [&](const FindingGroup& group) {
    return !group.path.empty() && std::ranges::count(generated, group.path, &FindingGroup::path) > 0;
  });
  std::erase_if(generated, [&](const FindingGroup& group) {
    return std::ranges::count(enumerated, signature_of(group), signature_of) > 0;
  });
}

const Pass& pass_to_prove(const PassSetup& setup) {
  const std::string& named = setup.options.under_test;
  const std::vector<std::string>& outside = setup.joining.passes;
  if (named.empty() && outside.size() != 1)
    throw InputError("prove takes a file, --lemmas, or one pass by --pass NAME");
  const Pass& pass = find_pass(named.empty() ? outside[0] : named, setup.verifier.passes);
  for (const std::string& other : outside) {
    if (other != pass.name && other != setup.joining.after)
      warn(fmt::format("only '{}' is proved; '{}' is not run", pass.name, other));
  }
  return pass;
}

std::vector<Rule> rules_of(const Pass& pass, const OutsideOptions& outside) {
  auto rules = map_each(pass.rules, [](std::string_view text) { return parse_rule(text, "<built-in rule>"); });
  for (const std::string& file : outside.rules) {
    if (Rule rule = read_rule(file); rule.name == pass.name) rules.push_back(std::move(rule));
  }
  return rules;
}

}  // namespace

PassProof prove_pass(const PassSetup& setup, CampaignOptions options) {
  const Verifier& verifier = setup.verifier;
  const Pass& pass = pass_to_prove(setup);
  PassProof proof{.pass = pass, .scope = small_scope_bounds(takes_graph(pass.stage))};
  const std::vector<Rule> rules = rules_of(pass, setup.options.outside);
  for (const Rule& rule : rules)
    proof.rules.emplace_back(rule.name, prove_rule_isolated(rule, pass.may_round, verifier));

  CasePlan drawn = options.plan;
  if (takes_graph(pass.stage) && pass.level >= kOutsideLevel) drawn.families = families_for(pass, drawn.families);
  options.plan = enumeration(pass, setup.joining.after);
  if (drawn.time) options.plan.time = (*drawn.time + std::chrono::milliseconds(1)) / 2;
  proof.enumerated = run_campaign(options, verifier);
  proof.enumerated_all = proof.enumerated.done.next >= options.plan.cases;
  if (drawn.time) {
    const auto spent =
        std::chrono::floor<std::chrono::milliseconds>(std::chrono::duration<double>(proof.enumerated.seconds));
    *drawn.time -= std::min(spent, *drawn.time / 2);
  }

  const InstanceSource instances = pass.level == kOutsideLevel ? rule_cases(rules, drawn.machine) : nullptr;
  options.plan = {.seed = drawn.seed,
                  .cases = drawn.cases,
                  .time = drawn.time,
                  .validate_every = 1,
                  .source = [&](std::uint64_t index) {
                    // A pass on graphs has no use for the families that are tile programs.
                    for (std::uint64_t attempt = 0;; ++attempt) {
                      const auto instance = instances ? instances(drawn.seed, index) : std::nullopt;
                      Generated generated =
                          instance ? *instance
                                   : generate_case(drawn.seed + (attempt << 32), index, drawn.families, drawn.machine);
                      const bool is_graph = std::holds_alternative<Graph>(generated.content.program);
                      if (!is_graph && takes_graph(pass.stage)) continue;
                      generated.content.passes = shortest_pipeline(pass, setup.joining.after, is_graph);
                      return generated;
                    }
                  }};
  proof.generated = run_campaign(options, verifier);
  drop_repeats(proof.enumerated.findings, proof.generated.findings);
  conclude(proof, pass.name);
  return proof;
}

}  // namespace tileproof
