#include "props/jobs/corpus_jobs.h"

#include <algorithm>

#include "props/jobs/warning.h"
#include "props/oracles/foreign_compiler.h"

namespace tileproof {
namespace {

/// A program that names no passes and no second program.
bool is_plain(const CaseFile& file) {
  return !file.content.mlir && file.content.passes.empty() && !file.content.target && file.expect_pass;
}

/// With the outside passes of the options in its pipeline, where `check` would put them.
Case with_outside_passes(const CaseFile& file, const PassSetup& setup) {
  Case content = file.content;
  choose_case_passes(content, !is_plain(file), setup);
  return content;
}

/// A case of `external` serves a pass of any name, but a known mark stays with the name that it was made for.
CaseFile adopted(CaseFile file, const Verifier& verifier) {
  adopt_external(file.content, verifier);
  if (file.content.mlir && verifier.mlir && !file.signature.starts_with(verifier.mlir->name() + ':'))
    file.known.clear();
  if (verifier.external && verifier.external->name() != kExternalPass &&
      file.signature.starts_with(std::string(kExternalPass) + ':')) {
    file.signature.replace(0, kExternalPass.size(), verifier.external->name());
    file.known.clear();
  }
  return file;
}

class Replayer {
 public:
  Replayer(const PassSetup& setup, const std::vector<CorpusEntry>& entries)
      : setup_(setup), verifier_(setup.verifier), outside_(setup.joining.passes), idle_(outside_) {
    if (verifier_.mlir) idle_.push_back(verifier_.mlir->name());
    for (const CorpusEntry& entry : entries) {
      if (!entry.file.known.empty()) known_.insert(entry.file.signature);
    }
  }

  Replayed replay_case(const CaseFile& file) {
    const bool suits = std::holds_alternative<Graph>(file.content.program) || !joins_graphs(setup_.joining);
    // It goes through whatever pipeline is given, and so may show the known fault of another case.
    if (file.content.mlir) return excused(noted(replay(file, verifier_)));
    if (!suits) return replay(file, verifier_);
    if (is_plain(file) && !outside_.empty()) return replay_joined(file);
    Replayed own = noted(replay(file, verifier_));
    if (own.outcome.result != Result::Pass || !file.expect_pass || !has_room_for_more(file.content)) return own;
    Replayed joined = replay_joined(file);
    return joined.status == Replay::AsExpected ? std::move(own) : std::move(joined);
  }

  /// The outside passes that have changed no case, and failed on none.
  const std::vector<std::string>& idle() const { return idle_; }

 private:
  /// A pipeline that ends in a graph has nothing for passes on tile programs.
  bool has_room_for_more(const Case& content) const {
    const auto is_missing = [&](const std::string& pass) { return std::ranges::count(content.passes, pass) == 0; };
    const auto gives_tiles = [&](const std::string& pass) {
      return find_pass(pass, verifier_.passes).stage >= Stage::Lower;
    };
    return !content.target && std::ranges::any_of(outside_, is_missing) &&
           (joins_graphs(setup_.joining) || std::ranges::any_of(content.passes, gives_tiles));
  }

  Replayed excused(Replayed replayed) const {
    if (replayed.outcome.result == Result::Fail && known_.contains(signature(replayed.outcome.finding)))
      replayed.status = Replay::StillKnown;
    return replayed;
  }

  /// Under passes that it was not saved with, a case must pass or show a known fault. They need not change it.
  Replayed replay_joined(const CaseFile& file) {
    Replayed replayed = noted(replay({.content = with_outside_passes(file, setup_), .has_header = true}, verifier_));
    if (replayed.status == Replay::Idle) replayed.status = Replay::AsExpected;
    return excused(std::move(replayed));
  }

  Replayed noted(Replayed replayed) {
    const Outcome& outcome = replayed.outcome;
    std::erase_if(idle_, [&](const std::string& pass) {
      return std::ranges::count(outcome.fired, pass) > 0 || outcome.finding.blame == Blame::of_pass(pass);
    });
    return replayed;
  }

  const PassSetup& setup_;
  const Verifier& verifier_;
  std::vector<std::string> outside_;
  std::vector<std::string> idle_;
  std::set<std::string> known_;
};

}  // namespace

/// Declining a rewrite is a common fix, and so an idle case passes. But a pass that is switched off looks the same, so
/// it cannot lift a known mark.
Verdict verdict_on(const CaseFile& file, Replay status) {
  if (status == Replay::Regressed) return Verdict::Fail;
  return status == Replay::Undecided || (status == Replay::Idle && !file.known.empty()) ? Verdict::Unknown
                                                                                        : Verdict::Pass;
}

CorpusRun run_corpus(const std::vector<CorpusEntry>& entries, const PassSetup& setup, const OnReplay& on_replay) {
  Replayer replayer(setup, entries);
  CorpusRun run;
  for (const CorpusEntry& entry : entries) {
    const CaseFile file = adopted(entry.file, setup.verifier);
    const Replayed replayed = replayer.replay_case(file);
    run.verdict = worse(run.verdict, verdict_on(file, replayed.status));
    run.internal_fault = run.internal_fault || replayed.outcome.result == Result::InternalFault;
    if (file.known != entry.file.known && !file.content.mlir)
      warn(fmt::format("the known mark of {} is for '{}', not for '{}'", entry.path.string(), kExternalPass,
                       setup.verifier.external->name()));
    on_replay(entry, file, replayed);
  }
  run.not_exercised = replayer.idle();
  // A plain program is there for the passes of the options alone. Other cases make claims of their own.
  if (entries.empty() || (!run.not_exercised.empty() && std::ranges::any_of(entries, is_plain, &CorpusEntry::file)))
    run.verdict = worse(run.verdict, Verdict::Unknown);
  return run;
}

Added keep_case(const std::filesystem::path& folder, CaseFile file, const std::string& known, const PassSetup& setup) {
  file = adopted(std::move(file), setup.verifier);
  if (is_plain(file) && names_passes(setup.options)) {
    file.content = with_outside_passes(file, setup);
    file.has_header = true;
  }
  Added added = add_to_corpus(folder, std::move(file), known, setup.verifier);
  if (!added.file.known.empty() && added.file.signature.starts_with(std::string(kExternalPass) + ':'))
    warn("this mark holds for every command and plugin that has no name; --pass-name ties it to one");
  if (!added.file.known.empty() && added.file.signature.starts_with(std::string(kMlirPass) + ':'))
    warn("this mark holds for every --mlir-opt pipeline that has no name; --pass-name ties it to one");
  return added;
}

}  // namespace tileproof
