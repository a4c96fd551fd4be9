#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "props/campaign/inheritance_fields.h"
#include "props/campaign/nights.h"
#include "props/report/sections.h"
#include "props/report/text_report.h"

namespace tileproof {
namespace {

struct Standing {
  std::string_view word;
  std::string_view style;  ///< On the page.
  std::string signature;
  std::string detail;
};

std::vector<Standing> standings(const CampaignReport& report) {
  std::vector<Standing> rows;
  for (const bool still : {false, true}) {
    for (const FindingGroup& group : report.findings) {
      if (is_still_failing(report, group) != still) continue;
      rows.push_back({still ? "still failing" : "new", group.known ? "unknown" : "fail", signature(group.finding),
                      (still ? "since " + first_seen(report, group) : "first seen tonight") +
                          (group.known ? "; a known fault" : "")});
    }
  }
  const Absent absent = absent_findings(report);
  for (const EarlierFinding* fixed : absent.fixed) {
    rows.push_back(
        {"fixed", "pass", fixed->signature,
         fmt::format("first seen {}; {}", fixed->first_seen,
                     fixed->recheck == Recheck::Passes ? "its case passes" : "the pass now leaves its case alone")});
  }
  for (const auto& [finding, reason] : absent.unconfirmed)
    rows.push_back(
        {"unconfirmed", "unknown", finding->signature, fmt::format("first seen {}; {}", finding->first_seen, reason)});
  return rows;
}

using Row = std::array<std::string, 8>;

/// With its heading first.
std::vector<Row> history_rows(const CampaignReport& report) {
  std::vector<Row> rows{{"night", "seed", "cases", "covered", "pool", "new", "still failing", "fixed"}};
  for (const NightSummary& night : history_of(report)) {
    rows.push_back({night.date, std::to_string(night.seed), grouped(night.cases),
                    fmt::format("{} of {}", night.covered, night.coverable), grouped(night.pool),
                    grouped(night.new_findings), grouped(night.still_failing), grouped(night.fixed)});
  }
  return rows;
}

std::string line_of(const std::string& text) { return "  " + without_controls(text) + '\n'; }

Json earlier_json(const EarlierFinding& finding, const char* key, const Json& detail) {
  return {TILEPROOF_MEMBERS(finding, signature, pass, headline, first_seen), {key, detail}};
}

}  // namespace

std::string nights_text(const CampaignReport& report) {
  constexpr std::ptrdiff_t kMostRows = 7;
  if (report.since.nights.empty()) return "";
  std::string out;
  for (const Standing& row : standings(report))
    out += line_of(fmt::format("{:<15}{:<40}  {}", row.word, row.signature, row.detail));
  if (!out.empty()) out += '\n';
  std::vector<Row> rows = history_rows(report);
  if (std::ssize(rows) > kMostRows + 1) rows.erase(rows.begin() + 1, rows.end() - kMostRows);
  for (const Row& row : rows) {
    out += line_of(fmt::format("{:<10} {:>12} {:>12} {:>11} {:>5} {:>4} {:>14} {:>6}", row[0], row[1], row[2], row[3],
                               row[4], row[5], row[6], row[7]));
  }
  return out + '\n';
}

std::string nights_html(const CampaignReport& report) {
  if (report.since.nights.empty()) return "";
  std::string out =
      fmt::format(R"(<h2>Since {}</h2><table class="standings">)", markup_text(report.since.nights.back().date));
  const std::vector<Standing> findings = standings(report);
  for (const Standing& row : findings) {
    out += fmt::format("<tr><td class=\"{}\"><b>{}</b></td><td><code>{}</code></td><td>{}</td></tr>\n", row.style,
                       row.word, markup_text(row.signature), markup_text(row.detail));
  }
  out += findings.empty() ? "</table><p>Neither night has a finding.</p>" : "</table>";
  out +=
      R"(<h3>Nights</h3><p class="dim">Covered counts the passes, variants, kernels and layouts that some case reached.</p>)"
      R"(<div class="scroll"><table class="nights">)";
  std::vector<Row> rows = history_rows(report);
  std::reverse(rows.begin() + 1, rows.end());
  for (const Row& row : rows) {
    out += "<tr>";
    for (const std::string& cell : row) {
      out += fmt::format("<{0}{1}>{2}</{0}>", &row == rows.data() ? "th" : "td",
                         &cell == row.data() ? "" : R"( class="number")", markup_text(cell));
    }
    out += "</tr>\n";
  }
  return out + "</table></div>\n";
}

Json nights_json(const CampaignReport& report) {
  const Absent absent = absent_findings(report);
  Json fixed = Json::array();
  for (const EarlierFinding* finding : absent.fixed)
    fixed.emplace_back(earlier_json(*finding, "left_alone", finding->recheck == Recheck::PassesUnchanged));
  Json unconfirmed = Json::array();
  for (const auto& [finding, reason] : absent.unconfirmed)
    unconfirmed.emplace_back(earlier_json(*finding, "reason", reason));
  Json nights = Json::array();
  for (const NightSummary& night : history_of(report)) {
    Json& json = nights.emplace_back();
    fields(night, [&](const char* key, const auto& member) { json[key] = member; });
  }
  return {{"date", report.date}, {"fixed", fixed}, {"unconfirmed", unconfirmed}, {"nights", nights}};
}

}  // namespace tileproof
