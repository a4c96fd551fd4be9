#include "props/report/data_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/lists.h"
#include "props/campaign/nights.h"
#include "props/report/sections.h"

namespace tileproof {
namespace {

class Suite {
 public:
  void add(std::string_view name, const std::string& element = "", std::string_view message = "",
           std::string_view text = "") {
    ++tests_;
    ++counts_[element];
    body_ += fmt::format(R"(    <testcase classname="tileproof.campaign" name="{}">)", markup_text(name));
    if (!element.empty())
      body_ += fmt::format(R"(<{0} message="{1}">{2}</{0}>)", element, markup_text(message), markup_text(text));
    body_ += "</testcase>\n";
  }

  std::string text(const CampaignReport& report) {
    const std::string totals = fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")", tests_,
                                           counts_["failure"], counts_["error"], counts_["skipped"], report.seconds);
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite name="tileproof campaign" {0}>
    <properties><property name="seed" value="{1}"/><property name="cases" value="{2}"/></properties>
{3}  </testsuite>
</testsuites>
)",
                       totals, report.seed, report.tally.cases, body_);
  }

 private:
  int tests_ = 0;
  std::map<std::string, int> counts_;
  std::string body_;
};

Json passes_json(const CampaignReport& report) {
  const Tally& tally = report.tally;
  std::map<std::string, Json> passes;
  for (const auto& [pass, fired] : tally.fired)
    passes[pass] = {{"fired", fired}, {"judged", entry_of(tally.judged, pass)}};
  for (const auto& [pass, evidence] : tally.evidence) passes[pass]["evidence"] = evidence_json(report, pass);
  for (const auto& [pass, effect] : tally.effects) passes[pass]["effect"] = effect_json(effect);
  for (const auto& [pass, code] : tally.code) passes[pass]["code"] = code_json(code);
  for (const auto& [pass, conditions] : tally.conditions) {
    Json& counts = passes[pass]["conditions"] = Json::object();
    for (const auto& [name, answers] : conditions) counts[name] = {TILEPROOF_MEMBERS(answers, held, failed)};
  }
  return passes;
}

}  // namespace

Json finding_json(const Finding& finding) {
  // Its other members are long, or of use only to tileproof.
  Json json{{"signature", signature(finding)}, {"pass", finding.blame.name()}, {"kind", kind_word(finding.kind)},
            {"headline", finding.headline},    {"explanation", finding.story}, {"steps", finding.steps}};
  if (!finding.command.empty()) json["command"] = finding.command;
  return json;
}

Json group_json(const FindingGroup& group) {
  const std::string path = group.path.string();
  Json json = finding_json(group.finding);
  json.update({TILEPROOF_MEMBERS(group, count, known),
               {"case", path},
               {"index", group.first_case},
               TILEPROOF_MEMBERS(group, shrunk, shrink_cut_short, replayed)});
  if (path.empty()) return json;
  if (!group.finding.before.empty()) json["before"] = path + ".before";
  if (!group.finding.after.empty()) json["after"] = path + ".after";
  if (!group.finding.log.empty()) json["log"] = path + ".log";
  return json;
}

std::string campaign_json(const CampaignReport& report) {
  const Tally& tally = report.tally;
  std::vector<Json> findings = map_each(report.findings, [&](const FindingGroup& group) {
    Json json = group_json(group);
    json["status"] = is_still_failing(report, group) ? "still_failing" : "new";
    json["first_seen"] = first_seen(report, group);
    return json;
  });
  const std::vector<Fault> faults = faults_of(report.findings);
  for (std::size_t number = 0; number < faults.size(); ++number) {
    for (const FindingGroup* group : faults[number]) findings[group - report.findings.data()]["fault"] = number;
  }
  Json internal = Json::array();
  for (const InternalFault& fault : report.internal_faults)
    internal.push_back({{"index", fault.case_index}, {"reason", fault.reason}});
  Json json({{"verdict", verdict_word(report.verdict)},
             TILEPROOF_MEMBERS(report, reason, notes, seed),
             {"build", report.identity.build},
             {"shard", fmt::format("{}/{}", report.shard, report.shards)},
             TILEPROOF_MEMBERS(report, finished, canary_caught),
             {"cases", tally.cases},
             {"seconds", report.seconds},
             {"faults", faults.size()},
             {"findings", findings},
             {"internal_faults", internal},
             TILEPROOF_MEMBERS(tally, did_not_fit, broke_assumption, unknown, declined, unchanged, doubts, validated,
                               obligations, families, kernels, layouts),
             {"passes", passes_json(report)}});
  json.update(nights_json(report));
  return json_text(json);
}

std::string campaign_junit(const CampaignReport& report, const TextStyle& style) {
  Suite suite;
  suite.add("the campaign is complete", report.reason.empty() ? "" : "error", report.reason);
  suite.add("the canary is caught", report.canary_caught ? "" : "error", "a planted fault went unnoticed");
  std::set<std::string> blamed;
  for (const Fault& fault : faults_of(report.findings)) {
    const FindingGroup& group = *fault[0];
    blamed.insert(group.finding.blame.name());
    suite.add(
        signature(group.finding), group.known ? "skipped" : "failure",
        (group.known ? "known: " : "") + group.finding.headline,
        fault_text(fault, report.seed, {.pass_options = style.pass_options, .corpus_option = style.corpus_option}));
  }
  for (const InternalFault& fault : report.internal_faults)
    suite.add(fmt::format("case {}", fault.case_index), "error", "a fault in tileproof itself", fault.reason);
  for (const auto& [pass, fired] : report.tally.fired) {
    if (!blamed.contains(pass.substr(0, pass.find('/'))))
      suite.add(pass, fired > 0 ? "" : "skipped", "it changed no program");
  }
  return suite.text(report);
}

}  // namespace tileproof
