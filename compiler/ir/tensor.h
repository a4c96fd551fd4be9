// Element types, shapes, and how one tile stores a tensor or a part of one.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tileproof {

using Bytes = std::int64_t;
using Cycles = std::int64_t;
using Tile = std::int32_t;

/// Extents or coordinates, in elements, outermost axis first.
using Shape = std::vector<std::int64_t>;

constexpr std::size_t kMaxRank = 8;
constexpr std::int64_t kMaxElements = std::int64_t{1} << 31;
constexpr Bytes kPanelRowBytes = 32;
constexpr std::int64_t kPanelColumns = 16;  ///< Columns of one AMP-right panel, in every precision.

constexpr float kUsualEpsilon = 1e-6F;  ///< What LayerNorm adds to the variance.

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t multiple) { return ceil_div(a, multiple) * multiple; }
constexpr std::int64_t round_down(std::int64_t a, std::int64_t multiple) { return a / multiple * multiple; }

inline std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

/// Moves `index` to the next coordinate below `extents` in row-major order. False once it has wrapped to zero.
bool advance(Shape& index, const Shape& extents);

enum class Format { F16, F32, F8 };

struct ElementType {
  Format format = Format::F16;
  int scale = 0;  ///< FP8 only: every value is multiplied by two to this power.
  bool operator==(const ElementType&) const = default;
};

constexpr ElementType kF16{Format::F16};
constexpr ElementType kF32{Format::F32};
constexpr ElementType kF8{Format::F8};

constexpr Bytes element_bytes(ElementType type) {
  return type.format == Format::F32 ? 4 : (type.format == Format::F16 ? 2 : 1);
}

/// Elements in one 32-byte row of a panel.
constexpr std::int64_t panel_lanes(ElementType type) { return kPanelRowBytes / element_bytes(type); }

struct TensorType {
  ElementType element{};
  Shape shape{};
  bool operator==(const TensorType&) const = default;
};

enum class OrderKind { Linear, AmpLeft, AmpRight, BlockMajor };

struct ElementOrder {
  OrderKind kind = OrderKind::Linear;
  std::int64_t block_rows = 0;  ///< Block-major only.
  std::int64_t block_columns = 0;
  bool operator==(const ElementOrder&) const = default;
};

/// What each physical extent must be a multiple of, for `order` to be a bijection.
Shape order_granules(ElementOrder order, ElementType element, std::size_t rank);

/// Elements at coordinates past `logical` and below `physical` are padding.
struct Storage {
  ElementType element{};
  Shape logical{};
  Shape physical{};
  ElementOrder order{};
  bool operator==(const Storage&) const = default;
};

/// Linear order with no padding.
Storage dense_storage(ElementType element, const Shape& shape);

inline Bytes physical_bytes(const Storage& storage) {
  return element_count(storage.physical) * element_bytes(storage.element);
}

/// The bytes that spans may address: the physical size rounded up to 8. The slack is not padding.
inline Bytes allocated_bytes(const Storage& storage) { return round_up(physical_bytes(storage), 8); }

/// Why a value of this kind cannot exist, if it cannot.
std::optional<std::string> type_defect(const TensorType& type);
std::optional<std::string> order_defect(ElementOrder order, ElementType element, std::size_t rank);
std::optional<std::string> storage_defect(const Storage& storage);

/// Where the host finds the values of an input or parameter that nobody feeds.
struct ValueSource {
  std::optional<double> sigma{};  ///< Spread of drawn values.
  std::string data{};             ///< A `.npy` file inside the program's folder.
  double mean = 0;                ///< Of drawn values.
  bool operator==(const ValueSource&) const = default;
};

/// A whole tensor on the host: row-major, little-endian, no padding.
struct HostTensor {
  TensorType type{};
  std::vector<std::uint8_t> bytes{};
  bool operator==(const HostTensor&) const = default;
};

using Tensors = std::map<std::string, HostTensor>;

}  // namespace tileproof
