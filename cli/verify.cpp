#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "cli/shared/installed.h"
#include "cli/shared/models.h"
#include "cli/shared/options.h"
#include "cli/shared/output.h"
#include "cli/shared/progress.h"
#include "compiler/io/files.h"
#include "props/campaign/corpus.h"
#include "props/campaign/folder.h"
#include "props/campaign/nights.h"
#include "props/jobs/campaign_jobs.h"
#include "props/oracles/foreign_compiler.h"

namespace tileproof::cli {
namespace {

std::string folder_of(const VerifyOptions& options) { return options.out.value_or("findings"); }

CasePlan plan_of(const VerifyOptions& options) {
  constexpr std::chrono::seconds kUsualTime{30};
  CasePlan plan{.seed = options.seed ? *options.seed : std::random_device()(),
                .cases = options.cases,
                .families = options.families};
  check_family_names(plan.families);
  plan.validate_every = options.validate_every.value_or(kUsualValidateEvery);
  plan.machine = read_machine(options.machine);
  if (options.time || !options.cases) plan.time = options.time.value_or(kUsualTime);
  if (options.shard.empty()) return plan;
  const std::size_t slash = options.shard.find('/');
  if (slash != std::string::npos) {
    plan.shard = parse_count(options.shard.substr(0, slash), "--shard");
    plan.shards = parse_count(options.shard.substr(slash + 1), "--shard");
  }
  if (slash == std::string::npos || plan.shard >= plan.shards || plan.shards > std::uint64_t{1} << 20) {
    throw InputError(fmt::format("--shard takes I/N with I from 0 to N-1, not '{}'", options.shard));
  }
  return plan;
}

std::set<std::string> known_faults(const VerifyOptions& options) {
  const OutsideOptions& outside = options.passes.outside;
  const std::vector under_test(outside.mlir_opt ? 1 : 0, outside.name.value_or(std::string(kMlirPass)));
  if (!options.corpus.empty()) return known_signatures(options.corpus, under_test);
  const std::filesystem::path corpus = default_corpus();
  return std::filesystem::is_directory(corpus) ? known_signatures(corpus, under_test) : std::set<std::string>{};
}

/// `--family` takes every word that follows it, so a file may have ended up there.
VerifyOptions with_paths_apart(VerifyOptions options) {
  const std::vector<std::string_view> known = family_names();
  const auto paths = std::ranges::stable_partition(options.families, [&](const std::string& word) {
    return std::ranges::count(known, word) > 0 || !is_there(word);
  });
  options.paths.insert(options.paths.end(), paths.begin(), paths.end());
  options.families.erase(paths.begin(), paths.end());
  return options;
}

/// A campaign's record holds all that it took over, so resuming does not need the earlier folder.
Inheritance inheritance_of(const VerifyOptions& options) {
  if (!options.since.empty()) {
    require_apart(options.since, folder_of(options));
    return read_earlier_night(options.since);
  }
  std::optional<CampaignReport> resumed = options.resume ? read_campaign(folder_of(options)) : std::nullopt;
  return resumed ? std::move(resumed->since) : Inheritance{};
}

/// What a resumed campaign is not told again, it takes from its folder. What it is told must agree with that.
VerifyOptions with_earlier_options(VerifyOptions options) {
  std::optional<CampaignReport> earlier = options.resume ? read_campaign(folder_of(options)) : std::nullopt;
  if (options.resume && !earlier)
    fmt::print(stderr, "{} holds no campaign yet, so this one starts from the beginning\n", folder_of(options));
  if (!earlier) return options;
  std::map<std::string, std::string>& saved = earlier->identity.options;
  const auto text = [](std::string& given, const std::string& earlier_text) {
    if (given.empty()) given = earlier_text;
  };
  const auto count = [&](std::optional<std::uint64_t>& given, const std::string& name) {
    if (!given && !saved[name].empty()) given = parse_count(saved[name], name);
  };
  options.seed = options.seed.value_or(earlier->seed);
  count(options.cases, "--cases");
  count(options.validate_every, "--validate-every");
  if (!options.time) options.time = parse_time(saved["--time"], "--time");
  if (!options.passes.timeout) options.passes.timeout = parse_time(saved["--pass-timeout"], "--pass-timeout");
  text(options.passes.outside.after, saved["--after"]);
  text(options.passes.under_test, saved["--pass"]);
  text(options.shard, fmt::format("{}/{}", earlier->shard, earlier->shards));
  if (options.families.empty() && !saved["--family"].empty()) options.families = split_at_commas(saved["--family"]);
  return options;
}

/// With the options that a folder does not record.
std::string resuming_command(const std::filesystem::path& folder, const VerifyOptions& options) {
  std::string command = "tileproof verify --resume --out " + shell_path(folder);
  for (const std::string& path : options.paths) command += ' ' + shell_path(path);
  if (!options.machine.empty()) command += " --machine " + shell_path(options.machine);
  const TextStyle style = text_style(options.passes, options.corpus);
  return command + style.corpus_option + style.pass_options;
}

/// Nothing has been checked, so there is no verdict to print or to write.
Exit report_begun(const CampaignReport& report, bool json) {
  std::string text;
  for (const std::string& note : report.notes) text += note + '\n';
  print_answer(json, {TILEPROOF_MEMBERS(report, seed, notes)}, text);
  return Exit::Holds;
}

}  // namespace

Exit verify_command(const VerifyOptions& typed, bool json) {
  const VerifyOptions options = with_earlier_options(with_paths_apart(typed));
  if (options.begin && (options.resume || !options.out))
    throw InputError("--begin records a new campaign, so it needs --out and takes no --resume");
  CampaignOptions campaign{plan_of(options), job_count(options.jobs), folder_of(options), known_faults(options)};
  PassOptions passes = options.passes;
  if (!passes.timeout) passes.timeout = kCampaignPassTimeout;
  const PassSetup setup = set_up_passes(passes, Workload::ManyPrograms);
  put_under_test(campaign.plan, setup);
  if (std::filesystem::exists(campaign.out) && !std::filesystem::is_directory(campaign.out))
    throw InputError(fmt::format("--out takes a folder, and {} is a file", campaign.out.string()));
  campaign.keeping = options.resume ? Keeping::Resume : (options.out ? Keeping::Always : Keeping::IfFindings);
  campaign.only_begin = options.begin;
  campaign.identity = identity_of(campaign.plan, setup);
  campaign.fail_fast = options.fail_fast;
  start_from(campaign, read_starts(options.paths, campaign.out));
  if (Inheritance since = inheritance_of(options); !since.nights.empty()) build_on(campaign, std::move(since));
  if (!options.begin) cut_starts(campaign.plan, setup);
  // Before anything can go wrong, so that even a campaign that is killed can be repeated.
  if (!options.seed) fmt::print(stderr, "seed {}\n", campaign.plan.seed);
  CampaignReport report =
      with_progress(campaign, [&](const CampaignOptions& watched) { return run_campaign(watched, setup.verifier); });
  if (options.begin) return report_begun(report, json);
  note_unseen(report, campaign.known);
  if (!report.finished && !report.folder.empty())
    report.notes.push_back("To go on: " + resuming_command(report.folder, options));
  return publish(report, report.folder, text_style(options.passes, options.corpus), json);
}

}  // namespace tileproof::cli
