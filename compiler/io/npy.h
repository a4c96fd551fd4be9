// NumPy's `.npy` files: versions 1 to 3, either byte order, C or Fortran order.
#pragma once

#include <string_view>

#include "compiler/ir/tensor.h"

namespace tileproof {

struct NpyArray {
  std::string code{};  ///< NumPy's, such as `f4`, `i8` or `b1`.
  Shape shape{};
  std::vector<std::uint8_t> bytes{};  ///< Row-major and little-endian, however the file had them.
};

/// An array of floats, integers or bools, in its own shape, which may be of rank 0 or empty. Throws InputError with
/// `file` and the cause.
NpyArray parse_any_npy(std::string_view contents, std::string_view file);

/// The same, but it takes only `f2`, `f4`, `f8` and `u1`, in the shape of a tensor.
NpyArray parse_npy(std::string_view contents, std::string_view file);

/// FP8 is written as `uint8` codes. The shape may be of rank 0.
std::string to_npy(const HostTensor& tensor);

}  // namespace tileproof
