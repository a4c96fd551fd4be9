#include "props/campaign/record.h"

#include <fmt/format.h>

#include "props/campaign/inheritance_fields.h"
#include "props/findings/stored_json.h"

namespace tileproof {

constexpr std::int64_t kRecordVersion = 1;
constexpr const char* kVersionKey = "tileproof_campaign";
constexpr const char* kNightVersionKey = "tileproof_night";

void fields(MaybeConst<Answers> auto& answers, const auto& field) {
  field("held", answers.held);
  field("failed", answers.failed);
}

void fields(MaybeConst<Shift> auto& shift, const auto& field) {
  field("lower", shift.lower);
  field("higher", shift.higher);
  field("same", shift.same);
  field("before", shift.before);
  field("after", shift.after);
}

void fields(MaybeConst<Effect> auto& effect, const auto& field) {
  field("cycles", effect.cycles);
  field("peak_bytes", effect.peak_bytes);
  field("no_longer_fit", effect.no_longer_fit);
  field("rounding_error", effect.rounding_error);
}

void fields(MaybeConst<Evidence> auto& evidence, const auto& field) {
  field("tried", evidence.tried);
  field("undecided", evidence.undecided);
  field("shapes", evidence.shapes);
  field("trips", evidence.reach.trips);
  field("tiles", evidence.reach.tiles);
  field("bytes", evidence.reach.bytes);
}

void fields(MaybeConst<PoolEntry> auto& entry, const auto& field) {
  field("steps", entry.steps);
  field("index", entry.case_index);
  field("text", entry.text);
}

void fields(MaybeConst<FileCoverage> auto& file, const auto& field) {
  field("lines", file.lines);
  field("ran", file.ran);
}

void fields(MaybeConst<CodeCoverage> auto& code, const auto& field) {
  field("files", code.files);
  field("blocks_ran", code.blocks_ran);
  field("blocks", code.blocks);
}

void fields(MaybeConst<Tally> auto& tally, const auto& field) {
  field("cases", tally.cases);
  field("passed", tally.passed);
  field("did_not_fit", tally.did_not_fit);
  field("broke_assumption", tally.broke_assumption);
  field("unknown", tally.unknown);
  field("validated", tally.validated);
  field("assumed", tally.assumed);
  field("assumptions", tally.assumptions);
  field("obligations", tally.obligations);
  field("fired", tally.fired);
  field("families", tally.families);
  field("conditions", tally.conditions);
  field("kernels", tally.kernels);
  field("layouts", tally.layouts);
  field("judged", tally.judged);
  field("effects", tally.effects);
  field("evidence", tally.evidence);
  field("pool", tally.pool);
  field("code", tally.code);
  field("declined", tally.declined);
  field("unchanged", tally.unchanged);
  field("doubts", tally.doubts);
}

void fields(MaybeConst<Batch> auto& batch, const auto& field) {
  field("turns", batch.turns);
  field("tally", batch.tally);
  field("faults", batch.faults);
}

void fields(MaybeConst<FindingGroup> auto& group, const auto& field) {
  fields(group.finding, field);
  field("index", group.first_case);
  field("unshrunk_steps", group.unshrunk_steps);
  field("count", group.count);
  field("known", group.known);
  field("case", group.path);
  field("shrunk", group.shrunk);
  field("guises", group.unshrunk_signatures);
  field("earliest", group.earliest);
  field("data_seed", group.data_seed);
  field("shrink_cut_short", group.shrink_cut_short);
  field("replayed", group.replayed);
}

void fields(MaybeConst<InternalFault> auto& fault, const auto& field) {
  field("index", fault.case_index);
  field("reason", fault.reason);
}

void fields(MaybeConst<CampaignReport> auto& report, const auto& field) {
  field("build", report.identity.build);
  field("options", report.identity.options);
  field("seed", report.seed);
  field("shard", report.shard);
  field("shards", report.shards);
  field("under_test", report.under_test);
  field("next", report.done.next);
  field("pending", report.done.pending);
  field("finished", report.finished);
  field("cut_short", report.cut_short);
  field("canary_caught", report.canary_caught);
  field("seconds", report.seconds);
  field("tally", report.tally);
  field("findings", report.findings);
  field("internal_faults", report.internal_faults);
  field("date", report.date);
  field("since", report.since);
}

std::string encode(const Batch& batch) { return stored_text(stored(batch)); }

Batch decode_batch(std::string_view bytes) { return restored<Batch>(StoredJson::parse(bytes)); }

std::string record_text(const CampaignReport& report) {
  StoredJson json = stored(report);
  json[kVersionKey] = kRecordVersion;
  return stored_text(json, 1) + '\n';
}

CampaignReport parse_record(std::string_view text, const std::filesystem::path& file) {
  try {
    const StoredJson json = StoredJson::parse(text);
    const std::int64_t version = json.contains(kVersionKey) ? restored<std::int64_t>(json.at(kVersionKey)) : 1;
    if (version != kRecordVersion)
      throw InputError(fmt::format("it has format {}, and this tileproof reads format {}", version, kRecordVersion));
    auto report = restored<CampaignReport>(json);
    if (report.shard >= report.shards) throw InputError("its shard is out of range");
    if (!report.done.pending.empty() && *report.done.pending.rbegin() >= report.done.next)
      throw InputError("a pending case lies beyond the next one");
    if (report.tally.passed > report.tally.cases) throw InputError("more cases passed than ran");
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

std::string inheritance_text(const Inheritance& inheritance) {
  StoredJson json = stored(inheritance);
  json[kNightVersionKey] = kRecordVersion;
  return stored_text(json, 1) + '\n';
}

Inheritance parse_inheritance(std::string_view text, const std::filesystem::path& file) {
  try {
    const StoredJson json = StoredJson::parse(text);
    if (const auto version = restored<std::int64_t>(json.at(kNightVersionKey)); version != kRecordVersion)
      throw InputError(fmt::format("it has format {}, and this tileproof reads format {}", version, kRecordVersion));
    auto inheritance = restored<Inheritance>(json);
    if (inheritance.nights.empty()) throw InputError("it names no night");
    return inheritance;
  } catch (const std::exception& error) {
    throw InputError(
        fmt::format("{}: cannot read the night: {}\n'tileproof report' writes it again.", file.string(), error.what()));
  }
}

}  // namespace tileproof
