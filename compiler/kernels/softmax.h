#pragma once

#include "compiler/kernels/family.h"

namespace tileproof {

/// Of the published kernel, which leaves the division out: with whole rows for each worker, or each row `split` in
/// three.
Cycles softmax_cycles(std::int64_t rows, std::int64_t keys, std::int64_t padded_keys, bool split);

extern const KernelFamily kSoftmaxFamily;

}  // namespace tileproof
