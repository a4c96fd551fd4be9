#include "props/jobs/mlir_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/io/files.h"
#include "props/cases/trial_draws.h"
#include "props/findings/lines.h"
#include "props/oracles/isolate.h"
#include "props/oracles/mlir_pair.h"
#include "props/outside/mlir_opt.h"

namespace tileproof {
namespace {

/// The custom form changes between versions, so a file that one tool refuses may suit an older one.
std::string generic_form(const std::string& text, const std::string& path, const PassSetup& setup) {
  const std::optional<std::string>& command = setup.options.outside.mlir_opt;
  try {
    return MlirOpt(command.value_or("")).read(text, path);
  } catch (const InputError&) {
    const std::vector<std::string> tools = command ? std::vector<std::string>{} : MlirOpt::find_tools();
    for (std::size_t other = 1; other < tools.size(); ++other) {
      MlirAnswer answer = MlirOpt(tools[other]).run(text, MlirSyntax::Located);
      if (answer.end == MlirAnswer::End::Result) return std::move(answer.text);
    }
    throw;
  }
}

/// With the numbers of its lines, which a story cites.
std::string listing_of(std::string_view saved, const std::string& path) {
  constexpr std::size_t kMostLines = 40;
  constexpr std::size_t kLongestLine = 160;
  std::string text(without_byte_order_mark(saved));
  std::erase(text, '\r');
  const std::vector<std::string> lines = lines_of(text.substr(0, text.find_last_not_of('\n') + 1));
  std::string listing = path + ":\n";
  for (std::size_t at = 0; at < std::min(lines.size(), kMostLines); ++at)
    listing += fmt::format("{:>4}  {:.{}}{}\n", at + 1, lines[at], kLongestLine,
                           lines[at].size() > kLongestLine ? " ..." : "");
  return lines.size() > kMostLines ? listing + fmt::format("      ... {} more\n", lines.size() - kMostLines) : listing;
}

}  // namespace

Outcome judge_mlir_files(const std::string& first, const std::string& second, const PassSetup& setup,
                         std::uint64_t seed, const std::optional<ProofLimits>& proof) {
  const std::string first_text = read_file(first, FileKind::Text);
  const std::string second_text = second.empty() ? "" : read_file(second, FileKind::Text);
  const std::string before = generic_form(first_text, first, setup);
  const std::string after = second.empty() ? before : generic_form(second_text, second, setup);
  Verifier verifier{.trials = kThoroughDraws};
  if (proof) verifier.prover = Prover({proof->timeout.value_or(smt::Options{}.timeout), proof->smt2_dir});
  const MlirClaim claim{.validate = proof.has_value(), .may_round = setup.options.outside.may_round, .seed = seed};
  Outcome outcome =
      run_isolated([&](const Watch& watch) { return check_mlir(before, after, claim, verifier, watch); }, {}, verifier);
  if (outcome.result != Result::Fail) return outcome;
  if (!second.empty()) require_safe_source(outcome, first);
  outcome.finding.listing =
      listing_of(first_text, first) + (second.empty() ? "" : '\n' + listing_of(second_text, second));
  return outcome;
}

}  // namespace tileproof
