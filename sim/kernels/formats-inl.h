// Number formats in vectors. All arithmetic is done in F32 lanes; a format says how to get there and back. What it
// loads is in units of its kLoadUnit, a power of two that the kernel folds into a multiplication of its own.
//
// Highway includes this file once for each target, so its guard toggles.
#if defined(TILEPROOF_SIM_FORMATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEPROOF_SIM_FORMATS_INL_H
#undef TILEPROOF_SIM_FORMATS_INL_H
#else
#define TILEPROOF_SIM_FORMATS_INL_H
#endif

#include <hwy/highway.h>

#include "compiler/ir/tensor.h"

HWY_BEFORE_NAMESPACE();
namespace tileproof::sim::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// No wider than a panel's 16 columns.
using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;
constexpr Floats kFloats;
constexpr hn::RebindToSigned<Floats> kInts;
constexpr hn::Rebind<std::uint16_t, Floats> kCodes;
constexpr std::int64_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Vector from_bits(hn::Vec<decltype(kInts)> bits) { return hn::BitCast(kFloats, bits); }
HWY_INLINE auto bits_of(Vector value) { return hn::BitCast(kInts, value); }

/// Every NaN becomes 0x7FC00000, which narrows to 0x7E00.
HWY_INLINE Vector one_nan(Vector value) {
  return hn::IfThenElse(hn::Eq(value, value), value, from_bits(hn::Set(kInts, 0x7FC00000)));
}

struct F32 {
  static constexpr std::int64_t kBytes = 4;
  static constexpr float kLoadUnit = 1;

  static HWY_INLINE Vector load(const std::uint8_t* from) {
    return hn::LoadU(kFloats, reinterpret_cast<const float*>(from));
  }
  static HWY_INLINE void store(Vector value, std::uint8_t* to) {
    hn::StoreU(one_nan(value), kFloats, reinterpret_cast<float*>(to));
  }
};

struct F16 {
  static constexpr std::int64_t kBytes = 2;
  static constexpr float kLoadUnit = 1;
  using Codes = hn::Vec<decltype(kCodes)>;

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  static constexpr hn::Rebind<hwy::float16_t, Floats> kHalves{};

  static HWY_INLINE Vector widen(Codes codes) { return hn::PromoteTo(kFloats, hn::BitCast(kHalves, codes)); }
  static HWY_INLINE Codes narrow(Vector value) { return hn::BitCast(kCodes, hn::DemoteTo(kHalves, value)); }
  static HWY_INLINE Vector round(Vector value) { return hn::PromoteTo(kFloats, hn::DemoteTo(kHalves, value)); }
#else
  // Where the CPU has no conversion, Highway 1.0.3's own truncates, and turns Inf and NaN finite.
  static constexpr std::int32_t kRebias = (127 - 15) << 23;

  static HWY_INLINE Vector widen(Codes codes) {
    const auto code = hn::PromoteTo(kInts, codes);
    const auto magnitude = hn::And(code, hn::Set(kInts, 0x7FFF));
    const auto special = hn::IfThenElseZero(hn::Gt(magnitude, hn::Set(kInts, 0x7BFF)), hn::Set(kInts, kRebias));
    const auto normal = hn::Add(hn::ShiftLeft<13>(magnitude), hn::Add(special, hn::Set(kInts, kRebias)));
    const auto subnormal = bits_of(hn::Mul(hn::ConvertTo(kFloats, magnitude), hn::Set(kFloats, 0x1p-24F)));
    const auto sign = hn::ShiftLeft<16>(hn::Xor(code, magnitude));
    return from_bits(hn::Or(sign, hn::IfThenElse(hn::Lt(magnitude, hn::Set(kInts, 0x400)), subnormal, normal)));
  }

  /// Adding a power of two 13 binades up leaves just the bits that F16 has, rounded by the addition itself.
  static HWY_INLINE Vector round(Vector value) {
    const Vector magnitude = hn::Abs(value);
    const auto binade = hn::And(bits_of(value), hn::Set(kInts, 0x7F800000));
    const auto clamped = hn::Min(hn::Max(binade, hn::Set(kInts, (127 - 14) << 23)), hn::Set(kInts, (127 + 16) << 23));
    const Vector lift = from_bits(hn::Add(clamped, hn::Set(kInts, 13 << 23)));
    const Vector rounded = hn::Sub(hn::Add(magnitude, lift), lift);
    const auto overflows = hn::Gt(rounded, hn::Set(kFloats, 65504.0F));
    return hn::CopySignToAbs(hn::IfThenElse(overflows, from_bits(hn::Set(kInts, 0x7F800000)), rounded), value);
  }

