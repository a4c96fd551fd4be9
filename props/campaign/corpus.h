// The regression corpus: a folder of case files.
#pragma once

#include "props/cases/case_file.h"
#include "props/oracles/check.h"

namespace tileproof {

struct CorpusEntry {
  std::filesystem::path path{};
  CaseFile file{};
};

/// Every file under the folder with one of the extensions, in any letter case, by path. Links are followed, and hidden
/// files and folders left out. Throws InputError, which calls the folder `what`, if it cannot be read.
std::vector<std::filesystem::path> files_under(const std::filesystem::path& folder,
                                               const std::vector<std::string_view>& extensions, std::string_view what);

/// Those that end in `.tile`, `.graph` or `.mlir`. Throws InputError if it is no folder, or a file is malformed.
std::vector<CorpusEntry> read_corpus(const std::filesystem::path& folder);

/// The signatures of the faults that the corpus marks as known. Those of MLIR count only for a pass under test.
std::set<std::string> known_signatures(const std::filesystem::path& folder,
                                       const std::vector<std::string>& under_test = {});

/// A case file's own pipeline. A bare graph gets the default one, and a bare tile program or pair none.
Case case_of(const CaseFile& file);

enum class Replay {
  AsExpected,
  StillKnown,     ///< It fails with the known signature.
  NoLongerFails,  ///< It is marked as known, and passes.
  Regressed,
  Undecided,
  Idle,  ///< It passes, but the pass that it was kept for leaves it as it is, so that pass has shown nothing.
};

struct Replayed {
  Replay status{};
  Outcome outcome{};
  std::string idle_pass{};
};

Replayed replay(const CaseFile& file, const Verifier& verifier);

/// In a child process, with every mix of values.
Outcome check_thoroughly(const Case& content, Verifier verifier);

struct Added {
  std::filesystem::path path{};
  CaseFile file{};
  bool still_fails = false;  ///< A pass is still at fault, and the case is not marked as known.
};

/// Runs the case, records what to expect of it, and saves it. An unsafe program, or a pair that is no refinement, must
/// go on being rejected; a fault of a pass is expected to be fixed. Throws InputError for a duplicate.
Added add_to_corpus(const std::filesystem::path& folder, CaseFile file, const std::string& known,
                    const Verifier& verifier);

}  // namespace tileproof
