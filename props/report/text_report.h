// Findings and campaigns as a person reads them.
#pragma once

#include "props/campaign/campaign.h"

namespace tileproof {

/// One fault shows under many signatures: a clear that is dropped leaves junk for a GEMM, for a send or for the host.
/// Findings that are taken for one fault. The smallest comes first, and stands for all.
using Fault = std::vector<const FindingGroup*>;

/// In the order of their first cases. Shrunk findings are one fault if the same pass gives a wrong program by the same
/// kind of rewrite. That is a guess, so it only arranges a report: each keeps its case, and is known or new by itself.
std::vector<Fault> faults_of(const std::vector<FindingGroup>& findings);

struct TextStyle {
  bool colour = false;          ///< With terminal escapes.
  std::string pass_options{};   ///< What a command needs after its file to have the outside passes, each after a space.
  std::string corpus_option{};  ///< The same, to have the corpus.
};

/// `provenance` stands beside the headline. With a `path`, the commands that replay and keep the case follow.
std::string finding_text(const Finding& finding, std::string_view provenance, const std::filesystem::path& path,
                         const TextStyle& style, bool known = false);

/// Where a finding comes from, if its saved case is an earlier night's.
std::string replay_text(const FindingGroup& group);

/// The command that goes on shrinking a saved case, in place.
std::string shrink_command_text(const FindingGroup& group, const TextStyle& style);

std::string group_text(const FindingGroup& group, std::uint64_t seed, const TextStyle& style);

/// Its first finding in full, and a line for each other.
std::string fault_text(const Fault& fault, std::uint64_t seed, const TextStyle& style);
std::string campaign_text(const CampaignReport& report, const TextStyle& style);

/// Why MLIR cases were unknown, a line for each of the commonest reasons.
std::vector<std::string> commonest_doubts(const Tally& tally);

/// `pass`, `fail` or `unknown`.
std::string_view verdict_word(Verdict verdict);

/// `PASS`, `FAIL` or `UNKNOWN`.
std::string verdict_text(Verdict verdict, const TextStyle& style);

/// As one word of a shell command, and never taken for an option.
std::string shell_path(const std::filesystem::path& path);

/// With thousands separated by commas.
std::string grouped(std::uint64_t count);

/// `1 case`, or `1,200 cases`.
std::string count_of(std::uint64_t count, std::string_view noun);

/// Safe to print on a terminal.
std::string without_controls(std::string text);

}  // namespace tileproof
