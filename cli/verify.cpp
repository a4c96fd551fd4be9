#include <fmt/format.h>

#include <random>

#include "cli/models.h"
#include "cli/options.h"
#include "cli/output.h"
#include "props/campaign/corpus.h"

namespace tileproof::cli {
namespace {

CasePlan plan_of(const Arguments& arguments) {
  constexpr std::chrono::seconds kUsualTime{30};
  // Validation then takes about half of the time.
  constexpr std::uint64_t kValidateEvery = 8;
  CasePlan plan{.seed = arguments.seed ? *arguments.seed : std::random_device()(),
                .cases = arguments.cases,
                .families = arguments.families};
  check_family_names(plan.families);
  plan.validate_every = arguments.validate_every.value_or(kValidateEvery);
  plan.machine = machine_of(arguments);
  plan.joining = joining_of(arguments);
  if (!arguments.time.empty() || !arguments.cases) plan.time = parse_time(arguments.time, "--time", kUsualTime);
  if (arguments.shard.empty()) return plan;
  const std::size_t slash = arguments.shard.find('/');
  if (slash != std::string::npos) {
    plan.shard = parse_count(arguments.shard.substr(0, slash), "--shard");
    plan.shards = parse_count(arguments.shard.substr(slash + 1), "--shard");
  }
  if (slash == std::string::npos || plan.shard >= plan.shards || plan.shards > std::uint64_t{1} << 20) {
    throw InputError(fmt::format("--shard takes I/N with I from 0 to N-1, not '{}'", arguments.shard));
  }
  return plan;
}

std::set<std::string> known_signatures(const Arguments& arguments) {
  std::set<std::string> known;
  if (arguments.corpus.empty() && !std::filesystem::is_directory("corpus")) return known;
  for (const CorpusEntry& entry : read_corpus(arguments.corpus.empty() ? "corpus" : arguments.corpus)) {
    if (!entry.file.known.empty()) known.insert(entry.file.signature);
  }
  return known;
}

Json::Object report_json(const CampaignReport& report) {
  Json::Object passes;
  for (const auto& [name, fired] : report.tally.fired) passes.emplace_back(name, Json::Object{{"fired", fired}});
  Json::Array findings;
  for (const FindingGroup& group : report.findings) findings.emplace_back(group_json(group));
  Json::Array internal;
  for (const InternalFault& fault : report.internal_faults)
    internal.emplace_back(Json::Object{{"index", fault.case_index}, {"reason", fault.reason}});
  const Tally& tally = report.tally;
  return {{"verdict", verdict_word(report.verdict)},
          {"reason", report.reason},
          {"seed", report.seed},
          {"cases", tally.cases},
          {"seconds", report.seconds},
          {"families", tally.families},
          {"did_not_fit", tally.did_not_fit},
          {"broke_assumption", tally.broke_assumption},
          {"unknown", tally.unknown},
          {"validated", tally.validated},
          {"obligations", tally.obligations},
          {"passes", passes},
          {"findings", findings},
          {"internal_faults", internal}};
}

}  // namespace

Exit verify_command(const Arguments& arguments) {
  CampaignOptions options{plan_of(arguments), job_count(arguments), arguments.out, known_signatures(arguments)};
  const Verifier verifier = verifier_of(arguments, std::chrono::seconds(10));
  if (std::filesystem::exists(options.out) && !std::filesystem::is_directory(options.out)) {
    throw InputError(fmt::format("--out takes a folder, and {} is a file", arguments.out));
  }
  // Before anything can go wrong, so that even a campaign that is killed can be repeated.
  if (!arguments.seed) fmt::print(stderr, "seed {}\n", options.plan.seed);
  const CampaignReport report = with_progress([&](const auto& on_progress) {
    options.on_progress = on_progress;
    return run_campaign(options, verifier);
  });
  if (arguments.json) {
    print_json(report_json(report));
  } else {
    print(campaign_text(report, text_style(arguments)));
  }
  return report.internal_faults.empty() ? exit_of(report.verdict) : Exit::InternalFault;
}

}  // namespace tileproof::cli
