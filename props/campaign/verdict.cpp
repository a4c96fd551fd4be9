#include "props/campaign/verdict.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace tileproof {
namespace {

std::string reason_for_doubt(const CampaignReport& report) {
  if (!report.internal_faults.empty()) return "tileproof itself failed";
  if (!report.cut_short.empty()) return "the campaign was cut short: " + report.cut_short;
  if (!report.canary_caught) return "the planted canary was not caught, so these checks cannot be trusted";
  const Tally& tally = report.tally;
  const std::uint64_t left_alone = tally.declined + tally.unchanged;
  if (left_alone > 0 && left_alone == tally.cases && report.shards == 1) {
    return fmt::format("'{}' was not exercised: it {}", fmt::join(report.under_test, ","),
                       tally.unchanged == 0 ? "declined every program" : "changed no program");
  }
  // A fault ends its case, so a known one that every case shows would leave the passes after it unchecked.
  if (tally.passed == 0 && (left_alone == 0 || left_alone < tally.cases) &&
      std::ranges::all_of(report.findings, &FindingGroup::known))
    return "no case was checked to the end";
  // A placer that refuses every program leaves only the cases that never reach it.
  const std::uint64_t unfinished = tally.did_not_fit + tally.broke_assumption + tally.unknown;
  if (unfinished > (tally.cases - left_alone) / 2) return "most cases were not checked to the end";
  for (const std::string& pass : report.under_test) {
    if (entry_of(tally.evidence, pass).undecided > entry_of(tally.judged, pass))
      return fmt::format("most programs that '{}' changed were not checked to the end", pass);
  }
  return "";
}

/// The smallest case stands for a signature, and the earliest of those.
void add_finding(std::vector<FindingGroup>& groups, FindingGroup group) {
  const auto same = std::ranges::find(groups, signature(group.finding),
                                      [](const FindingGroup& other) { return signature(other.finding); });
  if (same == groups.end()) return groups.push_back(std::move(group));
  const auto rank = [](const FindingGroup& each) {
    return std::tuple(!each.shrunk, each.finding.steps, each.replayed, each.count == 0, each.first_case);
  };
  if (rank(group) < rank(*same)) std::swap(group, *same);
  same->count += group.count;
  same->known = same->known && group.known;
  same->unshrunk_signatures.merge(group.unshrunk_signatures);
}

/// Every shard replays every earlier finding, and one failure is enough.
void add_rechecks(std::vector<EarlierFinding>& sum, const std::vector<EarlierFinding>& more) {
  for (std::size_t index = 0; index < std::min(sum.size(), more.size()); ++index) {
    if (more[index].recheck > sum[index].recheck) sum[index] = more[index];
  }
}

std::string missing_text(const std::vector<CampaignReport>& shards) {
  constexpr std::size_t kMostNamed = 8;
  const std::uint64_t count = shards[0].shards;
  std::vector<std::uint64_t> named;
  for (std::uint64_t shard = 0; shard < count && named.size() < kMostNamed; ++shard) {
    if (!std::ranges::binary_search(shards, shard, {}, &CampaignReport::shard)) named.push_back(shard);
  }
  const std::uint64_t more = count - shards.size() - named.size();
  if (named.size() == 1) return fmt::format("shard {} of {} is missing", named[0], count);
  return fmt::format("shards {}{} of {} are missing", fmt::join(named, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "", count);
}

}  // namespace

void conclude(CampaignReport& report) {
  std::ranges::sort(report.findings, {}, [](const FindingGroup& group) {
    return std::tuple(group.count == 0, group.first_case, signature(group.finding));
  });
  std::ranges::sort(report.internal_faults, {}, &InternalFault::case_index);
  report.reason = reason_for_doubt(report);
  for (const std::string& pass : report.under_test) {
    if (report.tally.fired[pass] > 0 || !report.reason.empty()) continue;
    // A pass that crashes changes nothing, and more cases would not help.
    const auto blames_it = [&](const FindingGroup& group) {
      return !group.known && group.finding.blame == Blame::of_pass(pass);
    };
    if (std::ranges::any_of(report.findings, blames_it)) continue;
    if (report.shards > 1) {
      report.notes.push_back(
          fmt::format("'{}' changed no program in this shard; 'tileproof report' judges that on the whole.", pass));
    } else {
      const bool is_placed_by_user = !entry_of(report.identity.options, "--after").empty();
      report.reason =
          fmt::format("'{}' was not exercised: it changed no program; try more cases, another --family, or {}", pass,
                      is_placed_by_user ? "another --after" : "--after lower");
    }
  }
  report.verdict = report.reason.empty() ? Verdict::Pass : Verdict::Unknown;
  if (!std::ranges::all_of(report.findings, &FindingGroup::known)) report.verdict = Verdict::Fail;
}

void mark_known(CampaignReport& report, const std::set<std::string>& known) {
  for (FindingGroup& group : report.findings) group.known = known.contains(signature(group.finding));
}

std::string disagreement(const CampaignReport& one, const CampaignReport& other) {
  const auto facts_of = [](const CampaignReport& report) {
    auto facts = report.identity.options;
    facts["the seed"] = std::to_string(report.seed);
    facts["the build"] = report.identity.build;
    facts["the number of shards"] = std::to_string(report.shards);
    return facts;
  };
  auto ours = facts_of(one);
  auto theirs = facts_of(other);
  for (const auto& fact : theirs) ours.try_emplace(fact.first);
  for (const auto& [name, value] : ours) {
    const auto shown = [](const std::string& text) { return text.empty() ? "not given" : text; };
    if (value != theirs[name])
      return fmt::format("{} is {} in one and {} in the other", name, shown(value), shown(theirs[name]));
  }
  return "";
}

CampaignReport merge_shards(std::vector<CampaignReport> shards) {
  std::ranges::sort(shards, {}, [](const CampaignReport& each) { return std::tie(each.shard, each.folder); });
  const CampaignReport& first = shards.at(0);
  CampaignReport whole{.seed = first.seed,
                       .identity = first.identity,
                       .under_test = first.under_test,
                       .canary_caught = true,
                       .date = first.date,
                       .since = first.since};
  std::vector<std::string> gaps;
  const CampaignReport* previous = nullptr;
  for (const CampaignReport& shard : shards) {
    if (const std::string cause = disagreement(first, shard); !cause.empty())
      throw InputError(
          fmt::format("{} and {} are not of one campaign: {}", first.folder.string(), shard.folder.string(), cause));
    if (previous != nullptr && previous->shard == shard.shard)
      throw InputError(
          fmt::format("{} and {} are both shard {}", previous->folder.string(), shard.folder.string(), shard.shard));
    previous = &shard;
    add(whole.tally, shard.tally);
    add_rechecks(whole.since.findings, shard.since.findings);
    whole.date = std::min(whole.date, shard.date);
    whole.seconds += shard.seconds;
    whole.canary_caught = whole.canary_caught && shard.canary_caught;
    for (const FindingGroup& group : shard.findings) add_finding(whole.findings, group);
    std::ranges::copy(shard.internal_faults, std::back_inserter(whole.internal_faults));
    if (!shard.finished)
      gaps.push_back(fmt::format("{} is unfinished{}", shard.folder.string(),
                                 shard.cut_short.empty() ? "" : " (" + shard.cut_short + ')'));
  }
  if (shards.size() < first.shards) gaps.insert(gaps.begin(), missing_text(shards));
  if (first.shards > 1) whole.notes.push_back(fmt::format("Merged from {} of {} shards.", shards.size(), first.shards));
  whole.cut_short = fmt::format("{}", fmt::join(gaps, "; "));
  whole.finished = gaps.empty();
  return whole;
}

}  // namespace tileproof
