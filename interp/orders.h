// The element orders of docs/machine.md, one element at a time.
#pragma once

#include "compiler/ir/tensor.h"

namespace tileproof::interp {

/// Where the element at these physical coordinates begins.
Bytes element_offset(const Storage& storage, const Shape& coordinates);

/// The physical coordinates of the element that holds `byte`. None in the slack, or outside the buffer.
std::optional<Shape> coordinates_at(const Storage& storage, Bytes byte);

/// False for padding.
bool is_logical(const Storage& storage, const Shape& coordinates);

}  // namespace tileproof::interp
