#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "cli/shared/installed.h"
#include "cli/shared/models.h"
#include "cli/shared/named_files.h"
#include "cli/shared/output.h"
#include "compiler/io/file_names.h"
#include "props/cases/mlir_text.h"
#include "props/jobs/corpus_jobs.h"
#include "props/outside/mlir_opt.h"

namespace tileproof::cli {
namespace {

std::filesystem::path folder_of(const CorpusOptions& options) {
  return options.corpus.empty() ? "corpus" : options.corpus;
}

std::vector<CorpusEntry> cases_of(const CorpusOptions& options) {
  const std::filesystem::path folder = options.corpus.empty() ? default_corpus() : folder_of(options);
  // Someone in the wrong folder must not take these for their own cases.
  if (folder != folder_of(options))
    fmt::print(stderr, "there is no corpus here, so this is the installed one, {}\n", folder.string());
  std::vector<CorpusEntry> entries = read_corpus(folder);
  for (const CorpusEntry& entry : entries) {
    for (const std::string& warning : entry.file.warnings) warn(warning);
  }
  return entries;
}

Json entry_json(const CorpusEntry& entry) {
  const CaseFile& file = entry.file;
  return {{"case", entry.path.string()},
          {"passes", file.content.passes},
          {"expect", file.expect_pass ? "pass" : "fail"},
          {"signature", file.signature},
          {"steps", count_steps(file.content)},
          {"known", !file.known.empty()},
          {"note", file.known.empty() ? file.note : file.known}};
}

std::string replay_text(const std::string& path, const CaseFile& file, const Replayed& replayed) {
  const std::string mark = file.content.mlir ? "//!" : "#!";
  switch (replayed.status) {
    case Replay::AsExpected: return "";
    case Replay::StillKnown: {
      const std::string found = signature(replayed.outcome.finding);
      return fmt::format(
          "KNOWN  {}: {}\n", path,
          found == file.signature && !file.known.empty() ? file.known : "it shows the known fault " + found);
    }
    case Replay::NoLongerFails:
      return fmt::format("FIXED  {} no longer fails; delete its '{} known' line\n", path, mark);
    case Replay::Idle:
      return fmt::format(
          "IDLE  {}: '{}' leaves it unchanged, so it shows no fault{}\n", path, replayed.idle_pass,
          file.known.empty() ? "" : "; if it is right to leave it alone, delete the '" + mark + " known' line");
    case Replay::Undecided: return verdict_line(Verdict::Unknown, path + ": " + replayed.outcome.reason);
    case Replay::Regressed: break;
  }
  if (replayed.outcome.result == Result::Fail)
    return finding_text(replayed.outcome.finding, path, {}, text_style()) + '\n';
  return verdict_line(Verdict::Fail, path + " must be rejected, and is not");
}

/// Such as "5 of 6 cases as expected (2 idle, 1 failed)".
std::string counts_text(const std::map<Replay, std::int64_t>& counts, std::size_t accepted, std::size_t cases) {
  constexpr std::array kWords{"", "known to fail", "fixed", "failed", "with no verdict", "idle"};
  std::vector<std::string> notes;
  for (const auto& [status, count] : counts) {
    if (status != Replay::AsExpected)
      notes.push_back(fmt::format("{} {}", count, kWords.at(static_cast<std::size_t>(status))));
  }
  return fmt::format("{} of {} as expected{}", accepted, count_of(cases, "case"),
                     notes.empty() ? "" : fmt::format(" ({})", fmt::join(notes, ", ")));
}

Json replay_json(const CorpusEntry& entry, const Replayed& replayed) {
  constexpr std::array kStatusWords{"expected", "known", "fixed", "regressed", "unknown", "idle"};
  Json result = entry_json(entry);
  result["status"] = kStatusWords.at(static_cast<std::size_t>(replayed.status));
  if (replayed.outcome.result == Result::Fail) result["found"] = signature(replayed.outcome.finding);
  result["fired"] = replayed.outcome.fired;
  return result;
}

}  // namespace

Exit corpus_run_command(const CorpusOptions& options, bool json) {
  const PassSetup setup = set_up_passes(options.passes, Workload::ManyPrograms);
  std::vector<CorpusEntry> entries = cases_of(options);
  // A case may say how it was compiled, but only the user names a command to run.
  const std::size_t skipped =
      std::erase_if(entries, [&](const CorpusEntry& entry) { return entry.file.content.mlir && !setup.mlir; });
  std::map<Replay, std::int64_t> counts;
  std::size_t accepted = 0;
  Json results = Json::array();
  const CorpusRun run =
      run_corpus(entries, setup, [&](const CorpusEntry& entry, const CaseFile& file, const Replayed& replayed) {
        ++counts[replayed.status];
        accepted += verdict_on(file, replayed.status) == Verdict::Pass ? 1 : 0;
        results.emplace_back(replay_json(entry, replayed));
        if (!json) print(replay_text(entry.path.string(), file, replayed));
      });
  if (json) {
    print_json({{"verdict", verdict_word(run.verdict)},
                {"cases", entries.size()},
                {"skipped", skipped},
                {"not_exercised", run.not_exercised},
                {"results", results}});
  } else {
    std::string line = counts_text(counts, accepted, entries.size());
    if (skipped > 0) line += fmt::format("; {} more in MLIR need --mlir-opt", skipped);
    for (const std::string& pass : run.not_exercised) line += fmt::format("; '{}' changed no case", pass);
    if (entries.empty() && skipped == 0) line = "the corpus has no cases yet; 'tileproof corpus add' keeps one";
    print(verdict_line(run.verdict, line));
  }
  return run.internal_fault ? Exit::InternalFault : exit_of(run.verdict);
}

Exit corpus_add_command(const CorpusOptions& options, bool json) {
  const PassSetup setup = set_up_passes(options.passes, Workload::ManyPrograms);
  require_input_once(options.files);
  Json results = Json::array();
  for (const std::string& path : options.files) {
    CaseFile file = has_extension(path, ".mlir") ? read_case(path)
                                                 : CaseFile(load_model(path, {.file = path, .passes = options.passes}));
    if (file.content.mlir && setup.mlir) setup.mlir->read(file.content.mlir->text, path);
    if (file.content.mlir) file.content.may_round |= options.passes.outside.may_round;
    const Added added = keep_case(folder_of(options), std::move(file), options.known, setup);
    results.emplace_back(entry_json({added.path, added.file}));
    if (json) continue;
    print(fmt::format("added {}: {}\n", added.path.string(),
                      !added.file.expect_pass    ? "it must go on being rejected"
                      : added.still_fails        ? "it fails 'corpus run' until the fault is fixed"
                      : added.file.known.empty() ? "it must go on passing"
                                                 : "its fault is known"));
  }
  if (json) print_json({{"added", results}});
  return Exit::Holds;
}

Exit corpus_list_command(const CorpusOptions& options, bool json) {
  Json results = Json::array();
  for (const CorpusEntry& entry : cases_of(options)) {
    results.emplace_back(entry_json(entry));
    const CaseFile& file = entry.file;
    if (json) continue;
    const std::size_t steps = count_steps(file.content);
    print(fmt::format("{:<48} {:<6}{:>3} {:<7}{}\n", entry.path.string(),
                      !file.known.empty() ? "known" : (file.expect_pass ? "pass" : "fail"), steps,
                      steps == 1 ? "step" : "steps", file.known.empty() ? file.note : file.known));
  }
  if (json) print_json({{"cases", results.size()}, {"results", results}});
  return Exit::Holds;
}

}  // namespace tileproof::cli
