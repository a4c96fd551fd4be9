#include "props/cases/mlir_text.h"

#include <algorithm>

#include "props/findings/lines.h"

namespace tileproof {
namespace {

constexpr std::string_view kRunMark = "\n// RUN: ";

/// No character in it can end the comment.
std::string commented(std::string text, std::string_view indent = "") {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' && c != '\n'; }, ' ');
  std::string out;
  for (const std::string& line : lines_of(text))
    out += line.empty() ? "//\n" : "// " + std::string(indent) + line + '\n';
  return out;
}

}  // namespace

std::string code_of(std::string_view mlir) {
  std::string code;
  for (const std::string& line : lines_of(mlir)) {
    const std::size_t first = line.find_first_not_of(" \t\r");
    if (first != std::string::npos && line.compare(first, 2, "//") != 0)
      code += line.substr(0, line.find_last_not_of(" \t\r") + 1) + '\n';
  }
  return code;
}

std::string unwrapped(std::string_view printed) {
  const std::vector<std::string> lines = lines_of(code_of(printed));
  if (lines.size() < 3 || lines.front() != "module {" || lines.back() != "}") return code_of(printed);
  std::string inside;
  for (std::size_t line = 1; line + 1 < lines.size(); ++line)
    inside += lines[line].substr(lines[line].starts_with("  ") ? 2 : 0) + '\n';
  return inside;
}

std::size_t count_steps(const Case& content) {
  return content.mlir ? lines_of(code_of(content.mlir->text)).size() : count_steps(content.program);
}

Case with_remarks(Case content, const Finding& finding) {
  if (!content.mlir || finding.command.empty()) return content;
  std::string& text = content.mlir->text;
  if (const std::size_t old = text.rfind(kRunMark); old != std::string::npos && code_of(text.substr(old)).empty())
    text.erase(old);
  text += '\n' + commented("RUN: " + finding.command + " %s\n\n" + finding.story);
  if (!finding.after.empty()) text += commented("\nIt prints:") + commented(finding.after, "  ");
  text += '\n';
  return content;
}

}  // namespace tileproof
