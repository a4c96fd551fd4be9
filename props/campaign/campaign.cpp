#include "props/campaign/campaign.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/io/files.h"
#include "props/campaign/isolate.h"
#include "props/cases/case_file.h"
#include "props/shrink/shrink.h"

namespace tileproof {
namespace {

/// Each hang costs a whole time-out, and more of them teach nothing.
constexpr std::uint64_t kMostHangs = 4;
constexpr std::size_t kMostInternalFaults = 10;

class Campaign {
 public:
  Campaign(const CampaignOptions& options, const Verifier& verifier) : options_(options), verifier_(verifier) {}

  CampaignReport run() && {
    report_.seed = options_.plan.seed;
    report_.tally = run_workers(options_.plan, verifier_, options_.jobs,
                                {[&](std::uint64_t index, const Outcome& outcome) { record(index, outcome); },
                                 [&](const Tally& tally) { return tick(tally); }});
    report_.seconds = elapsed();
    shrink_and_group();
    conclude();
    return std::move(report_);
  }

 private:
  double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  bool progress(const std::string& line) {
    interrupted_ = interrupted_ || (options_.on_progress && !options_.on_progress(line));
    return !interrupted_;
  }

  bool tick(const Tally& tally) {
    const double seconds = elapsed();
    if (!progress(fmt::format("{} cases, {:.0f} a second, {} failed, {:.0f} s", tally.cases,
                              static_cast<double>(tally.cases) / seconds, failures_, seconds))) {
      report_.cut_short = "it was interrupted";
    }
    if (hangs_ >= kMostHangs) report_.cut_short = fmt::format("passes hung {} times", kMostHangs);
    if (report_.internal_faults.size() >= kMostInternalFaults) report_.cut_short = "tileproof itself keeps failing";
    return report_.cut_short.empty();
  }

  std::filesystem::path save(const Case& content, const FindingGroup& group, std::string_view state) const {
    const CaseFile file{.content = content,
                        .signature = signature(group.finding),
                        .note = fmt::format("{} (seed {}, case {}, {})", group.finding.headline, report_.seed,
                                            group.first_case, state)};
    const std::filesystem::path path =
        options_.out /
        case_file_name(file, fmt::format("{} {} {} {}", file.signature, report_.seed, group.first_case, state));
    make_folder(options_.out);
    write_file(path, to_text(file));
    return path;
  }

  /// Each signature keeps its case of the lowest index, whichever worker finished first, and that goes to disk at once.
  void record(std::uint64_t index, const Outcome& outcome) {
    if (outcome.result != Result::Fail) return report_.internal_faults.push_back({index, outcome.reason});
    ++failures_;
    if (outcome.finding.kind == "hang") ++hangs_;
    FindingGroup& group = unshrunk_[signature(outcome.finding)];
    if (group.count++ > 0 && group.first_case < index) return;
    const std::filesystem::path superseded = group.path;
    group = {outcome.finding, index, outcome.finding.steps, group.count};
    group.path = save(planned_case(options_.plan, index).content, group, "not shrunk");
    if (!superseded.empty()) std::filesystem::remove(superseded);
  }

  void shrink_and_group() {
    std::vector<FindingGroup> groups;
    groups.reserve(unshrunk_.size());
    for (auto& [raw_signature, group] : unshrunk_) groups.push_back(std::move(group));
    std::ranges::sort(groups, {}, &FindingGroup::first_case);
    for (FindingGroup& group : groups) {
      const std::string line = fmt::format("shrinking finding {} of {}", &group - groups.data() + 1, groups.size());
      if (!progress(line)) {
        report_.findings.push_back(std::move(group));
        continue;
      }
      const Shrunk shrunk = shrink(planned_case(options_.plan, group.first_case).content, group.finding, verifier_,
                                   {options_.shrink_time, [&] { return progress(line); }});
      const std::filesystem::path unshrunk_path = group.path;
      group.finding = shrunk.finding;
      const auto same = std::ranges::find(report_.findings, signature(group.finding),
                                          [](const FindingGroup& other) { return signature(other.finding); });
      if (same != report_.findings.end()) {
        same->count += group.count;
      } else {
        group.path = save(shrunk.content, group, "shrunk");
        report_.findings.push_back(std::move(group));
      }
      std::filesystem::remove(unshrunk_path);
    }
  }

  void conclude() {
    for (FindingGroup& group : report_.findings) group.known = options_.known.contains(signature(group.finding));
    std::ranges::sort(report_.internal_faults, {}, &InternalFault::case_index);
    const Tally& tally = report_.tally;
    const std::uint64_t unfinished = tally.did_not_fit + tally.broke_assumption + tally.unknown;
    if (!report_.internal_faults.empty()) {
      report_.reason = "tileproof itself failed";
    } else if (!report_.cut_short.empty()) {
      report_.reason = "the campaign was cut short: " + report_.cut_short;
    } else if (unfinished == tally.cases) {
      report_.reason = "no case was checked to the end";
    } else if (unfinished > tally.cases / 2) {
      // A placer that refuses every program leaves only the cases that never reach it.
      report_.reason = "most cases were not checked to the end";
    } else {
      for (const std::string& pass : options_.plan.joining.passes) {
        if (tally.fired.at(pass) == 0)
          report_.reason = fmt::format(
              "'{}' was not exercised: it changed no program; try more cases, another --family, or --after lower",
              pass);
      }
    }
    if (!std::ranges::all_of(report_.findings, &FindingGroup::known)) {
      report_.verdict = Verdict::Fail;
    } else if (!report_.reason.empty()) {
      report_.verdict = Verdict::Unknown;
    }
  }

  const CampaignOptions& options_;
  const Verifier& verifier_;
  Clock::time_point start_ = Clock::now();
  std::map<std::string, FindingGroup> unshrunk_;
  std::uint64_t failures_ = 0;
  std::uint64_t hangs_ = 0;
  bool interrupted_ = false;
  CampaignReport report_;
};

}  // namespace

CampaignReport run_campaign(const CampaignOptions& options, const Verifier& verifier) {
  return Campaign(options, verifier).run();
}

}  // namespace tileproof