  static HWY_INLINE Codes narrow(Vector value) {
    const Vector rounded = hn::Abs(round(value));
    const auto bits = bits_of(rounded);
    const auto special = hn::IfThenElseZero(hn::Gt(bits, hn::Set(kInts, 0x7F7FFFFF)), hn::Set(kInts, kRebias));
    const auto normal = hn::ShiftRight<13>(hn::Sub(bits, hn::Add(special, hn::Set(kInts, kRebias))));
    // Above 0.5 an F32 moves in steps of 2^-24, as a subnormal F16 does.
    const Vector half = hn::Set(kFloats, 0.5F);
    const auto subnormal = hn::Sub(bits_of(hn::Add(rounded, half)), bits_of(half));
    const auto code = hn::IfThenElse(hn::Lt(bits, hn::Set(kInts, (127 - 14) << 23)), subnormal, normal);
    return hn::DemoteTo(kCodes, hn::Or(code, hn::And(hn::ShiftRight<16>(bits_of(value)), hn::Set(kInts, 0x8000))));
  }
#endif

  static HWY_INLINE Vector load(const std::uint8_t* from) {
    return widen(hn::LoadU(kCodes, reinterpret_cast<const std::uint16_t*>(from)));
  }
  static HWY_INLINE void load_panel_row(const std::uint8_t* from, float* to) {
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < kPanelRowBytes / kBytes; at += kLanes)
      hn::Store(load(from + at * kBytes), kFloats, to + at);
  }
  static HWY_INLINE void store(Vector value, std::uint8_t* to) {
    hn::StoreU(narrow(one_nan(value)), kCodes, reinterpret_cast<std::uint16_t*>(to));
  }
};

/// F143 at scale 0. Any other scale is a multiplication by a power of two, which is left to the kernel.
struct F8 {
  static constexpr std::int64_t kBytes = 1;
  static constexpr float kLoadUnit = 128;

  /// With a zero after the sign, a code is the top of an F16 that is 128 times smaller, subnormals included.
  template <typename Halves>
  static HWY_INLINE hn::Vec<Halves> load_halves(Halves halves, const std::uint8_t* from) {
    const hn::RebindToSigned<Halves> shorts;
    const hn::Rebind<std::int8_t, Halves> bytes;
    const auto code = hn::PromoteTo(shorts, hn::LoadU(bytes, reinterpret_cast<const std::int8_t*>(from)));
    const auto finite = hn::AndNot(hn::Set(shorts, 0x4000), hn::ShiftLeft<7>(code));
    return hn::BitCast(halves, hn::IfThenElse(hn::Eq(code, hn::Set(shorts, -0x80)), hn::Set(shorts, 0x7E00), finite));
  }

  static HWY_INLINE Vector load(const std::uint8_t* from) { return F16::widen(load_halves(kCodes, from)); }

  /// A whole vector of halves makes two of floats, for half the work on the codes.
  static HWY_INLINE void load_panel_row(const std::uint8_t* from, float* to) {
#if HWY_TARGET == HWY_SCALAR
    for (std::int64_t at = 0; at < kPanelRowBytes; ++at) hn::Store(load(from + at), kFloats, to + at);
#else
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < kPanelRowBytes; at += 2 * kLanes) {
      const auto halves = load_halves(hn::Repartition<std::uint16_t, Floats>{}, from + at);
      hn::Store(F16::widen(hn::LowerHalf(kCodes, halves)), kFloats, to + at);
      hn::Store(F16::widen(hn::UpperHalf(kCodes, halves)), kFloats, to + at + kLanes);
    }
#endif
  }

  /// Adding a power of two 20 binades up rounds to the bits that FP8 has, and leaves them lowest in the sum. A
  /// significand that rounds up to 16 carries into the exponent by itself.
  static HWY_INLINE void store(Vector value, std::uint8_t* to) {
    const auto smallest_normal = hn::Set(kInts, (127 - 7) << 23);
    const auto magnitude = hn::Min(bits_of(hn::Abs(value)), bits_of(hn::Set(kFloats, 240.0F)));
    const auto binade = hn::Max(hn::And(magnitude, hn::Set(kInts, 0x7F800000)), smallest_normal);
    const auto lift = hn::Add(binade, hn::Set(kInts, 20 << 23));
    const auto significand = hn::Sub(bits_of(hn::Add(from_bits(magnitude), from_bits(lift))), lift);
    const auto code = hn::Add(hn::ShiftRight<20>(hn::Sub(binade, smallest_normal)), significand);
    // The code of -0 is the NaN.
    const auto top = hn::Set(kInts, 0x80);
    const auto sign = hn::IfThenZeroElse(hn::Eq(code, hn::Zero(kInts)), hn::ShiftRight<24>(bits_of(value)));
    const auto result =
        hn::IfThenElse(hn::RebindMask(kInts, hn::Eq(value, value)), hn::Or(code, hn::And(sign, top)), top);
    const hn::Rebind<std::uint8_t, Floats> bytes;
    hn::StoreU(hn::DemoteTo(bytes, result), bytes, to);
  }

  /// How many lanes would round to more than 240, if there were a code for that.
  static HWY_INLINE std::int64_t count_saturated(Vector value) {
    return static_cast<std::int64_t>(hn::CountTrue(kFloats, hn::Ge(hn::Abs(value), hn::Set(kFloats, 248.0F))));
  }
};

}  // namespace tileproof::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
