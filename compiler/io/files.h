#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tileproof {

/// As a path: standard input to `read_file`, which gives the same bytes each time, and standard output to `write_file`.
constexpr std::string_view kStandardStream = "-";

/// What a file is meant to be, which settles its limits (docs/limits.md).
enum class FileKind { Any, Text, Npy, Onnx };

/// Throws InputError with the path and the cause. A file past a limit is refused without being held in memory.
std::string read_file(const std::filesystem::path& path, FileKind kind = FileKind::Any);

/// Writes beside `path` and then renames, so that the file is whole or as it was, whatever happens. A device or a
/// pipe is written directly. Throws InputError with the path and the cause.
void write_file(const std::filesystem::path& path, std::string_view contents);

/// Makes the folder and its parents. Throws InputError with the path and the cause.
void make_folder(const std::filesystem::path& path);

/// Does nothing if it is not there. Throws InputError with the path and the cause.
void remove_file(const std::filesystem::path& path);

/// These follow links, and take what cannot be read for absent.
bool is_there(const std::filesystem::path& path);
bool is_file(const std::filesystem::path& path);
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

/// `name` in `folder`. Throws InputError if that, links followed, lies outside the folder.
std::filesystem::path path_inside(const std::filesystem::path& folder, const std::filesystem::path& name);

/// Writes all of `bytes` to a file descriptor. False on failure, with `errno` set.
bool write_all(int descriptor, std::string_view bytes);

}  // namespace tileproof
