#include "props/campaign/corpus.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/io/file_names.h"
#include "compiler/io/files.h"
#include "props/cases/mlir_text.h"
#include "props/oracles/foreign_compiler.h"
#include "props/oracles/isolate.h"

namespace tileproof {
namespace {

namespace fs = std::filesystem;

/// What makes two cases the same: not their names, notes or data.
std::string identity(Case content) {
  if (content.mlir) return code_of(content.mlir->text);
  content.seed = 0;
  std::visit([](auto& form) { form.name = "case"; }, content.program);
  return to_text(CaseFile{content});
}

/// A pass that the case was kept for and that did not change it, if there is one. Those are the pass that its signature
/// blames or, with no signature, its outside passes.
std::string idle_pass_of(const CaseFile& file, const Outcome& outcome, const Verifier& verifier) {
  if (file.content.mlir && outcome.fired.empty()) return verifier.mlir->name();
  for (const std::string& pass : file.content.passes) {
    const bool kept_for = file.signature.empty() ? find_pass(pass, verifier.passes).level == kOutsideLevel
                                                 : file.signature.starts_with(pass + ':');
    if (kept_for && std::ranges::count(outcome.fired, pass) == 0) return pass;
  }
  return "";
}

}  // namespace

std::vector<fs::path> files_under(const fs::path& folder, const std::vector<std::string_view>& extensions,
                                  std::string_view what) {
  std::error_code error;
  std::vector<fs::path> paths;
  std::set<fs::path> folders{fs::canonical(folder, error)};
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink, error);
       !error && entry != fs::end(entry); entry.increment(error)) {
    const fs::path& path = entry->path();
    std::error_code ignored;
    const bool is_revisited = entry->is_directory(ignored) && !folders.insert(fs::canonical(path, ignored)).second;
    if (is_hidden(path) || is_revisited) {
      entry.disable_recursion_pending();
    } else if (std::ranges::any_of(extensions, [&](std::string_view each) { return has_extension(path, each); })) {
      paths.push_back(path);
    }
  }
  if (error) throw InputError(fmt::format("cannot read {} {}: {}", what, folder.string(), error.message()));
  std::ranges::sort(paths);
  return paths;
}

std::vector<CorpusEntry> read_corpus(const fs::path& folder) {
  if (std::error_code error; !fs::exists(folder, error) && !error)
    throw InputError(fmt::format("there is no corpus {}; to begin a new one, make the folder", folder.string()));
  const std::vector<fs::path> paths = files_under(folder, {".tile", ".graph", ".mlir"}, "the corpus");
  return map_each(paths, [](const fs::path& path) { return CorpusEntry{path, read_case(path)}; });
}

std::set<std::string> known_signatures(const fs::path& folder, const std::vector<std::string>& under_test) {
  std::set<std::string> known;
  for (const CorpusEntry& entry : read_corpus(folder)) {
    const CaseFile& file = entry.file;
    const bool counts =
        !file.content.mlir || std::ranges::count(under_test, file.signature.substr(0, file.signature.find(':'))) > 0;
    if (!file.known.empty() && counts) known.insert(file.signature);
  }
  return known;
}

Case case_of(const CaseFile& file) {
  Case content = file.content;
  if (!file.has_header && !content.target && std::holds_alternative<Graph>(content.program)) {
    for (const Pass& pass : choose_pipeline({}, true)) content.passes.push_back(pass.name);
  }
  return content;
}

Replayed replay(const CaseFile& file, const Verifier& verifier) {
  const Outcome outcome = check_thoroughly(case_of(file), verifier);
  if (outcome.result == Result::Pass) {
    if (!file.expect_pass) return {Replay::Regressed, outcome};
    if (std::string pass = file.content.target ? "" : idle_pass_of(file, outcome, verifier); !pass.empty())
      return {Replay::Idle, outcome, std::move(pass)};
    return {file.known.empty() ? Replay::AsExpected : Replay::NoLongerFails, outcome};
  }
  if (outcome.result != Result::Fail) return {Replay::Undecided, outcome};
  const bool same = signature(outcome.finding) == file.signature;
  // Only the programs of a case can be expected to fail. A fault of a pass needs a known mark.
  const bool is_expected = !blames_the_compiler(outcome.finding) && (same || file.signature.empty());
  if (!file.expect_pass) return {is_expected ? Replay::AsExpected : Replay::Regressed, outcome};
  return {same && !file.known.empty() ? Replay::StillKnown : Replay::Regressed, outcome};
}

Outcome check_thoroughly(const Case& content, Verifier verifier) {
  verifier.trials = thorough_trials(content.program);
  return check_isolated(content, verifier);
}

Added add_to_corpus(const fs::path& folder, CaseFile file, const std::string& known, const Verifier& verifier) {
  file.content = case_of(file);
  for (const CorpusEntry& entry : fs::exists(folder) ? read_corpus(folder) : std::vector<CorpusEntry>{}) {
    if (identity(case_of(entry.file)) == identity(file.content)) {
      const std::string hint = fmt::format("; to mark it, add the line '{} known {}' to its header",
                                           file.content.mlir ? "//!" : "#!", known);
      throw InputError(fmt::format("the corpus already has this case, as {}{}", entry.path.string(),
                                   !known.empty() && entry.file.known.empty() ? hint : ""));
    }
  }
  const Outcome outcome = check_thoroughly(file.content, verifier);
  if (outcome.result == Result::InternalFault) throw InternalError(outcome.reason);
  if (outcome.result != Result::Pass && outcome.result != Result::Fail)
    throw InputError("the case has no verdict: " + outcome.reason);
  const bool fails = outcome.result == Result::Fail;
  if (fails) file.signature = signature(outcome.finding);
  file.expect_pass = !fails || blames_the_compiler(outcome.finding);
  if (!known.empty() && !(fails && file.expect_pass))
    throw InputError("--known marks a fault of a pass, and this case shows none");
  file.known = known;
  const fs::path path = folder / case_file_name(file, identity(file.content));
  make_folder(folder);
  write_file(path, to_text(file));
  const bool still_fails = fails && file.expect_pass && known.empty();
  return {path, std::move(file), still_fails};
}

}  // namespace tileproof
