// The GEMM. A block of the output stays in registers for the whole of K, with a lane for each column, so each element
// sees its products in ascending K whatever the vector width. Products are exact in F32: fusing changes no bit.
//
//                         w: [K][block columns], widened and transposed once for all the rows
//                        +------------+
//     a: widened once    | sums       |   after each panel of K, every sum is rounded to F16
//     for each block     +------------+
//
// Highway includes this file once for each target, so its guard toggles.
#if defined(TILEPROOF_SIM_GEMM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEPROOF_SIM_GEMM_INL_H
#undef TILEPROOF_SIM_GEMM_INL_H
#else
#define TILEPROOF_SIM_GEMM_INL_H
#endif

#include <algorithm>

#include "compiler/ir/tensor.h"
#include "sim/host_memory.h"
#include "sim/kernels/formats-inl.h"
#include "sim/kernels/vector_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace tileproof::sim::HWY_NAMESPACE {

/// The sums, one row of weights and one broadcast fill the registers: 32 with 16 lanes, and otherwise 16.
constexpr std::int64_t kBlockRows = kLanes == 16 ? 8 : (kLanes == 8 ? 6 : (kLanes == 4 ? 2 : 1));
constexpr std::int64_t kBlockPanels = kLanes == 16 ? 3 : 1;
constexpr std::int64_t kPanelVectors = kPanelColumns / kLanes;
static_assert(kBlockRows <= kMaxBlockRows && kBlockPanels * kPanelColumns <= kMaxBlockColumns);

constexpr std::int64_t kSquare = kPanelColumns;

/// K values in one panel.
template <typename Format>
constexpr std::int64_t kDepth = kPanelRowBytes / Format::kBytes;

/// Widens a square of weights, 16 K values of a panel, from [column][k] to [k][column], with rows `pitch` floats apart.
/// All of an FP8 panel would not fit in the registers. The weights carry the factor for both operands, since they are
/// widened least often.
template <typename Format>
HWY_INLINE void widen_weights(const std::uint8_t* square, float* to, std::int64_t pitch, float factor) {
  const auto load = [=](std::int64_t at) HWY_ATTR {
    const std::uint8_t* const from = square + at / kSquare * kPanelRowBytes + at % kSquare * Format::kBytes;
    return hn::Mul(Format::load(from), hn::Set(kFloats, factor));
  };
#if HWY_TARGET == HWY_SCALAR
  for (std::int64_t at = 0; at < kSquare * kSquare; ++at) {
    hn::Store(load(at), kFloats, to + at % kSquare * pitch + at / kSquare);
  }
#else
  constexpr std::int64_t kCount = kPanelVectors * kSquare;
  Vector values[kCount];
#pragma GCC unroll 16
  for (std::int64_t at = 0; at < kCount; ++at) values[at] = load(at * kLanes);
  // Putting the even elements before the odd ones moves the lowest bit of every index to the top. Once that has
  // happened to each bit of k, the square is transposed.
#pragma GCC unroll 4
  for (std::int64_t bit = 1; bit < kSquare; bit *= 2) {
    Vector dealt[kCount];
#pragma GCC unroll 8
    for (std::int64_t at = 0; at < kCount / 2; ++at) {
      dealt[at] = hn::ConcatEven(kFloats, values[2 * at + 1], values[2 * at]);
      dealt[kCount / 2 + at] = hn::ConcatOdd(kFloats, values[2 * at + 1], values[2 * at]);
    }
#pragma GCC unroll 16
    for (std::int64_t at = 0; at < kCount; ++at) values[at] = dealt[at];
  }
#pragma GCC unroll 16
  for (std::int64_t at = 0; at < kCount; ++at) {
    hn::Store(values[at], kFloats, to + at / kPanelVectors * pitch + at % kPanelVectors * kLanes);
  }
#endif
}

/// Widens `rows` rows of the left operand to [panel][row][k]. The block's other rows become zero.
template <typename Format>
HWY_INLINE void widen_rows(const std::uint8_t* a, std::int64_t rows, const GemmShape& shape, float* to) {
  for (std::int64_t k = 0; k < shape.k; k += kDepth<Format>, a += shape.rows * kPanelRowBytes) {
#pragma GCC unroll 8
    for (std::int64_t row = 0; row < kBlockRows; ++row, to += kDepth<Format>) {
      if (row < rows) {
        Format::load_panel_row(a + row * kPanelRowBytes, to);
      } else {
        std::fill_n(to, kDepth<Format>, 0.0F);
      }
    }
  }
}

