// GeLU, BiasGeLU and LayerNorm: the kernels that can convert their own result to FP8.
#pragma once

#include "compiler/kernels/family.h"

namespace tileproof {

/// An FP8 output takes whole groups of this many columns, in one of these orders. The input is always linear F16.
constexpr std::int64_t kF8ColumnGranule = 4;
constexpr bool is_f8_output_order(OrderKind kind) { return kind == OrderKind::Linear || kind == OrderKind::AmpLeft; }

Cycles gelu_cycles(std::int64_t elements);

/// For either output type.
Cycles producer_cycles(Kernel kernel, const Storage& result);

}  // namespace tileproof
