#include "compiler/io/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "compiler/ir/errors.h"

namespace tileproof {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestFile = std::size_t{1} << 32;

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error) {
  throw InputError(fmt::format("cannot {} {}: {}", action, path.string(), std::strerror(error)));
}

}  // namespace

std::string read_file(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail("read", path, errno);
  std::string contents;
  std::array<char, 1 << 16> block{};
  int error = 0;
  for (ssize_t got = 1; got != 0 && error == 0;) {
    got = read(descriptor, block.data(), block.size());
    if (got > 0) contents.append(block.data(), got);
    if (got < 0 && errno != EINTR) error = errno;
    if (contents.size() > kLargestFile) error = EFBIG;
  }
  close(descriptor);
  if (error != 0) fail("read", path, error);
  return contents;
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
  std::error_code ignored;
  const bool direct = fs::exists(path, ignored) && !fs::is_regular_file(path, ignored);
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
