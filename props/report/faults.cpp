#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "props/report/text_report.h"

namespace tileproof {
namespace {

/// A wrong rewrite shows as one or another of these by the luck of what stands around it.
constexpr std::array kSymptoms{FindingKind::Junk,      FindingKind::Mismatch, FindingKind::Padding,
                               FindingKind::Parameter, FindingKind::Bounds,   FindingKind::Alignment,
                               FindingKind::Overlap,   FindingKind::Operands, FindingKind::Disagreement};

/// The word of a line that is a step of a tile program. A send is a copy that changes tile.
std::optional<std::string> word_of(const std::string& line) {
  const std::string word = line.substr(0, line.find(' '));
  if (word == "send") return "copy";
  const bool is_step = word == "fill" || word == "copy" || word == "call" ||
                       std::ranges::count(kernel_syntax(), word, &KernelSyntax::word) > 0;
  return is_step ? std::optional(word) : std::nullopt;
}

/// The words of the steps that only `before` has, and of those that only `after` has.
std::set<std::string> rewrite_of(const Finding& finding) {
  std::map<std::string, int> balance;
  for (const auto& [text, sign] : {std::pair(&finding.before, -1), std::pair(&finding.after, 1)}) {
    std::istringstream lines(*text);
    for (std::string line; std::getline(lines >> std::ws, line);) balance[line] += sign;
  }
  std::set<std::string> words;
  for (const auto& [line, gain] : balance) {
    if (const auto word = word_of(line); word && gain != 0) words.insert((gain < 0 ? '-' : '+') + *word);
  }
  return words;
}

std::string fault_key(const FindingGroup& group) {
  const Finding& finding = group.finding;
  if (!group.shrunk || finding.before.empty() || !finding.command.empty() ||
      std::ranges::count(kSymptoms, finding.kind) == 0)
    return signature(finding);
  // A lowering rewrites everything, so what it made says nothing about which fault it has.
  const bool from_graph = finding.before.starts_with("graph");
  return fmt::format("{} {} {}", group.known, finding.blame.name(),
                     fmt::join(from_graph ? std::set<std::string>{} : rewrite_of(finding), " "));
}

}  // namespace

std::vector<Fault> faults_of(const std::vector<FindingGroup>& findings) {
  std::vector<Fault> faults;
  std::map<std::string, std::size_t> numbers;
  for (const FindingGroup& group : findings) {
    const auto [number, is_new] = numbers.try_emplace(fault_key(group), faults.size());
    if (is_new) faults.emplace_back();
    faults[number->second].push_back(&group);
  }
  for (Fault& fault : faults)
    std::ranges::stable_sort(fault, {}, [](const FindingGroup* group) { return group->finding.steps; });
  return faults;
}

}  // namespace tileproof
