#include "compiler/io/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "compiler/ir/errors.h"

namespace tileproof {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMebibyte = std::size_t{1} << 20;
/// The size of a pipe is known only once it is in memory.
constexpr std::size_t kLargestStream = 160 * kMebibyte;
/// Each step, send, buffer and shard of a tile program takes a line, so this bounds them all.
constexpr std::size_t kMostLines = std::size_t{1} << 25;

struct SizeLimit {
  std::size_t bytes;
  std::string_view of;
};

SizeLimit size_limit(FileKind kind) {
  switch (kind) {
    case FileKind::Text: return {2048 * kMebibyte, "a text file"};
    case FileKind::Npy: return {16385 * kMebibyte, "a .npy file"};  // A header, and the largest tensor in float64.
    case FileKind::Onnx: return {2048 * kMebibyte, "an ONNX file; larger weights go in external data"};
    default: return {4096 * kMebibyte, "a file"};
  }
}

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error) {
  throw InputError(fmt::format("cannot {} {}: {}", action, path.string(), std::strerror(error)));
}

class Reader {
 public:
  Reader(const fs::path& path, FileKind kind)
      : path_(path),
        kind_(kind),
        descriptor_(path == kStandardStream ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail("read", path, errno);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { close(descriptor_); }

  std::string read_whole() {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) fail("read", path_, errno);
    const bool is_regular = S_ISREG(status.st_mode);
    limit_ = is_regular ? size_limit(kind_) : SizeLimit{kLargestStream, "a pipe or device; save it as a file"};
    const std::size_t size = is_regular ? status.st_size : limit_.bytes;
    check_size(size);
    if (is_regular && kind_ == FileKind::Text && size > kMostLines) {
      const off_t start = lseek(descriptor_, 0, SEEK_CUR);
      read_blocks([](std::string_view) {});
      if (lseek(descriptor_, start, SEEK_SET) != start) fail("read", path_, errno);
    }
    std::string contents;
    read_blocks([&](std::string_view block) {
      // Growing would hold two copies, and pages that are reserved but never written cost nothing.
      if (contents.capacity() < size && !contents.empty()) contents.reserve(size);
      contents += block;
    });
    return contents;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("cannot read {}: {}", path_.string(), cause));
  }

  void check_size(std::size_t bytes) const {
    if (bytes > limit_.bytes)
      refuse(fmt::format("it passes the limit of {} MiB for {}", limit_.bytes / kMebibyte, limit_.of));
  }

  static std::size_t count_lines(std::string_view block) {
    std::size_t lines = 0;
    for (std::size_t at = 0; (at = block.find('\n', at)) != std::string_view::npos; ++at) ++lines;
    return lines;
  }

  template <typename Take>
  void read_blocks(const Take& take) const {
    std::array<char, 1 << 16> buffer{};
    for (std::size_t bytes = 0, lines = 0;;) {
      const ssize_t got = read(descriptor_, buffer.data(), buffer.size());
      if (got == 0) return;
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) fail("read", path_, errno);
      const std::string_view block(buffer.data(), got);
      // No format begins so, and a file that was never filled in does.
      if (bytes == 0 && kind_ != FileKind::Any && block.size() == buffer.size() &&
          block.find_first_not_of('\0') == std::string_view::npos)
        refuse("it begins with nothing but zero bytes");
      check_size(bytes += block.size());
      if (kind_ == FileKind::Text) lines += count_lines(block);
      if (lines > kMostLines) refuse(fmt::format("it passes the limit of {} lines", kMostLines));
      take(block);
    }
  }

  const fs::path& path_;
  FileKind kind_;
  int descriptor_;
  SizeLimit limit_{};
};

}  // namespace

std::string read_file(const fs::path& path, FileKind kind) {
  if (path != kStandardStream) return Reader(path, kind).read_whole();
  static const std::string standard_input = Reader(path, kind).read_whole();
  return standard_input;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

void write_file(const fs::path& path, std::string_view contents) {
  if (path == kStandardStream) {
    if (std::fflush(stdout) != 0 || !write_all(STDOUT_FILENO, contents)) fail("write", "to standard output", errno);
    return;
  }
  std::error_code ignored;
  const bool direct = is_there(path) && !is_file(path);
  const fs::path target = !direct && fs::is_symlink(path, ignored) ? fs::weakly_canonical(path, ignored) : path;
  const fs::path written = direct ? path : target.parent_path() / fmt::format(".tileproof-{}.part", getpid());
  const int descriptor = open(written.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) fail("write", path, errno);
  int error = write_all(descriptor, contents) && (direct || fsync(descriptor) == 0) ? 0 : errno;
  if (close(descriptor) != 0 && error == 0) error = errno;
  if (!direct && error == 0 && rename(written.c_str(), target.c_str()) != 0) error = errno;
  if (error == 0) return;
  if (!direct) unlink(written.c_str());
  fail("write", path, error);
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail("make the folder", path, error.value());
}

void remove_file(const fs::path& path) {
  if (std::error_code error; !fs::remove(path, error) && error) fail("remove", path, error.value());
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::end(entry); entry.increment(error))
    paths.push_back(entry->path());
  return paths;
}

fs::path path_inside(const fs::path& folder, const fs::path& name) {
  std::error_code error;
  const fs::path root = fs::canonical(folder.empty() ? "." : folder, error) / "";
  fs::path full = fs::weakly_canonical(root / name, error);
  if (error) fail("read", folder / name, error.value());
  if (!full.string().starts_with(root.string())) {
    throw InputError(fmt::format("{} lies outside the program's folder", name.string()));
  }
  return full;
}

}  // namespace tileproof
