// The GEMM. A block of the output stays in registers for the whole of K, with a lane for each column, so each element
// sees its products in ascending K whatever the vector width. Products are exact in F32: fusing changes no bit.
//
//                         w: a strip of blocks, each [K][block columns], widened and transposed once for all the rows
//                        +------------+------------+
//     a: widened once    | sums       |            |   after each panel of K, every sum is rounded to F16
//     for each strip     +------------+------------+
//
// Rounding takes four operations for each sum, beside the 16 of an F16 panel: that is the price over a plain GEMM.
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
static_assert(kBlockRows <= kMaxBlockRows && kMaxBlockColumns % (kBlockPanels * kPanelColumns) == 0);

/// K values between two steps of the lookahead. A small block has no room for its instructions beside each one.
constexpr std::int64_t kFetchDepth = kLanes == 8 ? 4 : 1;

/// K values in one panel.
template <typename Format>
constexpr std::int64_t kDepth = kPanelRowBytes / Format::kBytes;

/// Widens a square of weights, a vector's length each way, from [column][k] to [k][column], with rows `pitch` floats
/// apart. The weights carry the factor for both operands, since they are widened least often.
template <typename Format>
HWY_INLINE void widen_square(const std::uint8_t* square, float* to, std::int64_t pitch, float factor) {
  Vector values[kLanes];
#pragma GCC unroll 16
  for (std::int64_t at = 0; at < kLanes; ++at) {
    values[at] = hn::Mul(Format::load(square + at * kPanelRowBytes), hn::Set(kFloats, factor));
  }
#if HWY_TARGET != HWY_SCALAR
  // Putting the even elements before the odd ones moves the lowest bit of every index to the top. Once that has
  // happened to each bit of k, the square is transposed.
#pragma GCC unroll 4
  for (std::int64_t bit = 1; bit < kLanes; bit *= 2) {
    Vector dealt[kLanes];
#pragma GCC unroll 8
    for (std::int64_t at = 0; at < kLanes / 2; ++at) {
      dealt[at] = hn::ConcatEven(kFloats, values[2 * at + 1], values[2 * at]);
      dealt[kLanes / 2 + at] = hn::ConcatOdd(kFloats, values[2 * at + 1], values[2 * at]);
    }
#pragma GCC unroll 16
    for (std::int64_t at = 0; at < kLanes; ++at) values[at] = dealt[at];
  }
#endif
#pragma GCC unroll 16
  for (std::int64_t at = 0; at < kLanes; ++at) hn::Store(values[at], kFloats, to + at * pitch);
}

/// Widens the weights of one block, the `columns` that begin at `w`, to [k][column].
template <typename Format>
void widen_weights(const std::uint8_t* w, std::int64_t columns, const GemmShape& shape, float* to) {
  const float factor = shape.factor * Format::kLoadUnit * Format::kLoadUnit;
  for (std::int64_t first = 0; first < columns; first += kPanelColumns) {
    for (std::int64_t k = 0; k < shape.k; k += kDepth<Format>, w += kPanelColumns * kPanelRowBytes) {
      for (std::int64_t column = 0; column < kPanelColumns; column += kLanes) {
        for (std::int64_t lane = 0; lane < kDepth<Format>; lane += kLanes) {
          widen_square<Format>(w + column * kPanelRowBytes + lane * Format::kBytes,
                               to + (k + lane) * columns + first + column, columns, factor);
        }
      }
    }
  }
}

/// The rows of one block of the left operand, and where they go as [panel][row][k].
struct LeftBlock {
  const std::uint8_t* from = nullptr;
  std::int64_t rows = 0;
  float* to = nullptr;
};

/// Widens the panel that begins at `k`. The rows that the block lacks become zero.
template <typename Format>
HWY_INLINE void widen_panel(const LeftBlock& block, std::int64_t k, const GemmShape& shape) {
  const std::uint8_t* const from = block.from + k * shape.rows * Format::kBytes;
  float* to = block.to + k * kBlockRows;
  for (Bytes at = 0; at < kBlockRows * kPanelRowBytes; at += kCacheLineBytes) {
    __builtin_prefetch(from + block.rows * kPanelRowBytes + at);
  }
#pragma GCC unroll 8
  for (std::int64_t row = 0; row < kBlockRows; ++row, to += kDepth<Format>) {
    if (row < block.rows) {
      Format::load_panel_row(from + row * kPanelRowBytes, to);
    } else {
      for (std::int64_t at = 0; at < kDepth<Format>; at += kLanes) hn::Store(hn::Zero(kFloats), kFloats, to + at);
    }
  }
}

