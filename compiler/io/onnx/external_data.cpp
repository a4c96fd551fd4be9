#include "compiler/io/onnx/external_data.h"

#include <algorithm>
#include <charconv>
#include <fstream>

#include "compiler/io/files.h"
#include "compiler/io/onnx/shapes.h"

namespace tileproof::onnx {
namespace {

namespace fs = std::filesystem;

Bytes number_at(const std::map<std::string, std::string>& keys, const std::string& key, Bytes otherwise) {
  const auto found = keys.find(key);
  if (found == keys.end()) return otherwise;
  const std::string_view text = found->second;
  Bytes number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  require(error == std::errc{} && end == text.end() && number >= 0, "the {} of its external data is '{}'", key,
          printable(text));
  return number;
}

fs::path locate(const std::optional<fs::path>& folder, const std::string& location) {
  require(folder.has_value(), "it has external data, and the model has no folder");
  const fs::path name = location;
  require(!name.is_absolute() && std::count(name.begin(), name.end(), "..") == 0 &&
              location.find('\0') == std::string::npos,
          "its external data, {}, lies outside the model's folder", printable(location));
  fs::path path = path_inside(*folder, name);
  require(is_file(path), "its external data, {}, is missing or no regular file", printable(location));
  return path;
}

}  // namespace

std::shared_ptr<Data> ExternalData::read(const std::map<std::string, std::string>& keys, Bytes size) {
  require(keys.contains("location"), "its external data has no location");
  const std::string shown = printable(keys.at("location"));
  const fs::path path = locate(folder_, keys.at("location"));
  const Bytes offset = number_at(keys, "offset", 0);
  const Bytes length = number_at(keys, "length", size);
  require(length == size, "its shape takes {} bytes, and its external data has {}", size, length);
  std::shared_ptr<Data>& data = ranges_[{path, offset, size}];
  if (data) return data;

  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const Bytes file_size = file.tellg();
  require(file_size >= 0, "cannot read {}", shown);
  require(offset <= file_size && size <= file_size - offset, "it takes {} bytes at offset {} of {}, which has only {}",
          size, offset, shown, file_size);
  // Otherwise a small model could have one file read any number of times.
  require((taken_[path] += size) <= 2 * file_size, "the tensors in {} overlap", shown);
  data = std::make_shared<Data>(size);
  file.seekg(offset).read(reinterpret_cast<char*>(data->data()), size);
  require(file.good(), "cannot read {}", shown);
  return data;
}

}  // namespace tileproof::onnx
