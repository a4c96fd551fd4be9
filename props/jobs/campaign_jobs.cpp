#include "props/jobs/campaign_jobs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/io/files.h"
#include "props/campaign/corpus.h"
#include "props/campaign/folder.h"
#include "props/campaign/mlir_cases.h"
#include "props/campaign/nights.h"
#include "props/campaign/pool.h"
#include "props/campaign/record.h"
#include "props/campaign/verdict.h"
#include "props/cases/random.h"
#include "props/report/data_report.h"
#include "props/report/html_report.h"
#include "props/search/starts.h"

namespace tileproof {
namespace {

namespace fs = std::filesystem;

NightChecks night_checks(const fs::path& out, const std::vector<std::string>& shards) {
  std::vector<fs::path> folders{out};
  for (const std::string& given : shards) {
    folders.emplace_back(given);
    std::ranges::copy(entries_of(given), std::back_inserter(folders));
  }
  std::sort(folders.begin() + 1, folders.end());
  return read_night_checks(folders);
}

/// A hash, because a campaign folder records no command to execute.
std::string outside_identity(const OutsideOptions& outside) {
  std::string text = command_text(outside);
  for (const std::string& rule : outside.rules) text += read_file(rule, FileKind::Text);
  if (outside.plugin && std::filesystem::is_regular_file(*outside.plugin)) text += read_file(*outside.plugin);
  return text.empty() ? "" : fmt::format("{:016x}", hash_text(text));
}

bool is_about_graphs(const CasePlan& plan, const PassSetup& setup) {
  return joins_graphs(plan.joining) ||
         (!plan.aimed_at.empty() && takes_graph(find_pass(plan.aimed_at, setup.verifier.passes).stage));
}

}  // namespace

void put_under_test(CasePlan& plan, const PassSetup& setup) {
  if (setup.verifier.mlir && !setup.options.under_test.empty())
    throw InputError("--pass follows a built-in pass, and with --mlir-opt none runs");
  plan.joining = setup.joining;
  plan.aimed_at = setup.options.under_test;
  plan.has_slow_pass = setup.options.outside.command && !setup.options.outside.server;
  const std::vector<Rule> rules = map_each(setup.options.outside.rules, read_rule);
  if (plan.families.empty()) plan.instances = rule_cases(rules, plan.machine);
  if (!is_about_graphs(plan, setup)) return;
  plan.families = plan.joining.passes.empty()
                      ? families_for(find_pass(plan.aimed_at, setup.verifier.passes), std::move(plan.families))
                      : graph_families(std::move(plan.families));
}

void cut_starts(CasePlan& plan, const PassSetup& setup) {
  plan.starts = in_small_pieces(std::move(plan.starts), plan.seed, !is_about_graphs(plan, setup));
  if (setup.mlir) plan.source = mlir_cases(plan, *setup.mlir, setup.options.outside.may_round);
}

Identity identity_of(const CasePlan& plan, const PassSetup& setup) {
  const auto seconds = [](std::chrono::milliseconds time) {
    return fmt::format("{}s", std::chrono::duration<double>(time).count());
  };
  return {build_identity(),
          {{"--cases", plan.cases ? std::to_string(*plan.cases) : ""},
           {"--time", plan.time ? seconds(*plan.time) : ""},
           {"--family", fmt::format("{}", fmt::join(plan.families, ","))},
           {"--validate-every", std::to_string(plan.validate_every)},
           {"--pass-timeout", seconds(setup.verifier.pass_timeout)},
           {"--after", plan.joining.after},
           {"--pass", plan.aimed_at},
           {"--may-round", setup.options.outside.may_round ? "yes" : ""},
           {"the hash of --machine",
            plan.machine ? fmt::format("{:016x}", hash_text(to_text(TileProgram{.machine = *plan.machine}))) : ""},
           {"the version of MLIR", setup.mlir ? std::to_string(setup.mlir->version()) : ""},
           {"the hash of the outside passes", outside_identity(setup.options.outside)}}};
}

void note_unseen(CampaignReport& report, const std::set<std::string>& known) {
  std::set<std::string> unseen = known;
  for (const FindingGroup& group : report.findings) unseen.erase(signature(group.finding));
  for (const std::string& fault : unseen)
    report.notes.push_back(
        fmt::format("No case showed the known fault {}; 'tileproof corpus run' says if it is fixed.", fault));
}

CampaignReport merge_folders(const std::vector<std::string>& folders) {
  std::vector<CampaignReport> shards;
  std::set<std::string> empty;
  for (const std::string& folder : folders) {
    std::vector<CampaignReport> found = campaigns_in(folder);
    if (found.empty()) empty.insert(folder);
    std::ranges::move(found, std::back_inserter(shards));
  }
  const std::string nothing = fmt::format("there is no campaign in {}", fmt::join(empty, ", "));
  if (shards.empty()) throw InputError(nothing + "; 'tileproof verify --out DIR' keeps one");
  CampaignReport whole = merge_shards(std::move(shards));
  // A shard that never started has left no folder.
  if (!empty.empty()) whole.cut_short += (whole.cut_short.empty() ? "" : "; ") + nothing;
  return whole;
}

void conclude_merged(CampaignReport& whole, const fs::path& corpus) {
  if (!corpus.empty()) {
    const std::set<std::string> known = known_signatures(corpus, whole.under_test);
    mark_known(whole, known);
    note_unseen(whole, known);
  }
  conclude(whole);
}

bool write_reports(CampaignReport& report, const fs::path& folder, const TextStyle& style,
                   const std::vector<std::string>& shards) {
  try {
    make_folder(folder);
    // If one cannot be written, an older one must not pass for it.
    std::error_code ignored;
    for (const char* name : {kJsonFile, kJunitFile, kHtmlFile}) fs::remove(folder / name, ignored);
    if (!shards.empty()) {
      write_file(folder / kNightFile, inheritance_text(hand_on(report)));
      write_pool(folder, kept_pool(report));
    }
    write_file(folder / kHtmlFile, campaign_html(report, style, night_checks(folder, shards)));
    write_file(folder / kJunitFile, campaign_junit(report, style));
    write_file(folder / kJsonFile, campaign_json(report));
    return true;
  } catch (const InputError& error) {
    // The findings are still printed, and a fault is still a fault.
    report.reason += (report.reason.empty() ? "" : "; ") + std::string(error.what());
    if (report.verdict == Verdict::Pass) report.verdict = Verdict::Unknown;
    return false;
  }
}

}  // namespace tileproof
