#include "interp/offset_table.h"

#include <cstring>
#include <numeric>

#include "interp/orders.h"

namespace tileproof::interp {
namespace {

template <typename Term>
OffsetTable tabulate(const Shape& extents, Bytes first, Term term) {
  const std::size_t last = extents.size() - 1;
  OffsetTable table{std::vector<Bytes>(element_count(extents) / extents[last]), std::vector<Bytes>(extents[last])};
  for (std::int64_t index = 0; index < extents[last]; ++index) table.columns[index] = term(last, index);
  // Working outwards, each further index of an axis repeats the rows of its index 0, whose own term is zero.
  table.rows[0] = first;
  std::int64_t inner = 1;
  for (std::size_t axis = last; axis-- > 0; inner *= extents[axis]) {
    for (std::int64_t index = 1; index < extents[axis]; ++index) {
      const Bytes shift = term(axis, index);
      table.rows[index * inner] = first + shift;
      for (std::int64_t row = 1; row < inner; ++row) table.rows[index * inner + row] = table.rows[row] + shift;
    }
  }
  return table;
}

template <std::size_t kSize>
void copy_sized(std::uint8_t* to, const OffsetTable& to_offsets, const std::uint8_t* from,
                const OffsetTable& from_offsets) {
  const Bytes* to_columns = to_offsets.columns.data();
  const Bytes* from_columns = from_offsets.columns.data();
  const std::size_t columns = to_offsets.columns.size();
  for (std::size_t row = 0; row < to_offsets.rows.size(); ++row) {
    std::uint8_t* to_row = to + to_offsets.rows[row];
    const std::uint8_t* from_row = from + from_offsets.rows[row];
    for (std::size_t c = 0; c < columns; ++c) std::memcpy(to_row + to_columns[c], from_row + from_columns[c], kSize);
  }
}

}  // namespace

OffsetTable storage_offsets(const Storage& storage, const Shape& extents) {
  const OrderFormula formula(storage);
  const std::size_t last = extents.size() - 1;
  return tabulate(extents, 0, [&](std::size_t axis, std::int64_t index) {
    if (axis == last) return formula(0, index);
    while (++axis < last) index *= storage.physical[axis];
    return formula(index, 0);
  });
}

OffsetTable strided_offsets(const Shape& extents, Bytes first, const Shape& strides) {
  return tabulate(extents, first, [&](std::size_t axis, std::int64_t index) { return index * strides[axis]; });
}

Shape host_strides(const TensorType& type) {
  Shape strides(type.shape.size(), element_bytes(type.element));
  for (std::size_t axis = strides.size() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * type.shape[axis];
  return strides;
}

OffsetTable host_offsets(const TensorType& type, const Shape& origin, const Shape& extents) {
  const Shape strides = host_strides(type);
  return strided_offsets(extents, std::inner_product(origin.begin(), origin.end(), strides.begin(), Bytes{0}), strides);
}

void copy_elements(ElementType element, std::uint8_t* to, const OffsetTable& to_offsets, const std::uint8_t* from,
                   const OffsetTable& from_offsets) {
  switch (element.format) {
    case Format::F8: return copy_sized<1>(to, to_offsets, from, from_offsets);
    case Format::F16: return copy_sized<2>(to, to_offsets, from, from_offsets);
    case Format::F32: return copy_sized<4>(to, to_offsets, from, from_offsets);
  }
}

}  // namespace tileproof::interp
