// The folder in which a campaign is kept.
//
// Each file is written whole or not at all. A case is written before the record that names it, and removed only after
// the record has ceased to. So whenever the process ends, the record is true and every case that it names is there.
#pragma once

#include "props/campaign/campaign.h"
#include "props/cases/case_file.h"
#include "props/process/system.h"

namespace tileproof {

constexpr const char* kRecordFile = "campaign.json";
constexpr const char* kLockFile = ".lock";
constexpr const char* kJsonFile = "report.json";
constexpr const char* kJunitFile = "junit.xml";
constexpr const char* kHtmlFile = "report.html";
constexpr const char* kNightFile = "night.json";  ///< What a merged report hands on to the next night.

/// Nothing if the folder holds no campaign. Throws InputError, with the remedy, if its record cannot be read.
std::optional<CampaignReport> read_campaign(const std::filesystem::path& folder);

/// The folder's own campaign, or else those of the folders in it.
std::vector<CampaignReport> campaigns_in(const std::filesystem::path& folder);

/// The same for two copies of this program only if they are the same bytes.
std::string build_identity();

/// Every function throws InputError if it cannot write.
class CampaignFolder {
 public:
  CampaignFolder(std::filesystem::path path, Keeping keeping) : path_(std::move(path)), keeping_(keeping) {}

  /// Takes the folder for this process, if it is to be kept from the start. Returns the campaign to resume, if any.
  std::optional<CampaignReport> open();

  /// Saves the case, with the finding's two programs and log beside it. Its signature and note give it its name.
  std::filesystem::path save(const CaseFile& file, const Finding& finding);

  /// The next `commit` removes this case.
  void retire(const std::filesystem::path& saved);

  /// Brings the record up to date, if one is kept.
  void commit(CampaignReport& report);

  /// The same for `pool/`.
  void keep_pool(const Pool& pool) const;

 private:
  bool lock();
  void synchronise() const;
  void take();
  void put_earlier_aside();

  std::filesystem::path path_;
  Keeping keeping_;
  Descriptor lock_;
  bool taken_ = false;
  std::vector<std::string> notes_;  ///< For the next report that is committed.
  std::set<std::filesystem::path> retired_;
};

}  // namespace tileproof
