#include "props/campaign/nights.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "compiler/io/files.h"
#include "compiler/ir/attempt.h"
#include "props/campaign/corpus.h"
#include "props/campaign/pool.h"

namespace tileproof {
namespace {

/// The rows of the history, and how long a finding that can be neither shown nor cleared is carried along.
constexpr std::size_t kMostNights = 30;

bool is_same_finding(const EarlierFinding& earlier, const FindingGroup& group) {
  const std::string tonight = signature(group.finding);
  return earlier.signature == tonight || earlier.shows == tonight;
}

/// As `check` does, it takes the command or plugin that is given for the one that ran as `external`.
std::string name_tonight(const std::string& pass, const Verifier& verifier) {
  return pass == kExternalPass && verifier.external ? verifier.external->name() : pass;
}

/// Throws InputError if the case is missing or malformed, or needs a pass that is not there.
CaseFile case_to_replay(const EarlierFinding& earlier, const Verifier& verifier) {
  if (earlier.text.empty()) throw InputError("its case file is missing");
  CaseFile file = parse_case(earlier.text, "its case file");
  for (std::string& pass : file.content.passes) {
    pass = name_tonight(pass, verifier);
    if (std::ranges::count(verifier.passes, pass, &Pass::name) == 0)
      throw InputError(fmt::format("the pass '{}' is not given", pass));
  }
  return file;
}

std::string case_text(const FindingGroup& group) {
  return group.path.empty() ? "" : unless_refused([&] { return read_file(group.path, FileKind::Text); }).value_or("");
}

NightSummary summary_of(const CampaignReport& report) {
  const Tally& tally = report.tally;
  NightSummary night{.date = report.date,
                     .seed = report.seed,
                     .build = report.identity.build,
                     .cases = tally.cases,
                     .pool = kept_pool(report).size(),
                     .fixed = absent_findings(report).fixed.size()};
  for (const auto* counts : {&tally.fired, &tally.kernels, &tally.layouts}) {
    night.coverable += counts->size();
    for (const auto& [name, count] : *counts) night.covered += count > 0 ? 1 : 0;
  }
  for (const FindingGroup& group : report.findings)
    ++(is_still_failing(report, group) ? night.still_failing : night.new_findings);
  return night;
}

}  // namespace

std::string date_of(std::chrono::system_clock::time_point time) {
  return fmt::format("{:%F}", fmt::gmtime(std::chrono::system_clock::to_time_t(time)));
}

std::string date_of_file(const std::filesystem::path& file) {
  struct stat facts{};
  const bool is_there = stat(file.c_str(), &facts) == 0;
  return date_of(is_there ? std::chrono::system_clock::from_time_t(facts.st_mtime) : std::chrono::system_clock::now());
}

std::optional<FailingReplay> recheck(EarlierFinding& earlier, const Verifier& verifier) {
  earlier.recheck = Recheck::Undecided;
  Case content;
  try {
    content = case_to_replay(earlier, verifier).content;
  } catch (const InputError& error) {
    earlier.reason = error.what();
    return std::nullopt;
  }
  const Outcome outcome = check_thoroughly(content, verifier);
  const Blame blamed = Blame::named(name_tonight(earlier.pass, verifier));
  if (outcome.result == Result::Pass) {
    const bool is_idle = blamed.is_pass() && std::ranges::count(outcome.fired, blamed.name()) == 0;
    earlier.recheck = is_idle ? Recheck::PassesUnchanged : Recheck::Passes;
    earlier.pass = blamed.name();
    return std::nullopt;
  }
  if (outcome.result != Result::Fail) {
    earlier.reason = "its case has no verdict: " + outcome.reason;
    return std::nullopt;
  }
  const Finding& finding = outcome.finding;
  if (finding.blame == blamed) {
    earlier.recheck = Recheck::Fails;
    earlier.shows = signature(finding);
  } else {
    earlier.reason = "its case now stops at " + signature(finding);
    if (!blames_the_compiler(finding)) return std::nullopt;
  }
  return FailingReplay{{.content = content,
                        .signature = signature(finding),
                        .note = fmt::format("{} (replayed, from {})", finding.headline, earlier.first_seen)},
                       {.finding = finding,
                        .unshrunk_steps = finding.steps,
                        .shrunk = true,
                        .data_seed = content.seed,
                        .shrink_cut_short = earlier.may_shrink,
                        .replayed = true}};
}

bool is_still_failing(const CampaignReport& report, const FindingGroup& group) {
  return std::ranges::any_of(report.since.findings,
                             [&](const EarlierFinding& earlier) { return is_same_finding(earlier, group); });
}

std::string first_seen(const CampaignReport& report, const FindingGroup& group) {
  std::string date = report.date;
  for (const EarlierFinding& earlier : report.since.findings) {
    if (is_same_finding(earlier, group)) date = std::min(date, earlier.first_seen);
  }
  return date;
}

Absent absent_findings(const CampaignReport& report) {
  Absent absent;
  for (const EarlierFinding& earlier : report.since.findings) {
    if (std::ranges::any_of(report.findings,
                            [&](const FindingGroup& group) { return is_same_finding(earlier, group); }))
      continue;
    const bool is_at_work = entry_of(report.tally.fired, earlier.pass) > 0;
    if (earlier.recheck == Recheck::Passes || (earlier.recheck == Recheck::PassesUnchanged && is_at_work)) {
      absent.fixed.push_back(&earlier);
    } else if (earlier.recheck == Recheck::PassesUnchanged) {
      absent.unconfirmed.push_back(
          {&earlier, fmt::format("'{}' changed neither its case nor any other", earlier.pass)});
    } else {
      absent.unconfirmed.push_back({&earlier, earlier.reason.empty() ? "it was not replayed" : earlier.reason});
    }
  }
  return absent;
}

std::vector<NightSummary> history_of(const CampaignReport& report) {
  std::vector<NightSummary> nights = report.since.nights;
  nights.push_back(summary_of(report));
  if (nights.size() > kMostNights) nights.erase(nights.begin(), nights.end() - kMostNights);
  return nights;
}

Inheritance hand_on(const CampaignReport& report) {
  Inheritance next{.nights = history_of(report), .pool = kept_pool(report)};
  for (const FindingGroup& group : report.findings) {
    next.findings.push_back({.signature = signature(group.finding),
                             .pass = group.finding.blame.name(),
                             .headline = group.finding.headline,
                             .first_seen = first_seen(report, group),
                             .text = case_text(group),
                             .may_shrink = !group.shrunk || group.shrink_cut_short,
                             .known = group.known});
  }
  for (const Unconfirmed& unconfirmed : absent_findings(report).unconfirmed) {
    EarlierFinding carried = *unconfirmed.finding;
    carried.recheck = Recheck::NotYet;
    carried.reason.clear();
    if (++carried.nights_unconfirmed < kMostNights) next.findings.push_back(std::move(carried));
  }
  std::ranges::stable_sort(next.findings, {}, &EarlierFinding::signature);
  return next;
}

}  // namespace tileproof
