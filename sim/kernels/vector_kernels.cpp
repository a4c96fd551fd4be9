// The one translation unit that Highway compiles for each target, and the choice among them.
#include "sim/kernels/vector_kernels.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "compiler/ir/lists.h"
#include "sim/simulator.h"

// The GEMM keeps arrays of vectors, which needs a length known at compile time. SSSE3 would add only build time.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/kernels/vector_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sim/kernels/elementwise-inl.h"
#include "sim/kernels/gemm-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tileproof::sim::HWY_NAMESPACE {

VectorKernels target_kernels() {
  return {hwy::TargetName(HWY_TARGET),
          gemm<F16>,
          gemm<F8>,
          reduce,
          elementwise,
          {{nullptr, cast<F16, F32>, cast<F16, F8>},
           {cast<F32, F16>, nullptr, cast<F32, F8>},
           {cast<F8, F16>, cast<F8, F32>, cast<F8, F8>}}};
}

}  // namespace tileproof::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tileproof::sim {
namespace {

HWY_EXPORT(target_kernels);

/// Best first.
const std::vector<VectorKernels>& supported_kernels() {
  static const std::vector<VectorKernels> supported = [] {
    std::vector<VectorKernels> found;
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::GetChosenTarget().Update(target);
      found.push_back(HWY_DYNAMIC_DISPATCH(target_kernels)());
    }
    hwy::GetChosenTarget().DeInit();
    return found;
  }();
  return supported;
}

std::atomic<std::size_t> chosen_target = 0;

}  // namespace

void VectorKernels::by_rows(Kernel kernel, std::uint8_t* y, const std::uint8_t* a, const std::uint8_t* b,
                            std::int64_t rows, std::int64_t width) const {
  const Bytes pitch = width * element_bytes(kF16);
  const std::int64_t group = rows_at_once(rows, width);
  std::array<std::uint8_t, kElementsAtOnce * element_bytes(kF16)> repeated;
  for (std::int64_t row = 0; group > 1 && row < group; ++row) std::copy_n(b, pitch, repeated.data() + row * pitch);
  for (std::int64_t row = 0; row < rows; row += group) {
    elementwise(kernel, y + row * pitch, a + row * pitch, group > 1 ? repeated.data() : b,
                std::min(group, rows - row) * width);
  }
}

std::int64_t VectorKernels::cast(ElementType to, std::uint8_t* y, ElementType from, const std::uint8_t* x,
                                 std::int64_t count) const {
  Cast* const kernel = casts[static_cast<int>(to.format)][static_cast<int>(from.format)];
  return kernel(y, x, count, std::ldexp(1.0F, from.scale - to.scale));
}

const VectorKernels& vector_kernels() { return supported_kernels()[chosen_target]; }

std::vector<std::string> simd_targets() { return map_each<std::string>(supported_kernels(), &VectorKernels::target); }

void use_simd_target(const std::string& name) {
  const std::vector<std::string> names = simd_targets();
  const auto found = name.empty() ? names.begin() : std::ranges::find(names, name);
  if (found == names.end()) {
    throw InputError(fmt::format("there is no SIMD target '{}' here; there are {}", name, fmt::join(names, ", ")));
  }
  chosen_target = found - names.begin();
}

}  // namespace tileproof::sim
#endif