/// Computes `rows` rows of `kPanels` column panels at `y`. Meanwhile it widens `next`, if that has rows, on units that
/// the multiplications leave idle.
template <typename Format, std::int64_t kPanels>
HWY_NOINLINE void multiply_block(std::uint8_t* y, std::int64_t rows, const float* a, const float* w,
                                 const GemmShape& shape, const LeftBlock& next, Lookahead* lookahead) {
  constexpr std::int64_t kVectors = kPanels * kPanelVectors;
  const Bytes panel_pitch = shape.rows * kPanelRowBytes;
  const auto output = [=](std::int64_t row, std::int64_t vector) {
    return y + vector / kPanelVectors * panel_pitch + row * kPanelRowBytes +
           vector % kPanelVectors * kLanes * F16::kBytes;
  };
  Lookahead ahead = *lookahead;
  Vector sums[kBlockRows * kVectors];
#pragma GCC unroll 24
  for (std::int64_t at = 0; at < kBlockRows * kVectors; ++at) {
    const bool seeded = shape.accumulate && at / kVectors < rows;
    sums[at] = seeded ? F16::load(output(at / kVectors, at % kVectors)) : hn::Zero(kFloats);
  }
  for (std::int64_t done = 0; done < shape.k; done += kDepth<Format>) {
    if (next.rows > 0) widen_panel<Format>(next, done, shape);
    for (std::int64_t first = 0; first < kDepth<Format>; first += kFetchDepth) {
      ahead.step();
      // Unrolled, this loop spills a sum under AVX2.
#pragma GCC unroll 1
      for (std::int64_t k = 0; k < kFetchDepth; ++k, w += kVectors * kLanes) {
#pragma GCC unroll 8
        for (std::int64_t row = 0; row < kBlockRows; ++row) {
          const Vector left = hn::Set(kFloats, a[row * kDepth<Format> + first + k]);
#pragma GCC unroll 16
          for (std::int64_t vector = 0; vector < kVectors; ++vector) {
            Vector& sum = sums[row * kVectors + vector];
            sum = hn::MulAdd(left, hn::Load(kFloats, w + vector * kLanes), sum);
          }
        }
      }
    }
    a += kBlockRows * kDepth<Format>;
#pragma GCC unroll 24
    for (Vector& sum : sums) sum = F16::round(sum);
  }
  *lookahead = ahead;
  // Adding +0 turns -0 into +0 and changes nothing else.
#pragma GCC unroll 24
  for (std::int64_t at = 0; at < kBlockRows * kVectors; ++at) {
    if (at / kVectors < rows) F16::store(hn::Add(sums[at], hn::Zero(kFloats)), output(at / kVectors, at % kVectors));
  }
}

/// The same for a block of any `columns` up to those of `kPanels`.
template <typename Format, std::int64_t kPanels = kBlockPanels>
HWY_INLINE void multiply_columns(std::int64_t columns, const auto&... arguments) {
  if constexpr (kPanels > 1) {
    if (columns < kPanels * kPanelColumns) return multiply_columns<Format, kPanels - 1>(columns, arguments...);
  }
  multiply_block<Format, kPanels>(arguments...);
}

/// The width of the next block, when `left` columns remain. Two blocks of two panels are faster than one of three and
/// one of one, whose sums are too few to keep the multipliers busy.
constexpr std::int64_t block_columns(std::int64_t left) {
  if (kBlockPanels == 3 && left == 4 * kPanelColumns) return left / 2;
  return std::min(left, kBlockPanels * kPanelColumns);
}

/// `Format` is that of the operands. The output is always F16.
template <typename Format>
void gemm(std::uint8_t* y, const std::uint8_t* a, const std::uint8_t* w, const GemmShape& shape, float* scratch,
          Upcoming upcoming) {
  const std::int64_t strip = strip_columns(shape);
  const std::int64_t blocks = ceil_div(shape.rows, kBlockRows) * ceil_div(shape.columns, kBlockPanels * kPanelColumns);
  Lookahead ahead(upcoming, blocks * shape.k / kFetchDepth);
  // After the weights, scratch has two places for a block of the left operand, which the blocks take in turn.
  const auto left_block = [&](std::int64_t row) {
    return LeftBlock{a + row * kPanelRowBytes, std::min(kBlockRows, shape.rows - row),
                     scratch + shape.k * (strip + row % (2 * kBlockRows))};
  };
  for (std::int64_t first = 0; first < shape.columns; first += strip) {
    const std::int64_t end = std::min(first + strip, shape.columns);
    const auto weights = [&](std::int64_t column) { return scratch + (column - first) * shape.k; };
    for (std::int64_t column = first; column < end; column += block_columns(end - column)) {
      widen_weights<Format>(w + column * shape.k * Format::kBytes, block_columns(end - column), shape, weights(column));
    }
    for (std::int64_t k = 0; k < shape.k; k += kDepth<Format>) widen_panel<Format>(left_block(0), k, shape);
    for (std::int64_t row = 0; row < shape.rows; row += kBlockRows) {
      const LeftBlock left = left_block(row);
      for (std::int64_t column = first; column < end; column += block_columns(end - column)) {
        multiply_columns<Format>(
            block_columns(end - column), y + (column / kPanelColumns * shape.rows + row) * kPanelRowBytes, left.rows,
            left.to, weights(column), shape, column == first ? left_block(row + left.rows) : LeftBlock{}, &ahead);
      }
    }
  }
}

}  // namespace tileproof::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
