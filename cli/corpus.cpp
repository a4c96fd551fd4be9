#include "props/campaign/corpus.h"

#include <fmt/format.h>

#include <array>

#include "cli/shared/installed.h"
#include "cli/shared/models.h"
#include "cli/shared/output.h"
#include "cli/shared/pipelines.h"

namespace tileproof::cli {
namespace {

std::filesystem::path folder_of(const Arguments& arguments) {
  return arguments.corpus.empty() ? "corpus" : arguments.corpus;
}

std::vector<CorpusEntry> cases_of(const Arguments& arguments) {
  const std::filesystem::path folder = arguments.corpus.empty() ? default_corpus() : folder_of(arguments);
  // Someone in the wrong folder must not take these for their own cases.
  if (folder != folder_of(arguments))
    fmt::print(stderr, "there is no corpus here, so this is the installed one, {}\n", folder.string());
  std::vector<CorpusEntry> entries = read_corpus(folder);
  for (const CorpusEntry& entry : entries) {
    for (const std::string& warning : entry.file.warnings) warn(warning);
  }
  return entries;
}

Json::Object entry_json(const CorpusEntry& entry) {
  const CaseFile& file = entry.file;
  return {{"case", entry.path.string()},
          {"passes", file.content.passes},
          {"expect", file.expect_pass ? "pass" : "fail"},
          {"signature", file.signature},
          {"steps", count_steps(file.content.program)},
          {"known", !file.known.empty()},
          {"note", file.known.empty() ? file.note : file.known}};
}

std::string replay_text(const CorpusEntry& entry, const Replayed& replayed) {
  const std::string path = entry.path.string();
  switch (replayed.status) {
    case Replay::AsExpected: return "";
    case Replay::StillKnown: return fmt::format("KNOWN  {}: {}\n", path, entry.file.known);
    case Replay::NoLongerFails: return fmt::format("FIXED  {} no longer fails; delete its '#! known' line\n", path);
    case Replay::Undecided:
      return fmt::format("{}  {}: {}\n", verdict_text(Verdict::Unknown, text_style()), path, replayed.outcome.reason);
    case Replay::Regressed: break;
  }
  if (replayed.outcome.result == Result::Fail)
    return finding_text(replayed.outcome.finding, path, {}, text_style()) + '\n';
  return fmt::format("{}  {} must be rejected, and is not\n", verdict_text(Verdict::Fail, text_style()), path);
}

}  // namespace

Exit corpus_run_command(const Arguments& arguments) {
  constexpr std::array<const char*, 5> kStatusWords{"expected", "known", "fixed", "regressed", "unknown"};
  const Verifier verifier = verifier_of(arguments);
  const std::vector<CorpusEntry> entries = cases_of(arguments);
  std::map<Replay, std::int64_t> counts;
  Json::Array results;
  bool internal_fault = false;
  for (const CorpusEntry& entry : entries) {
    const Replayed replayed = replay(entry.file, verifier);
    ++counts[replayed.status];
    internal_fault = internal_fault || replayed.outcome.result == Result::InternalFault;
    Json::Object result = entry_json(entry);
    result.emplace_back("status", kStatusWords[static_cast<std::size_t>(replayed.status)]);
    if (replayed.outcome.result == Result::Fail) result.emplace_back("found", signature(replayed.outcome.finding));
    results.emplace_back(std::move(result));
    if (!arguments.json) print(replay_text(entry, replayed));
  }
  const bool undecided = entries.empty() || counts[Replay::Undecided] > 0;
  const Verdict verdict =
      counts[Replay::Regressed] > 0 ? Verdict::Fail : (undecided ? Verdict::Unknown : Verdict::Pass);
  if (arguments.json) {
    print_json({{"verdict", verdict_word(verdict)}, {"cases", entries.size()}, {"results", results}});
  } else {
    print(fmt::format(
        "{}  {} of {} cases as expected{}\n", verdict_text(verdict, text_style()),
        counts[Replay::AsExpected] + counts[Replay::StillKnown], entries.size(),
        counts[Replay::NoLongerFails] > 0 ? fmt::format(", and {} fixed", counts[Replay::NoLongerFails]) : ""));
  }
  return internal_fault ? Exit::InternalFault : exit_of(verdict);
}

Exit corpus_add_command(const Arguments& arguments) {
  const Verifier verifier = verifier_of(arguments);
  Json::Array results;
  for (const std::string& path : arguments.files) {
    const Added added = add_to_corpus(folder_of(arguments), load_model(path, arguments), arguments.known, verifier);
    results.emplace_back(entry_json({added.path, added.file}));
    if (arguments.json) continue;
    print(fmt::format("added {}: {}\n", added.path.string(),
                      !added.file.expect_pass    ? "it must go on being rejected"
                      : added.still_fails        ? "it fails 'corpus run' until the fault is fixed"
                      : added.file.known.empty() ? "it must go on passing"
                                                 : "its fault is known"));
  }
  if (arguments.json) print_json({{"added", results}});
  return Exit::Holds;
}

Exit corpus_list_command(const Arguments& arguments) {
  Json::Array results;
  for (const CorpusEntry& entry : cases_of(arguments)) {
    results.emplace_back(entry_json(entry));
    const CaseFile& file = entry.file;
    if (arguments.json) continue;
    const std::size_t steps = count_steps(file.content.program);
    print(fmt::format("{:<48} {:<6}{:>3} {:<7}{}\n", entry.path.string(),
                      !file.known.empty() ? "known" : (file.expect_pass ? "pass" : "fail"), steps,
                      steps == 1 ? "step" : "steps", file.known.empty() ? file.note : file.known));
  }
  if (arguments.json) print_json({{"cases", results.size()}, {"results", results}});
  return Exit::Holds;
}

}  // namespace tileproof::cli
