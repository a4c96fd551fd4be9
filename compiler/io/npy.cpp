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
/// The first four are in the order of NpyArray::Kind.
constexpr std::array<std::string_view, 12> kTypeCodes{"f2", "f4", "f8", "u1", "u2", "u4",
                                                      "u8", "i1", "i2", "i4", "i8", "b1"};
constexpr std::ptrdiff_t kKinds = 4;

class Header {
 public:
  Header(std::string_view text, std::string_view file) : text_(text), file_(file) {}

  [[noreturn]] void fail(std::string_view cause) const { throw InputError(fmt::format("{}: {}", file_, cause)); }

  /// The header is a Python dictionary with three keys, none of whose values holds a key's name.
  std::string_view after(std::string_view key) const {
    const std::size_t colon = text_.find(':', text_.find(key));
    const std::size_t start = colon == std::string_view::npos ? colon : text_.find_first_not_of(' ', colon + 1);
    if (start == std::string_view::npos) fail(fmt::format("the .npy header has no '{}'", key));
    return text_.substr(start);
  }

  Shape shape() const {
    std::string_view rest = after("shape");
    if (!rest.starts_with('(') || rest.find(')') == std::string_view::npos)
      fail("the .npy header's shape is not a tuple");
    rest = rest.substr(1, rest.find(')') - 1);
    Shape shape;
    for (std::size_t at = 0; (at = rest.find_first_not_of(" ,L", at)) != std::string_view::npos;) {
      const auto [end, error] = std::from_chars(rest.begin() + at, rest.end(), shape.emplace_back());
      if (error != std::errc{}) fail("the .npy header's shape is not a tuple of numbers");
      at = end - rest.begin();
    }
    Shape filled = shape.empty() ? Shape{1} : shape;
    std::ranges::replace(filled, 0, 1);
    if (const auto cause = type_defect({kF16, filled})) fail(*cause);
    return shape;
  }

 private:
  std::string_view text_;
  std::string_view file_;
};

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

AnyNpyArray parse(std::string_view contents, std::string_view file, bool any_type) {
  const Header whole(contents, file);
  if (!contents.starts_with(kMagic)) whole.fail("this is not a .npy file");
  if (contents.size() < 12) whole.fail("the file is truncated inside its header");
  const int version = static_cast<unsigned char>(contents[6]);
  if (version < 1 || version > 3)
    whole.fail(fmt::format("this is .npy version {}, and only 1 to 3 are known", version));
  const std::size_t start = version == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t at = start; at-- > 8;) length = length << 8 | static_cast<unsigned char>(contents[at]);
  if (contents.size() < start + length) whole.fail("the file is truncated inside its header");

  const Header header(contents.substr(start, length), file);
  const std::string_view quoted = header.after("descr");
  const std::string_view type = quoted.substr(1, quoted.find(quoted[0], 1) - 1);
  const auto* code = std::ranges::find(kTypeCodes, type.substr(type.empty() ? 0 : 1));
  if (!any_type && code - kTypeCodes.begin() >= kKinds)
    header.fail(fmt::format("its elements are {}, not float16, float32, float64 or uint8; convert them with astype",
                            type_name(quoted)));
  if (code == kTypeCodes.end())
    header.fail(fmt::format("its elements are {}, not floats of up to 64 bits, integers or bools", type_name(quoted)));
  const Bytes size = (*code)[1] - '0';
  const Shape shape = header.shape();
  const std::string_view data = contents.substr(start + length);
  if (const Bytes wanted = element_count(shape) * size; std::ssize(data) != wanted) {
    header.fail(fmt::format("the file is {}: its shape takes {} bytes, and it holds {}",
                            std::ssize(data) < wanted ? "truncated" : "too long", wanted, data.size()));
  }
  return {std::string(*code), shape,
          to_row_major(data, shape, size, header.after("fortran_order").starts_with("True"), type[0] == '>')};
}

}  // namespace

AnyNpyArray parse_any_npy(std::string_view contents, std::string_view file) { return parse(contents, file, true); }

NpyArray parse_npy(std::string_view contents, std::string_view file) {
  AnyNpyArray array = parse(contents, file, false);
  if (array.shape.empty()) array.shape = {1};
  if (const auto cause = type_defect({kF16, array.shape})) Header(contents, file).fail(*cause);
  return {static_cast<NpyArray::Kind>(std::ranges::find(kTypeCodes, array.code) - kTypeCodes.begin()), array.shape,
          std::move(array.bytes)};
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
