#include <fmt/format.h>

#include <algorithm>

#include "props/report/sections.h"
#include "props/report/text_report.h"

namespace tileproof {
namespace {

struct LineRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

struct FileSummary {
  std::string name{};
  std::uint64_t lines = 0;
  std::uint64_t ran = 0;
  std::vector<LineRange> never_ran{};  ///< A line without code does not end a range.
};

std::vector<FileSummary> summaries(const CodeCoverage& code) {
  std::vector<FileSummary> files;
  for (const auto& [name, file] : code.files) {
    FileSummary summary{name};
    bool in_range = false;
    for (std::size_t line = 0; line < kMostLines; ++line) {
      const bool ran = has_line(file.ran, line);
      if (!ran && !has_line(file.lines, line)) continue;
      ++summary.lines;
      if (ran) {
        ++summary.ran;
      } else if (in_range) {
        summary.never_ran.back().last = line;
      } else {
        summary.never_ran.push_back({line, line});
      }
      in_range = !ran;
    }
    if (summary.lines > 0) files.push_back(std::move(summary));
  }
  return files;
}

/// Empty if nothing is known.
std::string extent_text(const CodeCoverage& code, const std::vector<FileSummary>& files) {
  std::uint64_t lines = 0;
  std::uint64_t ran = 0;
  for (const FileSummary& file : files) {
    lines += file.lines;
    ran += file.ran;
  }
  if (lines > 0) return fmt::format("{} of {} lines ran", grouped(ran), grouped(lines));
  if (code.blocks == 0 && code.blocks_ran.empty()) return "";
  return fmt::format("{}{} basic blocks ran, library templates included", grouped(code.blocks_ran.size()),
                     code.blocks > 0 ? " of " + grouped(code.blocks) : "");
}

std::string ranges_text(const std::vector<LineRange>& ranges, std::size_t most) {
  std::string text;
  for (std::size_t index = 0; index < std::min(most, ranges.size()); ++index) {
    const auto [first, last] = ranges[index];
    text += fmt::format("{}{}", index == 0 ? "" : ", ", first) + (last == first ? "" : fmt::format("-{}", last));
  }
  return ranges.size() > most ? fmt::format("{} and {} more", text, ranges.size() - most) : text;
}

}  // namespace

std::string code_text(const CodeByPass& code) {
  constexpr std::size_t kMostFiles = 5;
  constexpr std::size_t kMostRanges = 10;
  std::string out;
  for (const auto& [pass, coverage] : code) {
    std::vector<FileSummary> files = summaries(coverage);
    const std::string extent = extent_text(coverage, files);
    if (extent.empty()) continue;
    std::erase_if(files, [](const FileSummary& file) { return file.never_ran.empty(); });
    out += fmt::format("  The code of {}: {}.{}\n", without_controls(pass), extent,
                       files.empty() ? "" : " These never did:");
    for (std::size_t index = 0; index < std::min(kMostFiles, files.size()); ++index)
      out += fmt::format("    {}: {}\n", without_controls(files[index].name),
                         ranges_text(files[index].never_ran, kMostRanges));
    if (files.size() > kMostFiles) out += fmt::format("    and lines of {} more\n", files.size() - kMostFiles);
    out += '\n';
  }
  return out;
}

std::string code_html(const CodeByPass& code) {
  std::string out;
  for (const auto& [pass, coverage] : code) {
    const std::vector<FileSummary> files = summaries(coverage);
    const std::string extent = extent_text(coverage, files);
    if (extent.empty()) continue;
    out += fmt::format("<section><h3>{}: {}</h3>", markup_text(pass), extent);
    std::string rows;
    for (const FileSummary& file : files) {
      rows += fmt::format(R"(<tr><td>{}</td><td class="number">{} of {}</td><td>{}</td></tr>)", markup_text(file.name),
                          grouped(file.ran), grouped(file.lines), ranges_text(file.never_ran, kMostLines));
    }
    if (!rows.empty())
      out += R"(<table><tr><th>file</th><th class="number">ran</th><th>never ran</th></tr>)" + rows + "</table>";
    out += "</section>\n";
  }
  if (out.empty()) return out;
  return R"(<h2>What never ran</h2><p class="dim">The campaign says nothing about code that no program reached.</p>)" +
         out;
}

Json code_json(const CodeCoverage& code) {
  Json files = Json::array();
  for (const FileSummary& file : summaries(code)) {
    auto ranges = map_each(file.never_ran, [](LineRange range) { return std::array{range.first, range.last}; });
    files.push_back({{"file", file.name}, {"lines", file.lines}, {"ran", file.ran}, {"never_ran", std::move(ranges)}});
  }
  return {{"files", std::move(files)},
          {"blocks", code.blocks > 0 ? Json(code.blocks) : Json()},
          {"blocks_ran", std::uint64_t{code.blocks_ran.size()}}};
}

}  // namespace tileproof
