#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "compiler/ir/errors.h"

namespace tileproof {

/// An empty folder among the temporary files, which goes with all that is in it.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::error_code error;
    std::string pattern = (std::filesystem::temp_directory_path(error) / "tileproof-XXXXXX").string();
    if (error || mkdtemp(pattern.data()) == nullptr)
      throw InputError("cannot make a temporary folder; TMPDIR names where");
    path_ = pattern;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace tileproof
