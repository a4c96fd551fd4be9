// The keys of `campaign.json`, which is rewritten every second and after each new finding:
//
//     tileproof_campaign                the format's version, 1 by default. Any other is refused
//     build, seed, options, under_test  which campaign this is. `build` is a hash of the binary
//     shard, shards                     which part of it
//     next, pending                     the shard's first `next` cases are done, but for the positions in `pending`
//     finished, cut_short, seconds      whether it finished, why it stopped early, and how long it ran
//     canary_caught                     whether the self-test succeeded
//     date, since                       optional: when it began, in UTC, and what it took from an earlier night
//     tally, findings, internal_faults  the results of the cases that are done
#include "props/campaign/record.h"

#include <fmt/format.h>

#include "props/campaign/inheritance_fields.h"
#include "props/campaign/pool.h"
#include "props/findings/stored_json.h"

namespace tileproof {

constexpr std::int64_t kRecordVersion = 1;
constexpr const char* kVersionKey = "tileproof_campaign";
constexpr const char* kNightVersionKey = "tileproof_night";

namespace {

void check_version(const StoredJson& json) {
  if (const auto version = restored<std::int64_t>(json); version != kRecordVersion)
    throw InputError(fmt::format("it has format {}, and this tileproof reads format {}", version, kRecordVersion));
}

std::string versioned_text(StoredJson json, const char* version_key) {
  json[version_key] = kRecordVersion;
  return stored_text(json, 1) + '\n';
}

void check_pool_size(std::size_t programs) {
  if (programs > kPoolSize)
    throw InputError(fmt::format("its pool has {} programs, and the limit is {}", programs, kPoolSize));
}

}  // namespace

void fields(MaybeConst<Answers> auto& answers, const auto& field) { TILEPROOF_FIELDS(answers, held, failed); }

void fields(MaybeConst<Shift> auto& shift, const auto& field) {
  TILEPROOF_FIELDS(shift, lower, higher, same, before, after);
}

void fields(MaybeConst<Effect> auto& effect, const auto& field) {
  TILEPROOF_FIELDS(effect, cycles, peak_bytes, no_longer_fit, rounding_error);
}

void fields(MaybeConst<Evidence> auto& evidence, const auto& field) {
  TILEPROOF_FIELDS(evidence, tried, undecided, shapes);
  TILEPROOF_FIELDS(evidence.reach, trips, tiles, bytes);
}

void fields(MaybeConst<PoolEntry> auto& entry, const auto& field) {
  field("steps", entry.steps);
  field("index", entry.case_index);
  field("text", entry.text);
}

void fields(MaybeConst<FileCoverage> auto& file, const auto& field) { TILEPROOF_FIELDS(file, lines, ran); }

void fields(MaybeConst<CodeCoverage> auto& code, const auto& field) {
  TILEPROOF_FIELDS(code, files, blocks_ran, blocks);
}

void fields(MaybeConst<Tally> auto& tally, const auto& field) {
  TILEPROOF_FIELDS(tally, cases, passed, did_not_fit, broke_assumption, unknown, validated, assumed, assumptions,
                   obligations, fired, families, conditions, kernels, layouts, judged, effects, evidence, pool, code,
                   declined, unchanged, doubts);
}

void fields(MaybeConst<Batch> auto& batch, const auto& field) { TILEPROOF_FIELDS(batch, turns, tally, faults); }

void fields(MaybeConst<FindingGroup> auto& group, const auto& field) {
  fields(group.finding, field);
  field("index", group.first_case);
  field("case", group.path);
  field("guises", group.unshrunk_signatures);
  TILEPROOF_FIELDS(group, unshrunk_steps, count, known, shrunk, earliest, data_seed, shrink_cut_short, replayed);
}

void fields(MaybeConst<InternalFault> auto& fault, const auto& field) {
  field("index", fault.case_index);
  field("reason", fault.reason);
}

void fields(MaybeConst<CampaignReport> auto& report, const auto& field) {
  TILEPROOF_FIELDS(report.identity, build, options);
  TILEPROOF_FIELDS(report, seed, shard, shards, under_test);
  TILEPROOF_FIELDS(report.done, next, pending);
  TILEPROOF_FIELDS(report, finished, cut_short, canary_caught, seconds, tally, findings, internal_faults, date, since);
}

std::string encode(const Batch& batch) { return stored_text(stored(batch)); }

Batch decode_batch(std::string_view bytes) { return restored<Batch>(StoredJson::parse(bytes)); }

std::string record_text(const CampaignReport& report) { return versioned_text(stored(report), kVersionKey); }

CampaignReport parse_record(std::string_view text, const std::filesystem::path& file) {
  try {
    const StoredJson json = parse_stored(text);
    if (json.contains(kVersionKey)) check_version(json.at(kVersionKey));
    auto report = restored<CampaignReport>(json);
    if (report.shard >= report.shards) throw InputError("its shard is out of range");
    if (!report.done.pending.empty() && *report.done.pending.rbegin() >= report.done.next)
      throw InputError("a pending case lies beyond the next one");
    if (report.tally.passed > report.tally.cases) throw InputError("more cases passed than ran");
    check_pool_size(std::max(report.tally.pool.size(), report.since.pool.size()));
    // Where a record does not count programs, each case was one.
    if (!json.at("tally").contains("judged")) report.tally.judged = report.tally.fired;
    report.folder = file.parent_path();
    for (FindingGroup& group : report.findings)
      group.path = group.path.empty() ? group.path : report.folder / group.path;
    return report;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{}: cannot read the campaign: {}", file.string(), error.what()));
  }
}

std::string inheritance_text(const Inheritance& night) { return versioned_text(stored(night), kNightVersionKey); }

Inheritance parse_inheritance(std::string_view text, const std::filesystem::path& file) {
  try {
    const StoredJson json = parse_stored(text);
    check_version(json.at(kNightVersionKey));
    auto inheritance = restored<Inheritance>(json);
    if (inheritance.nights.empty()) throw InputError("it names no night");
    check_pool_size(inheritance.pool.size());
    return inheritance;
  } catch (const std::exception& error) {
    throw InputError(
        fmt::format("{}: cannot read the night: {}\n'tileproof report' writes it again.", file.string(), error.what()));
  }
}

}  // namespace tileproof