/// Computes `rows` rows of `kPanels` column panels at `y`. `next` is the left operand of the block after this one.
template <typename Format, std::int64_t kPanels>
HWY_NOINLINE void multiply_block(std::uint8_t* y, std::int64_t rows, const float* a, const float* w,
                                 const GemmShape& shape, const std::uint8_t* next) {
  constexpr std::int64_t kVectors = kPanels * kPanelVectors;
  const Bytes panel_pitch = shape.rows * kPanelRowBytes;
  const auto output = [=](std::int64_t row, std::int64_t vector) {
    return y + vector / kPanelVectors * panel_pitch + row * kPanelRowBytes +
           vector % kPanelVectors * kLanes * F16::kBytes;
  };
  Vector sums[kBlockRows * kVectors];
#pragma GCC unroll 24
  for (std::int64_t at = 0; at < kBlockRows * kVectors; ++at) {
    const bool seeded = shape.accumulate && at / kVectors < rows;
    sums[at] = seeded ? F16::load(output(at / kVectors, at % kVectors)) : hn::Zero(kFloats);
  }
  for (std::int64_t done = 0; done < shape.k; done += kDepth<Format>) {
    for (Bytes at = 0; at < kBlockRows * kPanelRowBytes; at += kCacheLineBytes) __builtin_prefetch(next + at);
    next += panel_pitch;
    for (std::int64_t k = 0; k < kDepth<Format>; ++k, w += kVectors * kLanes) {
#pragma GCC unroll 8
      for (std::int64_t row = 0; row < kBlockRows; ++row) {
        const Vector left = hn::Set(kFloats, a[row * kDepth<Format> + k]);
#pragma GCC unroll 16
        for (std::int64_t vector = 0; vector < kVectors; ++vector) {
          Vector& sum = sums[row * kVectors + vector];
          sum = hn::MulAdd(left, hn::Load(kFloats, w + vector * kLanes), sum);
        }
      }
    }
    a += kBlockRows * kDepth<Format>;
#pragma GCC unroll 24
    for (Vector& sum : sums) sum = F16::round(sum);
  }
  // Adding +0 turns -0 into +0 and changes nothing else.
#pragma GCC unroll 24
  for (std::int64_t at = 0; at < kBlockRows * kVectors; ++at) {
    if (at / kVectors < rows) F16::store(hn::Add(sums[at], hn::Zero(kFloats)), output(at / kVectors, at % kVectors));
  }
}

/// Computes column panels from `panel` on, `kPanels` at a time, and what is left over in narrower blocks.
template <typename Format, std::int64_t kPanels>
void multiply_panels(std::uint8_t* y, const std::uint8_t* a, const std::uint8_t* w, const GemmShape& shape,
                     float* scratch, std::int64_t panel) {
  constexpr std::int64_t kColumns = kPanels * kPanelColumns;
  const float factor = shape.factor * Format::kLoadUnit * Format::kLoadUnit;
  float* const weights = scratch;
  float* const left = scratch + shape.k * kColumns;
  for (; (panel + kPanels) * kPanelColumns <= shape.columns; panel += kPanels) {
    for (std::int64_t column = 0; column < kColumns; column += kPanelColumns) {
      const std::uint8_t* const strip = w + (panel * kPanelColumns + column) * shape.k * Format::kBytes;
      for (std::int64_t k = 0; k < shape.k; k += kSquare) {
        const std::int64_t lane = k % kDepth<Format>;
        widen_weights<Format>(strip + ((k - lane) * kPanelColumns + lane) * Format::kBytes,
                              weights + k * kColumns + column, kColumns, factor);
      }
    }
    for (std::int64_t row = 0; row < shape.rows; row += kBlockRows) {
      const std::int64_t rows = std::min(kBlockRows, shape.rows - row);
      widen_rows<Format>(a + row * kPanelRowBytes, rows, shape, left);
      multiply_block<Format, kPanels>(y + (panel * shape.rows + row) * kPanelRowBytes, rows, left, weights, shape,
                                      a + (row + rows) * kPanelRowBytes);
    }
  }
  if constexpr (kPanels > 1) multiply_panels<Format, kPanels - 1>(y, a, w, shape, scratch, panel);
}

/// `Format` is that of the operands. The output is always F16.
template <typename Format>
void gemm(std::uint8_t* y, const std::uint8_t* a, const std::uint8_t* w, const GemmShape& shape, float* scratch) {
  multiply_panels<Format, kBlockPanels>(y, a, w, shape, scratch, 0);
}

}  // namespace tileproof::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
