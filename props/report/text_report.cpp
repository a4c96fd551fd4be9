#include "props/report/text_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "props/findings/lines.h"
#include "props/process/conversation.h"
#include "props/report/sections.h"

namespace tileproof {
namespace {

constexpr int kRed = 31;
constexpr int kGreen = 32;
constexpr int kYellow = 33;

constexpr std::uint64_t kCasesForShares = 1000;

std::string painted(std::string_view text, int colour, const TextStyle& style) {
  return style.colour ? fmt::format("\033[{}m{}\033[0m", colour, text) : std::string(text);
}

/// Indents each line, colouring those that a listing marks. Control characters do not reach the terminal.
std::string indented(std::string_view text, const TextStyle& style) {
  std::string out;
  for (const std::string& line : map_each(lines_of(text), without_controls)) {
    if (!line.empty()) out += "  ";
    out += line.starts_with("- ") ? painted(line, kRed, style)
                                  : (line.starts_with("+ ") ? painted(line, kGreen, style) : line);
    out += '\n';
  }
  return out;
}

std::string shares_text(const Tally& tally) {
  std::string out = fmt::format("  {:<26}{:>12}\n", "pass", "changed");
  for (const auto& [pass, fired] : tally.fired) {
    const double share = tally.cases == 0 ? 0 : 100 * static_cast<double>(fired) / static_cast<double>(tally.cases);
    out += fmt::format("  {:<26}{:>12} {:>6.1f}%\n", pass, grouped(fired), share);
  }
  return out + '\n';
}

std::string tally_text(const Tally& tally) {
  std::string out;
  const auto apart = [&](std::uint64_t count, std::string_view why) {
    if (count > 0) out += fmt::format("  {} {}\n", count_of(count, "case"), why);
  };
  apart(tally.did_not_fit, "did not fit the machine, so checking stopped at placement");
  apart(tally.broke_assumption, "stored an Inf or NaN against an assumption, which is neither pass nor fault");
  apart(tally.validated, "also passed validation, for every input and all junk");
  apart(tally.declined, "declined with an error, which is neither pass nor fault");
  apart(tally.unchanged, "came back unchanged");
  apart(tally.unknown, "could be neither validated nor refuted");
  for (const std::string& doubt : commonest_doubts(tally)) out += "  " + indented(doubt, {});
  return out.empty() ? out : out + '\n';
}

}  // namespace

std::string grouped(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::vector<std::string> commonest_doubts(const Tally& tally) {
  constexpr std::size_t kMostDoubts = 5;
  std::vector<std::pair<std::string, std::uint64_t>> doubts(tally.doubts.begin(), tally.doubts.end());
  std::ranges::stable_sort(doubts, std::greater{}, [](const auto& doubt) { return doubt.second; });
  std::vector<std::string> lines;
  for (const auto& [reason, count] : std::span(doubts).first(std::min(doubts.size(), kMostDoubts)))
    lines.push_back(fmt::format("{}: {}", count_of(count, "case"), reason));
  return lines;
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string without_controls(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return text;
}

std::string shell_path(const std::filesystem::path& path) {
  return shell_quoted(path.string().starts_with('-') ? "./" + path.string() : path.string());
}

std::string_view verdict_word(Verdict verdict) {
  return verdict == Verdict::Pass ? "pass" : (verdict == Verdict::Fail ? "fail" : "unknown");
}

std::string verdict_text(Verdict verdict, const TextStyle& style) {
  if (verdict == Verdict::Pass) return painted("PASS", kGreen, style);
  return verdict == Verdict::Fail ? painted("FAIL", kRed, style) : painted("UNKNOWN", kYellow, style);
}

std::string finding_text(const Finding& finding, std::string_view provenance, const std::filesystem::path& path,
                         const TextStyle& style, bool known) {
  const std::string title =
      blames_the_compiler(finding) ? finding.blame.name() + ": " + finding.headline : finding.headline;
  std::string out = known ? painted("KNOWN", kYellow, style) : verdict_text(Verdict::Fail, style);
  out += provenance.empty() ? fmt::format("  {}\n\n", title) : fmt::format("  {:<52}  {}\n\n", title, provenance);
  out += indented(finding.listing, style) + '\n' + indented(finding.story, {});
  if (!finding.command.empty()) out += indented("The command is: " + finding.command, {});
  if (path.empty()) return out;
  const std::string file = shell_path(path);
  return out + fmt::format("\n  replay  tileproof check {0}{1}\n  keep    tileproof corpus add {0}{2}{1}\n", file,
                           style.pass_options, style.corpus_option);
}

std::string replay_text(const FindingGroup& group) {
  return "replayed from an earlier night" + (group.count == 0 ? "" : ", and seen in " + count_of(group.count, "case"));
}

std::string shrink_command_text(const FindingGroup& group, const TextStyle& style) {
  return fmt::format("tileproof shrink {0} -o {0}{1}", shell_path(group.path), style.pass_options);
}

std::string group_text(const FindingGroup& group, std::uint64_t seed, const TextStyle& style) {
  std::string provenance = fmt::format("seed {}, case {}", seed, group.first_case);
  if (group.finding.steps < group.unshrunk_steps) {
    provenance += fmt::format(", shrunk from {} to {}", count_of(group.unshrunk_steps, "step"), group.finding.steps);
  }
  if (group.count > 1) provenance += fmt::format(", seen in {}", count_of(group.count, "case"));
  std::string out =
      finding_text(group.finding, group.replayed ? replay_text(group) : provenance, group.path, style, group.known);
  if (group.shrink_cut_short && !group.path.empty())
    out += fmt::format("\n  Time ran out while this case was being shrunk. To go on:\n  shrink  {}\n",
                       shrink_command_text(group, style));
  return out;
}

std::string fault_text(const Fault& fault, std::uint64_t seed, const TextStyle& style) {
  std::string out = group_text(*fault[0], seed, style);
  if (fault.size() > 1) out += "\n  Probably the same fault, under other signatures:\n";
  for (const FindingGroup* group : std::span(fault).subspan(1)) {
    out += fmt::format("    {:<44}{:>12}  {}{}\n", signature(group->finding), count_of(group->count, "case"),
                       group->path.string(), group->shrink_cut_short ? " (partly shrunk)" : "");
  }
  return out;
}

std::string campaign_text(const CampaignReport& report, const TextStyle& style) {
  std::string out;
  const std::vector<Fault> faults = faults_of(report.findings);
  for (const Fault& fault : faults) out += fault_text(fault, report.seed, style) + '\n';
  for (const InternalFault& fault : report.internal_faults) {
    out += fmt::format("{}  seed {}, case {}\n{}\n", painted("INTERNAL FAULT", kRed, style), report.seed,
                       fault.case_index, indented(fault.reason, {}));
  }
  // Shares of a few cases say little, and would push a finding off the screen.
  if (faults.empty() || report.tally.cases >= kCasesForShares) out += shares_text(report.tally);
  out += tally_text(report.tally) + evidence_text(report) + effects_text(report.tally.effects) +
         code_text(report.tally.code);
  out += nights_text(report);
  for (const std::string& note : report.notes) out += indented(note, {});
  if (!report.notes.empty()) out += '\n';
  out += fmt::format("{}  {} tested in {:.1f} s, seed {}: {}", verdict_text(report.verdict, style),
                     count_of(report.tally.cases, "case"), report.seconds, report.seed,
                     report.findings.empty() ? "no findings" : count_of(faults.size(), "finding"));
  if (faults.size() < report.findings.size()) out += fmt::format(" under {} signatures", report.findings.size());
  return out + thin_evidence_text(report) + (report.reason.empty() ? "" : "; " + report.reason) + '\n';
}

}  // namespace tileproof
