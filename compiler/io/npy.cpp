#include "compiler/io/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "compiler/ir/errors.h"

namespace tileproof {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
/// A tensor may have the first `kKinds` of these.
constexpr std::array<std::string_view, 12> kTypeCodes{"f2", "f4", "f8", "u1", "u2", "u4",
                                                      "u8", "i1", "i2", "i4", "i8", "b1"};
constexpr std::ptrdiff_t kKinds = 4;

[[noreturn]] void refuse_npy(std::string_view file, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", file, cause));
}

/// The header is a Python dictionary with three keys, none of whose values holds a key's name.
std::string_view after_key(std::string_view header, std::string_view key, std::string_view file) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t start = colon == std::string_view::npos ? colon : header.find_first_not_of(' ', colon + 1);
  if (start == std::string_view::npos) refuse_npy(file, fmt::format("the .npy header has no '{}'", key));
  return header.substr(start);
}

Shape header_shape(std::string_view header, std::string_view file) {
  std::string_view rest = after_key(header, "shape", file);
  if (!rest.starts_with('(') || rest.find(')') == std::string_view::npos)
    refuse_npy(file, "the .npy header's shape is not a tuple");
  rest = rest.substr(1, rest.find(')') - 1);
  Shape shape;
  for (std::size_t at = 0; (at = rest.find_first_not_of(" ,L", at)) != std::string_view::npos;) {
    const auto [end, error] = std::from_chars(rest.begin() + at, rest.end(), shape.emplace_back());
    if (error != std::errc{}) refuse_npy(file, "the .npy header's shape is not a tuple of numbers");
    at = end - rest.begin();
  }
  Shape filled = shape.empty() ? Shape{1} : shape;
  std::ranges::replace(filled, 0, 1);
  if (const auto cause = type_defect({kF16, filled})) refuse_npy(file, *cause);
  return shape;
}

std::vector<std::uint8_t> to_row_major(std::string_view data, const Shape& shape, Bytes size, bool fortran,
                                       bool swapped) {
  std::vector<std::uint8_t> bytes(data.begin(), data.end());
  if (fortran && !bytes.empty()) {
    Shape index(shape.size(), 0);
    auto next = bytes.begin();
    do {
      std::int64_t flat = 0;
      for (std::size_t axis = shape.size(); axis-- > 0;) flat = flat * shape[axis] + index[axis];
      next = std::copy_n(data.begin() + flat * size, size, next);
    } while (advance(index, shape));
  }
  for (auto element = bytes.begin(); swapped && element != bytes.end(); element += size)
    std::reverse(element, element + size);
  return bytes;
}

/// NumPy's name for the type that a header's `descr` begins with.
std::string type_name(std::string_view descr) {
  if (descr.starts_with('[')) return "records";
  const std::size_t at = std::min(descr.find_first_not_of("'\"<>|="), descr.size());
  const std::map<std::string_view, std::string_view> sized{
      {"i", "int"}, {"u", "uint"}, {"f", "float"}, {"c", "complex"}};
  const std::map<std::string_view, std::string_view> plain{{"b", "bool"},
                                                           {"O", "Python objects"},
                                                           {"U", "strings"},
                                                           {"S", "strings"},
                                                           {"M", "dates"},
                                                           {"m", "durations"},
                                                           {"V", "raw bytes, which is how NumPy saves bfloat16"}};
  const std::string_view kind = descr.substr(at, 1);
  std::uint16_t bytes = 0;
  if (sized.contains(kind) && std::from_chars(descr.begin() + at + 1, descr.end(), bytes).ec == std::errc{})
    return fmt::format("{}{}", sized.at(kind), 8 * bytes);
  return std::string(plain.contains(kind) ? plain.at(kind) : "of an unknown type");
}

NpyArray parse(std::string_view contents, std::string_view file, bool any_type) {
  if (!contents.starts_with(kMagic)) refuse_npy(file, "this is not a .npy file");
  if (contents.size() < 12) refuse_npy(file, "the file is truncated inside its header");
  const int version = static_cast<unsigned char>(contents[6]);
  if (version < 1 || version > 3)
    refuse_npy(file, fmt::format("this is .npy version {}, and only 1 to 3 are known", version));
  const std::size_t start = version == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t at = start; at-- > 8;) length = length << 8 | static_cast<unsigned char>(contents[at]);
  if (contents.size() < start + length) refuse_npy(file, "the file is truncated inside its header");

  const std::string_view header = contents.substr(start, length);
  const std::string_view quoted = after_key(header, "descr", file);
  const std::string_view type = quoted.substr(1, quoted.find(quoted[0], 1) - 1);
  const auto* code = std::ranges::find(kTypeCodes, type.substr(type.empty() ? 0 : 1));
  if (!any_type && code - kTypeCodes.begin() >= kKinds)
    refuse_npy(file,
               fmt::format("its elements are {}, not float16, float32, float64 or uint8; convert them with astype",
                           type_name(quoted)));
  if (code == kTypeCodes.end())
    refuse_npy(file,
               fmt::format("its elements are {}, not floats of up to 64 bits, integers or bools", type_name(quoted)));
  const Bytes size = (*code)[1] - '0';
  const Shape shape = header_shape(header, file);
  const std::string_view data = contents.substr(start + length);
  if (const Bytes wanted = element_count(shape) * size; std::ssize(data) != wanted) {
    refuse_npy(file, fmt::format("the file is {}: its shape takes {} bytes, and it holds {}",
                                 std::ssize(data) < wanted ? "truncated" : "too long", wanted, data.size()));
  }
  return {
      std::string(*code), shape,
      to_row_major(data, shape, size, after_key(header, "fortran_order", file).starts_with("True"), type[0] == '>')};
}

}  // namespace

NpyArray parse_any_npy(std::string_view contents, std::string_view file) { return parse(contents, file, true); }

NpyArray parse_npy(std::string_view contents, std::string_view file) {
  NpyArray array = parse(contents, file, false);
  if (array.shape.empty()) array.shape = {1};
  if (const auto cause = type_defect({kF16, array.shape})) refuse_npy(file, *cause);
  return array;
}

std::string to_npy(const HostTensor& tensor) {
  const Format format = tensor.type.element.format;
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   format == Format::F16 ? "<f2" : (format == Format::F32 ? "<f4" : "|u1"),
                                   fmt::join(tensor.type.shape, ", "), tensor.type.shape.empty() ? "" : ",");
  header.resize(round_up(std::ssize(header) + 11, 64) - 11, ' ');
  header += '\n';
  std::string out(kMagic);
  out += {'\1', '\0', static_cast<char>(header.size() & 0xFF), static_cast<char>(header.size() >> 8)};
  out += header;
  out.append(tensor.bytes.begin(), tensor.bytes.end());
  return out;
}

}  // namespace tileproof
