#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "props/report/sections.h"
#include "props/report/text_report.h"

namespace tileproof {
namespace {

constexpr std::uint64_t kFewPrograms = 1000;

/// If shapes came at an even rate, one in four would be late.
constexpr std::uint64_t kLateOneIn = 7;

struct Summary {
  std::uint64_t judged = 0;
  Evidence evidence{};
  ShapeCount shapes{};

  bool has_few_programs() const { return judged < kFewPrograms; }
  bool is_still_growing() const { return shapes.late * kLateOneIn > shapes.all && shapes.late > 1; }
  bool is_thin() const { return has_few_programs() || is_still_growing(); }
};

Summary summary_of(const CampaignReport& report, const std::string& pass) {
  const Tally& tally = report.tally;
  Summary summary{entry_of(tally.judged, pass), entry_of(tally.evidence, pass)};
  summary.shapes = count_shapes(summary.evidence, tally.cases * report.shards);
  return summary;
}

/// A sentence a line. Nothing for a pass that changed no program, or a campaign that did not record it.
std::vector<std::string> sentences(const CampaignReport& report, const std::string& pass) {
  const Summary summary = summary_of(report, pass);
  const auto& [judged, evidence, shapes] = summary;
  if (shapes.all == 0) return {};
  std::vector<std::string> lines{
      fmt::format("It was given {}, and {} that it changed were judged.", count_of(evidence.tried, "program"),
                  grouped(judged)),
      fmt::format("Its rewrites had {}{}, of which {} first came in the last quarter of the cases.",
                  shapes.is_estimate ? "about " : "", count_of(shapes.all, "shape"),
                  shapes.late == 0 ? "none" : grouped(shapes.late)),
      fmt::format("The steps that it changed had up to {}, {} and {}.",
                  evidence.reach.trips == 0 ? "no loop" : count_of(evidence.reach.trips, "trip"),
                  evidence.reach.tiles == 0 ? "no layout" : count_of(evidence.reach.tiles, "tile"),
                  count_of(evidence.reach.bytes, "byte"))};
  if (evidence.undecided > 0)
    lines.push_back(fmt::format("{} more that it changed got no verdict.", grouped(evidence.undecided)));
  if (summary.is_thin() && report.findings.empty()) {
    lines.push_back(fmt::format("That is thin evidence: {}. Run it for longer{}.",
                                summary.has_few_programs()
                                    ? "it changed fewer than " + count_of(kFewPrograms, "program")
                                    : "new shapes were still coming",
                                summary.has_few_programs() ? ", or give verify some programs that it changes" : ""));
  }
  return lines;
}

}  // namespace

std::string evidence_text(const CampaignReport& report) {
  std::string out;
  for (const std::string& pass : report.under_test) {
    const std::vector<std::string> lines = sentences(report, pass);
    if (!lines.empty()) out += fmt::format("  What was seen of {}:\n    {}\n\n", pass, fmt::join(lines, "\n    "));
  }
  return out;
}

std::string evidence_html(const CampaignReport& report) {
  std::string out;
  for (const std::string& pass : report.under_test) {
    const std::vector<std::string> lines = sentences(report, pass);
    if (lines.empty()) continue;
    out += fmt::format("<h2>What was seen of {}</h2><p>{}</p>\n", markup_text(pass),
                       markup_text(fmt::to_string(fmt::join(lines, " "))));
  }
  return out;
}

Json evidence_json(const CampaignReport& report, const std::string& pass) {
  const Summary summary = summary_of(report, pass);
  const Evidence& evidence = summary.evidence;
  return {{"tried", evidence.tried},       {"undecided", evidence.undecided},
          {"shapes", summary.shapes.all},  {"late_shapes", summary.shapes.late},
          {"trips", evidence.reach.trips}, {"tiles", evidence.reach.tiles},
          {"bytes", evidence.reach.bytes}, {"thin", summary.is_thin()}};
}

std::string thin_evidence_text(const CampaignReport& report) {
  const auto is_thin = [&](const std::string& pass) {
    return report.tally.evidence.contains(pass) && summary_of(report, pass).is_thin();
  };
  return report.verdict == Verdict::Pass && std::ranges::any_of(report.under_test, is_thin) ? ", on thin evidence" : "";
}

}  // namespace tileproof
