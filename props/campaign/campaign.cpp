#include "props/campaign/campaign.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "props/campaign/folder.h"
#include "props/campaign/nights.h"
#include "props/campaign/pool.h"
#include "props/campaign/shrink_time.h"
#include "props/campaign/verdict.h"
#include "props/cases/mlir_text.h"
#include "props/oracles/foreign_compiler.h"
#include "props/oracles/isolate.h"
#include "props/shrink/shrink.h"

namespace tileproof {
namespace {

/// Each hang costs a whole time-out, and more of them teach nothing.
constexpr std::uint64_t kMostHangs = 4;
constexpr std::size_t kMostInternalFaults = 10;

/// How many cases of one signature must all shrink to known faults before the rest are taken for those.
constexpr std::size_t kCasesOfAKnownFault = 8;

/// How much work a campaign that is killed may have to repeat.
constexpr std::chrono::seconds kCommitEvery{1};

/// Plants a pass that drops the last step of a program, and runs it as a campaign's cases are run. In the first program
/// that leaves junk, and in the second a wrong value, so both of the interpreter's oracles have to be awake.
bool catches_canary(Verifier verifier) {
  constexpr const char* kName = "planted canary";
  constexpr std::array kSteps{"copy y[0:64] <- x[0:64]\nfill y[64:128]\n",
                              "fill y[0:128]\ncopy y[0:128] <- x[0:128]\n"};
  const std::vector expected{FindingKind::Junk, FindingKind::Mismatch};
  if (verifier.mlir && !std::exchange(verifier.mlir, nullptr)->catches_canary(verifier)) return false;
  verifier.pass_timeout = std::max(verifier.pass_timeout, Verifier{}.pass_timeout);
  verifier.passes.push_back({.name = kName, .stage = Stage::Tile, .run = [](Program program, const PassContext&) {
                               std::get<TileProgram>(program).steps.pop_back();
                               return program;
                             }});
  const auto source = [&](std::uint64_t index) {
    const std::string text = fmt::format(
        "program canary\nbuffer x tile=0 f16[64]\nbuffer y tile=0 f16[64]\ninput x\n{}output y\n", kSteps.at(index));
    return Generated{.content = {.program = parse_program(text), .passes = {kName}}};
  };
  std::vector<FindingKind> caught;
  run_workers({.cases = kSteps.size(), .validate_every = verifier.trials < 1 ? 1U : 0U, .source = source}, verifier, 1,
              {[&](std::uint64_t, const Outcome& outcome) {
                if (outcome.result == Result::Fail && outcome.finding.blame == Blame::of_pass(kName))
                  caught.push_back(outcome.finding.kind);
              }});
  return caught == expected;
}

using Milliseconds = std::chrono::milliseconds;
using Group = std::vector<FindingGroup>::iterator;

struct Shrinking {
  Shrunk shrunk;
  bool cut_short = false;
};

class Campaign {
 public:
  Campaign(const CampaignOptions& options, const Verifier& verifier)
      : options_(options), verifier_(verifier), folder_(options.out, options.keeping) {}

  CampaignReport run() && {
    begin();
    if (options_.only_begin) {
      folder_.commit(report_);
      report_.verdict = Verdict::Unknown;
      return std::move(report_);
    }
    if (!report_.finished) {
      report_.canary_caught = catches_canary(verifier_);
      folder_.commit(report_);
      replay_earlier_findings();
      search();
      shrink_and_group();
      report_.finished = report_.cut_short.empty();
    }
    keep_pool();
    commit();
    conclude(report_);
    return std::move(report_);
  }

