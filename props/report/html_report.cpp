#include "props/report/html_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "props/findings/lines.h"
#include "props/findings/match_lines.h"
#include "props/report/page_style.h"
#include "props/report/sections.h"

namespace tileproof {
namespace {

/// Lines that the pass kept stand level with each other.
std::string side_by_side(const Finding& finding) {
  constexpr std::size_t kMostRows = 1000;
  if (finding.before.empty() || finding.after.empty())
    return fmt::format("<pre>{}</pre>", markup_text(finding.listing));
  const std::vector<std::string> before = lines_of(finding.before);
  const std::vector<std::string> after = lines_of(finding.after);
  const std::vector<std::int64_t> match = match_lines(before, after);
  std::vector<bool> kept(after.size());
  for (const std::int64_t line : match) {
    if (line >= 0) kept[line] = true;
  }
  const auto cell = [](std::string_view style, const std::string& line) {
    return fmt::format(R"(<td class="{}">{}</td>)", style, markup_text(line));
  };
  std::string rows;
  std::size_t left = 0;
  std::size_t right = 0;
  for (std::size_t row = 0; row < kMostRows && (left < before.size() || right < after.size()); ++row) {
    const bool gone = left < before.size() && match[left] < 0;
    const bool added = right < after.size() && !kept[right];
    rows += "<tr>" + (gone || !added ? cell(gone ? "gone" : "", before[left++]) : cell("", ""));
    rows += (added || !gone ? cell(added ? "new" : "", after[right++]) : cell("", "")) + "</tr>\n";
  }
  if (left < before.size() || right < after.size())
    rows += R"(<tr><td colspan="2">The rest is in the files beside the case.</td></tr>)";
  return fmt::format(
      R"(<div class="scroll"><table class="diff"><tr><th>before {0}</th><th>after {0}</th></tr>{1}</table></div>)",
      markup_text(finding.blame.name()), rows);
}

/// A square for each byte, in words of eight. Of a large buffer, the rows about the first offending byte.
std::string figure(const BytePicture& picture) {
  constexpr std::array kStyles{"logical", "padding", "slack", "offending"};
  constexpr Bytes kRowBytes = 64;
  constexpr Bytes kMostRows = 16;
  constexpr Bytes kCell = 14;
  constexpr Bytes kMargin = 52;
  const Bytes size = std::ssize(picture.bytes);
  const Bytes first = std::ranges::find(picture.bytes, ByteKind::Offending) - picture.bytes.begin();
  const Bytes begin = size <= kMostRows * kRowBytes ? 0 : std::max<Bytes>(0, first / kRowBytes - 2) * kRowBytes;
  const Bytes end = std::min(size, begin + kMostRows * kRowBytes);
  std::string cells;
  for (Bytes byte = begin; byte < end; ++byte) {
    const Bytes column = byte % kRowBytes;
    const Bytes y = (byte - begin) / kRowBytes * kCell;
    if (column == 0) cells += fmt::format(R"(<text x="{}" y="{}">{}</text>)", kMargin - 8, y + 10, byte);
    cells += fmt::format(R"(<rect class="{0}" x="{1}" y="{2}" width="{3}" height="{3}"/>)",
                         kStyles[static_cast<std::size_t>(picture.bytes[byte])],
                         kMargin + column * kCell + column / 8 * 5, y, kCell - 2);
  }
  return fmt::format(
      R"(<figure><figcaption><code>{0}[{1}:{2}]</code> on tile {3}<span class="dim"><i class="key offending"></i>{4}, from byte {5})"
      R"(<i class="key logical"></i>logical<i class="key padding"></i>padding<i class="key slack"></i>slack</span></figcaption>)"
      R"(<svg role="img" aria-label="The bytes of {0}" width="{6}" height="{7}" viewBox="0 0 {6} {7}">{8}</svg></figure>)",
      markup_text(picture.buffer), begin, end, picture.tile, picture.offence, first, kMargin + kRowBytes * (kCell + 1),
      ceil_div(end - begin, kRowBytes) * kCell, cells);
}

std::string article(const FindingGroup& group, const TextStyle& style) {
  const Finding& finding = group.finding;
  std::string out = fmt::format(
      R"(<article><h3><span class="{}">{}</span> {}: {}</h3><p class="dim"><code>{}</code> · {} · {}</p>)",
      group.known ? "unknown" : "fail", group.known ? "KNOWN" : "FAIL", markup_text(finding.blame.name()),
      markup_text(finding.headline), markup_text(signature(finding)),
      group.replayed ? replay_text(group)
                     : fmt::format("seen in {}, such as case {}", count_of(group.count, "case"), group.first_case),
      group.shrunk ? fmt::format("steps: {}{}", finding.steps,
                                 group.replayed ? "" : fmt::format(", shrunk from {}", group.unshrunk_steps))
                   : "not shrunk");
  const std::optional<BytePicture> picture = picture_of(group);
  for (const std::string& line : lines_of(finding.story)) {
    // A sentence may end in a terminal's sketch of the same bytes.
    const std::size_t sketch = picture ? line.find(":  ") : std::string::npos;
    out += fmt::format("<p>{}{}</p>", markup_text(line.substr(0, sketch)), sketch == std::string::npos ? "" : ".");
  }
  if (!finding.command.empty()) out += fmt::format("<pre>{}</pre>", markup_text(finding.command));
  out += side_by_side(finding);
  if (picture) out += figure(*picture);
  if (!finding.log.empty())
    out += fmt::format(R"(<p class="dim">Its standard error:</p><pre>{}</pre>)", markup_text(finding.log));
  if (!group.path.empty()) {
    out += fmt::format("<pre>tileproof check {0}{1}\ntileproof corpus add {0}{2}{1}</pre>",
                       markup_text(shell_path(group.path)), markup_text(style.pass_options),
                       markup_text(style.corpus_option));
    if (group.shrink_cut_short)
      out += fmt::format("<p>Time ran out while this case was being shrunk. To go on:</p><pre>{}</pre>",
                         markup_text(shrink_command_text(group, style)));
  }
  return out + "</article>\n";
}

std::string fault_articles(const Fault& fault, const TextStyle& style) {
  std::string out = article(*fault[0], style);
  for (const FindingGroup* group : std::span(fault).subspan(1)) {
    out += fmt::format(R"(<details><summary>Probably the same fault: <code>{}</code></summary>{}</details>)",
                       markup_text(signature(group->finding)), article(*group, style));
  }
  return out;
}

std::string verdict_markup(Verdict verdict) {
  return fmt::format(R"(<span class="{}">{}</span>)", verdict_word(verdict), verdict_text(verdict, {}));
}

std::string night_section(const NightChecks& night) {
  if (night.checks.empty()) return "";
  std::string out = fmt::format(
      R"(<h2>Corpus, lemmas and rules</h2><p class="dim">As of {}. They count toward the night's verdict, not the campaign's.</p>)",
      night.finished);
  for (const NightCheck& check : night.checks) {
    out += fmt::format("<details{}><summary>{} {}</summary><pre>{}</pre></details>\n",
                       check.verdict == Verdict::Pass ? "" : " open", verdict_markup(check.verdict),
                       markup_text(check.name), markup_text(check.output));
  }
  return out;
}

/// What was never met comes first, and by name. Unless `lists_all`, the counts have only what was met.
template <typename Count>
std::string count_table(std::string_view title, std::string_view unit, const std::map<std::string, Count>& counts,
                        bool lists_all = true) {
  if (counts.empty()) return "";
  Count most = 1;
  for (const auto& [name, count] : counts) most = std::max(most, count);
  std::vector<std::string> missed;
  std::string rows;
  for (const auto& [name, count] : counts) {
    if (count <= 0) {
      missed.push_back(markup_text(name));
      continue;
    }
    rows += fmt::format(
        R"(<tr><td>{}</td><td class="number">{}</td><td class="bar"><i style="width:{:.1f}%"></i></td></tr>)",
        markup_text(name), grouped(count), 100 * static_cast<double>(count) / static_cast<double>(most));
  }
  return fmt::format(
      R"(<section><h3>{} <span class="dim">{}{}</span></h3>{}<table><tr><th></th><th class="number">{}</th><th></th></tr>{}</table></section>)",
      title, counts.size() - missed.size(), lists_all ? fmt::format(" of {}", counts.size()) : "",
      missed.empty() ? "" : fmt::format(R"(<p class="unknown">Not covered: {}.</p>)", fmt::join(missed, ", ")), unit,
      rows);
}

std::string pass_section(const std::string& pass, const Tally& tally) {
  const auto fired_text = [&](std::uint64_t fired) {
    if (fired == 0) return std::string(R"(<span class="unknown">never fired</span>)");
    return fmt::format("fired in {} ({:.1f}%)", grouped(fired),
                       100 * static_cast<double>(fired) / static_cast<double>(tally.cases));
  };
  const auto answer_cell = [](std::uint64_t count) {
    return count == 0 ? R"(<td class="number unknown">never</td>)"
                      : fmt::format(R"(<td class="number">{}</td>)", grouped(count));
  };
  std::string out =
      fmt::format(R"(<section><h3>{}</h3><p class="dim">{})", markup_text(pass), fired_text(tally.fired.at(pass)));
  for (const auto& [name, fired] : tally.fired) {
    if (name.starts_with(pass + '/'))
      out += fmt::format("<br>{}: {}", markup_text(name.substr(pass.size() + 1)), fired_text(fired));
  }
  out += "</p>";
  if (const auto conditions = tally.conditions.find(pass); conditions != tally.conditions.end()) {
    out += R"(<table><tr><th>condition</th><th class="number">held</th><th class="number">failed</th></tr>)";
    for (const auto& [name, answers] : conditions->second)
      out += fmt::format("<tr><td>{}</td>{}{}</tr>", markup_text(name), answer_cell(answers.held),
                         answer_cell(answers.failed));
    out += "</table>";
  }
  return out + "</section>\n";
}

std::string summary(const CampaignReport& report, const std::vector<Fault>& faults, const NightChecks& night) {
  const Tally& tally = report.tally;
  const auto known =
      static_cast<std::size_t>(std::ranges::count_if(faults, [](const Fault& fault) { return fault[0]->known; }));
  std::string out =
      fmt::format(R"(<h1>{} tileproof campaign{}</h1><p class="dim">seed {})", verdict_markup(report.verdict),
                  report.shards > 1 ? fmt::format(", shard {} of {}", report.shard, report.shards) : "", report.seed);
  for (const auto& [name, value] : report.identity.options) {
    // A hash only tells campaigns apart. A reader needs to know no more than that the thing was given.
    constexpr std::string_view kHashOf = "the hash of ";
    if (value.empty()) continue;
    out += " · " + markup_text(name.starts_with(kHashOf) ? "with " + name.substr(kHashOf.size())
                                                         : fmt::format("{} {}", name, value));
  }
  out += "</p>";
  if (!report.reason.empty())
    out += fmt::format(R"(<p class="unknown"><b>Incomplete:</b> {}.</p>)", markup_text(report.reason));
  for (const std::string& note : report.notes) out += fmt::format("<p>{}</p>", markup_text(note));
  for (const std::string& doubt : commonest_doubts(tally))
    out += fmt::format(R"(<p class="dim">Undecided in {}.</p>)", markup_text(doubt));
  out += R"(<div class="facts">)";
  const auto fact = [&](const std::string& value, std::string_view label) {
    out += fmt::format("<div><b>{}</b>{}</div>", value, label);
  };
  const std::string_view fresh = faults.size() - known == 1 ? "new finding" : "new findings";
  fact(grouped(faults.size() - known), report.since.nights.empty() ? fresh : "new or still failing");
  fact(grouped(known), "known findings");
  fact(grouped(tally.cases), "cases tested");
  fact(grouped(tally.validated), "also validated");
  if (tally.unknown > 0) fact(grouped(tally.unknown), "undecided");
  if (tally.declined > 0) fact(grouped(tally.declined), "declined");
  if (tally.unchanged > 0) fact(grouped(tally.unchanged), "unchanged");
  if (tally.did_not_fit > 0) fact(grouped(tally.did_not_fit), "did not fit");
  if (tally.broke_assumption > 0) fact(grouped(tally.broke_assumption), "broke an assumption");
  fact(fmt::format("{:.1f} s", report.seconds), "running cases");
  fact(report.canary_caught ? "caught" : R"(<span class="fail">missed</span>)", "planted canary");
  if (const auto passed = std::ranges::count(night.checks, Verdict::Pass, &NightCheck::verdict);
      !night.checks.empty()) {
    fact(fmt::format(R"(<span class="{}">{} of {} pass</span>)", passed == std::ssize(night.checks) ? "pass" : "fail",
                     passed, night.checks.size()),
         "corpus, lemmas and rules");
  }
  return out + "</div>\n";
}

}  // namespace

std::string campaign_html(const CampaignReport& report, const TextStyle& style, const NightChecks& night) {
  const Tally& tally = report.tally;
  const std::vector<Fault> faults = faults_of(report.findings);
  std::string out =
      fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{} · tileproof campaign {}</title><style>{}</style></head><body>
{})",
                  verdict_text(report.verdict, {}), report.seed, kPageStyle, summary(report, faults, night));
  out += nights_html(report);
  if (!report.findings.empty() || !report.internal_faults.empty()) out += "<h2>Findings</h2>\n";
  for (const InternalFault& fault : report.internal_faults) {
    out +=
        fmt::format(R"(<article><h3><span class="fail">INTERNAL FAULT</span> in case {}</h3><pre>{}</pre></article>)",
                    fault.case_index, markup_text(fault.reason));
  }
  for (const bool known : {false, true}) {
    for (const Fault& fault : faults) out += fault[0]->known == known ? fault_articles(fault, style) : "";
  }
  out += night_section(night) + evidence_html(report) + effects_html(tally.effects) + code_html(tally.code);
  out +=
      R"(<h2>Passes</h2><p class="dim">The cases that each pass changed, and the answers to its legality conditions. )"
      R"(A condition that never failed was not put to the test; one that was never asked is not listed.</p><div class="columns">)";
  for (const auto& [pass, fired] : tally.fired)
    out += pass.find('/') == std::string::npos ? pass_section(pass, tally) : "";
  // Only a campaign against MLIR has no layouts.
  const bool is_ours = !tally.layouts.empty();
  out += fmt::format(R"(</div><h2>Coverage</h2><p class="dim">{}</p><div class="columns">)",
                     is_ours ? "Layouts and kernels are those of each case's last program."
                             : "Operations are those of the functions that the passes changed.");
  out += count_table("Layouts", "cases", tally.layouts) +
         count_table(is_ours ? "Kernels" : "Operations", "cases", tally.kernels, is_ours) +
         count_table("Obligations", "met", tally.obligations, is_ours) +
         count_table("Families", "cases", tally.families);
  return out + "</div></body></html>\n";
}

}  // namespace tileproof
