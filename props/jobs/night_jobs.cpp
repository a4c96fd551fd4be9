
#include <fmt/format.h>

#include <algorithm>

#include "props/campaign/corpus.h"
#include "props/campaign/folder.h"
#include "props/campaign/nights.h"
#include "props/campaign/pool.h"
#include "props/cases/random.h"
#include "props/jobs/campaign_jobs.h"
#include "props/jobs/case_jobs.h"
#include "props/jobs/warning.h"

namespace tileproof {

std::string why_unsafe(const Program& program) {
  if (std::holds_alternative<Graph>(program)) return "";
  const Outcome outcome = check_thoroughly({program}, {});
  return verdict_of(outcome) == Verdict::Fail ? outcome.finding.headline : "";
}

void start_from(CampaignOptions& campaign, std::vector<Program> programs) {
  if (programs.empty()) return;
  std::map<std::uint64_t, Program> by_hash;
  for (Program& program : programs) {
    const std::uint64_t hash = hash_text(to_text(program));
    by_hash.emplace(hash, std::move(program));
  }
  std::uint64_t all = 0;
  for (auto& [hash, program] : by_hash) {
    all = random_at(all, hash);
    campaign.plan.starts.push_back(std::move(program));
  }
  campaign.identity.options["the hash of the programs to start from"] = fmt::format("{:016x}", all);
}

void build_on(CampaignOptions& campaign, Inheritance since) {
  for (const auto& [shape, text] : since.pool) {
    try {
      Program program = pool_program(text);
      if (const std::string cause = why_unsafe(program); !cause.empty()) throw InputError("it is not safe: " + cause);
      campaign.plan.starts.push_back(std::move(program));
    } catch (const InputError& error) {
      warn(fmt::format("a program in the pool of {} is left out: {}", since.folder, error.what()));
    }
  }
  campaign.identity.options[kSinceOption] = inheritance_hash(since);
  campaign.since = std::move(since);
}

void compare_with(CampaignReport& whole, Inheritance since, const PassOptions& passes,
                  const std::filesystem::path& out) {
  if (!whole.since.nights.empty()) {
    if (inheritance_hash(whole.since) == inheritance_hash(since)) return;
    throw InputError(fmt::format("the campaign built on the night that was in {}, and {} holds another",
                                 whole.since.folder, since.folder));
  }
  whole.since = std::move(since);
  if (whole.since.findings.empty()) return;
  PassOptions limited = passes;
  if (!limited.timeout) limited.timeout = kCampaignPassTimeout;
  const PassSetup setup = set_up_passes(limited, Workload::ManyPrograms);
  CampaignFolder folder(out, Keeping::Cases);
  for (EarlierFinding& earlier : whole.since.findings) {
    std::optional<FailingReplay> failing = recheck(earlier, setup.verifier);
    const auto is_it = [&](const FindingGroup& group) { return signature(group.finding) == failing->file.signature; };
    if (!failing || std::ranges::any_of(whole.findings, is_it)) continue;
    failing->group.known = earlier.known && earlier.signature == failing->file.signature;
    if (!out.empty()) failing->group.path = folder.save(failing->file, failing->group.finding);
    whole.findings.push_back(std::move(failing->group));
  }
}

}  // namespace tileproof