 private:
  void begin() {
    const CasePlan& plan = options_.plan;
    report_ = {.seed = plan.seed,
               .identity = options_.identity,
               .shard = plan.shard,
               .shards = plan.shards,
               .under_test = plan.joining.passes};
    if (!plan.aimed_at.empty() && std::ranges::count(report_.under_test, plan.aimed_at) == 0)
      report_.under_test.push_back(plan.aimed_at);
    if (verifier_.mlir) report_.under_test.push_back(verifier_.mlir->name());
    report_.date = date_of(std::chrono::system_clock::now());
    report_.since = options_.since;
    std::optional<CampaignReport> earlier = folder_.open();
    if (!earlier) return;
    std::string cause = disagreement(*earlier, report_);
    if (cause.empty() && earlier->shard != plan.shard) cause = fmt::format("it is shard {}", earlier->shard);
    if (!cause.empty())
      throw InputError(fmt::format("this run cannot resume the one in {}: {}", options_.out.string(), cause));
    report_ = std::move(*earlier);
    report_.cut_short.clear();
  }

  void replay_earlier_findings() {
    for (EarlierFinding& earlier : report_.since.findings) {
      if (earlier.recheck != Recheck::NotYet || !progress("replaying " + earlier.signature)) continue;
      std::optional<FailingReplay> failing = recheck(earlier, verifier_);
      if (!failing || shrunk_group(failing->file.signature) != report_.findings.end()) continue;
      on_disk([&] { failing->group.path = folder_.save(failing->file, failing->group.finding); });
      report_.findings.push_back(std::move(failing->group));
    }
  }

  /// Only shrinking tells a new finding from a known one, so to fail fast it pauses for each that may be new.
  void search() {
    const auto has_failed = [&] {
      return options_.fail_fast && std::ranges::any_of(report_.findings, [&](const FindingGroup& group) {
               return group.shrunk && !is_known(group.finding);
             });
    };
    while (!has_failed() && !interrupted_) {
      run_cases();
      if (!report_.cut_short.empty() || !has_cases_left() || first_suspect() == report_.findings.end()) return;
      while (!has_failed() && !interrupted_ && first_suspect() != report_.findings.end()) try_suspect(first_suspect());
    }
    if (report_.cut_short.empty()) report_.cut_short = "--fail-fast stopped it";
  }

  bool has_cases_left() const {
    const CasePlan& plan = options_.plan;
    if (plan.time && std::chrono::duration<double>(report_.seconds) >= *plan.time) return false;
    return !plan.cases || report_.done.next * plan.shards + plan.shard < *plan.cases;
  }

  void run_cases() {
    CasePlan plan = options_.plan;
    plan.skip = report_.done;
    const std::chrono::duration<double> spent(report_.seconds);
    if (plan.time) plan.time = *plan.time - std::min(*plan.time, std::chrono::ceil<std::chrono::milliseconds>(spent));
    const Tally earlier = report_.tally;
    const Clock::time_point start = Clock::now();
    const auto elapsed = [&] { return spent.count() + seconds_since(start); };
    const auto take_stock = [&](const Tally& tally) {
      report_.tally = earlier;
      add(report_.tally, tally);
      report_.seconds = elapsed();
    };
    const auto on_done = [&](const Tally& tally, const Done& done) {
      report_.done = done;
      if (!has_news_ && Clock::now() - committed_ < kCommitEvery) return;
      take_stock(tally);
      commit();
    };
    const auto on_tick = [&](const Tally& tally) { return tick(earlier.cases + tally.cases, elapsed()); };
    take_stock(
        run_workers(plan, verifier_, options_.jobs,
                    {[&](std::uint64_t index, const Outcome& outcome) { record(index, outcome); }, on_tick, on_done}));
    keep_pool();
    commit();
  }

  Case case_at(std::uint64_t index) const { return planned_case(options_.plan, index, verifier_).content; }

  bool progress(const std::string& line) {
    interrupted_ = interrupted_ || (options_.on_progress && !options_.on_progress(line));
    if (interrupted_ && report_.cut_short.empty()) report_.cut_short = "it was interrupted";
    return !interrupted_;
  }

  bool tick(std::uint64_t cases, double seconds) {
    std::uint64_t failures = 0;
    for (const FindingGroup& group : report_.findings) failures += group.count;
    progress(fmt::format("{} cases, {:.0f} a second, {} failed, {:.0f} s", cases, static_cast<double>(cases) / seconds,
                         failures, seconds));
    if (hangs_ >= kMostHangs) report_.cut_short = fmt::format("passes hung {} times", kMostHangs);
    if (report_.internal_faults.size() >= kMostInternalFaults) report_.cut_short = "tileproof itself keeps failing";
    return report_.cut_short.empty() && first_suspect() == report_.findings.end();
  }

