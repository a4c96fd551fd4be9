// What planning asks of the kernels before there is any call: their cycles, and the shapes that they take.
#pragma once

#include "compiler/kernels/family.h"

namespace tileproof {

/// Physical extents. Weights in region 1 load twice as fast.
Cycles gemm_cycles(ElementType operands, std::int64_t rows, std::int64_t k, std::int64_t columns,
                   bool interleaved = true);

/// Reduce adds this many elements at a time.
constexpr std::int64_t kReduceGranule = 8;

/// `partials` counts the seed.
Cycles reduce_cycles(std::int64_t elements, std::int64_t partials);

/// `width` elements of the second operand, repeated `rows` times. No figure is published for the other elementwise
/// kernels, which are priced alike.
Cycles add_cycles(std::int64_t rows, std::int64_t width);

/// Whether a linear `part`, repeated, lines up with a linear `whole`.
bool is_repeated_suffix(const Storage& part, const Storage& whole);

// GeLU, BiasGeLU and LayerNorm: the kernels that can convert their own result to FP8.

/// An FP8 output takes whole groups of this many columns, in one of these orders. The input is always linear F16.
constexpr std::int64_t kF8ColumnGranule = 4;
constexpr bool is_f8_output_order(OrderKind kind) { return kind == OrderKind::Linear || kind == OrderKind::AmpLeft; }

Cycles gelu_cycles(std::int64_t elements);

/// For either output type.
Cycles producer_cycles(Kernel kernel, const Storage& result);

// Softmax, and the kernels of an attention.

/// Of the published kernel, which leaves the division out: with whole rows for each worker, or each row `split` in
/// three.
Cycles softmax_cycles(std::int64_t rows, std::int64_t keys, std::int64_t padded_keys, bool split);

/// In the cheaper of those two forms.
Cycles block_softmax_cycles(std::int64_t rows, std::int64_t keys, std::int64_t padded_keys);

/// The published call for each block, the last of which writes F16.
Cycles merge_cycles(std::int64_t blocks, std::int64_t rows, std::int64_t width);

// Kernels that change how values are stored: cast changes the precision, and pack the order.

/// What a call costs with no elements, at least.
constexpr Cycles kCastLaunch = 330;
constexpr Cycles kPackLaunch = 11;

Refusal cast_refusal(const Storage& to, const Storage& from);
Cycles cast_cycles(const Storage& to, const Storage& from);
Cycles pack_cycles(const Storage& to, const Storage& from);

}  // namespace tileproof
