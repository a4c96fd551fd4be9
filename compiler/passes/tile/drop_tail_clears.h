// The two passes that drop clears of K tails. They differ in why the bytes under a clear are finite.
#pragma once

#include "compiler/passes/pass.h"

namespace tileproof {

/// Where finite scratch may be assumed, drops each clear of a K tail that meets zero weights, however those came by
/// their zeros: `drop_clears` follows only complete copies of a parameter. A program that loses one records the
/// assumption.
TileProgram drop_tail_clears(TileProgram program, const PassContext& context = {});

Pass drop_tail_clears_pass();

/// Where finite values may be assumed, drops each clear of a K tail that meets zero weights, if the bytes under it are
/// zeros or whole logical values of the format that the GEMM reads. Nothing else is sure to be finite: not junk, not
/// the padding that arithmetic makes, and not values of another format, since half an F32 or two FP8 values may be an
/// F16 NaN, and half an F16 may be the FP8 one. A program that loses a clear records the assumption.
TileProgram drop_stale_clears(TileProgram program, const PassContext& context = {});

Pass drop_stale_clears_pass();

}  // namespace tileproof
