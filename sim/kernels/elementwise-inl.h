// The elementwise kernels, reduce and casts. An F16 result computed in F32 and then narrowed is correctly rounded,
// since F32 has more than twice the precision and two bits over.
//
// Highway includes this file once for each target, so its guard toggles.
#if defined(TILEPROOF_SIM_ELEMENTWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEPROOF_SIM_ELEMENTWISE_INL_H
#undef TILEPROOF_SIM_ELEMENTWISE_INL_H
#else
#define TILEPROOF_SIM_ELEMENTWISE_INL_H
#endif

#include <cstring>
#include <type_traits>

#include "sim/kernels/formats-inl.h"
#include "sim/kernels/lookahead.h"
#include "sim/kernels/tables.h"

HWY_BEFORE_NAMESPACE();
namespace tileproof::sim::HWY_NAMESPACE {

/// A whole vector of elements, from index `at`.
struct Whole {
  std::int64_t at;

  template <typename Format>
  HWY_INLINE Vector load(Format, const std::uint8_t* array) const {
    return Format::load(array + at * Format::kBytes);
  }
  template <typename Format>
  HWY_INLINE void store(Format, Vector value, std::uint8_t* array) const {
    Format::store(value, array + at * Format::kBytes);
  }
};

/// The last few elements. The bytes after them belong to someone else, and are neither read nor written.
struct Tail {
  std::int64_t at;
  std::int64_t count;

  template <typename Format>
  HWY_INLINE Vector load(Format, const std::uint8_t* array) const {
    HWY_ALIGN std::uint8_t staged[kLanes * Format::kBytes] = {};
    std::memcpy(staged, array + at * Format::kBytes, count * Format::kBytes);
    return Format::load(staged);
  }
  template <typename Format>
  HWY_INLINE void store(Format, Vector value, std::uint8_t* array) const {
    HWY_ALIGN std::uint8_t staged[kLanes * Format::kBytes];
    Format::store(value, staged);
    std::memcpy(array + at * Format::kBytes, staged, count * Format::kBytes);
  }
};

/// Calls `body(lanes)` with each Whole, and then with the Tail if there is one.
template <typename Body>
HWY_INLINE void for_each_vector(std::int64_t count, const Body& body) {
  std::int64_t at = 0;
  for (; at + kLanes <= count; at += kLanes) body(Whole{at});
  if (at < count) body(Tail{at, count - at});
}

template <typename Operation>
void binary(std::uint8_t* y, const std::uint8_t* a, const std::uint8_t* b, std::int64_t count, Operation operation) {
  for_each_vector(count, [=](auto lanes) HWY_ATTR {
    lanes.store(F16{}, operation(lanes.load(F16{}, a), lanes.load(F16{}, b)), y);
  });
}

inline void elementwise(Kernel kernel, std::uint8_t* y, const std::uint8_t* a, const std::uint8_t* b,
                        std::int64_t count) {
  switch (kernel) {
    case Kernel::Add: return binary(y, a, b, count, [](Vector p, Vector q) HWY_ATTR { return hn::Add(p, q); });
    case Kernel::Sub: return binary(y, a, b, count, [](Vector p, Vector q) HWY_ATTR { return hn::Sub(p, q); });
    case Kernel::Mul: return binary(y, a, b, count, [](Vector p, Vector q) HWY_ATTR { return hn::Mul(p, q); });
    case Kernel::Div: return binary(y, a, b, count, [](Vector p, Vector q) HWY_ATTR { return hn::Div(p, q); });
    case Kernel::Gelu: return gelu(y, a, count);
    default: throw InternalError("an elementwise kernel has no arithmetic in the simulator");
  }
}

inline void reduce(std::uint8_t* y, const std::uint8_t* seed, const std::uint8_t* stack, std::int64_t count,
                   std::int64_t partials, Upcoming upcoming) {
  Lookahead ahead(upcoming, partials * ceil_div(count, kLanes));
  // One pass for each partial: the additions of a pass are independent, where those of one element form a chain.
  for (std::int64_t partial = 0; partial < partials; ++partial) {
    const std::uint8_t* const sums = partial == 0 ? seed : y;
    const std::uint8_t* const terms = stack + partial * count * F16::kBytes;
    for_each_vector(count, [&](auto lanes) HWY_ATTR {
      ahead.step();
      lanes.store(F16{}, hn::Add(lanes.load(F16{}, sums), lanes.load(F16{}, terms)), y);
    });
  }
}

/// The product is exact unless it leaves F32's normal range, and there FP8 vanishes or saturates either way.
template <typename To, typename From>
std::int64_t cast(std::uint8_t* y, const std::uint8_t* x, std::int64_t count, float factor) {
  std::int64_t saturated = 0;
  for_each_vector(count, [&](auto lanes) HWY_ATTR {
    const Vector value = hn::Mul(lanes.load(From{}, x), hn::Set(kFloats, factor * From::kLoadUnit));
    if constexpr (std::is_same_v<To, F8>) saturated += F8::count_saturated(value);
    lanes.store(To{}, value, y);
  });
  return saturated;
}

}  // namespace tileproof::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
