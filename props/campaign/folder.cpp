#include "props/campaign/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <thread>

#include "compiler/io/files.h"
#include "compiler/ir/attempt.h"
#include "props/campaign/nights.h"
#include "props/campaign/pool.h"
#include "props/campaign/record.h"
#include "props/cases/random.h"

namespace tileproof {
namespace {

namespace fs = std::filesystem;

/// They do not end in `.tile`, so that `*.tile` names only cases.
std::array<fs::path, 4> files_of(const fs::path& saved) {
  return {saved, saved.string() + ".before", saved.string() + ".after", saved.string() + ".log"};
}

std::string name_of(const CaseFile& file) { return case_file_name(file, file.signature + ' ' + file.note); }

/// The cases that a campaign saved here, including those that it did not live to record. Only those bear the name that
/// their own header gives them.
std::set<fs::path> saved_cases(const fs::path& folder) {
  std::set<fs::path> saved;
  for (const fs::path& path : entries_of(folder)) {
    if (path.extension() != ".tile" && path.extension() != ".graph" && path.extension() != ".mlir") continue;
    if (unless_refused([&] { return name_of(read_case(path)); }) == path.filename()) saved.insert(path);
  }
  return saved;
}

}  // namespace

std::optional<CampaignReport> read_campaign(const fs::path& folder) {
  const fs::path file = folder / kRecordFile;
  try {
    if (!is_there(file)) return std::nullopt;
    CampaignReport report = parse_record(read_file(file, FileKind::Text), file);
    if (report.date.empty()) report.date = date_of_file(file);
    return report;
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}\nTo start that campaign again, delete the file, or run 'tileproof verify' with that --out and "
                    "without --resume. "
                    "Its saved cases then move to {}.",
                    error.what(), (folder / "earlier").string()));
  }
}

std::vector<CampaignReport> campaigns_in(const fs::path& folder) {
  if (auto campaign = read_campaign(folder)) return {std::move(*campaign)};
  std::vector<CampaignReport> campaigns;
  for (const fs::path& path : entries_of(folder)) {
    if (auto campaign = read_campaign(path)) campaigns.push_back(std::move(*campaign));
  }
  return campaigns;
}

std::string build_identity() { return fmt::format("{:016x}", quick_hash(read_file("/proc/self/exe"))); }

/// False if another campaign runs here.
///
/// An NFS server takes an exclusive lock only on a file that is open for writing, which a folder cannot be. A record
/// lock belongs to this process alone, so workers neither keep it after a kill nor release it as they end. The file is
/// never removed, or two campaigns could each lock a file of that name.
bool CampaignFolder::lock() {
  make_folder(path_);
  const fs::path file = path_ / kLockFile;
  lock_.reset(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (lock_.number() < 0) throw InputError(fmt::format("cannot write {}: {}", file.string(), std::strerror(errno)));
  struct flock whole{};
  whole.l_type = F_WRLCK;
  // A campaign that was just killed holds the lock until it has gone.
  for (int attempt = 0; attempt < 50; ++attempt) {
    if (fcntl(lock_.number(), F_SETLK, &whole) == 0) return true;
    if (errno != EAGAIN && errno != EACCES && errno != EINTR) {
      notes_.push_back(fmt::format("{} cannot be locked ({}), so nothing keeps a second campaign out of it.",
                                   path_.string(), std::strerror(errno)));
      return true;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

/// A rename lasts through a power cut only once its folder is synchronised.
void CampaignFolder::synchronise() const {
  const Descriptor folder(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.number() >= 0) fsync(folder.number());
}

void CampaignFolder::take() {
  while (!lock()) {
    if (keeping_ != Keeping::IfFindings)
      throw InputError(fmt::format("another campaign is running in {}", path_.string()));
    path_ /= fmt::format("beside-{}", getpid());
  }
  if (keeping_ != Keeping::Resume || !is_there(path_ / kRecordFile)) put_earlier_aside();
  taken_ = true;
}

/// Copies before it removes, so that one of the two folders is whole at every moment.
void CampaignFolder::put_earlier_aside() {
  std::optional<CampaignReport> earlier;
  bool unreadable = false;
  try {
    earlier = read_campaign(path_);
  } catch (const InputError&) {
    unreadable = true;
  }
  std::set<fs::path> cases = saved_cases(path_);
  std::vector<fs::path> files;
  if (earlier || unreadable) files = {path_ / kJsonFile, path_ / kJunitFile, path_ / kHtmlFile};
  if (earlier) {
    for (const FindingGroup& group : earlier->findings) cases.insert(group.path);
  }
  cases.erase(fs::path());
  for (const fs::path& saved : cases) std::ranges::copy(files_of(saved), std::back_inserter(files));
  files.push_back(path_ / kRecordFile);
  std::erase_if(files, std::not_fn(is_there));
  if (unreadable || !cases.empty() || (earlier && (!earlier->finished || !earlier->internal_faults.empty()))) {
    fs::path aside;
    for (int number = 1; aside.empty() || is_there(aside); ++number) aside = path_ / "earlier" / std::to_string(number);
    make_folder(aside);
    for (const fs::path& file : files) write_file(aside / file.filename(), read_file(file));
    notes_.push_back(fmt::format("The campaign that was in {}{} is now in {}.", path_.string(),
                                 unreadable ? ", whose record cannot be read," : "", aside.string()));
  }
  for (; !files.empty(); files.pop_back()) remove_file(files.back());
  write_pool(path_, {});
}

std::optional<CampaignReport> CampaignFolder::open() {
  if (keeping_ == Keeping::Always || keeping_ == Keeping::Resume) take();
  return keeping_ == Keeping::Resume ? read_campaign(path_) : std::nullopt;
}

fs::path CampaignFolder::save(const CaseFile& file, const Finding& finding) {
  if (keeping_ == Keeping::IfFindings && !taken_) take();
  make_folder(path_);
  const auto [saved, before, after, log] = files_of(path_ / name_of(file));
  write_file(saved, to_text(file));
  if (!finding.before.empty()) write_file(before, finding.before);
  if (!finding.after.empty()) write_file(after, finding.after);
  if (!finding.log.empty()) write_file(log, finding.log);
  retired_.erase(saved);
  return saved;
}

void CampaignFolder::retire(const fs::path& saved) {
  if (!saved.empty()) retired_.insert(saved);
}

void CampaignFolder::commit(CampaignReport& report) {
  if (taken_) {
    // Reports would speak for a campaign that has moved on.
    for (const char* name : {kJsonFile, kJunitFile, kHtmlFile, kNightFile}) remove_file(path_ / name);
    synchronise();
    write_file(path_ / kRecordFile, record_text(report));
    synchronise();
    report.folder = path_;
  }
  report.notes.insert(report.notes.end(), notes_.begin(), notes_.end());
  notes_.clear();
  for (const fs::path& saved : retired_) {
    for (const fs::path& file : files_of(saved)) remove_file(file);
  }
  retired_.clear();
}

void CampaignFolder::keep_pool(const Pool& pool) const {
  if (taken_) write_pool(path_, pool);
}

}  // namespace tileproof
