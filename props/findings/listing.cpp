#include "props/findings/listing.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/text.h"
#include "props/findings/lines.h"
#include "props/findings/match_lines.h"

namespace tileproof {
namespace {

constexpr std::size_t kMostLines = 60;
constexpr std::size_t kLongestLine = 160;
constexpr std::int64_t kContext = 3;

struct Line {
  char mark;
  std::string text;
};

/// Without the heading, which says nothing about the fault.
std::vector<std::string> statements_of(const Program& program) {
  const std::string text = to_text(program);
  return lines_of(text.substr(text.find('\n') + 1));
}

std::string render(const std::vector<Line>& lines) {
  const bool all_alike = std::ranges::all_of(lines, [](const Line& line) { return line.mark == ' '; });
  std::vector<bool> shown(lines.size(), all_alike || lines.size() <= kMostLines);
  for (std::int64_t index = 0; index < std::ssize(lines); ++index) {
    if (lines[index].mark == ' ') continue;
    std::fill(shown.begin() + std::max<std::int64_t>(0, index - kContext),
              shown.begin() + std::min(std::ssize(lines), index + kContext + 1), true);
  }
  std::string out;
  std::size_t printed = 0;
  std::size_t skipped = 0;
  for (std::size_t index = 0; index <= lines.size(); ++index) {
    if (index < lines.size() && (!shown[index] || printed == kMostLines)) {
      ++skipped;
      continue;
    }
    if (skipped > 0) out += fmt::format("  ... {} line{}\n", skipped, skipped == 1 ? "" : "s");
    skipped = 0;
    if (index == lines.size()) break;
    const std::string& text = lines[index].text;
    out += fmt::format("{} {}{}\n", lines[index].mark, text.substr(0, kLongestLine),
                       text.size() > kLongestLine ? " ..." : "");
    ++printed;
  }
  return out;
}

}  // namespace

std::string listing(const Program& program) {
  return render(map_each(statements_of(program), [](const std::string& text) { return Line{' ', text}; }));
}

std::string listing(const Program& before, const Program& after) {
  if (before.index() != after.index()) return listing(before) + "\nbecomes\n\n" + listing(after);
  const std::vector<std::string> old_lines = statements_of(before);
  const std::vector<std::string> new_lines = statements_of(after);
  const std::vector<std::int64_t> match = match_lines(old_lines, new_lines);
  std::vector<Line> lines;
  std::int64_t next = 0;
  for (std::size_t index = 0; index < old_lines.size(); ++index) {
    for (; next < match[index]; ++next) lines.push_back({'+', new_lines[next]});
    lines.push_back({match[index] < 0 ? '-' : ' ', old_lines[index]});
    if (match[index] >= 0) ++next;
  }
  for (; next < std::ssize(new_lines); ++next) lines.push_back({'+', new_lines[next]});
  return render(lines);
}

}  // namespace tileproof
