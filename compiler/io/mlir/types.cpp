#include "compiler/io/mlir/types.h"

#include "compiler/io/mlir/cursor.h"

namespace tileproof::mlir {
namespace {

constexpr std::size_t kHighestRank = 32;
constexpr std::int64_t kFirstGpuSpace = std::int64_t{1} << 32;

std::optional<std::int64_t> extent(Cursor& in) { return in.accept("?") ? kDynamic : in.integer(); }

bool read_element(Cursor& in, Type& type) {
  const std::string_view word = in.word();
  if (word == "f16") type.format = Format::F16;
  if (word == "f32") type.format = Format::F32;
  if (word == "index" || word == "i64") type.bits = 64;
  if (word == "f32" || word == "i32") type.bits = 32;
  if (word == "f16" || word == "i16") type.bits = 16;
  if (word == "i8") type.bits = 8;
  if (word == "i1") type.bits = 1;
  return type.bits > 0;
}

/// What follows the element type. A layout that is an affine map is not read, nor a tensor's encoding.
bool read_layout(Cursor& in, Type& type) {
  if (in.accept(", strided<[")) {
    type.strides.emplace();
    in.list("]", [&] { type.strides->push_back(extent(in).value_or(-1)); });
    if (in.accept(", offset:")) type.offset = extent(in).value_or(-1);
    if (!in.accept(">") || type.strides->size() != type.shape.size()) return false;
  }
  if (!in.accept(",")) return true;
  const std::optional<std::int64_t> space = in.integer();
  type.space = space.value_or(0);
  if (space) return type.space >= 0 && type.space < kFirstGpuSpace && (!in.accept(":") || !in.word().empty());
  if (!in.accept("#gpu.address_space<")) return false;
  type.space = kFirstGpuSpace;
  for (const char* name : {"global>", "workgroup>", "private>"}) {
    if (in.accept(name)) return true;
    ++type.space;
  }
  return false;
}

}  // namespace

Type parse_type(std::string_view text) {
  Type type{std::string(text)};
  Cursor in{text};
  const bool is_tensor = in.accept("tensor<");
  if (!is_tensor && !in.accept("memref<")) {
    if (read_element(in, type) && in.rest.empty()) type.kind = Type::Kind::Scalar;
    return type;
  }
  while (const auto size = extent(in)) {
    if (!in.accept("x") || (*size < 0 && *size != kDynamic) || type.shape.size() == kHighestRank) return type;
    type.shape.push_back(*size);
  }
  if (read_element(in, type) && (is_tensor || read_layout(in, type)) && in.rest == ">")
    type.kind = is_tensor ? Type::Kind::Tensor : Type::Kind::Memref;
  return type;
}

}  // namespace tileproof::mlir
