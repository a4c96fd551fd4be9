// Weights that a model keeps in other files.
#pragma once

#include <filesystem>
#include <tuple>

#include "compiler/io/onnx/value.h"

namespace tileproof::onnx {

class ExternalData {
 public:
  explicit ExternalData(std::optional<std::filesystem::path> folder) : folder_(std::move(folder)) {}

  /// The `size` bytes that a tensor's `location`, `offset` and `length` name. Throws InputError, before allocating
  /// anything, unless a regular file inside the folder holds them.
  std::shared_ptr<Data> read(const std::map<std::string, std::string>& keys, Bytes size);

 private:
  std::optional<std::filesystem::path> folder_;
  /// By file, offset and size: tied weights share their bytes.
  std::map<std::tuple<std::filesystem::path, Bytes, Bytes>, std::shared_ptr<Data>> ranges_;
  std::map<std::filesystem::path, Bytes> taken_;
};

}  // namespace tileproof::onnx