  /// After one failure nothing more is written or removed: the folder stays as it last was whole, and what is in memory
  /// is still reported.
  template <typename Write>
  void on_disk(const Write& write) {
    if (disk_failed_) return;
    try {
      write();
    } catch (const InputError& error) {
      disk_failed_ = true;
      report_.cut_short = error.what();
      report_.finished = false;
      report_.folder.clear();
    }
  }

  void commit() {
    mark_known(report_, options_.known);
    on_disk([&] { folder_.commit(report_); });
    committed_ = Clock::now();
    has_news_ = false;
  }

  void keep_pool() {
    on_disk([&] { folder_.keep_pool(kept_pool(report_)); });
  }

  void save(const Case& content, FindingGroup& group) {
    const std::string_view state = !group.shrunk ? "not shrunk" : (group.shrink_cut_short ? "partly shrunk" : "shrunk");
    const CaseFile file{.content = with_remarks(content, group.finding),
                        .signature = signature(group.finding),
                        .note = fmt::format("{} (seed {}, case {}, {})", group.finding.headline, report_.seed,
                                            group.first_case, state)};
    group.data_seed = content.seed;
    has_news_ = true;
    on_disk([&] {
      folder_.retire(group.path);
      group.path = folder_.save(file, group.finding);
    });
  }

  /// Each signature keeps its case of the lowest index, whichever worker finished first, and that goes to disk at once.
  void record(std::uint64_t index, const Outcome& outcome) {
    if (outcome.result != Result::Fail) {
      has_news_ = true;
      return report_.internal_faults.push_back({index, outcome.reason});
    }
    if (outcome.finding.kind == FindingKind::Hang) ++hangs_;
    const std::string unshrunk = signature(outcome.finding);
    auto group = std::ranges::find_if(
        report_.findings, [&](const FindingGroup& each) { return each.unshrunk_signatures.contains(unshrunk); });
    if (group == report_.findings.end()) group = report_.findings.insert(group, {.unshrunk_signatures = {unshrunk}});
    group->earliest.insert(index);
    if (group->earliest.size() > kCasesOfAKnownFault) group->earliest.erase(std::prev(group->earliest.end()));
    if (group->count++ > 0 && (group->shrunk || group->first_case < index)) return;
    group->finding = outcome.finding;
    group->first_case = index;
    group->unshrunk_steps = outcome.finding.steps;
    save(case_at(index), *group);
  }

  bool is_known(const Finding& finding) const { return options_.known.contains(signature(finding)); }

  Group shrunk_group(const std::string& of) {
    return std::ranges::find_if(
        report_.findings, [&](const FindingGroup& group) { return group.shrunk && signature(group.finding) == of; });
  }

  /// A finding at which `fail_fast` may have to stop.
  Group first_suspect() {
    if (!options_.fail_fast) return report_.findings.end();
    return std::ranges::find_if(report_.findings, [&](const FindingGroup& group) {
      return !group.shrunk && !is_known(group.finding) && !excused_.contains(signature(group.finding));
    });
  }

  /// One that shrinks to a known fault stays unshrunk, so that its later cases are looked at too.
  void try_suspect(Group group) {
    const Shrinking result = shrink_group(*group, 1, "shrinking a finding");
    if (interrupted_) return;
    if (is_known(result.shrunk.finding)) {
      excused_.insert(signature(group->finding));
    } else {
      settle(group, result);
    }
  }

  /// Of the time for shrinking, if the campaign is timed.
  std::optional<Milliseconds> next_share(std::int64_t waiting) const {
    if (!options_.plan.time) return std::nullopt;
    const Milliseconds all = shrinking_time(
        *options_.plan.time, std::chrono::floor<Milliseconds>(std::chrono::duration<double>(report_.seconds)));
    return share_of(all - std::min(all, spent_shrinking_), waiting, spent_shrinking_.count() == 0);
  }

