#include "props/findings/listing.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/text.h"
#include "props/findings/lines.h"

namespace tileproof {
namespace {

constexpr std::size_t kMostLines = 60;
constexpr std::size_t kLongestLine = 160;
constexpr std::int64_t kContext = 3;

/// Past this many edits the middle of two texts counts as all changed, which bounds the time and memory.
constexpr std::int64_t kMostEdits = 1000;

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

// Myers's greedy algorithm: reach[d][k] is how far into `a` d edits get on the diagonal x - y = 2k - d.
std::vector<std::int64_t> match_lines(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  std::vector<std::int64_t> match(a.size(), -1);
  std::vector<Shape> reach;
  const auto from_insertion = [&](std::int64_t d, std::int64_t k) {
    return k == 0 || (k < d && reach[d - 1][k - 1] < reach[d - 1][k]);
  };
  const auto start = [&](std::int64_t d, std::int64_t k) {
    return d == 0 ? 0 : (from_insertion(d, k) ? reach[d - 1][k] : reach[d - 1][k - 1] + 1);
  };
  for (std::int64_t d = 0; d <= kMostEdits; ++d) {
    reach.emplace_back(d + 1);
    for (std::int64_t k = 0; k <= d; ++k) {
      std::int64_t x = start(d, k);
      while (x < std::ssize(a) && x - (2 * k - d) < std::ssize(b) && a[x] == b[x - (2 * k - d)]) ++x;
      reach[d][k] = x;
      if (x < std::ssize(a) || x - (2 * k - d) < std::ssize(b)) continue;
      for (; d >= 0; --d) {
        for (x = start(d, k); x < reach[d][k]; ++x) match[x] = x - (2 * k - d);
        if (d > 0 && !from_insertion(d, k)) --k;
      }
      return match;
    }
  }
  for (std::size_t x = 0; x < std::min(a.size(), b.size()) && a[x] == b[x]; ++x)
    match[x] = static_cast<std::int64_t>(x);
  return match;
}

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
