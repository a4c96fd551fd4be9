#include "props/report/data_report.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace tileproof {
namespace {

using Json = nlohmann::json;

Json group_json(const FindingGroup& group) {
  const Finding& finding = group.finding;
  Json json = Json::object();
  json["pass"] = finding.pass;
  json["kind"] = finding.kind;
  json["signature"] = signature(finding);
  json["steps"] = finding.steps;
  json["headline"] = finding.headline;
  json["explanation"] = finding.story;
  json["count"] = group.count;
  json["known"] = group.known;
  json["case"] = group.path.string();
  json["index"] = group.first_case;
  json["shrunk"] = group.shrunk;
  if (group.path.empty()) return json;
  if (!finding.before.empty()) json["before"] = group.path.string() + ".before";
  if (!finding.after.empty()) json["after"] = group.path.string() + ".after";
  if (!finding.log.empty()) json["log"] = group.path.string() + ".log";
  return json;
}

/// The length of the character that begins the text, or 0 if it is no UTF-8 or XML does not allow it.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' || lead == '\n' || lead == '\t' ? 1 : 0;
  const std::size_t length = lead >= 0xF0 ? 4 : (lead >= 0xE0 ? 3 : 2);
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  std::uint32_t code = lead & (0x7FU >> length);
  for (const unsigned char next : text.substr(1, length - 1)) {
    if (next >> 6 != 2) return 0;
    code = code << 6 | (next & 0x3FU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool excluded = (code >= 0xD800 && code < 0xE000) || code == 0xFFFE || code == 0xFFFF || code > 0x10FFFF;
  return overlong || excluded ? 0 : length;
}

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

}  // namespace

std::string campaign_json(const CampaignReport& report) {
  const Tally& tally = report.tally;
  Json json = Json::object();
  json["verdict"] = report.verdict == Verdict::Pass ? "pass" : (report.verdict == Verdict::Fail ? "fail" : "unknown");
  json["reason"] = report.reason;
  json["notes"] = report.notes;
  json["seed"] = report.seed;
  json["build"] = report.identity.build;
  json["shard"] = fmt::format("{}/{}", report.shard, report.shards);
  json["finished"] = report.finished;
  json["canary_caught"] = report.canary_caught;
  json["cases"] = tally.cases;
  json["seconds"] = report.seconds;
  json["families"] = tally.families;
  json["did_not_fit"] = tally.did_not_fit;
  json["broke_assumption"] = tally.broke_assumption;
  json["unknown"] = tally.unknown;
  json["validated"] = tally.validated;
  json["obligations"] = tally.obligations;
  json["kernels"] = tally.kernels;
  json["layouts"] = tally.layouts;
  Json& passes = json["passes"] = Json::object();
  for (const auto& [name, fired] : tally.fired) passes[name]["fired"] = fired;
  for (const auto& [pass, conditions] : tally.conditions) {
    for (const auto& [name, answers] : conditions) {
      Json& condition = passes[pass]["conditions"][name];
      condition["held"] = answers.held;
      condition["failed"] = answers.failed;
    }
  }
  Json& findings = json["findings"] = Json::array();
  for (const FindingGroup& group : report.findings) findings.push_back(group_json(group));
  const std::vector<Fault> faults = faults_of(report.findings);
  json["faults"] = faults.size();
  for (std::size_t number = 0; number < faults.size(); ++number) {
    for (const FindingGroup* group : faults[number]) findings[group - report.findings.data()]["fault"] = number;
  }
  Json& internal = json["internal_faults"] = Json::array();
  for (const InternalFault& fault : report.internal_faults) {
    internal.push_back(Json::object());
    internal.back()["index"] = fault.case_index;
    internal.back()["reason"] = fault.reason;
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string campaign_junit(const CampaignReport& report, const TextStyle& style) {
  Suite suite;
  suite.add("the campaign is complete", report.reason.empty() ? "" : "error", report.reason);
  suite.add("the canary is caught", report.canary_caught ? "" : "error", "a planted fault went unnoticed");
  std::set<std::string> blamed;
  for (const Fault& fault : faults_of(report.findings)) {
    const FindingGroup& group = *fault[0];
    blamed.insert(group.finding.pass);
    suite.add(signature(group.finding), group.known ? "skipped" : "failure",
              (group.known ? "known: " : "") + group.finding.headline,
              fault_text(fault, report.seed, {.pass_options = style.pass_options}));
  }
  for (const InternalFault& fault : report.internal_faults)
    suite.add(fmt::format("case {}", fault.case_index), "error", "a fault in tileproof itself", fault.reason);
  for (const auto& [pass, fired] : report.tally.fired) {
    if (!blamed.contains(pass.substr(0, pass.find('/'))))
      suite.add(pass, fired > 0 ? "" : "skipped", "it changed no program");
  }
  return suite.text(report);
}

std::string markup_text(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    if (length == 0) {
      out += "\xEF\xBF\xBD";
    } else if (std::string_view("&<>\"'").find(text[0]) != std::string_view::npos) {
      out += fmt::format("&#{};", static_cast<int>(text[0]));
    } else {
      out += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

}  // namespace tileproof