  Shrinking shrink_group(FindingGroup& group, std::int64_t waiting, const std::string& line) {
    const std::optional<Milliseconds> share = next_share(waiting);
    const Clock::time_point start = Clock::now();
    const auto spent = [&] { return std::chrono::ceil<Milliseconds>(Clock::now() - start); };
    const auto is_late = [&] { return share && spent() >= *share; };
    const auto shrink_case = [&](const Case& content, const Finding& finding) -> Shrinking {
      // Merely to confirm a hang takes whole time-outs.
      if (finding.kind == FindingKind::Hang && is_late()) return {{content, finding}, true};
      const Milliseconds before = spent();
      Shrunk shrunk =
          shrink(content, finding, verifier_, {options_.shrink_time, [&] { return progress(line) && !is_late(); }});
      return {std::move(shrunk), is_late() || spent() - before >= options_.shrink_time};
    };
    Shrinking result = shrink_case(case_at(group.first_case), group.finding);
    // A new fault may look like a known one until it is shrunk, so one case cannot speak for all.
    for (const std::uint64_t index : group.earliest) {
      if (!is_known(result.shrunk.finding) || interrupted_ || is_late()) break;
      if (index == group.first_case) continue;
      const Case content = case_at(index);
      const Outcome outcome = check_isolated(content, verifier_);
      if (outcome.result != Result::Fail) continue;
      Shrinking other = shrink_case(content, outcome.finding);
      if (is_known(other.shrunk.finding) || interrupted_ || is_late()) continue;
      group.first_case = index;
      group.unshrunk_steps = outcome.finding.steps;
      result = std::move(other);
    }
    spent_shrinking_ += spent();
    return result;
  }

  /// Joins the group with another that has its final signature. That one keeps its case, unless this one improves on a
  /// case that was replayed or only partly shrunk.
  void settle(Group group, const Shrinking& result) {
    const auto same = shrunk_group(signature(result.shrunk.finding));
    group->finding = result.shrunk.finding;
    group->shrunk = true;
    group->shrink_cut_short = result.cut_short;
    if (same == report_.findings.end()) {
      save(result.shrunk.content, *group);
      return commit();
    }
    if ((same->replayed || same->shrink_cut_short) && group->finding.steps <= same->finding.steps) {
      std::swap(*same, *group);
      save(result.shrunk.content, *same);
    }
    if (same->count == 0) same->first_case = group->first_case;
    same->count += group->count;
    same->unshrunk_signatures.merge(group->unshrunk_signatures);
    folder_.retire(group->path);
    report_.findings.erase(group);
    commit();
  }

  void shrink_and_group() {
    std::vector<FindingGroup>& groups = report_.findings;
    std::ranges::stable_sort(groups, {}, &FindingGroup::first_case);
    const std::int64_t all = std::ranges::count(groups, false, &FindingGroup::shrunk);
    for (std::int64_t done = 0; done < all; ++done) {
      const std::string line = fmt::format("shrinking finding {} of {}", done + 1, all);
      if (!progress(line)) return;
      const auto group = std::ranges::find(groups, false, &FindingGroup::shrunk);
      const Shrinking result = shrink_group(*group, all - done, line);
      // Half shrunk, it might not have its final signature. A resumed campaign shrinks it again.
      if (interrupted_) return;
      settle(group, result);
    }
  }

  const CampaignOptions& options_;
  const Verifier& verifier_;
  CampaignFolder folder_;
  Clock::time_point committed_ = Clock::now();
  std::uint64_t hangs_ = 0;
  Milliseconds spent_shrinking_{};
  std::set<std::string> excused_;  ///< Signatures before shrinking, of findings that shrank to known ones.
  bool has_news_ = false;          ///< Whether the record lacks a fault.
  bool interrupted_ = false;
  bool disk_failed_ = false;
  CampaignReport report_;
};

}  // namespace

CampaignReport run_campaign(const CampaignOptions& options, const Verifier& verifier) {
  return Campaign(options, verifier).run();
}

}  // namespace tileproof
