// Replaying and extending a corpus, with the passes that a command brings.
#pragma once

#include "props/campaign/corpus.h"
#include "props/jobs/pass_setup.h"

namespace tileproof {

struct CorpusRun {
  Verdict verdict = Verdict::Pass;
  bool internal_fault = false;
  std::vector<std::string> not_exercised{};  ///< The outside passes that changed no case, and failed on none.
};

Verdict verdict_on(const CaseFile& file, Replay status);

/// Told of each case as it is done: as it is stored, as it was run, and what came of it.
using OnReplay = std::function<void(const CorpusEntry&, const CaseFile&, const Replayed&)>;

/// Replays each case as it was saved, and then through the outside passes that it lacks.
CorpusRun run_corpus(const std::vector<CorpusEntry>& entries, const PassSetup& setup, const OnReplay& on_replay);

/// A plain program is kept with the passes of the options.
Added keep_case(const std::filesystem::path& folder, CaseFile file, const std::string& known, const PassSetup& setup);

}  // namespace tileproof
